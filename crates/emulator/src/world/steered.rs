//! A run in which the caller, and not the clock, says what happens next.

use std::time::Duration;

use derive_where::derive_where;
use hustings_protocol::{Context, NodeId, Protocol};
use hustings_topology::NodeIndex;
use hustings_trace::Trace;

use super::{Flight, Item, World};
use crate::fault::Phase;
use crate::time::{Micros, micros};
use crate::{Begins, Cue, Engine, Fate, FaultId, Link, Pause, Plan, Report, Result, Scope, Verb};

/// The time between two steps, which only makes a trace easy to read.
const STEP: Micros = 1000;

/// One thing that can happen next in a [`Steered`] run.
#[derive_where(Clone, Copy, Debug)]
pub enum Step<'a, P: Protocol> {
    /// A start that is waiting.
    Start(NodeIndex),
    /// An input that is waiting.
    Input(NodeIndex, &'a P::Input),
    /// A timer that is running.
    Timer(NodeIndex, &'a P::Timer),
    /// The oldest message on a link that passes the test.
    Deliver(Link, #[derive_where(skip(Debug))] &'a dyn Fn(&P::Message) -> bool),
    /// A crash that the script has asked for, with a delay.
    Crash(NodeIndex),
    /// Nothing is waiting, and the script is told so.
    Quiet,
}

/// A run that takes the steps it is given, a millisecond apart, whatever the latencies
/// and timeouts.
///
/// All else is as in any run, and so an order that `explore` has found becomes an ordinary report
/// and trace. No fault of the scenario may be timed.
#[derive_where(Debug)]
#[derive_where(skip_inner)]
pub struct Steered<P: Protocol> {
    world: Box<World<P>>,
    /// All that the world has scheduled and that could be the next step.
    waiting: Vec<Item<P>>,
    /// How many of the world's faults have been looked at.
    known_faults: usize,
    is_quiet: bool,
}

impl<P: Protocol> Steered<P> {
    /// Builds the nodes and cues the script. The report of a failure will have this many
    /// last events.
    pub fn new(plan: &Plan<P>, last_events: usize, keeps_trace: bool) -> Result<Self> {
        let mut world = World::new(plan, plan.scenario().seed)?;
        let recorder = world.recorder.get_or_insert_default();
        recorder.last_events_wanted = last_events;
        if keeps_trace {
            recorder.tracer.keep_in_memory(&plan.experiment().about.name, &world.setup.network);
        }
        world.guarded(World::begin);
        let mut run = Self { world, waiting: Vec::new(), known_faults: 0, is_quiet: false };
        run.settle();
        Ok(run)
    }

    /// Takes a step, and says whether it was possible. `fates` are those of the messages that it
    /// sends on the links named there, in order of sending.
    pub fn take(&mut self, step: Step<'_, P>, fates: &[(Link, Fate)]) -> bool {
        if self.world.is_halted() {
            return false;
        }
        self.world.injector.dictated = fates.iter().copied().collect();
        self.world.clock.now += STEP;
        (self.world.acting, self.is_quiet) = (None, false);
        let was_possible = match step {
            Step::Crash(node) => self.crash(node),
            Step::Quiet if self.waiting.is_empty() => {
                let has_asked = self.world.guarded(|world| world.cue(Cue::Quiet));
                self.is_quiet = has_asked == Some(false) && self.faults_to_come().next().is_none();
                true
            }
            _ => self.take_out(step).map(|item| self.perform(item)).is_some(),
        };
        self.settle();
        was_possible
    }

    /// Ends the run, and gives its report and the trace that was kept. Its `finally` checks are
    /// judged only if the last step was [`Step::Quiet`] and left nothing to do.
    pub fn finish(mut self) -> Result<(Report, Option<Trace>)> {
        let pause = if self.is_quiet { Pause::Quiet } else { Pause::Stepped };
        let end = self.world.finish(pause)?;
        let trace = self.world.recorder.as_ref().and_then(|recorder| recorder.tracer.trace());
        Ok((self.world.report(Engine::Direct, end), trace))
    }

    fn take_out(&mut self, step: Step<'_, P>) -> Option<Item<P>> {
        let network = &self.world.setup.network;
        let age = |item: &Item<P>| match (step, item) {
            (Step::Start(at), Item::Start(node)) | (Step::Input(at, _), Item::Input(node, _)) => {
                (at == *node).then_some(0)
            }
            (Step::Timer(at, wanted), Item::Timer { node, timer, .. }) => {
                (at == *node && wanted == timer).then_some(0)
            }
            (Step::Deliver(link, test), Item::Message(flight)) => {
                (flight.link(network) == link && test(&flight.message)).then_some(flight.number)
            }
            _ => None,
        };
        let matching = self.waiting.iter().zip(0..).filter_map(|(item, at)| Some((age(item)?, at)));
        let item = self.waiting.swap_remove(matching.min()?.1);
        Some(match step {
            // Inputs cannot be compared, so any that waits for the node stands for the one given.
            Step::Input(node, input) => Item::Input(node, Box::new((input.clone(), None))),
            _ => item,
        })
    }

    fn perform(&mut self, item: Item<P>) {
        self.world.guarded(|world| world.perform(item, &mut Context::new(NodeId(0), 0)));
    }

    fn crash(&mut self, node: NodeIndex) -> bool {
        let faults = self.world.injector.faults();
        let crash = self.faults_to_come().find(|id| faults[id.0].scope == Scope::Node(node));
        crash.map(|id| self.world.begin_fault(id, self.world.clock.now)).is_some()
    }

    fn faults_to_come(&self) -> impl Iterator<Item = FaultId> {
        let injector = &self.world.injector;
        let all = (0..injector.faults().len()).map(FaultId);
        all.filter(|&id| injector.layer(id).phase == Phase::Scheduled)
    }

    /// Does what follows from a step with no choice: faults that were asked for at once begin, and
    /// messages that no handler can get are held or dropped.
    fn settle(&mut self) {
        if self.world.is_halted() {
            return;
        }
        let (now, world) = (self.world.clock.now, &mut self.world);
        let count = world.injector.faults().len();
        for at in std::mem::replace(&mut self.known_faults, count)..count {
            let begins = match world.injector.faults()[at].fault.begins {
                Begins::At(time) => time,
                _ => Duration::ZERO,
            };
            if micros(begins) <= now {
                world.begin_fault(FaultId(at), now);
            }
        }
        self.waiting.extend(std::iter::from_fn(|| world.schedule.pop(Micros::MAX)));
        world.schedule.reset();
        for item in std::mem::take(&mut self.waiting) {
            match &item {
                Item::Message(flight) if self.is_stopped(flight) => self.perform(item),
                Item::Timer { node, serial, timer }
                    if !self.world.timers.is_running(*node, timer, *serial) => {}
                _ => self.waiting.push(item),
            }
        }
    }

    fn is_stopped(&self, flight: &Flight<P::Message>) -> bool {
        let link = flight.link(&self.world.setup.network);
        self.world.seats[flight.to.index()].is_crashed
            || self.world.injector.is_in_force(link, |what| what.verb() == Verb::Hold)
    }
}
