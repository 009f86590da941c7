//! The parts put together: a packet's way from one node to another, and what faults do to it.

use std::task::{Context, Poll, Waker};

use derive_where::derive_where;
use hustings_topology::NodeIndex;

use crate::calendar::Slot;
use crate::event::{Due, Observer, Packet, Padding, Record, Types, Wakeup};
use crate::fault::fate::Fate;
use crate::fault::injector::{Injector, Phase};
use crate::fault::{Fault, FaultId, Impairment, Scope, Verb};
use crate::latency::Latencies;
use crate::link::Links;
use crate::machine::Machine;
use crate::queue::Queues;
use crate::schedule::{Rank, Schedule};
use crate::time::Micros;
use crate::watchlist::Watchlist;
use crate::wiring::{Endpoint, Link, Wiring};

/// How many packets, timers and inputs have met each fate.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Counts {
    pub sent: u64,
    pub duplicated: u64,
    pub delivered: u64,
    pub dropped: u64,
    pub timers_set: u64,
    pub starts: u64,
    pub inputs: u64,
    pub missed_inputs: u64,
}

/// A network of machines, and all that is to happen on it.
///
/// A driver takes what is due from the [`schedule`](Self::schedule), asks [`admit`](Self::admit)
/// whether the node is woken by it, and passes on what the node does to [`send`](Self::send) and
/// [`set_timer`](Self::set_timer). When a fault is to change instead, it calls
/// [`change_faults`](Self::change_faults).
#[derive_where(Debug)]
#[derive_where(skip_inner)]
pub struct Kernel<T: Types> {
    /// The time, and what is due later.
    pub schedule: Schedule<Due<T>>,
    /// The packets that are due, but held or not yet taken.
    pub queues: Queues<Packet<T::Payload>>,
    /// The faults.
    pub injector: Injector,
    /// What has happened so far.
    pub counts: Counts,
    pub(crate) wiring: Wiring,
    pub(crate) links: Links,
    watchlist: Watchlist,
    /// A running timer has its slot, and the number of its setting.
    machines: Vec<Machine<T::Timer, (Slot, u64)>>,
    /// For each node, the longest chain of packets that has reached it.
    pub(crate) depths: Vec<u32>,
}

/// A packet's way, and the other things that wake a node.
impl<T: Types> Kernel<T> {
    /// A network on which nothing is yet to happen. The schedule and the queues must be empty.
    pub fn new(
        wiring: Wiring,
        latencies: Latencies,
        schedule: Schedule<Due<T>>,
        queues: Queues<Packet<T::Payload>>,
    ) -> Self {
        Self {
            schedule,
            queues,
            injector: Injector::default(),
            counts: Counts::default(),
            links: Links::new(wiring.links().len(), latencies),
            watchlist: Watchlist::default(),
            machines: (0..wiring.node_count()).map(|_| Machine::default()).collect(),
            depths: vec![0; wiring.node_count()],
            wiring,
        }
    }

    /// Sends a payload from a node's port. Says whether the node is still up: sending may trigger
    /// its crash.
    #[inline(always)]
    pub fn send(
        &mut self,
        from: NodeIndex,
        port: u32,
        payload: T::Payload,
        observer: &mut impl Observer<T>,
    ) -> bool {
        let link = self.wiring.link_at(from, port);
        if self.injector.has_armed() && !self.trigger_faults(from, link, &payload, observer) {
            return false;
        }
        let (to, depth) = (self.wiring.endpoint(link), self.depths[from.index()].saturating_add(1));
        let number = self.counts.sent + self.counts.duplicated;
        let packet = Packet { to, number, payload, depth, _padding: Padding::Zero };
        self.counts.sent += 1;
        observer.sent(&packet.payload);
        observer.record(self.schedule.now(), || Record::Send(packet.clone()));

        let place = self.links.next_place(link);
        if self.injector.by_link.concerns(link) {
            self.send_through_faults(link, place, packet, observer);
        } else {
            let due = self.schedule.now() + self.links.latency(link, place, 0);
            self.schedule.calendar.push(self.links.in_order(link, due), Due::Packet(packet));
        }
        true
    }

