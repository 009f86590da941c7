//! What happens to messages and nodes at the moment a fault begins or ends.

use hustings_protocol::Protocol;
use hustings_topology::NodeIndex;

use super::wire::holds_message;
use super::{Flight, Halt, Item, World};
use crate::fault::Change;
use crate::observe::Happening;
use crate::schedule::Slot;
use crate::time::Micros;
use crate::{FaultId, Link, Scope, Verb};

impl<P: Protocol> World<P> {
    /// Makes every timed change that is due.
    pub(super) fn change_faults(&mut self) {
        while let Some((time, change, id)) = self.injector.due(self.clock.now) {
            match change {
                Change::Begin => self.begin_fault(id, time),
                Change::End => self.end_fault(id),
            }
        }
    }

    /// Begins the faults that were waiting for this message, and says whether its sender
    /// still runs.
    #[inline(never)]
    pub(super) fn set_off_faults(&mut self, from: NodeIndex, link: Link, kind: &str) -> bool {
        for id in self.injector.set_off(link, kind) {
            self.begin_fault(id, self.clock.now);
            self.injector.count_hits(id, u64::from(self.verb(id) == Verb::Crash));
        }
        !self.seats[from.index()].is_crashed
    }

    pub(super) fn begin_fault(&mut self, id: FaultId, time: Micros) {
        self.injector.begin(id, time, &self.setup.network);
        self.standing.take();
        self.clock.interrupt();
        self.note(|| Happening::Fault { id, is_active: true });
        match (self.verb(id), &self.injector.faults()[id.0].scope) {
            (_, &Scope::Node(node)) => self.crash(node, id),
            (verb, _) if verb.severs() => self.sever(id),
            (Verb::Hold, _) => {
                let held =
                    self.links_holding(id).iter().map(|link| self.held[link].len()).sum::<usize>();
                self.injector.count_hits(id, held as u64);
            }
            _ => {}
        }
    }

    pub(super) fn end_fault(&mut self, id: FaultId) {
        if !self.injector.end(id, &self.setup.network) {
            return;
        }
        self.note(|| Happening::Fault { id, is_active: false });
        match (self.verb(id), &self.injector.faults()[id.0].scope) {
            (_, &Scope::Node(node)) => self.come_back(node, id),
            (Verb::Hold, _) => {
                for link in self.links_holding(id).into_iter().rev() {
                    if !self.injector.is_in_force(link, |what| what.verb() == Verb::Hold) {
                        self.release(link);
                    }
                }
            }
            _ => {}
        }
    }

    fn verb(&self, id: FaultId) -> Verb {
        self.injector.faults()[id.0].verb()
    }

    /// Those of a fault's links on which something is held.
    fn links_holding(&self, id: FaultId) -> Vec<Link> {
        match &self.injector.faults()[id.0].scope {
            Scope::All => self.held.keys().copied().collect(),
            scope => {
                let mut links = scope.links(&self.setup.network);
                links.retain(|link| self.held.contains_key(link));
                links
            }
        }
    }

    /// Drops what is held or in flight on the links of a cut.
    fn sever(&mut self, id: FaultId) {
        let mut caught: Vec<Flight<P::Message>> = Vec::new();
        for link in self.links_holding(id) {
            caught.extend(self.held.remove(&link).into_iter().flatten());
        }
        self.counters.held -= caught.len() as u64;
        for slot in self.slots_flying(id) {
            if let Some(Item::Message(flight)) = self.schedule.cancel(slot) {
                caught.push(flight);
            }
        }
        self.injector.count_hits(id, caught.len() as u64);
        caught.sort_unstable_by_key(|flight| flight.number);
        for flight in caught {
            // What is gone must not hold back what is sent after the cut.
            self.traffic[flight.link(&self.setup.network).index()].last_due = 0;
            self.drop_message(flight, self.verb(id));
        }
    }

    fn slots_flying(&mut self, id: FaultId) -> Vec<Slot> {
        let (network, scope) = (&self.setup.network, &self.injector.faults()[id.0].scope);
        let mut links = (*scope != Scope::All).then(|| scope.links(network));
        if let Some(links) = links.as_ref().filter(|_| self.injector.layer(id).is_foreseen) {
            let mut noted = self.injector.lanes.take_noted(links);
            noted.retain(|&(slot, number)| holds_message(&self.schedule, slot, number));
            return noted.into_iter().map(|(slot, _)| slot).collect();
        }
        links.iter_mut().for_each(|links| links.sort_unstable());
        let is_covered =
            |link| links.as_ref().is_none_or(|links| links.binary_search(&link).is_ok());
        let is_caught =
            |item: &Item<P>| matches!(item, Item::Message(f) if is_covered(f.link(network)));
        self.schedule.iter().filter(|(_, item)| is_caught(item)).map(|(slot, _)| slot).collect()
    }

    fn crash(&mut self, node: NodeIndex, id: FaultId) {
        self.crashes.entry(node).or_default().push(id);
        self.seats[node.index()].is_crashed = true;
        self.timers.cancel_all(node, &mut self.schedule);
        self.host.iter_mut().for_each(|host| host.kill(node));
    }

    /// Builds a node anew, unless another crash still has it.
    fn come_back(&mut self, node: NodeIndex, id: FaultId) {
        let crashes = self.crashes.entry(node).or_default();
        crashes.retain(|&crash| crash != id);
        if !crashes.is_empty() {
            return;
        }
        self.crashes.remove(&node);
        self.acting = Some(node);
        let fresh = self.plan.experiment().build_node(&self.setup.network, node);
        let seat = &mut self.seats[node.index()];
        let state = seat.state.as_mut().expect("faults end only while every node is at home");
        let crashed = std::mem::replace(state, fresh);
        state.recover(crashed);
        seat.is_crashed = false;
        self.last_outputs[node.index()] = None;
        if std::mem::take(&mut seat.was_started) {
            self.schedule.push_front(Item::Start(node));
        }
        if let Err(error) = self.connect(node) {
            self.stop(Halt::Broken(Some(error)));
        }
    }
}
