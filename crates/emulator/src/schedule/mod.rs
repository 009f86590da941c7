//! The schedule: what happens next, in order of time and then of arrival.
//!
//! It is a calendar queue. The next four pages of time have a list for each microsecond, found
//! through bitmaps, so a push and a pop cost the same at any load. Later pages wait in a tree, so
//! idle time costs nothing.

mod preview;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::hint::select_unpredictable;

use crate::time::Micros;

const PAGE: usize = 64 * 64;
const NEAR_PAGES: usize = 4;
const NEAR: usize = NEAR_PAGES * PAGE;
const NO_SLOT: u32 = u32::MAX;

/// Where an item waits. It may be given to another item once this one is popped or cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(u32);

struct Entry<T> {
    next: u32,
    /// `None` while the slot is free, or cancelled but still in its list.
    item: Option<T>,
}

pub(crate) struct Schedule<T> {
    entries: Vec<Entry<T>>,
    free: u32,
    /// The first and last slot of each near microsecond, valid where its bit is set.
    lists: Box<[[u32; 2]; NEAR]>,
    busy_lists: [u64; NEAR / 64],
    busy_words: [u64; NEAR_PAGES],
    busy_pages: u32,
    far: BTreeMap<u64, Vec<(u16, u32)>>,
    first_far_page: u64,
    /// An item that has the schedule to itself, as in any exchange of request and reply, and so
    /// needs no place in the calendar.
    lone: Option<(Micros, u32)>,
    cursor: Micros,
    len: usize,
    cancelled: usize,
}

impl<T> Schedule<T> {
    pub(crate) fn new() -> Self {
        Self {
            entries: Vec::new(),
            free: NO_SLOT,
            lists: vec![[0; 2]; NEAR].try_into().expect("the length is NEAR"),
            busy_lists: [0; NEAR / 64],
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
        if self.len + self.cancelled > 0 {
            self.busy_lists.fill(0);
            self.far.clear();
        }
        self.entries.clear();
        (self.busy_words, self.busy_pages) = ([0; NEAR_PAGES], 0);
        (self.free, self.first_far_page, self.lone) = (NO_SLOT, u64::MAX, None);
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
        let (slot, list) = (self.allocate(item), self.cursor as usize % NEAR);
        if self.is_busy(list) {
            self.entries[slot as usize].next = std::mem::replace(&mut self.lists[list][0], slot);
        } else {
            self.append(self.cursor, slot);
        }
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
                None => self.first_list(limit).map(|list| self.unlink(list))?,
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
        while let Some(list) = self.first_list(limit) {
            if self.entries[self.lists[list][0] as usize].item.is_some() {
                return true;
            }
            let slot = self.unlink(list);
            self.vacate(slot);
            self.cancelled -= 1;
        }
        false
    }

    /// A time before which nothing is due, if anything is waiting at all.
    #[inline(always)]
    pub(crate) fn earliest(&self) -> Option<Micros> {
        if self.len == 0 {
            return None;
        }
        if self.busy_pages == 0 {
            return Some(
                self.lone.map_or_else(|| self.first_far_page * PAGE as u64, |(time, _)| time),
            );
        }
        let current = page_of(self.cursor);
        let ring = self.busy_pages | self.busy_pages << NEAR_PAGES;
        let page = current + u64::from((ring >> (current as usize % NEAR_PAGES)).trailing_zeros());
        let near = page as usize % NEAR_PAGES;
        let word = self.busy_words[near].trailing_zeros() as usize % 64;
        let bit = self.busy_lists[near * 64 + word].trailing_zeros() as usize;
        Some(page * PAGE as u64 + (word * 64 + bit) as u64)
    }

    /// The slot may be from before a [`reset`](Self::reset).
    pub(crate) fn get(&self, slot: Slot) -> Option<&T> {
        self.entries.get(slot.0 as usize)?.item.as_ref()
    }

    /// Every waiting item, in no useful order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Slot, &T)> {
        (0..)
            .zip(&self.entries)
            .filter_map(|(slot, entry)| Some((Slot(slot), entry.item.as_ref()?)))
    }

    pub(crate) fn cancel(&mut self, slot: Slot) -> Option<T> {
        let item = self.entries[slot.0 as usize].item.take()?;
        self.file_lone();
        self.len -= 1;
        self.cancelled += 1;
        // A long timer that is set again and again would otherwise pile up its cancelled slots.
        if self.cancelled.is_power_of_two() && self.cancelled > self.len + NEAR {
            self.sweep_far();
        }
        Some(item)
    }

