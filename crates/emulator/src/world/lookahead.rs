//! Fetching memory ahead of need. It changes how long a large run takes, and nothing else.
//!
//! A delivery needs its slot, then its node, then the node's links. Once those no longer fit in the
//! processor's cache, it would wait for each in turn. Asked for together, they arrive together.

use hustings_protocol::Protocol;
use hustings_topology::NodeIndex;

use super::World;
use crate::Link;
use crate::time::Micros;

/// With fewer items than this waiting, looking ahead costs more than it saves.
const CROWD: usize = 4096;
const FEWEST_NODES: usize = 8;
/// More nodes than this would push the first of them out of the cache again.
const MOST_NODES: usize = 1024;
const MOST_LINKS_OF_A_NODE: u32 = 16;

#[derive(Debug, Default)]
pub(super) struct Lookahead {
    /// The items before this time have been fetched for.
    until: Micros,
    nodes: Vec<NodeIndex>,
    sent_before: u64,
}

/// Asks the processor for the cache line at an address, which need not be valid.
#[inline(always)]
pub(crate) fn fetch<T>(address: *const T) {
    branches::prefetch_read_data::<T, 0>(address);
}

impl<P: Protocol> World<P> {
    /// Fetches for the next items, and gives the time at which to do so again.
    pub(super) fn look_ahead(&mut self) -> Micros {
        let ahead = &mut self.lookahead;
        if self.schedule.len() < CROWD {
            ahead.nodes.clear();
            return Micros::MAX;
        } else if self.schedule.cursor() < ahead.until {
            return ahead.until;
        }
        let sent =
            self.counters.sent() - std::mem::replace(&mut ahead.sent_before, self.counters.sent());
        let do_most_send = 2 * sent > ahead.nodes.len() as u64;
        ahead.nodes.clear();
        ahead.until = self.schedule.preview(MOST_NODES, |item| {
            fetch(self.seats.as_ptr().wrapping_add(item.node().index()));
            ahead.nodes.push(item.node());
        });
        for node in ahead.nodes.iter().filter(|_| do_most_send) {
            let seat = &self.seats[node.index()];
            let last = seat.first_link + seat.degree.clamp(1, MOST_LINKS_OF_A_NODE) - 1;
            for link in (seat.first_link..last).step_by(4).chain([last]) {
                fetch(self.traffic.as_ptr().wrapping_add(link as usize));
                self.setup.network.fetch_far_end(Link(link));
            }
        }
        // Where items are few and far between, the next checkpoint is soon enough to try again.
        if ahead.nodes.len() < FEWEST_NODES { Micros::MAX } else { ahead.until }
    }

    /// The nodes that were last fetched for, so that an engine can fetch what it keeps for them.
    pub(crate) fn coming_nodes(&self) -> &[NodeIndex] {
        &self.lookahead.nodes
    }
}
