//! An index from links to their faults, so that a message pays only for the faults on its own link.

use super::Scope;
use crate::schedule::Slot;
use crate::{Link, Network};

/// A message in the schedule: its slot, and its number to tell it from a later tenant of the slot.
pub(crate) type Ticket = (Slot, u64);

#[derive(Debug, Default)]
struct Lane {
    /// Armed or active, in rising order.
    faults: Vec<usize>,
    cuts_to_come: u32,
    /// What a coming cut may find in flight. Some of it may have arrived since.
    sent: Vec<Ticket>,
}

#[derive(Debug, Default)]
pub(crate) struct Lanes {
    /// The faults on `all` links.
    everywhere: Vec<usize>,
    /// For each link, one more than the place of its lane, or 0. Empty until a fault names a link.
    numbers: Vec<u32>,
    lanes: Vec<Lane>,
}

impl Lanes {
    pub(super) fn clear(&mut self) {
        self.everywhere.clear();
        self.numbers.clear();
        self.lanes.clear();
    }

    #[inline]
    pub(crate) fn fetch(&self, link: Link) {
        self.numbers.get(link.index()).into_iter().for_each(|number| crate::world::fetch(number));
    }

    /// Whether any fault may have a say about this link.
    #[inline(always)]
    pub(crate) fn watches(&self, link: Link) -> bool {
        !self.everywhere.is_empty() || self.place(link).is_some()
    }

    /// The faults that are armed or active on a link.
    #[inline]
    pub(super) fn covering(&self, link: Link) -> impl Iterator<Item = usize> + Clone {
        let own = self.place(link).map_or(&[][..], |at| &self.lanes[at].faults);
        self.everywhere.iter().chain(own).copied()
    }

    pub(super) fn attach(&mut self, fault: usize, scope: &Scope, network: &Network) {
        self.edit(scope, network, |faults| {
            faults.insert(faults.partition_point(|&f| f < fault), fault)
        });
    }

    pub(super) fn detach(&mut self, fault: usize, scope: &Scope, network: &Network) {
        self.edit(scope, network, |faults| faults.retain(|&f| f != fault));
    }

    /// Has these links note what is sent, so that a cut need not search the whole schedule for it.
    pub(super) fn expect_cut(&mut self, scope: &Scope, network: &Network) {
        for link in scope.links(network) {
            self.lane(link, network).cuts_to_come += 1;
        }
    }

    pub(crate) fn note_sent(
        &mut self,
        link: Link,
        ticket: Ticket,
        is_flying: impl Fn(&Ticket) -> bool,
    ) {
        let lane = self.place(link).map(|at| &mut self.lanes[at]);
        if let Some(lane) = lane.filter(|lane| lane.cuts_to_come > 0) {
            if lane.sent.len() == lane.sent.capacity() {
                lane.sent.retain(is_flying);
                lane.sent.reserve(lane.sent.len());
            }
            lane.sent.push(ticket);
        }
    }

    /// What was noted for an expected cut of these links, which now begins.
    pub(crate) fn take_noted(&mut self, links: &[Link]) -> Vec<Ticket> {
        let mut noted = Vec::new();
        for &link in links {
            let at = self.place(link).expect("an expected cut has its lanes");
            self.lanes[at].cuts_to_come -= 1;
            noted.append(&mut self.lanes[at].sent);
        }
        noted
    }

    fn edit(&mut self, scope: &Scope, network: &Network, edit: impl Fn(&mut Vec<usize>)) {
        if *scope == Scope::All {
            return edit(&mut self.everywhere);
        }
        for link in scope.links(network) {
            edit(&mut self.lane(link, network).faults);
        }
    }

    #[inline(always)]
    fn place(&self, link: Link) -> Option<usize> {
        (*self.numbers.get(link.index())? as usize).checked_sub(1)
    }

    fn lane(&mut self, link: Link, network: &Network) -> &mut Lane {
        if self.numbers.is_empty() {
            self.numbers = vec![0; network.links().len()];
        }
        let at = self.place(link).unwrap_or_else(|| {
            self.lanes.push(Lane::default());
            self.numbers[link.index()] = self.lanes.len() as u32;
            self.lanes.len() - 1
        });
        &mut self.lanes[at]
    }
}
