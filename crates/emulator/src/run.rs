//! One run of a plan on an engine, with no observers but those that are asked for.

use std::io::Write;
use std::time::Duration;

use derive_where::derive_where;
use hustings_protocol::{Context, Protocol};
use hustings_topology::NodeIndex;
use hustings_trace::Trace;

use crate::engine::{Driver, Home};
use crate::error::refuse;
use crate::fault::Phase;
use crate::observe::{Digest, Recorder};
use crate::plan::typed_input;
use crate::world::World;
use crate::{
    Action, End, Engine, Error, Fault, FaultId, Goal, InFlight, Input, Messages, Outcome, Output,
    Pause, Plan, Report, Result, Setup,
};

/// How many events a failure shows.
const LAST_EVENTS: usize = 16;
/// A run that never ends is run again for its last events only if it has fewer than this.
const LONGEST_RETOLD: u64 = 10_000_000;

/// One run, as tools drive it. Tests are better served by [`Cluster`](crate::Cluster), which is
/// built on this and turns a failed run into an error.
///
/// ```
/// # use hustings_basics::flood::Flood;
/// # use hustings_emulator::{End, Engine, Experiment, Plan, Run, Scenario};
/// let flood = Experiment::new("flood", |_| Flood::default());
/// let plan = Plan::new(&flood, &Scenario::on("ring:9")?)?;
/// let mut run = Run::new(&plan, 0, Engine::Direct)?;
/// for seed in 0..100 {
///     run.restart(seed)?;
///     assert_eq!(run.complete()?, End::Quiet);
/// }
/// # Ok::<(), hustings_emulator::Error>(())
/// ```
#[derive_where(Debug)]
#[derive_where(skip_inner)]
pub struct Run<P: Protocol> {
    /// Dropped first, because a host ends its tasks on the driver's runtime.
    home: Home<P>,
    driver: Driver<P>,
}

/// A fault of a run, and how it stands.
#[derive(Clone, Copy, Debug)]
pub struct FaultStatus<'a> {
    /// Its handle.
    pub id: FaultId,
    /// The fault.
    pub fault: &'a Fault,
    /// Whether it is in force.
    pub is_active: bool,
    /// Whether it has ended, or was called off.
    pub is_over: bool,
    /// How many messages it has touched.
    pub hit: u64,
}

/// Setting up.
impl<P: Protocol> Run<P> {
    /// Builds the nodes. Nothing happens until the run is advanced.
    pub fn new(plan: &Plan<P>, seed: u64, engine: Engine) -> Result<Self> {
        let mut run = Self { home: Some(World::new(plan, seed)?), driver: Driver::new(engine)? };
        run.log_if_wanted();
        run.open_host()?;
        Ok(run)
    }

    /// Becomes a new run with another seed, in the same memory and with no observers.
    pub fn restart(&mut self, seed: u64) -> Result<()> {
        self.close_host(false);
        self.world_mut().restart(seed)?;
        self.log_if_wanted();
        self.open_host()
    }

    /// Hands the run to another engine.
    pub(crate) fn set_engine(&mut self, engine: Engine) -> Result<()> {
        if engine != self.driver.engine() {
            if self.plan().experiment().is_hosted() {
                return Err(self.needs_live());
            }
            self.driver = Driver::new(engine)?;
        }
        Ok(())
    }

    /// On the live engine, lets the clock go on while the run is paused, so that it never falls
    /// behind the real one.
    pub fn keep_time(&mut self) {
        if let Driver::Live(live) = &self.driver {
            live.keep_time();
        }
    }

    /// Writes the trace to `out` as the run goes. The run must not have begun.
    pub fn trace_to(&mut self, out: impl Write + Send + 'static) -> Result<()> {
        let World { recorder, plan, setup, .. } = self.world_before_its_beginning()?;
        let name = &plan.experiment().about.name;
        recorder.get_or_insert_default().tracer.stream_to(Box::new(out), name, &setup.network)
    }

    /// Keeps the trace in memory, for [`trace`](Self::trace). The run must not have begun.
    pub fn keep_trace(&mut self) -> Result<()> {
        let World { recorder, plan, setup, .. } = self.world_before_its_beginning()?;
        let name = &plan.experiment().about.name;
        recorder.get_or_insert_default().tracer.keep_in_memory(name, &setup.network);
        Ok(())
    }

    /// Keeps the last few events, for the report of a run that does not pass.
    pub fn keep_last_events(&mut self) {
        self.world_mut().recorder.get_or_insert_default().last_events_wanted = LAST_EVENTS;
    }

    /// Keeps a hash of all that happens, for [`digest`](Self::digest).
    pub fn keep_digest(&mut self) {
        self.world_mut().recorder.get_or_insert_default().digest = Some(Digest::new());
    }

