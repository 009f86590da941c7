//! The states of a run and the moves between them.
//!
//! A state is a row of ids: one for the world outside, one for each node's seat, and one for what
//! each link is carrying.

use std::time::Duration;

use hustings_emulator::{Fate, Network, Scope, Setup};
use hustings_topology::NodeIndex;

use super::Stop;
use super::agenda::{self, Entry, Errand};
use super::intern::Id;
use super::links::{Choices, Lane, Queues, lanes};
use super::outside::{Change, Outside, Outsides, entry};
use super::quiet::{Asked, Findings, QuietState};
use super::seat::{Outward, Seats, Stimulus};
use super::subject::{Deed, Prompt, Request, Subject};

const OUTSIDE: usize = 0;
const SEATS: usize = 1;

/// Something that can happen next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Move {
    /// The entry at this place of the agenda.
    Errand(u32),
    Deliver {
        lane: u32,
        message: Id,
    },
    Timer(NodeIndex, Id),
    /// The script is told that nothing is left to deliver.
    Quiet,
}

pub(super) struct Space<'a> {
    pub(super) subject: &'a mut dyn Subject,
    setup: &'a Setup,
    pub(super) lanes: Vec<Lane>,
    pub(super) seats: Seats,
    pub(super) queues: Queues,
    outsides: Outsides,
    /// Where the links begin in a state.
    first_lane: usize,
    /// Whether any node has crashed in any state so far.
    has_crashes: bool,
    /// One handler's messages can fill the memory, so the queues have a limit of their own.
    most_bytes: usize,
}

impl<'a> Space<'a> {
    pub(super) fn new(
        subject: &'a mut dyn Subject,
        setup: &'a Setup,
        tracked: Vec<String>,
        most_bytes: usize,
    ) -> Self {
        let mut seats = Seats::default();
        seats.tracked = tracked;
        Self {
            subject,
            setup,
            lanes: Vec::new(),
            seats,
            queues: Queues::new(),
            outsides: Outsides::default(),
            first_lane: SEATS + setup.network.node_count(),
            has_crashes: false,
            most_bytes,
        }
    }