    #[inline(never)]
    fn send_through_faults(
        &mut self,
        link: Link,
        place: u64,
        packet: Packet<T::Payload>,
        observer: &mut impl Observer<T>,
    ) {
        let (copies, delay, may_overtake) = match self.injector.fate(link, place) {
            Fate::Dropped(verb) => return self.drop_packet(packet, verb, observer),
            Fate::Sent { copies, delay, may_overtake } => (copies, delay, may_overtake),
        };
        let (now, to) = (self.schedule.now(), packet.to);
        for (copy, mut packet) in (0..).zip(std::iter::repeat_n(packet, 1 + copies as usize)) {
            if copy > 0 {
                let number = self.counts.sent + self.counts.duplicated;
                self.counts.duplicated += 1;
                observer.record(now, || Record::Duplicate(packet.clone(), number));
                packet.number = number;
            }
            let alone = now + self.links.latency(link, place, copy);
            let mut due = self.links.in_order_after(link, alone, delay);
            if may_overtake && alone.saturating_add(delay) < due {
                self.injector.hit_link(link, Verb::Reorder);
                due = alone + delay;
            }
            let slot = self.schedule.calendar.push(due, Due::Packet(packet));
            self.watchlist.note(to, slot, &self.schedule.calendar);
        }
    }

    /// What a node is woken for by something that has fallen due, unless a fault or a cancellation
    /// stops that.
    #[inline(always)]
    pub fn admit(&mut self, due: Due<T>, observer: &mut impl Observer<T>) -> Option<Wakeup<T>> {
        match due {
            Due::Packet(packet) if self.is_held(packet.to) => {
                std::hint::cold_path();
                let link = packet.to;
                self.queues.push(link, packet);
                self.hold(link);
                None
            }
            Due::Packet(packet) => self.deliver(packet, observer),
            other => self.admit_other(other, observer),
        }
    }

    /// Like [`admit`](Self::admit) of [`Due::Queued`], for a task that awaits the link's queue.
    #[inline]
    pub fn poll_link(
        &mut self,
        link: Endpoint,
        task: &mut Context<'_>,
        observer: &mut impl Observer<T>,
    ) -> Poll<Option<Wakeup<T>>> {
        if self.is_held(link) {
            self.hold(link);
            return Poll::Ready(None);
        }
        self.queues.poll_pop(link, task).map(|packet| self.deliver(packet?, observer))
    }

    #[inline(always)]
    fn deliver(
        &mut self,
        packet: Packet<T::Payload>,
        observer: &mut impl Observer<T>,
    ) -> Option<Wakeup<T>> {
        let node = packet.to.node;
        if self.is_down(node) {
            std::hint::cold_path();
            self.injector.hit_node(node);
            self.drop_packet(packet, Verb::Crash, observer);
            return None;
        }
        let depth = &mut self.depths[node.index()];
        *depth = packet.depth.max(*depth);
        self.counts.delivered += 1;
        observer.record(self.schedule.now(), || Record::Deliver(packet.clone()));
        Some(Wakeup::Packet(packet.to.port, packet.payload))
    }

    #[inline(never)]
    fn admit_other(&mut self, due: Due<T>, observer: &mut impl Observer<T>) -> Option<Wakeup<T>> {
        let (now, machine) = (self.schedule.now(), &mut self.machines[due.node().index()]);
        match due {
            Due::Packet(_) => unreachable!("`admit` has dealt with it"),
            Due::Queued(link) => {
                let polled =
                    self.poll_link(link, &mut Context::from_waker(Waker::noop()), observer);
                let Poll::Ready(wakeup) = polled else { unreachable!("the packet is there") };
                wakeup
            }
            Due::Timer(node, setting, timer) => {
                // On the real clock the node may have set it again since it left the schedule.
                let handle = machine.stop_timer(&timer)?;
                if handle.1 != setting {
                    machine.set_timer(timer, handle);
                    return None;
                }
                observer.record(now, || Record::Timer(node, timer.clone()));
                Some(Wakeup::Timer(timer))
            }
            Due::Start(node) => machine.start().then(|| {
                self.counts.starts += 1;
                observer.record(now, || Record::Start(node));
                Wakeup::Start
            }),
            Due::Input(node, input) if machine.is_down() => {
                self.counts.missed_inputs += 1;
                self.injector.hit_node(node);
                observer.record(now, || Record::Missed(node, *input));
                None
            }
            Due::Input(node, input) => {
                self.counts.inputs += 1;
                observer.record(now, || Record::Input(node, (*input).clone()));
                Some(Wakeup::Input(*input))
            }
        }
    }

