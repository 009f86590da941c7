//! A look at what is coming, for fetching memory ahead of need.

use super::{NEAR, PAGE, Schedule};
use crate::time::Micros;

const FEWEST_LISTS: usize = 8;
const MOST_LISTS: usize = 32;

impl<T> Schedule<T> {
    /// Shows `see` about `most` of the next items, in no useful order, and gives a time after them.
    ///
    /// It goes down several lists side by side, so that their cache misses overlap.
    pub(crate) fn preview(&self, most: usize, mut see: impl FnMut(&T)) -> Micros {
        let (mut walks, mut count, mut time) = ([[0; 2]; MOST_LISTS], 0, self.cursor);
        // What is waiting is spread over about a page, which tells how long the lists are.
        let wanted = (most * PAGE / self.len.max(1)).clamp(FEWEST_LISTS, MOST_LISTS);
        while count < wanted && time < self.cursor + PAGE as u64 {
            let list = time as usize % NEAR;
            let ahead = self.busy_lists[list / 64] >> (list % 64);
            if ahead & 1 == 1 {
                walks[count] = self.lists[list];
                count += 1;
            }
            time += 1 + u64::from((ahead >> 1).trailing_zeros()).min(63 - time % 64);
        }
        let mut left = FEWEST_LISTS * most;
        while count > 0 && left >= count {
            left -= count;
            for walk in 0..std::mem::take(&mut count) {
                let [slot, last] = walks[walk];
                let entry = &self.entries[slot as usize];
                entry.item.iter().for_each(&mut see);
                walks[count] = [entry.next, last];
                count += usize::from(slot != last);
            }
        }
        time
    }
}