    fn network(&self) -> &'a Network {
        &self.setup.network
    }

    /// How many ids a state has.
    pub(super) fn width(&self) -> usize {
        self.first_lane + self.network().links().len()
    }

    /// Builds the nodes, cues the script and lays the faults on the links.
    pub(super) fn first_state(&mut self) -> Result<Vec<Id>, Stop> {
        let mut state = vec![Queues::EMPTY; self.width()];
        for node in self.network().nodes() {
            state[SEATS + node.index()] = self.seats.build(node, self.subject);
        }
        let (mut setup, mut outside) = (self.setup.clone(), Outside::default());
        let starts = setup.starts.iter().map(|&start| (start, Errand::FreeStart));
        let inputs = setup.inputs.iter().zip(0..).map(|(&input, id)| (input, Errand::Input(id)));
        let given =
            starts.chain(inputs).map(|((node, delay), errand)| Entry { delay, node, errand });
        outside.agenda.extend(given);

        let requests;
        (outside.script, requests) = self.subject.cue(outside.script, Prompt::Begin);
        for (delay, request) in requests {
            match request {
                Request::Fault(what, None) if delay.is_zero() => {
                    let placed = setup.place(what.into())?;
                    setup.faults.push(placed);
                }
                request => outside.agenda.push(entry(delay, request, self.network())?),
            }
        }
        outside.agenda.sort_by_key(Entry::rank);
        state[OUTSIDE] = self.outsides.all.id(outside);
        self.lanes = lanes(self.network(), &setup.faults)?;
        for fault in &setup.faults {
            if let Scope::Node(node) = fault.scope {
                self.crash(node, &mut state);
            }
        }
        Ok(state)
    }

    /// Lists what can happen next. There is always something, if only [`Move::Quiet`].
    pub(super) fn moves(&self, state: &[Id], moves: &mut Vec<Move>) {
        moves.clear();
        for (lane, &queue) in (0..).zip(&state[self.first_lane..]) {
            if queue != Queues::EMPTY {
                let next = self.queues.next(queue, self.lanes[lane as usize].keeps_order);
                moves.extend(next.map(|message| Move::Deliver { lane, message }));
            }
        }
        for &seat in &state[SEATS..self.first_lane] {
            let seat = &self.seats.all[seat];
            moves.extend(seat.timers.iter().map(|&timer| Move::Timer(seat.node, timer)));
        }
        let agenda = self.agenda(state);
        if moves.is_empty() && agenda.iter().all(|entry| entry.errand == Errand::Crash) {
            moves.push(Move::Quiet);
        }
        moves.extend(agenda::ready(agenda).map(|at| Move::Errand(at as u32)));
    }

    /// What a move comes to, in terms that the emulator can replay.
    #[inline]
    pub(super) fn deed(&self, state: &[Id], next: Move) -> Deed {
        match next {
            Move::Deliver { lane, message } => {
                let (node, port) = self.network().far_end(self.lanes[lane as usize].link);
                Deed::Turn(node, Stimulus::Message(port, message))
            }
            Move::Timer(node, timer) => Deed::Turn(node, Stimulus::Timer(timer)),
            Move::Errand(at) => {
                let Entry { node, errand, .. } = self.agenda(state)[at as usize];
                match errand {
                    Errand::FreeStart | Errand::Start => Deed::Turn(node, Stimulus::Start),
                    Errand::Input(input) => Deed::Turn(node, Stimulus::Input(input)),
                    Errand::Crash => Deed::Crash(node),
                }
            }
            Move::Quiet => Deed::Quiet,
        }
    }

    /// Makes a move, and says whether the run goes on after it.
    #[inline]
    pub(super) fn apply(
        &mut self,
        next: Move,
        choices: &mut Choices,
        state: &mut [Id],
    ) -> Result<bool, Stop> {
        let deed = self.deed(state, next);
        match next {
            Move::Deliver { lane, message } => {
                let queue = &mut state[self.first_lane + lane as usize];
                *queue = self.queues.without(*queue, message);
            }
            Move::Errand(at) => self.change(Change::Done(at), state)?,
            Move::Timer(..) | Move::Quiet => {}
        }
        match deed {
            Deed::Turn(node, stimulus) => self.turn(node, stimulus, choices, state)?,
            Deed::Crash(node) => self.crash(node, state),
            Deed::Quiet => {
                self.change(Change::Cue(Prompt::Quiet), state)?;
                if self.agenda(state).is_empty() {
                    return Ok(false);
                }
                self.crash_as_asked(state)?;
            }
        }
        Ok(true)
    }

    #[inline]
    fn turn(
        &mut self,
        node: NodeIndex,
        stimulus: Stimulus,
        choices: &mut Choices,
        state: &mut [Id],
    ) -> Result<(), Stop> {
        if matches!(stimulus, Stimulus::Input(_)) && !self.is_crashed(node, state) {
            self.change(Change::InputHandled, state)?;
        }
        let (seat, outside) = (state[SEATS + node.index()], state[OUTSIDE]);
        let turn = self.seats.turn(seat, stimulus, self.subject, &self.setup.network);
        state[SEATS + node.index()] = turn.seat;
        for at in turn.effects.0..turn.effects.1 {
            match self.seats.effects[at as usize] {
                Outward::Send { to, .. } if self.is_crashed(to, state) => {}
                Outward::Send { lane, message, .. } => self.send(lane, message, choices, state)?,
                Outward::Output(id) => self.change(Change::Cue(Prompt::Output(node, id)), state)?,
                Outward::Mark(path) => self.change(Change::Mark(path), state)?,
            }
        }
        if state[OUTSIDE] == outside { Ok(()) } else { self.crash_as_asked(state) }
    }

    #[inline]
    fn send(
        &mut self,
        lane: u32,
        message: Id,
        choices: &mut Choices,
        state: &mut [Id],
    ) -> Result<(), Stop> {
        let (queue, lane) =
            (&mut state[self.first_lane + lane as usize], &self.lanes[lane as usize]);
        if !lane.is_blocked
            && let Fate::Sent { copies, .. } = choices.fate(lane)
        {
            for _ in 0..=copies {
                *queue = self.queues.with(*queue, message, lane.keeps_order);
            }
        }
        if self.queues.bytes() > self.most_bytes { Err(Stop::Memory) } else { Ok(()) }
    }

    #[inline]
    fn change(&mut self, change: Change, state: &mut [Id]) -> Result<(), Stop> {
        let network = self.network();
        state[OUTSIDE] = self.outsides.after(state[OUTSIDE], change, self.subject, network)?;
        Ok(())
    }

    /// A crash that the script asks for with no delay comes before any other move.
    fn crash_as_asked(&mut self, state: &mut [Id]) -> Result<(), Stop> {
        let is_due = |entry: &Entry| entry.errand == Errand::Crash && entry.delay == Duration::ZERO;
        while let Some(at) = self.agenda(state).iter().position(is_due) {
            self.crash(self.agenda(state)[at].node, state);
            self.change(Change::Done(at as u32), state)?;
        }
        Ok(())
    }

    /// It never comes back, so what is on its way there is as good as dropped.
    fn crash(&mut self, node: NodeIndex, state: &mut [Id]) {
        self.has_crashes = true;
        state[SEATS + node.index()] = self.seats.crash(state[SEATS + node.index()]);
        for link in self.network().links_from(node) {
            state[self.first_lane + self.network().reverse(link).index()] = Queues::EMPTY;
        }
    }

    #[inline]
    fn is_crashed(&self, node: NodeIndex, state: &[Id]) -> bool {
        self.has_crashes && self.seats.all[state[SEATS + node.index()]].is_crashed
    }

    #[inline]
    fn agenda(&self, state: &[Id]) -> &[Entry] {
        &self.outsides.all[state[OUTSIDE]].agenda
    }

    /// Judges a state after which the run does not go on.
    pub(super) fn judge_end(&self, state: &[Id], findings: &mut Findings) -> Result<(), Stop> {
        let (outside, tracked) = (&self.outsides.all[state[OUTSIDE]], &self.seats.tracked);
        let end = QuietState {
            seats: state[SEATS..self.first_lane].iter().map(|&id| &self.seats.all[id]).collect(),
            lanes: &self.lanes,
            inputs: outside.inputs,
            marks: outside.marks.iter().map(|&at| &*tracked[at as usize]).collect(),
            asked: Asked::default(),
        };
        let holds = self.subject.judge_end(&end, findings);
        match end.asked.paths.take().into_iter().find(|path| !tracked.contains(path)) {
            Some(path) => Err(Stop::Untracked(path)),
            None => holds.then_some(()).ok_or(Stop::Failure),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.subject.bytes() + self.seats.bytes() + self.queues.bytes() + self.outsides.bytes()
    }
}
