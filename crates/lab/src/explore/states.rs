//! Every state that the search has found, whole, in order of finding.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::intern::{Id, Index};

pub(super) struct States {
    /// The states, end to end.
    rows: Vec<Id>,
    width: usize,
    index: Index,
}

impl States {
    pub(super) fn new(width: usize) -> Self {
        Self { rows: Vec::new(), width, index: Index::default() }
    }

    #[inline]
    pub(super) fn get(&self, id: Id) -> &[Id] {
        &self.rows[id as usize * self.width..][..self.width]
    }

    /// The id of an equal state. If there is none, this one is kept under the next id.
    #[inline]
    pub(super) fn find_or_add(&mut self, state: &[Id]) -> Option<Id> {
        let is_it = |id| self.rows[id as usize * self.width..][..self.width] == *state;
        let found = self.index.find_or_add(FixedState::default().hash_one(state), is_it);
        if found.is_none() {
            self.rows.extend_from_slice(state);
        }
        found
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.rows[..]) + self.index.bytes()
    }
}