    /// Keeps every output, for [`outputs`](Self::outputs).
    pub fn keep_outputs(&mut self) {
        self.world_mut().outputs.get_or_insert_default();
    }

    fn open_host(&mut self) -> Result<()> {
        let Some(open) = &self.plan().experiment().host else { return Ok(()) };
        let Driver::Live(live) = &self.driver else { return Err(self.needs_live()) };
        let host = open(&self.setup().network, live.door())?;
        let world = self.world_mut();
        world.host = Some(host);
        world.setup.network.nodes().try_for_each(|node| world.connect(node))
    }

    fn close_host(&mut self, is_judged: bool) {
        if let (Driver::Live(live), Some(world)) = (&self.driver, &mut self.home) {
            live.close_host(world, is_judged);
        }
    }

    fn needs_live(&self) -> Error {
        let name = &self.plan().experiment().about.name;
        Error::invalid(format_args!("{name} runs outside programs, so it needs the live engine"))
    }

    fn log_if_wanted(&mut self) {
        if Recorder::<P>::is_log_wanted() {
            self.world_mut().recorder.get_or_insert_default().logs = true;
        }
    }

    fn world_before_its_beginning(&mut self) -> Result<&mut World<P>> {
        if self.world().has_begun() {
            refuse!(
                "a trace must be asked for before the run begins and before any fault is injected"
            );
        }
        Ok(self.world_mut())
    }

    fn world(&self) -> &World<P> {
        self.home.as_ref().expect("the world is home unless the run is borrowed")
    }

    fn world_mut(&mut self) -> &mut World<P> {
        self.home.as_mut().expect("the world is home unless the run is borrowed")
    }
}

/// Running.
impl<P: Protocol> Run<P> {
    /// The scenario's own goal: until quiet, or until its `until`.
    pub fn goal(&self) -> Goal {
        Goal { until: self.plan().scenario().until, ..Goal::default() }
    }

    /// Runs to a goal. Dropping the future pauses the run and loses nothing.
    pub async fn advance(&mut self, goal: Goal) -> Pause {
        self.world_mut().aim(goal);
        self.driver.run(&mut self.home).await
    }

    /// Runs to a goal on this thread, with or without a runtime around it.
    pub fn advance_blocking(&mut self, goal: Goal) -> Pause {
        self.world_mut().aim(goal);
        self.driver.run_blocking(&mut self.home)
    }

    /// Judges the run where it paused, and ends its trace. After [`Pause::Stepped`] it counts as
    /// interrupted, which is no pass. The error is for a trace that could not be written.
    pub fn finish(&mut self, pause: Pause) -> Result<End> {
        self.close_host(pause != Pause::Stepped && !self.is_halted());
        self.world_mut().finish(pause)
    }

    /// Runs to the scenario's goal and finishes there.
    pub fn complete(&mut self) -> Result<End> {
        let pause = self.advance_blocking(self.goal());
        self.finish(pause)
    }

    /// Adds a fault, which begins now unless it has an `at` or an `on`.
    pub fn inject(&mut self, fault: Fault) -> Result<FaultId> {
        self.world_mut().inject(fault)
    }

    /// Ends a fault now, or calls off one that has not begun. Other faults stay.
    pub fn heal(&mut self, fault: FaultId) {
        self.world_mut().heal([fault]);
    }

    /// Ends every fault now.
    pub fn heal_all(&mut self) {
        let count = self.world().injector.faults().len();
        self.world_mut().heal((0..count).map(FaultId));
    }

    /// Starts the node with this name, if the experiment lets it start.
    pub fn start(&mut self, name: &str) -> Result<()> {
        let node = self.plan().starter(&self.setup().network, name)?;
        self.world_mut().enact(Duration::ZERO, Action::Start(node));
        Ok(())
    }

    /// Gives a node an input now.
    pub fn input(&mut self, node: NodeIndex, input: P::Input) {
        self.world_mut().enact(Duration::ZERO, Action::Input(node, input));
    }

    /// Gives an input that came as text, now or at its time.
    pub fn input_line(&mut self, input: &Input) -> Result<()> {
        let node = self.setup().network.topology().find(&input.node)?;
        let after = input.at.map(|time| self.world().time_left(time)).transpose()?;
        let action = Action::Input(node, typed_input::<P>(input)?);
        self.world_mut().enact(after.unwrap_or_default(), action);
        Ok(())
    }

    /// Lets `misbehave` stand in for one handler of a running node, to show that a check can fail.
    pub fn tamper(&mut self, node: NodeIndex, misbehave: impl FnOnce(&mut P, &mut Context<P>)) {
        self.world_mut().act(node, |state, cx| misbehave(state.expect("the run is paused"), cx));
    }

