//! One node's part of a state, and what each event does to it. A handler runs once for each
//! such pair.

use std::collections::BTreeSet;

use foldhash::HashMap;
use hustings_emulator::Network;
use hustings_protocol::{Effect, Port};
use hustings_topology::NodeIndex;

use super::intern::{Id, Interner, map_bytes};
use super::subject::Subject;

/// A node, with all that the emulator keeps about it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Seat {
    pub(super) node: NodeIndex,
    pub(super) state: Id,
    /// The running timers, in rising order.
    pub(super) timers: Vec<Id>,
    pub(super) last_output: Option<Id>,
    pub(super) was_started: bool,
    pub(super) is_crashed: bool,
}

/// An event in numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Stimulus {
    Start,
    Message(Port, Id),
    Input(Id),
    Timer(Id),
}

/// An effect that reaches beyond the node.
#[derive(Clone, Copy)]
pub(super) enum Outward {
    Send { lane: u32, to: NodeIndex, message: Id },
    Output(Id),
    Mark(Id),
}

/// What an event does: the seat that follows, and where its effects lie in [`Seats::effects`].
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub(super) seat: Id,
    pub(super) effects: (u32, u32),
}

#[derive(Default)]
pub(super) struct Seats {
    pub(super) all: Interner<Seat>,
    turns: HashMap<(Id, Stimulus), Turn>,
    pub(super) effects: Vec<Outward>,
    /// The paths whose marks are part of a state. Others would multiply the states for nothing.
    pub(super) tracked: Vec<String>,
    /// Every path that any handler has marked.
    pub(super) marked: BTreeSet<&'static str>,
}

impl Seats {
    pub(super) fn build(&mut self, node: NodeIndex, subject: &mut dyn Subject) -> Id {
        self.all.id(Seat {
            node,
            state: subject.build(node),
            timers: Vec::new(),
            last_output: None,
            was_started: false,
            is_crashed: false,
        })
    }

    pub(super) fn crash(&mut self, seat: Id) -> Id {
        self.all.id(Seat { is_crashed: true, timers: Vec::new(), ..self.all[seat] })
    }

    #[inline]
    pub(super) fn turn(
        &mut self,
        seat: Id,
        stimulus: Stimulus,
        subject: &mut dyn Subject,
        network: &Network,
    ) -> Turn {
        if let Some(&turn) = self.turns.get(&(seat, stimulus)) {
            return turn;
        }
        let first = self.effects.len() as u32;
        let after = self.work_out(self.all[seat].clone(), stimulus, subject, network);
        let turn = Turn { seat: self.all.id(after), effects: (first, self.effects.len() as u32) };
        self.turns.insert((seat, stimulus), turn);
        turn
    }

    #[cold]
    fn work_out(
        &mut self,
        mut seat: Seat,
        stimulus: Stimulus,
        subject: &mut dyn Subject,
        network: &Network,
    ) -> Seat {
        seat.was_started |= stimulus == Stimulus::Start;
        if seat.is_crashed {
            return seat;
        }
        seat.timers.retain(|&timer| stimulus != Stimulus::Timer(timer));
        let effects;
        (seat.state, effects) = subject.handle(&seat, stimulus);
        for effect in effects {
            match effect {
                Effect::Send(port, message) => {
                    let link = network.link_at(seat.node, port);
                    let (lane, to) = (link.index() as u32, network.target(link));
                    self.effects.push(Outward::Send { lane, to, message });
                }
                Effect::Output(output) => {
                    seat.last_output = Some(output);
                    self.effects.push(Outward::Output(output));
                }
                Effect::SetTimer(_, timer) => seat.timers.push(timer),
                Effect::CancelTimer(timer) => seat.timers.retain(|&other| other != timer),
                Effect::Mark(path) => {
                    self.marked.insert(path);
                    let place = self.tracked.iter().position(|tracked| tracked == path);
                    self.effects.extend(place.map(|at| Outward::Mark(at as Id)));
                }
            }
        }
        seat.timers.sort_unstable();
        seat.timers.dedup();
        seat
    }

    /// Each event that a running node has handled in any state, in no useful order.
    pub(super) fn handled(&self) -> impl Iterator<Item = (NodeIndex, Stimulus)> {
        let turns = self.turns.keys().map(|&(seat, stimulus)| (&self.all[seat], stimulus));
        turns.filter(|(seat, _)| !seat.is_crashed).map(|(seat, stimulus)| (seat.node, stimulus))
    }

    pub(super) fn bytes(&self) -> usize {
        self.all.bytes() + map_bytes(&self.turns) + size_of_val(&self.effects[..])
    }
}
