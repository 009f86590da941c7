//! A calendar queue: items in order of time and then of arrival.
//!
//! The next four pages of time have a list for each microsecond, found
//! through bitmaps, so a push and a pop cost the same at any load. Later pages wait in a tree, so
//! idle time costs nothing.
//!
//! A list has its newest item first, so that a push touches no other item, and it is turned round
//! when its time comes.

use std::collections::BTreeMap;
use std::mem;

use crate::time::Micros;

pub(crate) const PAGE: usize = 64 * 64;
const NEAR_PAGES: usize = 4;
pub(crate) const NEAR: usize = NEAR_PAGES * PAGE;
pub(crate) const NO_SLOT: u32 = u32::MAX;

/// Where an item waits. It may be given to another item once this one is popped or cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot(u32);

pub(crate) struct Calendar<T> {
    /// `None` while a slot is free, or cancelled but still in its list.
    pub(crate) items: Vec<Option<T>>,
    /// For each slot, the next in its list. Apart from the items, so that lists are cheap to walk.
    pub(crate) next: Vec<u32>,
    free: u32,
    /// What is left of the list at the cursor, oldest first.
    pub(crate) current: u32,
    pub(crate) lists: Box<[u32; NEAR]>,
    pub(crate) busy_lists: Box<[u64; NEAR / 64]>,
    busy_words: [u64; NEAR_PAGES],
    busy_pages: u32,
    far: BTreeMap<u64, Vec<(u16, u32)>>,
    first_far_page: u64,
    /// An item that has the calendar to itself, as in any exchange of request and reply, and so
    /// needs no place in the calendar.
    lone: Option<(Micros, u32)>,
    cursor: Micros,
    len: usize,
    cancelled: usize,
}

impl<T> Calendar<T> {
    pub(crate) fn new() -> Self {
        Self {
            items: Vec::new(),
            next: Vec::new(),
            free: NO_SLOT,
            current: NO_SLOT,
            lists: vec![NO_SLOT; NEAR].try_into().expect("the length is NEAR"),
            busy_lists: Box::new([0; NEAR / 64]),
            busy_words: [0; NEAR_PAGES],
            busy_pages: 0,
            far: BTreeMap::new(),
            first_far_page: u64::MAX,
            lone: None,
            cursor: 0,
            len: 0,
            cancelled: 0,
        }
    }

    /// Empties it and goes back to time zero, keeping its memory.
    pub(crate) fn reset(&mut self) {
        while self.busy_pages != 0 {
            self.take_list(self.earliest_near() as usize % NEAR);
        }
        self.items.clear();
        self.next.clear();
        self.far.clear();
        (self.free, self.current) = (NO_SLOT, NO_SLOT);
        (self.first_far_page, self.lone) = (u64::MAX, None);
        (self.cursor, self.len, self.cancelled) = (0, 0, 0);
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The time of the item popped last. Nothing may be pushed before it.
    #[inline]
    pub(crate) fn cursor(&self) -> Micros {
        self.cursor
    }

    /// Adds an item behind all others of its time.
    #[inline(always)]
    pub(crate) fn push(&mut self, time: Micros, item: T) -> Slot {
        debug_assert!(time >= self.cursor, "time never runs backwards");
        let slot = self.allocate(item);
        if self.len + self.cancelled == 1 {
            self.lone = Some((time, slot));
        } else {
            self.file_lone();
            self.file(time, slot);
        }
        Slot(slot)
    }

    /// Adds an item ahead of all others.
    pub(crate) fn push_front(&mut self, item: T) -> Slot {
        self.file_lone();
        let slot = self.allocate(item);
        self.next[slot as usize] = mem::replace(&mut self.current, slot);
        Slot(slot)
    }

    /// Takes the next item, if it is due before `limit`.
    #[inline(always)]
    pub(crate) fn pop(&mut self, limit: Micros) -> Option<T> {
        loop {
            let slot = match self.lone.take_if(|(time, _)| *time < limit) {
                Some((time, slot)) => {
                    self.cursor = time;
                    slot
                }
                None => self.reach_next(limit).then(|| self.take_current())?,
            };
            if let Some(item) = self.vacate(slot) {
                self.len -= 1;
                return Some(item);
            }
            self.cancelled -= 1;
        }
    }

    /// Whether [`pop`](Self::pop) would give an item. The cursor may move up to it, or to `limit`.
    pub(crate) fn has_due(&mut self, limit: Micros) -> bool {
        if let Some((time, _)) = self.lone {
            return time < limit;
        }
        while self.reach_next(limit) {
            if self.items[self.current as usize].is_some() {
                return true;
            }
            let slot = self.take_current();
            self.vacate(slot);
            self.cancelled -= 1;
        }
        false
    }

    /// A time before which nothing is due, if anything is waiting at all.
    #[inline(always)]
    pub(crate) fn earliest(&self) -> Option<Micros> {
        (self.len > 0).then(|| match self.lone {
            _ if self.current != NO_SLOT => self.cursor,
            _ if self.busy_pages != 0 => self.earliest_near(),
            Some((time, _)) => time,
            None => self.first_far_page * PAGE as u64,
        })
    }

    pub(crate) fn get(&self, slot: Slot) -> Option<&T> {
        self.items.get(slot.0 as usize)?.as_ref()
    }

    /// Every waiting item, in no useful order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Slot, &T)> {
        (0..).zip(&self.items).filter_map(|(slot, item)| Some((Slot(slot), item.as_ref()?)))
    }

