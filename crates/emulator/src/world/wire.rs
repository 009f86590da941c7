//! The wire: a message gets its latency and its fate when it is sent, and passes a gate when it is due.

use hustings_protocol::Protocol;
use hustings_topology::NodeIndex;

use super::{Flight, Item, World};
use crate::observe::Happening;
use crate::schedule::{Schedule, Slot};
use crate::time::{END_OF_TIME, Micros, micros};
use crate::{Fate, Link, Verb};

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
        let flight = Flight { to, port, depth, number: self.counters.next_number(), message };
        self.counters.count_kind(P::kind(&flight.message));
        self.note(|| Happening::Send(flight.clone()));

        let (last_due, carried) = &mut self.traffic[link.index()];
        let place = (u64::from(link.0) << 36).wrapping_add(*carried);
        *carried += 1;
        let due = self.clock.now + self.setup.network.draw_latency(link, place);
        if self.injector.lanes.watches(link) {
            self.send_through_faults(link, place, due, flight);
        } else {
            // FIFO: a message waits for those ahead of it, but is not slowed by them beyond that.
            *last_due = due.max(*last_due);
            self.schedule.push(*last_due, Item::Message(flight));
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
        let (last_due, _) = &mut self.traffic[link.index()];
        let overtakes = may_overtake && due < *last_due;
        *last_due = due.max(*last_due).min(2 * END_OF_TIME);
        if overtakes {
            self.injector.touch(link, Verb::Reorder);
        }
        let number = flight.number;
        let slot =
            self.schedule.push(if overtakes { due } else { *last_due }, Item::Message(flight));
        self.note_flying(link, slot, number);
    }

    fn note_flying(&mut self, link: Link, slot: Slot, number: u64) {
        let is_flying = |&(slot, number): &_| holds_message(&self.schedule, slot, number);
        self.injector.lanes.note_sent(link, (slot, number), is_flying);
    }

    /// Lets a message that is due through to its node, or holds it, or drops it.
    #[inline(always)]
    pub(super) fn pass_gate(&mut self, flight: Flight<P::Message>) -> Option<Flight<P::Message>> {
        if self.injector.has_gates() || self.seats[flight.to.index()].is_crashed {
            return self.pass_guarded_gate(flight);
        }
        Some(flight)
    }

    #[inline(never)]
    fn pass_guarded_gate(&mut self, flight: Flight<P::Message>) -> Option<Flight<P::Message>> {
        let link = flight.link(&self.setup.network);
        // Only on the real clock, where a message can set off a cut while another is at its door.
        if let Some(verb) =
            [Verb::Cut, Verb::Partition].into_iter().find(|&verb| self.injector.touch(link, verb))
        {
            self.drop_message(flight, verb);
        } else if self.injector.touch(link, Verb::Hold) {
            self.counters.held += 1;
            self.held.entry(link).or_default().push_back(flight);
        } else if let Some(crashes) = self.crashes.get(&flight.to) {
            crashes.iter().for_each(|&crash| self.injector.count_hits(crash, 1));
            self.drop_message(flight, Verb::Crash);
        } else {
            return Some(flight);
        }
        None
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
    pub(crate) fn link(&self, network: &crate::Network) -> Link {
        network.reverse(network.link_at(self.to, self.port))
    }

    pub(crate) fn from(&self, network: &crate::Network) -> NodeIndex {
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