    fn hold(&mut self, link: Endpoint) {
        if self.queues.hold(link) {
            self.injector.hit_link(self.wiring.link_into(link), Verb::Hold);
        }
    }

    fn drop_packet(
        &mut self,
        packet: Packet<T::Payload>,
        by: Verb,
        observer: &mut impl Observer<T>,
    ) {
        self.counts.dropped += 1;
        observer.record(self.schedule.now(), || Record::Drop(packet, by));
    }

    /// Schedules a start or an input.
    pub fn wake_at(&mut self, time: Micros, due: Due<T>) {
        self.schedule.calendar.push(time, due);
    }

    /// Starts a node's timer, or starts it again.
    pub fn set_timer(&mut self, node: NodeIndex, timer: T::Timer, after: Micros) {
        self.counts.timers_set += 1;
        let (due, setting) = (self.schedule.now() + after, self.counts.timers_set);
        let slot = self.schedule.calendar.push(due, Due::Timer(node, setting, timer.clone()));
        let earlier = self.machines[node.index()].set_timer(timer, (slot, setting));
        earlier.into_iter().for_each(|handle| unschedule(handle, &mut self.schedule));
    }

    /// Stops a node's timer, if it is running.
    pub fn cancel_timer(&mut self, node: NodeIndex, timer: &T::Timer) {
        let running = self.machines[node.index()].stop_timer(timer);
        running.into_iter().for_each(|handle| unschedule(handle, &mut self.schedule));
    }

    /// Whether a `hold` blocks the link that arrives here.
    #[inline(always)]
    pub fn is_held(&self, link: Endpoint) -> bool {
        let is_hold = |impairment| impairment == Impairment::Hold;
        self.injector.has_holds() && self.injector.is_on_link(self.wiring.link_into(link), is_hold)
    }

    /// Whether a node is crashed.
    #[inline(always)]
    pub fn is_down(&self, node: NodeIndex) -> bool {
        self.injector.has_node_faults() && self.machines[node.index()].is_down()
    }

    /// Whether a node's start has come.
    pub fn was_started(&self, node: NodeIndex) -> bool {
        self.machines[node.index()].was_started()
    }

    /// The longest chain of delivered packets, each sent by a node after it received the one before.
    pub fn depth(&self) -> u32 {
        self.depths.iter().copied().max().unwrap_or(0)
    }

    /// Each packet that is neither delivered nor dropped, and whether it is held, in no useful order.
    pub fn packets(&self) -> impl Iterator<Item = (&Packet<T::Payload>, bool)> {
        let flying = self.schedule.calendar.iter().filter_map(|(_, due)| due.packet());
        flying.map(|packet| (packet, false)).chain(self.queues.packets())
    }
}

/// What happens at the moment that a fault begins or ends.
impl<T: Types> Kernel<T> {
    /// Takes on a fault. If its time has come, it begins at the next
    /// [`change_faults`](Self::change_faults).
    pub fn add_fault(&mut self, fault: Fault) -> FaultId {
        if fault.impairment.verb().severs() && fault.scope != Scope::All {
            // Packets are noted only on links that the index has heard of.
            self.injector.by_link.edit(&fault.scope, &self.wiring, |_| {});
            self.watchlist.watch(&self.endpoints(&fault.scope), &self.schedule.calendar);
        }
        let (id, phase) = self.injector.add(fault);
        self.enter(id, phase);
        id
    }

    /// Makes every timed change that is due. Gives the nodes that have come back from a crash,
    /// which must be built anew before anything else wakes them.
    pub fn change_faults(&mut self, observer: &mut impl Observer<T>) -> Vec<NodeIndex> {
        let mut restarted = Vec::new();
        while let Some((time, rank, id)) = self.schedule.due_change() {
            match rank {
                Rank::FaultEnds => restarted.extend(self.end_fault(id, observer)),
                _ => self.begin_fault(id, time, observer),
            }
        }
        restarted
    }

    #[inline(never)]
    fn trigger_faults(
        &mut self,
        from: NodeIndex,
        link: Link,
        payload: &T::Payload,
        observer: &mut impl Observer<T>,
    ) -> bool {
        for id in self.injector.trigger(link, |kind| T::is_kind(payload, kind)) {
            self.begin_fault(id, self.schedule.now(), observer);
            // The packet that a crash keeps from being sent is its first hit.
            self.injector.hit(id, (self.injector.fault(id).impairment == Impairment::Crash).into());
        }
        !self.is_down(from)
    }

