//! A node's disk: what is safe, what is only written, and what a crash makes of that.

use derive_where::derive_where;

use crate::draw::{Key, below};
use crate::event::Types;

/// What a crash did to the writes that were not synced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damage {
    /// How many of the first are kept whole.
    pub kept: usize,
    /// How many are not.
    pub lost: usize,
    /// Whether the first of those is kept in part.
    pub is_torn: bool,
}

#[derive_where(Default)]
pub(crate) struct Disk<T: Types> {
    pub(crate) durable: T::Files,
    unsynced: Vec<T::Write>,
    crashes: u64,
}

impl<T: Types> Disk<T> {
    pub(crate) fn write(&mut self, write: T::Write) {
        self.unsynced.push(write);
    }

    pub(crate) fn sync(&mut self) {
        self.unsynced.drain(..).for_each(|write| T::apply(&mut self.durable, &write));
    }

    /// Keeps none of what is not synced, all of it, or a prefix that may end in a torn write. Each
    /// of the three is as likely.
    pub(crate) fn crash(&mut self, key: Key) -> Option<Damage> {
        self.crashes += 1;
        let (key, count) = (key.narrow(self.crashes), self.unsynced.len());
        let (kept, may_tear) = match below(key.at(0), 3) {
            0 => (0, false),
            1 => (count, false),
            _ => (below(key.at(1), count as u64) as usize, below(key.at(2), 4) > 0),
        };
        let next = self.unsynced.drain(kept..).next().filter(|_| may_tear);
        let torn = next.and_then(|write| T::tear(write, key.at(3)));
        let damage = Damage { kept, lost: count - kept, is_torn: torn.is_some() };
        self.unsynced.extend(torn);
        self.sync();
        (count > 0).then_some(damage)
    }
}