    /// Fails the run, as a check with this name would.
    pub fn fail(&mut self, check: &str, why: String, node: Option<NodeIndex>) {
        self.world_mut().fail(check, why, node);
    }
}

/// Looking.
impl<P: Protocol> Run<P> {
    /// The plan.
    pub fn plan(&self) -> &Plan<P> {
        &self.world().plan
    }

    /// The network, starts and faults that the seed gave.
    pub fn setup(&self) -> &Setup {
        &self.world().setup
    }

    /// The time since the start of the run.
    pub fn now(&self) -> Duration {
        Duration::from_micros(self.world().now())
    }

    /// How many events there have been.
    pub fn events(&self) -> u64 {
        self.world().events()
    }

    /// The nodes and links as they are now.
    pub fn outcome(&self) -> Outcome<'_, P> {
        Outcome::new(self.world())
    }

    /// Whether the run cannot go on.
    pub(crate) fn is_halted(&self) -> bool {
        self.world().is_halted()
    }

    /// The counts of messages so far.
    pub fn messages(&self) -> Messages {
        self.world().counters.messages()
    }

    /// The messages that are not yet due, in order of sending.
    pub fn in_flight(&self) -> Vec<InFlight<'_, P>> {
        self.world().in_flight()
    }

    /// The messages that a `hold` is blocking, in order of sending.
    pub fn held(&self) -> Vec<InFlight<'_, P>> {
        self.world().held()
    }

    /// The scenario's faults, then those of chaos, then those that came later.
    pub fn faults(&self) -> impl Iterator<Item = FaultStatus<'_>> {
        let injector = &self.world().injector;
        (0..).map(FaultId).zip(injector.faults()).map(|(id, placed)| {
            let layer = injector.layer(id);
            let (is_active, is_over) = (layer.phase == Phase::Active, layer.phase == Phase::Over);
            FaultStatus { id, fault: &placed.fault, is_active, is_over, hit: layer.hit }
        })
    }

    /// The outputs since [`keep_outputs`](Self::keep_outputs) or
    /// [`take_outputs`](Self::take_outputs).
    pub fn outputs(&self) -> &[Output<P>] {
        self.world().outputs.as_deref().unwrap_or_default()
    }

    /// Takes the kept outputs away.
    pub fn take_outputs(&mut self) -> Vec<Output<P>> {
        self.world_mut().outputs.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// The trace so far, if it is [kept](Self::keep_trace).
    pub fn trace(&self) -> Option<Trace> {
        self.world().recorder.as_ref()?.tracer.trace()
    }

    /// The names of the checks that failed.
    pub fn failed_checks(&self) -> impl Iterator<Item = &str> {
        self.world().failed_checks()
    }

    /// The hash of the run so far, if it is [kept](Self::keep_digest).
    pub fn digest(&self) -> Option<u64> {
        Some(self.world().recorder.as_ref()?.digest.as_ref()?.value())
    }

    /// If it failed by a panic, where that was raised.
    pub fn panic(&self) -> Option<&str> {
        self.world().panic()
    }

    /// How the faults that have begun stand against the model.
    pub fn standing(&self) -> &crate::Standing {
        self.world().standing()
    }

    /// Whether the finished run gave a verdict on this check.
    pub fn is_judged(&self, check: &str) -> bool {
        self.world().why_not_judged(check).is_none() || self.failed_checks().any(|it| it == check)
    }

    /// What the finished run did not test.
    pub fn untested(&self) -> crate::Untested {
        self.world().untested()
    }

    /// For each `sometimes` check, whether the finished run met it; empty after a panic.
    pub fn sometimes_met(&self) -> &[bool] {
        self.world().sometimes_met()
    }

    /// The report of a run that [finished](Self::finish) with this end.
    pub fn report(&self, end: End) -> Report {
        self.world().report(self.driver.engine(), end)
    }

    /// Like [`report`](Self::report), and with the last events of a run that did not pass. They
    /// come from running the seed again, so the run itself need not pay for keeping them.
    pub fn explained_report(&self, end: End) -> Result<Report> {
        let mut report = self.report(end);
        let is_worth_it =
            end == End::Failed || (end == End::Limit && self.events() < LONGEST_RETOLD);
        if is_worth_it && report.last_events.is_empty() && report.engine != Engine::Live {
            let mut again = Self::new(self.plan(), report.seed, Engine::Direct)?;
            again.world_mut().recorder = None;
            again.keep_last_events();
            let goal = Goal { events: Some(self.events() + 1), ..self.goal() };
            let pause = again.advance_blocking(goal);
            if again.finish(pause)? == end && again.events() == self.events() {
                report.last_events = again.report(end).last_events;
            }
        }
        Ok(report)
    }
}