    pub(crate) fn cancel(&mut self, slot: Slot) -> Option<T> {
        let item = self.items[slot.0 as usize].take()?;
        self.file_lone();
        self.len -= 1;
        self.cancelled += 1;
        // A long timer that is set again and again would otherwise pile up its cancelled slots.
        if self.cancelled.is_power_of_two() && self.cancelled > self.len + NEAR {
            self.sweep_far();
        }
        Some(item)
    }

    /// Makes `current` the first list before `limit`, and says whether there is one.
    #[inline(always)]
    fn reach_next(&mut self, limit: Micros) -> bool {
        if self.len == 0 {
            return false;
        }
        while self.current == NO_SLOT {
            // The cursor's own word comes first. The bitmaps above it change with every push, so
            // to read them is to wait for the last handler's messages to be filed.
            let nearest = self.busy_lists[self.cursor as usize % NEAR / 64];
            let time = match nearest {
                0 => self.earliest().unwrap_or(limit),
                _ => self.cursor & !63 | u64::from(nearest.trailing_zeros()),
            };
            if time >= limit {
                return false;
            }
            self.cursor = time;
            if self.first_far_page < page_of(time) + NEAR_PAGES as u64 {
                self.bring_near();
            }
            let mut slot = self.take_list(time as usize % NEAR);
            while let Some(next) = self.next.get_mut(slot as usize) {
                slot = mem::replace(next, mem::replace(&mut self.current, slot));
            }
        }
        self.cursor < limit
    }

    #[inline(always)]
    fn earliest_near(&self) -> Micros {
        let current = page_of(self.cursor);
        let ring = self.busy_pages | self.busy_pages << NEAR_PAGES;
        let page = current + u64::from((ring >> (current as usize % NEAR_PAGES)).trailing_zeros());
        let near = page as usize % NEAR_PAGES;
        let word = self.busy_words[near].trailing_zeros() as usize % 64;
        let bit = self.busy_lists[near * 64 + word].trailing_zeros() as usize;
        page * PAGE as u64 + (word * 64 + bit) as u64
    }

    #[inline(always)]
    fn take_list(&mut self, list: usize) -> u32 {
        let (word, page) = (list / 64, list / PAGE);
        self.busy_lists[word] &= !(1 << (list % 64));
        if self.busy_lists[word] == 0 {
            self.busy_words[page] &= !(1 << (word % 64));
            self.busy_pages &= !(u32::from(self.busy_words[page] == 0) << page);
        }
        mem::replace(&mut self.lists[list], NO_SLOT)
    }

    #[inline(always)]
    fn take_current(&mut self) -> u32 {
        let next = self.next[self.current as usize];
        mem::replace(&mut self.current, next)
    }

    #[inline(always)]
    fn allocate(&mut self, item: T) -> u32 {
        self.len += 1;
        let slot = self.free;
        if let Some(&next) = self.next.get(slot as usize) {
            self.free = next;
            self.items[slot as usize] = Some(item);
            return slot;
        }
        self.next.push(NO_SLOT);
        self.items.push(Some(item));
        (self.items.len() - 1) as u32
    }

