//! A look at what is coming, for fetching memory ahead of need.

use super::{NEAR, NO_SLOT, PAGE, Schedule, Slot};
use crate::time::Micros;
use crate::world::fetch;

const FEWEST_LISTS: usize = 4;
const MOST_LISTS: usize = 32;
const MOST_SLOTS: usize = 4096;

impl<T> Schedule<T> {
    /// Fetches about `most` of the next items, adds their slots to `slots` in no useful order, and
    /// gives a time after them.
    ///
    /// It goes down several lists side by side, so that their cache misses overlap.
    pub(crate) fn preview(&self, most: usize, slots: &mut Vec<Slot>) -> Micros {
        let mut walks = [self.current; MOST_LISTS];
        let (mut count, mut time) = (usize::from(self.current != NO_SLOT), self.cursor);
        // What is waiting is spread over about a page, which tells how long the lists are.
        let wanted = (most * PAGE / self.len.max(1)).clamp(FEWEST_LISTS, MOST_LISTS);
        while count < wanted && time < self.cursor + PAGE as u64 {
            let list = time as usize % NEAR;
            let ahead = self.busy_lists[list / 64] >> (list % 64);
            walks[count] = self.lists[list];
            count += (ahead & 1) as usize;
            time += 1 + u64::from((ahead >> 1).trailing_zeros()).min(63 - time % 64);
        }
        while count > 0 && slots.len() < MOST_SLOTS {
            for walk in 0..std::mem::take(&mut count) {
                let slot = walks[walk];
                fetch(&self.items[slot as usize]);
                slots.push(Slot(slot));
                walks[count] = self.next[slot as usize];
                count += usize::from(walks[count] != NO_SLOT);
            }
        }
        time
    }
}
