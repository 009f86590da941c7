//! Fetching memory ahead of need. It changes how long a large run takes, and nothing else.
//!
//! A delivery needs its slot, then its node, then the node's links. Once those no longer fit in the
//! processor's cache, it would wait for each in turn. Asked for together, they arrive together.

use hustings_topology::NodeIndex;

use crate::calendar::{Calendar, NEAR, NO_SLOT, PAGE};
use crate::event::{Due, Types};
use crate::kernel::Kernel;

/// With fewer nodes and waiting items than this, fetching ahead costs more than it saves.
const CROWD: usize = 8192;
const FEWEST_ITEMS: usize = 8;
/// A few dozen at a time, so that what is fetched is still in the nearest cache when it is used.
const ITEMS: usize = 48;
const MOST_ITEMS: usize = 4096;
const MOST_LISTS: usize = 32;
const MOST_LINKS_OF_A_NODE: u32 = 16;
const LINKS_IN_A_LINE: usize = 5;
const CACHE_LINE: usize = 64;

/// Fetches what the next deliveries of a kernel will touch.
#[derive(Debug, Default)]
pub struct Prefetcher {
    slots: Vec<u32>,
    sent_before: u64,
}

impl Prefetcher {
    /// Fetches for the next items, also from the caller's own table of nodes. Says for how many it
    /// did, unless it is not worth doing.
    pub fn run<T: Types, N>(&mut self, kernel: &Kernel<T>, nodes: &[N]) -> Option<u64> {
        let calendar = &kernel.schedule.calendar;
        if calendar.len() + nodes.len() < CROWD || calendar.len() < 8 * FEWEST_ITEMS {
            self.slots.clear();
            return None;
        }
        let sent = kernel.wire.counts.sent
            - std::mem::replace(&mut self.sent_before, kernel.wire.counts.sent);
        let do_most_send = 2 * sent > self.slots.len() as u64;
        self.preview(calendar);
        let items = self.slots.iter().flat_map(|&slot| &calendar.items[slot as usize]);
        for node in items.clone().map(|item| item.node().index()) {
            fetch_at(nodes, node);
            fetch_at(&kernel.depths, node);
            fetch_at(&kernel.wire.wiring.first_links, node);
        }
        for item in items.filter(|_| do_most_send) {
            let links = kernel.wire.wiring.range(item.node());
            let links = links.start..links.end.min(links.start + MOST_LINKS_OF_A_NODE);
            for link in links.clone().step_by(LINKS_IN_A_LINE).chain(links.last()) {
                fetch_at(&kernel.wire.links.states, link as usize);
                fetch_at(&kernel.wire.wiring.endpoints, link as usize);
                fetch_at(&kernel.injector.by_link.places, link as usize);
            }
        }
        (self.slots.len() >= FEWEST_ITEMS).then_some(self.slots.len() as u64)
    }

    /// The nodes that the last [`run`](Self::run) fetched for.
    pub fn nodes<T: Types>(&self, kernel: &Kernel<T>) -> impl Iterator<Item = NodeIndex> {
        let items = &kernel.schedule.calendar.items;
        self.slots.iter().flat_map(|&slot| &items[slot as usize]).map(Due::node)
    }

    /// Fetches the next items and notes their slots. It goes down several of the calendar's lists
    /// side by side, so that their cache misses overlap.
    fn preview<E>(&mut self, calendar: &Calendar<E>) {
        self.slots.clear();
        let mut walks = [calendar.current; MOST_LISTS];
        let (mut count, mut time) = (usize::from(calendar.current != NO_SLOT), calendar.cursor());
        // What is waiting is spread over about a page, which tells how long the lists are.
        let wanted = (ITEMS * PAGE / calendar.len()).clamp(4, MOST_LISTS);
        while count < wanted && time < calendar.cursor() + PAGE as u64 {
            let list = time as usize % NEAR;
            let ahead = calendar.busy_lists[list / 64] >> (list % 64);
            walks[count] = calendar.lists[list];
            count += (ahead & 1) as usize;
            time += 1 + u64::from((ahead >> 1).trailing_zeros()).min(63 - time % 64);
        }
        while count > 0 && self.slots.len() < MOST_ITEMS {
            for walk in 0..std::mem::take(&mut count) {
                let slot = walks[walk];
                fetch_at(&calendar.items, slot as usize);
                self.slots.push(slot);
                walks[count] = calendar.next[slot as usize];
                count += usize::from(walks[count] != NO_SLOT);
            }
        }
    }
}

#[inline(always)]
fn fetch_at<E>(table: &[E], at: usize) {
    table.get(at).into_iter().for_each(|element| fetch(element));
}

/// Asks the processor for the first few cache lines of a value. Any address will do.
#[inline(always)]
pub fn fetch<E>(value: *const E) {
    let start = value.cast::<u8>();
    let last = size_of::<E>().clamp(1, 6 * CACHE_LINE) - 1;
    // All but the smallest values often reach into one more cache line.
    for offset in (0..=last).step_by(CACHE_LINE).chain((last >= 16).then_some(last)) {
        branches::prefetch_read_data::<u8, 0>(start.wrapping_add(offset));
    }
}
