//! Each node's running timers, by value.

use std::hash::Hash;

use derive_where::derive_where;
use foldhash::HashMap;
use hustings_protocol::Protocol;
use hustings_topology::NodeIndex;

use super::Item;
use crate::schedule::{Schedule, Slot};
use crate::time::Micros;

/// A timer's slot in the schedule, and a serial number that tells it from a later tenant of
/// the slot.
type Running = (Slot, u64);

#[derive_where(Default)]
pub(super) struct Timers<T> {
    /// It grows as nodes set timers, so a protocol without them pays nothing.
    by_node: Vec<HashMap<T, Running>>,
    serials: u64,
}

impl<T: Clone + Eq + Hash> Timers<T> {
    #[inline]
    pub(super) fn fetch(&self, node: NodeIndex) {
        self.by_node.get(node.index()).into_iter().for_each(|own| super::fetch(own));
    }

    pub(super) fn clear(&mut self) {
        self.by_node.iter_mut().for_each(HashMap::clear);
    }

    pub(super) fn set<P>(
        &mut self,
        node: NodeIndex,
        timer: T,
        due: Micros,
        schedule: &mut Schedule<Item<P>>,
    ) where
        P: Protocol<Timer = T>,
    {
        if self.by_node.len() <= node.index() {
            self.by_node.resize_with(node.index() + 1, HashMap::default);
        }
        self.serials += 1;
        let slot =
            schedule.push(due, Item::Timer { node, serial: self.serials, timer: timer.clone() });
        if let Some(earlier) = self.by_node[node.index()].insert(timer, (slot, self.serials)) {
            unschedule(earlier, schedule);
        }
    }

    pub(super) fn cancel<P: Protocol>(
        &mut self,
        node: NodeIndex,
        timer: &T,
        schedule: &mut Schedule<Item<P>>,
    ) {
        if let Some(running) = self.by_node.get_mut(node.index()).and_then(|own| own.remove(timer))
        {
            unschedule(running, schedule);
        }
    }

    pub(super) fn cancel_all<P: Protocol>(
        &mut self,
        node: NodeIndex,
        schedule: &mut Schedule<Item<P>>,
    ) {
        for (_, running) in self.by_node.get_mut(node.index()).into_iter().flat_map(HashMap::drain)
        {
            unschedule(running, schedule);
        }
    }

    pub(super) fn is_running(&self, node: NodeIndex, timer: &T, serial: u64) -> bool {
        self.by_node[node.index()].get(timer).is_some_and(|running| running.1 == serial)
    }

    /// Whether a timer that has left the schedule still counts. On the real clock its node may have
    /// cancelled it, or set it again, in the meantime.
    pub(super) fn ring(&mut self, node: NodeIndex, timer: &T, serial: u64) -> bool {
        let own = &mut self.by_node[node.index()];
        match own.remove_entry(timer) {
            Some((timer, running)) if running.1 != serial => {
                own.insert(timer, running);
                false
            }
            removed => removed.is_some(),
        }
    }
}

fn unschedule<P: Protocol>((slot, wanted): Running, schedule: &mut Schedule<Item<P>>) {
    if matches!(schedule.get(slot), Some(&Item::Timer { serial, .. }) if serial == wanted) {
        schedule.cancel(slot);
    }
}
