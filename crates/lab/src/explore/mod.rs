//! Exhaustive search: every order of events on a small network.
//!
//! `user_code` turns the protocol's values into ids, so that nothing else is generic. `space` says
//! which moves a state has and where they lead, from the parts in `local`, `links` and
//! `environment`, which ask the kernel what a fault or an effect means. `walk` visits the states,
//! and `conclude` has the emulator take a counterexample step by step.

mod agenda;
mod conclude;
mod endless;
mod environment;
mod ids;
mod intern;
mod links;
mod local;
mod quiet;
mod report;
mod space;
mod spec;
mod states;
mod successors;
mod untested;
mod user_code;
mod walk;

use derive_where::derive_where;
use hustings_emulator::{CheckInfo, CheckKind, Error, Experiment, Plan, Result, Scenario, Verb};
use hustings_protocol::Protocol;
pub use report::{Counterexample, ExploreEnd, ExploreReport, Reached};
use space::Space;
pub use spec::ExploreProgress;
use spec::{Abort, Options, Spec};
use tokio_util::sync::CancellationToken;
use user_code::{Interned, UserCode};
use walk::Walk;

/// What a search may take unless it is given a number of states.
const DEFAULT_BYTES: usize = 3 << 30;
/// States are numbered in 32 bits.
const MOST_STATES: u64 = 4_000_000_000;

/// Searches every order of events, and gives an error unless every check holds in all of them.
///
/// The experiment must be [`explorable`](Experiment::explorable). The error shows a shortest run
/// that fails. [`Explore`] has the options.
///
/// ```
/// # use hustings_catalog::flood;
/// # use hustings_emulator::Scenario;
/// # use hustings_lab::explore;
/// let ring = Scenario::on("ring:4")?;
/// explore(&flood(), &ring.clone().fault("lose 1% 0 -- 1")?)?;
///
/// let error = explore(&flood(), &ring.fault("lose 1% all")?).unwrap_err();
/// assert!(error.to_string().contains("node 1 and 2 more were not reached"));
/// # Ok::<(), hustings_emulator::Error>(())
/// ```
pub fn explore<P: Protocol>(
    experiment: &Experiment<P>,
    scenario: &Scenario,
) -> Result<ExploreReport> {
    Explore::new(experiment, scenario).run()
}

/// An [`explore`] with options.
///
/// ```
/// # use hustings_emulator::Scenario;
/// # use hustings_lab::{Explore, ExploreEnd};
/// let (flood, scenario) = (hustings_catalog::flood(), Scenario::on("complete:5")?);
/// let report = Explore::new(&flood, &scenario).max_states(100).report()?;
/// assert_eq!((report.end, report.states), (ExploreEnd::Limit, 100));
/// # Ok::<(), hustings_emulator::Error>(())
/// ```
#[derive_where(Debug)]
#[must_use = "a search does nothing until it is run"]
pub struct Explore<'a, P: Protocol> {
    experiment: &'a Experiment<P>,
    scenario: &'a Scenario,
    #[derive_where(skip)]
    options: Options<'a>,
}

impl<'a, P: Protocol> Explore<'a, P> {
    /// A search that is cut short when its states fill about 3 GiB.
    pub fn new(experiment: &'a Experiment<P>, scenario: &'a Scenario) -> Self {
        let options = Options {
            most_states: MOST_STATES,
            most_bytes: DEFAULT_BYTES,
            keeps_trace: false,
            is_strict: false,
            interrupt: CancellationToken::new(),
            progress: Box::new(|_| {}),
        };
        Self { experiment, scenario, options }
    }

    /// Cuts the search short beyond this many states instead, whatever memory they take.
    pub fn max_states(mut self, states: u64) -> Self {
        (self.options.most_states, self.options.most_bytes) = (states.min(MOST_STATES), usize::MAX);
        self
    }

    /// Keeps the [trace](Counterexample::trace) of a counterexample.
    pub fn keep_trace(mut self) -> Self {
        self.options.keeps_trace = true;
        self
    }

    /// Also fails if the search leaves something [untested](ExploreReport::untested).
    pub fn strict(mut self) -> Self {
        self.options.is_strict = true;
        self
    }

