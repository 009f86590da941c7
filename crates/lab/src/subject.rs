//! Experiments and runs with the protocol's types erased, so that the rest is compiled only once.

use std::fmt;
use std::io::Write;

use hustings_emulator::{
    Bounds, End, Engine, Experiment, Goal, Pause, Plan, Report, Result, Run, Scenario, Setup,
    Standing, Untested,
};
use hustings_protocol::Protocol;
use pollster::block_on;
use tokio_util::sync::CancellationToken;

/// Between two slices of a run, whoever drives it may give up.
pub(crate) const SLICE: u64 = 1 << 11;

/// An [`Experiment`].
pub(crate) trait Subject: fmt::Debug + Sync {
    fn plan(&self, scenario: &Scenario) -> Result<Box<dyn AnyPlan>>;
}

/// A [`Plan`].
pub(crate) trait AnyPlan: Sync {
    fn scenario(&self) -> &Scenario;
    fn check_names(&self) -> Vec<&str>;
    fn sometimes_names(&self) -> Vec<&str>;
    fn run(&self, seed: u64, engine: Engine) -> Result<Box<dyn AnyRun>>;
}

/// A [`Run`].
pub(crate) trait AnyRun {
    fn restart(&mut self, seed: u64) -> Result<()>;
    fn trace_to(&mut self, out: Box<dyn Write + Send>) -> Result<()>;
    fn keep_last_events(&mut self);
    fn keep_digest(&mut self);
    fn digest(&self) -> Option<u64>;
    /// Runs towards the scenario's goal for at most this many events.
    fn step(&mut self, events: u64) -> Pause;
    /// Runs to the scenario's goal on the real clock, where a slice could take any time.
    fn wait(&mut self, interrupt: &CancellationToken) -> Option<Pause>;
    fn finish(&mut self, pause: Pause) -> Result<End>;
    fn events(&self) -> u64;
    fn setup(&self) -> &Setup;
    /// The run's scenario, with all that chaos drew written out.
    fn scenario(&self) -> Scenario;
    /// `None` if the experiment declares bounds, but claims none under these faults.
    fn bounds(&self) -> Option<Bounds>;
    fn standing(&self) -> &Standing;
    fn is_judged(&self, check: &str) -> bool;
    fn untested(&self) -> Untested;
    fn panic(&self) -> Option<&str>;
    fn failed_checks(&self) -> Vec<&str>;
    fn sometimes_met(&self) -> &[bool];
    /// Calls `note` with the place of each fault that hit a message.
    fn each_hit(&self, note: &mut dyn FnMut(usize));
    fn report(&self, end: End) -> Report;
}

impl dyn AnyRun {
    /// Runs to the end on the virtual clock, unless `gives_up` when told how many events
    /// there were.
    pub(crate) fn complete(&mut self, gives_up: impl Fn(u64) -> bool) -> Result<Option<End>> {
        loop {
            match self.step(SLICE) {
                Pause::Stepped if gives_up(self.events()) => return Ok(None),
                Pause::Stepped => {}
                pause => return self.finish(pause).map(Some),
            }
        }
    }
}

/// One run's memory, used for seed after seed.
pub(crate) struct Runner<'a> {
    plan: &'a dyn AnyPlan,
    engine: Engine,
    run: Option<Box<dyn AnyRun>>,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(plan: &'a dyn AnyPlan, engine: Engine) -> Self {
        Self { plan, engine, run: None }
    }

    pub(crate) fn plan(&self) -> &'a dyn AnyPlan {
        self.plan
    }

    pub(crate) fn begin(&mut self, seed: u64) -> Result<&mut (dyn AnyRun + 'static)> {
        let run = match self.run.take() {
            Some(mut run) if self.engine != Engine::Live => run.restart(seed).map(|()| run)?,
            _ => self.plan.run(seed, self.engine)?,
        };
        Ok(&mut **self.run.insert(run))
    }
}

impl<P: Protocol> Subject for Experiment<P> {
    fn plan(&self, scenario: &Scenario) -> Result<Box<dyn AnyPlan>> {
        Ok(Box::new(Plan::new(self, scenario)?))
    }
}

impl<P: Protocol> AnyPlan for Plan<P> {
    fn scenario(&self) -> &Scenario {
        self.scenario()
    }

    fn check_names(&self) -> Vec<&str> {
        self.experiment().check_names().collect()
    }

    fn sometimes_names(&self) -> Vec<&str> {
        self.experiment().sometimes_names().collect()
    }

    fn run(&self, seed: u64, engine: Engine) -> Result<Box<dyn AnyRun>> {
        Ok(Box::new(Run::new(self, seed, engine)?))
    }
}

impl<P: Protocol> AnyRun for Run<P> {
    fn restart(&mut self, seed: u64) -> Result<()> {
        self.restart(seed)
    }

    fn trace_to(&mut self, out: Box<dyn Write + Send>) -> Result<()> {
        self.trace_to(out)
    }

    fn keep_last_events(&mut self) {
        self.keep_last_events();
    }

    fn step(&mut self, events: u64) -> Pause {
        self.advance_blocking(Goal { events: Some(events), ..self.goal() })
    }

    fn wait(&mut self, interrupt: &CancellationToken) -> Option<Pause> {
        block_on(interrupt.run_until_cancelled(self.advance(self.goal())))
    }

    fn finish(&mut self, pause: Pause) -> Result<End> {
        self.finish(pause)
    }

    fn events(&self) -> u64 {
        self.events()
    }

    fn setup(&self) -> &Setup {
        self.setup()
    }

    fn scenario(&self) -> Scenario {
        self.plan().scenario_of(self.setup())
    }

    fn bounds(&self) -> Option<Bounds> {
        let is_void =
            self.plan().experiment().has_bounds() && !self.setup().standing.outside.is_empty();
        (!is_void).then(|| self.plan().bounds(self.setup()))
    }

    fn standing(&self) -> &Standing {
        self.standing()
    }

    fn is_judged(&self, check: &str) -> bool {
        self.is_judged(check)
    }

    fn untested(&self) -> Untested {
        self.untested()
    }

    fn panic(&self) -> Option<&str> {
        self.panic()
    }

    fn keep_digest(&mut self) {
        self.keep_digest();
    }

    fn digest(&self) -> Option<u64> {
        self.digest()
    }

    fn failed_checks(&self) -> Vec<&str> {
        self.failed_checks().collect()
    }

    fn sometimes_met(&self) -> &[bool] {
        self.sometimes_met()
    }

    fn each_hit(&self, note: &mut dyn FnMut(usize)) {
        self.faults().enumerate().filter(|(_, fault)| fault.hit > 0).for_each(|(at, _)| note(at));
    }

    fn report(&self, end: End) -> Report {
        self.report(end)
    }
}