    #[inline(always)]
    fn vacate(&mut self, slot: u32) -> Option<T> {
        self.next[slot as usize] = mem::replace(&mut self.free, slot);
        self.items[slot as usize].take()
    }

    /// Gives a slot its place in the calendar.
    #[inline(always)]
    fn file(&mut self, time: Micros, slot: u32) {
        if page_of(time) - page_of(self.cursor) < NEAR_PAGES as u64 {
            self.file_near(time, slot);
        } else {
            self.file_far(time, slot);
        }
    }

    #[inline(always)]
    fn file_lone(&mut self) {
        if let Some((time, slot)) = self.lone {
            self.lone = None;
            self.file(time, slot);
        }
    }

    #[inline(always)]
    fn file_near(&mut self, time: Micros, slot: u32) {
        let list = time as usize % NEAR;
        self.next[slot as usize] = mem::replace(&mut self.lists[list], slot);
        self.busy_lists[list / 64] |= 1 << (list % 64);
        self.busy_words[list / PAGE] |= 1 << (list / 64 % 64);
        self.busy_pages |= 1 << (list / PAGE);
    }

    #[inline(never)]
    fn file_far(&mut self, time: Micros, slot: u32) {
        self.first_far_page = self.first_far_page.min(page_of(time));
        self.far.entry(page_of(time)).or_default().push(((time % PAGE as u64) as u16, slot));
    }

    #[inline(never)]
    fn bring_near(&mut self) {
        while self.first_far_page < page_of(self.cursor) + NEAR_PAGES as u64 {
            let (page, slots) = self.far.pop_first().expect("the first far page is in the tree");
            for (offset, slot) in slots {
                self.file_near(page * PAGE as u64 + u64::from(offset), slot);
            }
            self.first_far_page = self.far.keys().next().copied().unwrap_or(u64::MAX);
        }
    }

    #[cold]
    fn sweep_far(&mut self) {
        self.far.retain(|_, slots| {
            slots.retain(|&(_, slot)| {
                let is_cancelled = self.items[slot as usize].is_none();
                if is_cancelled {
                    self.next[slot as usize] = mem::replace(&mut self.free, slot);
                    self.cancelled -= 1;
                }
                !is_cancelled
            });
            !slots.is_empty()
        });
        self.first_far_page = self.far.keys().next().copied().unwrap_or(u64::MAX);
    }
}

#[inline(always)]
fn page_of(time: Micros) -> u64 {
    time / PAGE as u64
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn a_long_timer_that_is_set_again_and_again_takes_bounded_memory() {
        let mut calendar = Calendar::new();
        for round in 0..200_000 {
            let slot = calendar.push(3_600_000_000 + round, ());
            calendar.cancel(slot);
        }
        assert!(calendar.items.len() <= 2 * NEAR, "{} slots", calendar.items.len());
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::with_cases(128)
        })]

        #[test]
        fn it_agrees_with_a_sorted_map(
            steps in prop::collection::vec((0..8_u8, any::<u32>(), 0..33_u32), 0..400),
        ) {
            let (mut calendar, mut sorted) = (Calendar::new(), BTreeMap::new());
            let mut now = 0;
            for (order, (action, size, shift)) in (1_i64..).zip(steps) {
                let time = now + (u64::from(size) >> shift);
                match action {
                    0..4 => {
                        sorted.insert((time, order), (calendar.push(time, order), order));
                    }
                    4 => {
                        sorted.insert((0, -order), (calendar.push_front(order), order));
                    }
                    5 => {
                        let key = sorted.keys().nth(size as usize % 8).copied();
                        if let Some((slot, item)) = key.and_then(|key| sorted.remove(&key)) {
                            prop_assert_eq!(calendar.cancel(slot), Some(item));
                        }
                    }
                    _ => {
                        let due = sorted.first_entry().filter(|first| first.key().0 <= time);
                        let expected = due.map(|first| first.remove_entry());
                        prop_assert_eq!(calendar.has_due(time + 1), expected.is_some());
                        prop_assert_eq!(calendar.pop(time + 1), expected.map(|(_, (_, item))| item));
                        now = expected.map_or(time, |((due, _), _)| due.max(now));
                    }
                }
                prop_assert_eq!(calendar.len(), sorted.len());
            }
        }
    }
}