    /// Stops soon after this is cancelled. That is no pass.
    pub fn interrupt(mut self, token: CancellationToken) -> Self {
        self.options.interrupt = token;
        self
    }

    /// Tells `watch`, many times a second, how far the search has come.
    pub fn progress(mut self, watch: impl Fn(ExploreProgress) + 'a) -> Self {
        self.options.progress = Box::new(watch);
        self
    }

    /// Runs it, and fails unless it passes.
    pub fn run(&self) -> Result<ExploreReport> {
        self.report()?.into_result()
    }

    /// Runs it, and gives the report whether it passes or not. The error is for what cannot
    /// be searched.
    pub fn report(&self) -> Result<ExploreReport> {
        refuse_clocks(self.scenario)?;
        let plan = Plan::new(self.experiment, self.scenario)?;
        let protocol = &*plan.experiment().about().name;
        let identity = plan.identity().ok_or_else(|| not_explorable(protocol))?;
        let (setup, scenario) = (&plan.setup(self.scenario.seed)?, plan.scenario());
        let (checks, sometimes) = (&*plan.checks().judged, &*plan.checks().sometimes);
        let spec = Spec { protocol, scenario, setup, checks, sometimes, options: &self.options };
        search(&mut Interned::new(&plan, setup, identity), &spec)
    }
}

/// Walks, and begins again each time that a check turns out to need a mark in the states.
fn search(user_code: &mut dyn UserCode, spec: &Spec<'_>) -> Result<ExploreReport> {
    let ruled_out = |check: &CheckInfo| match (check.kind, check.excuse(&spec.setup.conformance)) {
        (CheckKind::Marked(path), None) => Some(path.to_owned()),
        _ => None,
    };
    let mut tracked: Vec<_> = spec.checks.iter().filter_map(ruled_out).collect();
    loop {
        let space = Space::new(user_code, spec.setup, tracked.clone(), spec.options.most_bytes);
        let mut walk = Walk::new(space, spec.options);
        match conclude::conclude(&mut walk, spec) {
            Ok(found) => {
                let untested = untested::untested(&found, &walk.space.locals, spec).lines();
                return Ok(ExploreReport { untested, ..found });
            }
            Err(Abort::Untracked(path)) => tracked.push(path),
            Err(Abort::Refused(error)) => return Err(*error),
            Err(_) => unreachable!("every other stop has a result"),
        }
    }
}

/// The search has no clock and draws nothing.
fn refuse_clocks(scenario: &Scenario) -> Result<()> {
    let is_of_time = |verb| matches!(verb, Verb::Pause | Verb::Skew | Verb::Drift | Verb::Throttle);
    let cause = if scenario.chaos {
        "`chaos`, which draws timed faults from the seed; name the faults, or use a sweep"
            .to_owned()
    } else if scenario.until.is_some() {
        "`until`: it has no clock, and follows each run until the network is quiet".to_owned()
    } else if scenario.max_events.is_some() {
        "`max-events`: it counts states, so set `max-states`".to_owned()
    } else if scenario.queue.is_some() || scenario.reroute.is_some() {
        "`queue` or `reroute`: it has no clock. `lose` stands for a full queue".to_owned()
    } else if let Some(fault) = scenario.faults.iter().find(|fault| is_of_time(fault.what.verb())) {
        format!("`{fault}`: it has no clock, and tries every speed of each node and link already")
    } else if let Some(fault) = scenario.faults.iter().find(|fault| !fault.is_constant()) {
        format!(
            "`{fault}`: it has no clock, so each fault must hold from the start and for good. \
             Leave out `at`, `on`, `after` and `for`, or use a sweep"
        )
    } else {
        return Ok(());
    };
    Err(Error::invalid(format_args!("explore cannot model {cause}")))
}

fn not_explorable(protocol: &str) -> Error {
    Error::invalid(format_args!(
        "{protocol} cannot be explored, because its states cannot be compared. Derive `Clone`, \
         `PartialEq`, `Eq` and `Hash` for its node, messages and outputs, and add `.explorable()` \
         to its experiment"
    ))
}
