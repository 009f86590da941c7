//! The states of a run and the moves between them.
//!
//! A state is a row of ids: one for the environment, one for each node's local state, and one for what
//! each link is carrying.

use std::time::Duration;

use hustings_emulator::{Network, Origin, Setup};
use hustings_kernel::fault::fate::Fate;
use hustings_topology::NodeIndex;

use super::agenda::{self, Entry};
use super::environment::{Environment, Environments, Update, entry};
use super::ids::{ActionId, CueId, EventId, Request, StepId};
use super::intern::Id;
use super::links::{Choices, Contents, LinkModel, link_models};
use super::local::{Emission, LocalStates};
use super::quiet::{Asked, Findings, QuietState};
use super::spec::Abort;
use super::user_code::UserCode;

const ENVIRONMENT: usize = 0;
const LOCALS: usize = 1;

/// Something that can happen next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Move {
    /// The entry at this place of the agenda.
    ActionId(u32),
    Deliver {
        link: u32,
        message: Id,
    },
    Timer(NodeIndex, Id),
    /// The script is told that nothing is left to deliver.
    Quiet,
}

pub(super) struct Space<'a> {
    pub(super) user_code: &'a mut dyn UserCode,
    setup: &'a Setup,
    pub(super) link_models: Vec<LinkModel>,
    pub(super) locals: LocalStates,
    pub(super) queues: Contents,
    environments: Environments,
    /// Where the links begin in a state.
    first_link: usize,
    /// Whether any node has crashed in any state so far.
    has_crashes: bool,
    /// One handler's messages can fill the memory, so the queues have a limit of their own.
    most_bytes: usize,
}

impl<'a> Space<'a> {
    pub(super) fn new(
        user_code: &'a mut dyn UserCode,
        setup: &'a Setup,
        tracked: Vec<String>,
        most_bytes: usize,
    ) -> Self {
        let mut locals = LocalStates::default();
        locals.tracked = tracked;
        Self {
            user_code,
            setup,
            link_models: Vec::new(),
            locals,
            queues: Contents::new(),
            environments: Environments::default(),
            first_link: LOCALS + setup.network.node_count(),
            has_crashes: false,
            most_bytes,
        }
    }

