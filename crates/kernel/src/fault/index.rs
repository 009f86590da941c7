//! An index from links to their faults, so that a packet pays only for the faults on its own link.

use super::{FaultId, Scope};
use crate::wiring::{Link, Wiring};

#[derive(Debug, Default)]
pub(crate) struct LinkIndex {
    /// The faults on `all` links.
    everywhere: Vec<FaultId>,
    /// Whether every link needs a closer look for a reason other than faults.
    pub(crate) concerns_all: bool,
    /// For each link, one more than the place of its list, or 0. Empty until a fault names a link.
    pub(crate) places: Vec<u32>,
    /// Each in rising order.
    lists: Vec<Vec<FaultId>>,
}

impl LinkIndex {
    /// Whether a fault is on this link, or has ever named it.
    #[inline(always)]
    pub(crate) fn concerns(&self, link: Link) -> bool {
        self.concerns_all || !self.everywhere.is_empty() || self.own(link).is_some()
    }

    #[inline]
    pub(crate) fn on(&self, link: Link) -> impl Iterator<Item = FaultId> + Clone {
        self.everywhere.iter().chain(self.own(link).into_iter().flatten()).copied()
    }

    #[inline(always)]
    fn own(&self, link: Link) -> Option<&Vec<FaultId>> {
        self.lists.get((*self.places.get(link.index())? as usize).checked_sub(1)?)
    }

    /// Changes the list of each link of a scope.
    pub(crate) fn edit(
        &mut self,
        scope: &Scope,
        wiring: &Wiring,
        edit: impl Fn(&mut Vec<FaultId>),
    ) {
        if *scope == Scope::All {
            return edit(&mut self.everywhere);
        }
        self.places.resize(wiring.links().len(), 0);
        for link in scope.links(wiring) {
            let place = &mut self.places[link.index()];
            if *place == 0 {
                self.lists.push(Vec::new());
                *place = self.lists.len() as u32;
            }
            edit(&mut self.lists[*place as usize - 1]);
        }
    }
}
