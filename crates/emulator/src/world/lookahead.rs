//! Fetching memory ahead of need. It changes how long a large run takes, and nothing else.
//!
//! A delivery needs its slot, then its node, then the node's links. Once those no longer fit in the
//! processor's cache, it would wait for each in turn. Asked for together, they arrive together.

use hustings_protocol::Protocol;
use hustings_topology::NodeIndex;

use super::World;
use crate::Link;
use crate::schedule::Slot;
use crate::time::Micros;

/// With fewer nodes and waiting items than this, looking ahead costs more than it saves.
const CROWD: usize = 8192;
const FEWEST_NODES: usize = 8;
/// A few dozen at a time, so that what is fetched is still in the nearest cache when it is used.
const MOST_NODES: usize = 48;
const MOST_LINKS_OF_A_NODE: u32 = 16;
const LINKS_IN_A_LINE: u32 = 5;
const CACHE_LINE: usize = 64;
const MOST_BYTES: usize = 6 * CACHE_LINE;

#[derive(Debug, Default)]
pub(super) struct Lookahead {
    /// The items before this time have been fetched for.
    until: Micros,
    slots: Vec<Slot>,
    nodes: Vec<NodeIndex>,
    sent_before: u64,
}

/// Asks the processor for the start of the value at an address, which need not be valid.
#[inline(always)]
pub(crate) fn fetch<T>(address: *const T) {
    let fetch_at =
        |offset| branches::prefetch_read_data::<u8, 0>(address.cast::<u8>().wrapping_add(offset));
    let last = size_of::<T>().clamp(1, MOST_BYTES) - 1;
    (0..=last / CACHE_LINE).for_each(|line| fetch_at(line * CACHE_LINE));
    // All but the smallest values often reach into one more cache line.
    if size_of::<T>() > 16 {
        fetch_at(last);
    }
}

impl<P: Protocol> World<P> {
    /// Fetches for the next items, and gives the time at which to do so again.
    pub(super) fn look_ahead(&mut self) -> Micros {
        let ahead = &mut self.lookahead;
        let waiting = self.schedule.len();
        if waiting + self.seats.len() < CROWD || waiting < 8 * FEWEST_NODES {
            ahead.nodes.clear();
            return Micros::MAX;
        } else if self.schedule.cursor() < ahead.until {
            return ahead.until;
        }
        let sent =
            self.counters.sent() - std::mem::replace(&mut ahead.sent_before, self.counters.sent());
        let do_most_send = 2 * sent > ahead.nodes.len() as u64;
        ahead.nodes.clear();
        ahead.slots.clear();
        ahead.until = self.schedule.preview(MOST_NODES, &mut ahead.slots);
        for item in ahead.slots.iter().filter_map(|&slot| self.schedule.get(slot)) {
            fetch(self.seats.as_ptr().wrapping_add(item.node().index()));
            self.timers.fetch(item.node());
            ahead.nodes.push(item.node());
        }
        for node in ahead.nodes.iter().filter(|_| do_most_send) {
            let seat = &self.seats[node.index()];
            let mut link = seat.first_link + seat.degree.clamp(1, MOST_LINKS_OF_A_NODE) - 1;
            loop {
                fetch(self.traffic.as_ptr().wrapping_add(link as usize));
                self.setup.network.fetch_far_end(Link(link));
                self.injector.lanes.fetch(Link(link));
                if link == seat.first_link {
                    break;
                }
                link = link.saturating_sub(LINKS_IN_A_LINE).max(seat.first_link);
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