    fn network(&self) -> &'a Network {
        &self.setup.network
    }

    /// How many ids a state has.
    pub(super) fn width(&self) -> usize {
        self.first_link + self.network().links().len()
    }

    /// Builds the nodes, cues the script and lays the faults on the links.
    pub(super) fn first_state(&mut self) -> Result<Vec<Id>, Abort> {
        let mut state = vec![Contents::EMPTY; self.width()];
        for node in self.network().nodes() {
            state[LOCALS + node.index()] = self.locals.build(node, self.user_code);
        }
        let (mut setup, mut environment) = (self.setup.clone(), Environment::default());
        let starts = setup.starts.iter().map(|&start| (start, ActionId::FreeStart));
        let inputs = setup.inputs.iter().zip(0..).map(|(&input, id)| (input, ActionId::Input(id)));
        let given =
            starts.chain(inputs).map(|((node, delay), action)| Entry { delay, node, action });
        environment.agenda.extend(given);

        let requests;
        (environment.script, requests) = self.user_code.cue(environment.script, CueId::Begin);
        for (delay, request) in requests {
            match request {
                Request::Fault(what, None) if delay.is_zero() => {
                    setup.place(what.into(), Origin::Script, false)?;
                }
                request => environment.agenda.push(entry(delay, request, self.network())?),
            }
        }
        environment.agenda.sort_by_key(Entry::rank);
        state[ENVIRONMENT] = self.environments.all.id(environment);
        self.link_models = link_models(self.network(), &setup.faults)?;
        for &node in setup.faults.iter().flat_map(|fault| fault.scope.nodes()) {
            self.crash(node, &mut state);
        }
        Ok(state)
    }

    /// Lists what can happen next. There is always something, if only [`Move::Quiet`].
    pub(super) fn moves(&self, state: &[Id], moves: &mut Vec<Move>) {
        moves.clear();
        for (link, &queue) in (0..).zip(&state[self.first_link..]) {
            if queue != Contents::EMPTY {
                let next = self.queues.next(queue, self.link_models[link as usize].keeps_order);
                moves.extend(next.map(|message| Move::Deliver { link, message }));
            }
        }
        for &local in &state[LOCALS..self.first_link] {
            let local = &self.locals.all[local];
            moves.extend(local.timers.iter().map(|&timer| Move::Timer(local.node, timer)));
        }
        let agenda = self.agenda(state);
        if moves.is_empty() && agenda.iter().all(|entry| entry.action == ActionId::Crash) {
            moves.push(Move::Quiet);
        }
        moves.extend(agenda::ready(agenda).map(|at| Move::ActionId(at as u32)));
    }

    /// What a move comes to, in terms that the emulator can replay.
    #[inline]
    pub(super) fn step(&self, state: &[Id], next: Move) -> StepId {
        match next {
            Move::Deliver { link, message } => {
                let (node, port) = self.network().far_end(self.link_models[link as usize].link);
                StepId::Turn(node, EventId::Message(port, message))
            }
            Move::Timer(node, timer) => StepId::Turn(node, EventId::Timer(timer)),
            Move::ActionId(at) => {
                let Entry { node, action, .. } = self.agenda(state)[at as usize];
                match action {
                    ActionId::FreeStart | ActionId::Start => StepId::Turn(node, EventId::Start),
                    ActionId::Input(input) => StepId::Turn(node, EventId::Input(input)),
                    ActionId::Crash => StepId::Crash(node),
                }
            }
            Move::Quiet => StepId::Quiet,
        }
    }

    /// Makes a move, and says whether the run goes on after it.
    #[inline]
    pub(super) fn apply(
        &mut self,
        next: Move,
        choices: &mut Choices,
        state: &mut [Id],
    ) -> Result<bool, Abort> {
        let step = self.step(state, next);
        match next {
            Move::Deliver { link, message } => {
                let queue = &mut state[self.first_link + link as usize];
                *queue = self.queues.without(*queue, message);
            }
            Move::ActionId(at) => self.change(Update::Done(at), state)?,
            Move::Timer(..) | Move::Quiet => {}
        }
        match step {
            StepId::Turn(node, event) => self.turn(node, event, choices, state)?,
            StepId::Crash(node) => self.crash(node, state),
            StepId::Quiet => {
                self.change(Update::Cue(CueId::Quiet), state)?;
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
        event: EventId,
        choices: &mut Choices,
        state: &mut [Id],
    ) -> Result<(), Abort> {
        if matches!(event, EventId::Input(_)) && !self.is_crashed(node, state) {
            self.change(Update::InputHandled, state)?;
        }
        let (local, environment) = (state[LOCALS + node.index()], state[ENVIRONMENT]);
        let turn = self.locals.turn(local, event, self.user_code, &self.setup.network);
        state[LOCALS + node.index()] = turn.local;
        for at in turn.effects.0..turn.effects.1 {
            match self.locals.effects[at as usize] {
                Emission::Send { to, .. } if self.is_crashed(to, state) => {}
                Emission::Send { link, message, .. } => self.send(link, message, choices, state)?,
                Emission::Output(id) => self.change(Update::Cue(CueId::Output(node, id)), state)?,
                Emission::Mark(path) => self.change(Update::Mark(path), state)?,
            }
        }
        if state[ENVIRONMENT] == environment { Ok(()) } else { self.crash_as_asked(state) }
    }

    #[inline]
    fn send(
        &mut self,
        link: u32,
        message: Id,
        choices: &mut Choices,
        state: &mut [Id],
    ) -> Result<(), Abort> {
        let (queue, link) =
            (&mut state[self.first_link + link as usize], &self.link_models[link as usize]);
        if !link.is_blocked
            && let Fate::Sent { copies, .. } = choices.fate(link)
        {
            for _ in 0..=copies {
                *queue = self.queues.with(*queue, message, link.keeps_order);
            }
        }
        if self.queues.bytes() > self.most_bytes { Err(Abort::Memory) } else { Ok(()) }
    }

    #[inline]
    fn change(&mut self, change: Update, state: &mut [Id]) -> Result<(), Abort> {
        let network = self.network();
        state[ENVIRONMENT] =
            self.environments.after(state[ENVIRONMENT], change, self.user_code, network)?;
        Ok(())
    }

    /// A crash that the script asks for with no delay comes before any other move.
    fn crash_as_asked(&mut self, state: &mut [Id]) -> Result<(), Abort> {
        let is_due =
            |entry: &Entry| entry.action == ActionId::Crash && entry.delay == Duration::ZERO;
        while let Some(at) = self.agenda(state).iter().position(is_due) {
            self.crash(self.agenda(state)[at].node, state);
            self.change(Update::Done(at as u32), state)?;
        }
        Ok(())
    }

    /// It never comes back, so what is on its way there is as good as dropped.
    fn crash(&mut self, node: NodeIndex, state: &mut [Id]) {
        self.has_crashes = true;
        state[LOCALS + node.index()] = self.locals.crash(state[LOCALS + node.index()]);
        for link in self.network().links_from(node) {
            state[self.first_link + self.network().reverse(link).index()] = Contents::EMPTY;
        }
    }

    #[inline]
    fn is_crashed(&self, node: NodeIndex, state: &[Id]) -> bool {
        self.has_crashes && self.locals.all[state[LOCALS + node.index()]].machine.is_down()
    }

    #[inline]
    fn agenda(&self, state: &[Id]) -> &[Entry] {
        &self.environments.all[state[ENVIRONMENT]].agenda
    }

    /// Judges a state after which the run does not go on.
    pub(super) fn judge_end(&self, state: &[Id], findings: &mut Findings) -> Result<(), Abort> {
        let (environment, tracked) =
            (&self.environments.all[state[ENVIRONMENT]], &self.locals.tracked);
        let end = QuietState {
            locals: state[LOCALS..self.first_link].iter().map(|&id| &self.locals.all[id]).collect(),
            link_models: &self.link_models,
            inputs: environment.inputs,
            marks: environment.marks.iter().map(|&at| &*tracked[at as usize]).collect(),
            asked: Asked::default(),
        };
        let holds = self.user_code.judge_end(&end, findings);
        match end.asked.paths.take().into_iter().find(|path| !tracked.contains(path)) {
            Some(path) => Err(Abort::Untracked(path)),
            None => holds.then_some(()).ok_or(Abort::Failure),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.user_code.bytes()
            + self.locals.bytes()
            + self.queues.bytes()
            + self.environments.bytes()
    }
}
