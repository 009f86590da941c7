//! Everything that is due later, and the time.

use std::collections::BTreeSet;

use crate::calendar::{Calendar, Slot};
use crate::fault::FaultId;
use crate::time::Micros;

/// The order of what falls due at one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rank {
    /// Faults end first,
    FaultEnds,
    /// then faults begin,
    FaultBegins,
    /// and then nodes are woken, in the order in which that was scheduled.
    Wakeup,
}

/// A timed change of a fault.
pub(crate) type Change = (Micros, Rank, FaultId);

/// Items for nodes and changes of faults, in order of time and then of [`Rank`].
pub struct Schedule<E> {
    pub(crate) calendar: Calendar<E>,
    changes: BTreeSet<Change>,
    now: Micros,
    /// No item of this time or later may pass the next change. It is 0 if that change is due.
    barrier: Micros,
}

impl<E> Default for Schedule<E> {
    fn default() -> Self {
        Self::around(Calendar::new())
    }
}

impl<E> Schedule<E> {
    fn around(calendar: Calendar<E>) -> Self {
        Self { calendar, changes: BTreeSet::new(), now: 0, barrier: Micros::MAX }
    }

    /// An empty schedule in the memory of this one, which saves a short run much of its time.
    pub fn recycle(mut self) -> Self {
        self.calendar.reset();
        Self::around(self.calendar)
    }

    /// The time.
    #[inline(always)]
    pub fn now(&self) -> Micros {
        self.now
    }

    /// Moves the time on to this one, unless it is there already.
    pub fn advance(&mut self, time: Micros) {
        self.now = self.now.max(time);
        let next = self.next_change().unwrap_or(Micros::MAX);
        self.barrier = if next <= self.now { 0 } else { next };
    }

    /// How many items wait.
    #[inline(always)]
    pub fn waiting(&self) -> usize {
        self.calendar.len()
    }

    /// Takes the next item and moves the time on to it, if it comes before `limit` and before the
    /// next change.
    #[inline(always)]
    pub fn pop(&mut self, limit: Micros) -> Option<E> {
        let item = self.calendar.pop(limit.min(self.barrier))?;
        self.now = self.now.max(self.calendar.cursor());
        Some(item)
    }

    /// Whether [`pop`](Self::pop) would give an item.
    pub fn has_due(&mut self, limit: Micros) -> bool {
        self.calendar.has_due(limit.min(self.barrier))
    }

    /// Takes an item out of its turn: of those that are given a key, the one with the least.
    pub fn take(&mut self, key: impl Fn(&E) -> Option<u64>) -> Option<E> {
        let keyed = self.calendar.iter().filter_map(|(slot, item)| Some((key(item)?, slot)));
        let (_, slot): (_, Slot) = keyed.min()?;
        self.calendar.cancel(slot)
    }

    /// A time before which no item is due, if any waits.
    pub fn next_item(&self) -> Option<Micros> {
        self.calendar.earliest()
    }

    /// The time of the next change of a fault.
    pub fn next_change(&self) -> Option<Micros> {
        self.changes.first().map(|&(time, ..)| time)
    }

    pub(crate) fn changes(&self) -> impl Iterator<Item = Change> {
        self.changes.iter().copied()
    }

    pub(crate) fn due_change(&self) -> Option<Change> {
        self.changes.first().copied().filter(|&(time, ..)| time <= self.now)
    }

    pub(crate) fn replace_change(&mut self, old: Option<Change>, new: Option<Change>) {
        old.iter().for_each(|old| _ = self.changes.remove(old));
        self.changes.extend(new);
        self.advance(self.now);
    }
}

impl<E> std::fmt::Debug for Schedule<E> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Schedule").field("now", &self.now).finish_non_exhaustive()
    }
}
