//! The wire: a message gets its latency and its fate when it is sent, and passes a gate when it
//! is due.

use hustings_protocol::{Port, Protocol};
use hustings_topology::NodeIndex;

use super::{Flight, Item, Padding, World};
use crate::observe::Happening;
use crate::schedule::{Schedule, Slot};
use crate::time::{END_OF_TIME, Micros, micros};
use crate::{Fate, Link, Network, Verb};

/// Sets the latencies of copies apart from those of the link's own messages.
const COPY_STREAM: u64 = 0xd1b5_4a32_d192_ed03;

impl<P: Protocol> World<P> {
    /// Says whether the sender is still running.
    #[inline(always)]
    pub(super) fn send(
        &mut self,
        from: NodeIndex,
        link: Link,
        depth: u32,
        message: P::Message,
    ) -> bool {
        if self.injector.is_armed() && !self.set_off_faults(from, link, P::kind(&message).as_str())
        {
            return false;
        }
        let (to, port) = self.setup.network.far_end(link);
        let flight = Flight {
            to,
            port,
            depth,
            number: self.counters.next_number(),
            message,
            _padding: Padding::Zero,
        };
        self.counters.count_kind(P::kind(&flight.message));
        self.note(|| Happening::Send(flight.clone()));

        let traffic = &mut self.traffic[link.index()];
        let place = u64::from(link.0) << 36 | u64::from(traffic.carried);
        traffic.carried = traffic.carried.wrapping_add(1);
        let due = self.clock.now + self.setup.network.draw_latency(link, place);
        if self.injector.lanes.watches(link) {
            self.send_through_faults(link, place, due, flight);
        } else {
            // FIFO: a message waits for those ahead of it, but is not slowed by them beyond that.
            traffic.last_due = due.max(traffic.last_due);
            self.schedule.push(traffic.last_due, Item::Message(flight));
        }
        true
    }

    #[inline(never)]
    fn send_through_faults(
        &mut self,
        link: Link,
        place: u64,
        due: Micros,
        flight: Flight<P::Message>,
    ) {
        let (copies, delay, may_overtake) = match self.injector.fate(link, place) {
            Fate::Dropped(verb) => return self.drop_message(flight, verb),
            Fate::Sent { copies, delay, may_overtake } => (copies, micros(delay), may_overtake),
        };
        let original = (copies > 0).then(|| flight.clone());
        self.launch(link, due + delay, may_overtake, flight);
        let Some(original) = original else { return };
        for copy in 1..=u64::from(copies) {
            let flight = Flight { number: self.counters.next_number(), ..original.clone() };
            self.counters.duplicated += 1;
            self.note(|| Happening::Duplicate { number: flight.number, of: original.number });
            let latency =
                self.setup.network.draw_latency(link, place ^ copy.wrapping_mul(COPY_STREAM));
            self.launch(link, self.clock.now + latency + delay, may_overtake, flight);
        }
    }

    fn launch(&mut self, link: Link, due: Micros, may_overtake: bool, flight: Flight<P::Message>) {
        let traffic = &mut self.traffic[link.index()];
        let overtakes = may_overtake && due < traffic.last_due;
        traffic.last_due = due.max(traffic.last_due).min(2 * END_OF_TIME);
        if overtakes {
            self.injector.touch(link, Verb::Reorder);
        }
        let number = flight.number;
        let slot = self
            .schedule
            .push(if overtakes { due } else { traffic.last_due }, Item::Message(flight));
        self.note_flying(link, slot, number);
    }

    fn note_flying(&mut self, link: Link, slot: Slot, number: u64) {
        let is_flying = |&(slot, number): &_| holds_message(&self.schedule, slot, number);
        self.injector.lanes.note_sent(link, (slot, number), is_flying);
    }

    /// The fault that stops a message which is due at this port, if any does. It counts the hit.
    #[inline(always)]
    pub(super) fn gate(&mut self, to: NodeIndex, port: Port) -> Option<Verb> {
        let is_guarded = self.injector.has_gates() || !self.crashes.is_empty();
        if is_guarded { self.ask_faults_at_gate(to, port) } else { None }
    }

    #[inline(never)]
    fn ask_faults_at_gate(&mut self, to: NodeIndex, port: Port) -> Option<Verb> {
        if self.injector.has_gates() {
            let link = self.setup.network.link_into(to, port);
            // A cut is met here only on the real clock, if it was set off with a message at
            // the door.
            let verbs = [Verb::Cut, Verb::Partition, Verb::Hold];
            if self.injector.is_in_force(link, |what| verbs.contains(&what.verb())) {
                return verbs.into_iter().find(|&verb| self.injector.touch(link, verb));
            }
        }
        self.is_stopped_by_crash(to).then_some(Verb::Crash)
    }

    /// Whether what reaches this node is lost. It counts the hit.
    pub(super) fn is_stopped_by_crash(&mut self, node: NodeIndex) -> bool {
        let crashes = self.crashes.get(&node);
        crashes.into_iter().flatten().for_each(|&crash| self.injector.count_hits(crash, 1));
        crashes.is_some()
    }

    #[inline(never)]
    pub(super) fn stop_at_gate(&mut self, flight: Flight<P::Message>, by: Verb) {
        if by != Verb::Hold {
            return self.drop_message(flight, by);
        }
        self.counters.held += 1;
        self.held.entry(flight.link(&self.setup.network)).or_default().push_back(flight);
    }

    /// Puts what a link held at the front of the schedule, in order.
    pub(super) fn release(&mut self, link: Link) {
        for flight in self.held.remove(&link).into_iter().flatten().rev() {
            self.counters.held -= 1;
            let number = flight.number;
            let slot = self.schedule.push_front(Item::Message(flight));
            self.note_flying(link, slot, number);
        }
    }

    pub(super) fn drop_message(&mut self, flight: Flight<P::Message>, by: Verb) {
        self.counters.dropped += 1;
        self.note(|| Happening::Drop(flight, by));
    }
}

impl<M> Flight<M> {
    #[inline]
    pub(crate) fn link(&self, network: &Network) -> Link {
        network.link_into(self.to, self.port)
    }

    pub(crate) fn from(&self, network: &Network) -> NodeIndex {
        network.target(network.link_at(self.to, self.port))
    }
}

pub(super) fn holds_message<P: Protocol>(
    schedule: &Schedule<Item<P>>,
    slot: Slot,
    number: u64,
) -> bool {
    matches!(schedule.get(slot), Some(Item::Message(flight)) if flight.number == number)
}