    /// Begins a fault that is scheduled or armed. It lasts from `time`.
    pub fn begin_fault(&mut self, id: FaultId, time: Micros, observer: &mut impl Observer<T>) {
        let Fault { impairment, scope, lasts, .. } = self.injector.fault(id).clone();
        self.enter(id, Phase::Active(lasts.map(|lasts| time + lasts)));
        observer.record(self.schedule.now(), || Record::Fault(id, true));
        match impairment {
            Impairment::Cut | Impairment::Partition => {
                let caught = self.clear_links(&scope);
                self.injector.hit(id, caught.len() as u64);
                caught.into_iter().for_each(|it| self.drop_packet(it, impairment.verb(), observer));
            }
            Impairment::Hold => {
                let held = self.endpoints(&scope).into_iter().map(|link| self.queues.held_on(link));
                self.injector.hit(id, held.map(u64::from).sum());
            }
            Impairment::Crash => {
                for &node in scope.nodes() {
                    let timers = self.machines[node.index()].crash();
                    timers.for_each(|handle| unschedule(handle, &mut self.schedule));
                    observer.crashed(node);
                }
            }
            _ => {}
        }
    }

    /// Ends a fault, or calls off one that has not begun. Gives the nodes that have come back.
    pub fn end_fault(&mut self, id: FaultId, observer: &mut impl Observer<T>) -> Vec<NodeIndex> {
        let mut restarted = Vec::new();
        if !self.enter(id, Phase::Over).is_active() {
            return restarted;
        }
        observer.record(self.schedule.now(), || Record::Fault(id, false));
        let Fault { impairment, scope, .. } = self.injector.fault(id);
        match impairment {
            // What was held is delivered before all else, so it goes to the front, last first.
            Impairment::Hold => {
                for link in self.endpoints(scope).into_iter().rev() {
                    let turns = if self.is_held(link) { 0 } else { self.queues.release(link) };
                    (0..turns)
                        .for_each(|_| _ = self.schedule.calendar.push_front(Due::Queued(link)));
                }
            }
            Impairment::Crash => {
                for &node in scope.nodes() {
                    let Some(starts_again) = self.machines[node.index()].recover() else {
                        continue;
                    };
                    restarted.push(node);
                    if starts_again {
                        self.schedule.calendar.push_front(Due::Start(node));
                    }
                }
            }
            _ => {}
        }
        restarted
    }

    fn enter(&mut self, id: FaultId, phase: Phase) -> Phase {
        let left = self.injector.enter(id, phase, &self.wiring);
        self.schedule.replace_change(left.change(id), phase.change(id));
        left
    }

    /// Takes every packet off the links of a cut, in order of sending.
    fn clear_links(&mut self, scope: &Scope) -> Vec<Packet<T::Payload>> {
        let (links, calendar) = (self.endpoints(scope), &mut self.schedule.calendar);
        let slots = match scope {
            Scope::All => {
                calendar.iter().filter_map(|(slot, due)| due.packet().map(|_| slot)).collect()
            }
            _ => self.watchlist.take(&links, calendar),
        };
        let mut packets = Vec::new();
        for slot in slots {
            if let Some(Due::Packet(packet)) = calendar.cancel(slot) {
                packets.push(packet);
            }
        }
        links.into_iter().for_each(|link| self.queues.drain(link, &mut packets));
        packets.iter().for_each(|packet| self.links.clear(self.wiring.link_into(packet.to)));
        packets.sort_unstable_by_key(|packet| packet.number);
        packets
    }

    /// Where the links of a scope arrive. Of all links, only those with a queue are worth listing.
    fn endpoints(&self, scope: &Scope) -> Vec<Endpoint> {
        let mut links: Vec<_> = match scope {
            Scope::All => self.queues.busy().map(|link| self.wiring.link_into(link)).collect(),
            _ => scope.links(&self.wiring),
        };
        if *scope == Scope::All {
            links.sort_unstable();
        }
        links.into_iter().map(|link| self.wiring.endpoint(link)).collect()
    }
}

/// Takes a timer out of the schedule, unless it has left and its slot has gone to another item.
fn unschedule<T: Types>((slot, setting): (Slot, u64), schedule: &mut Schedule<Due<T>>) {
    if matches!(schedule.calendar.get(slot), Some(&Due::Timer(_, its, _)) if its == setting) {
        schedule.calendar.cancel(slot);
    }
}