    /// Moves the cursor to the first busy list before `limit`.
    #[inline(always)]
    fn first_list(&mut self, limit: Micros) -> Option<usize> {
        // The cursor's own word comes first. The bitmaps above it change with every push, so to
        // read them is to wait for the last handler's messages to be filed.
        let nearest = self.busy_lists[self.cursor as usize % NEAR / 64];
        if nearest != 0 && self.len > 0 {
            let time = self.cursor & !63 | u64::from(nearest.trailing_zeros());
            if time >= limit {
                return None;
            }
            self.cursor = time;
            return Some(time as usize % NEAR);
        }
        loop {
            let time = self.earliest().filter(|&time| time < limit)?;
            let is_near = self.busy_pages != 0;
            self.cursor = time;
            if self.first_far_page < page_of(time) + NEAR_PAGES as u64 {
                self.bring_near();
            }
            if is_near {
                return Some(time as usize % NEAR);
            }
        }
    }

    #[inline(always)]
    fn allocate(&mut self, item: T) -> u32 {
        self.len += 1;
        let slot = self.free;
        if let Some(entry) = self.entries.get_mut(slot as usize) {
            self.free = entry.next;
            entry.item = Some(item);
            return slot;
        }
        self.entries.push(Entry { next: NO_SLOT, item: Some(item) });
        (self.entries.len() - 1) as u32
    }

    #[inline(always)]
    fn vacate(&mut self, slot: u32) -> Option<T> {
        let entry = &mut self.entries[slot as usize];
        entry.next = std::mem::replace(&mut self.free, slot);
        entry.item.take()
    }

    /// Gives a slot its place in the calendar.
    #[inline(always)]
    fn file(&mut self, time: Micros, slot: u32) {
        if page_of(time) - page_of(self.cursor) < NEAR_PAGES as u64 {
            self.append(time, slot);
        } else {
            self.push_far(time, slot);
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
    fn is_busy(&self, list: usize) -> bool {
        self.busy_lists[list / 64] >> (list % 64) & 1 == 1
    }

    // Whether a list is empty cannot be predicted, so this and `unlink` select instead
    // of branching.
    #[inline(always)]
    fn append(&mut self, time: Micros, slot: u32) {
        let list = time as usize % NEAR;
        let [first, last] = self.lists[list];
        let is_busy = self.is_busy(list);
        self.entries[select_unpredictable(is_busy, last, slot) as usize].next = slot;
        self.lists[list] = [select_unpredictable(is_busy, first, slot), slot];
        self.busy_lists[list / 64] |= 1 << (list % 64);
        self.busy_words[list / PAGE] |= 1 << (list / 64 % 64);
        self.busy_pages |= 1 << (list / PAGE);
    }

    /// Takes the first slot off a busy list.
    #[inline(always)]
    fn unlink(&mut self, list: usize) -> u32 {
        let ([first, last], word, page) = (self.lists[list], list / 64, list / PAGE);
        self.lists[list][0] = self.entries[first as usize].next;
        self.busy_lists[word] &= !(u64::from(first == last) << (list % 64));
        if self.busy_lists[word] == 0 {
            self.busy_words[page] &= !(1 << (word % 64));
            self.busy_pages &= !(u32::from(self.busy_words[page] == 0) << page);
        }
        first
    }

    #[inline(never)]
    fn push_far(&mut self, time: Micros, slot: u32) {
        self.first_far_page = self.first_far_page.min(page_of(time));
        self.far.entry(page_of(time)).or_default().push(((time % PAGE as u64) as u16, slot));
    }

    #[inline(never)]
    fn bring_near(&mut self) {
        while self.first_far_page < page_of(self.cursor) + NEAR_PAGES as u64 {
            let (page, slots) = self.far.pop_first().expect("the first far page is in the tree");
            for (offset, slot) in slots {
                self.append(page * PAGE as u64 + u64::from(offset), slot);
            }
            self.first_far_page = self.far.keys().next().copied().unwrap_or(u64::MAX);
        }
    }

    #[cold]
    fn sweep_far(&mut self) {
        self.far.retain(|_, slots| {
            slots.retain(|&(_, slot)| {
                let entry = &mut self.entries[slot as usize];
                if entry.item.is_none() {
                    entry.next = std::mem::replace(&mut self.free, slot);
                    self.cancelled -= 1;
                }
                entry.item.is_some()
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
