//! Exhaustive search: every order of events on a small network.
//!
//! `subject` turns the protocol's values into numbers, so that nothing else is generic. `space`
//! says which moves a state has and where they lead, from the parts in `seat`, `links` and
//! `outside`. `walk` visits the states, and `conclude` has the emulator take a counterexample step
//! by step.

mod agenda;
mod conclude;
mod endless;
mod intern;
mod links;
mod outside;
mod quiet;
mod report;
mod seat;
mod space;
mod states;
mod subject;
mod successors;
mod untested;
mod walk;

use derive_where::derive_where;
use hustings_emulator::{Error, Experiment, Plan, Result, Scenario, Setup};
use hustings_protocol::Protocol;
use tokio_util::sync::CancellationToken;

use quiet::{Findings, Rare};
pub use report::{Counterexample, ExploreEnd, ExploreReport, Reached};
use space::Space;
use subject::{Subject, Typed};
use walk::Walk;

/// What a search may take unless it is given a number of states.
const DEFAULT_BYTES: usize = 3 << 30;
/// States are numbered in 32 bits.
const MOST_STATES: u64 = 4_000_000_000;
/// A counterexample shows this many of its last events. Its trace has them all.
const SHOWN_EVENTS: usize = 40;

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

/// How far a search has come.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ExploreProgress {
    /// The different states found.
    pub states: u64,
    /// The steps taken between them.
    pub transitions: u64,
    /// The number of steps that lead to the states being expanded.
    pub depth: u32,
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
        let experiment = plan.experiment();
        let protocol = &*experiment.about().name;
        let identity = experiment.identity().ok_or_else(|| not_explorable(protocol))?;
        let setup = plan.setup(self.scenario.seed)?;
        let terms = Terms {
            protocol,
            setup: &setup,
            scenario: plan.scenario(),
            checks: experiment
                .check_names()
                .map(|name| Declared {
                    name,
                    is_always: experiment.is_always(name),
                    excuse: experiment.excuse(name, &setup.standing),
                })
                .collect(),
            ruled_out_paths: experiment.ruled_out_paths().collect(),
            sometimes: experiment.sometimes_names().collect(),
            marked_paths: experiment.marked_paths(),
            options: &self.options,
        };
        search(&mut Typed::new(&plan, &setup, identity), &terms)
    }
}

struct Options<'a> {
    most_states: u64,
    most_bytes: usize,
    keeps_trace: bool,
    is_strict: bool,
    interrupt: CancellationToken,
    progress: Box<dyn Fn(ExploreProgress) + 'a>,
}

/// What a search needs to know that is the same for every protocol.
struct Terms<'a> {
    protocol: &'a str,
    setup: &'a Setup,
    scenario: &'a Scenario,
    checks: Vec<Declared<'a>>,
    ruled_out_paths: Vec<&'static str>,
    sometimes: Vec<&'a str>,
    marked_paths: &'a [&'static str],
    options: &'a Options<'a>,
}

/// An `always` or `finally` check.
struct Declared<'a> {
    name: &'a str,
    is_always: bool,
    excuse: Option<&'a str>,
}

/// Why a walk does not go on.
enum Stop {
    /// A check failed or something panicked. The replay finds the words for it.
    Failure,
    /// A check asked whether this path was marked, and the states do not record that.
    Untracked(String),
    States,
    Memory,
    Interrupted,
    Refused(Box<Error>),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(Box::new(error))
    }
}

/// Walks, and begins again each time that a check turns out to need a mark in the states.
fn search(subject: &mut dyn Subject, terms: &Terms<'_>) -> Result<ExploreReport> {
    let is_in_model = terms.setup.standing.outside.is_empty();
    let ruled_out = terms.ruled_out_paths.iter().filter(|_| is_in_model);
    let mut tracked: Vec<_> = ruled_out.map(|&path| path.to_owned()).collect();
    loop {
        let rare = terms.sometimes.iter().map(|name| Rare {
            name: (*name).to_owned(),
            is_mark: terms.marked_paths.contains(name),
            is_met: false,
        });
        let findings = Findings { rare: rare.collect(), unanswered: Default::default() };
        let space = Space::new(subject, terms.setup, tracked.clone(), terms.options.most_bytes);
        let mut walk = Walk::new(space, findings, terms.options);
        match conclude::conclude(&mut walk, terms) {
            Ok(found) => {
                let untested = untested::untested(&found, &walk.space.seats, terms).lines();
                return Ok(ExploreReport { untested, ..found });
            }
            Err(Stop::Untracked(path)) => tracked.push(path),
            Err(Stop::Refused(error)) => return Err(*error),
            Err(_) => unreachable!("every other stop has a result"),
        }
    }
}

/// The search has no clock and draws nothing.
fn refuse_clocks(scenario: &Scenario) -> Result<()> {
    let cause = if scenario.chaos {
        "`chaos`, which draws timed faults from the seed; name the faults, or use a sweep"
            .to_owned()
    } else if scenario.until.is_some() {
        "`until`: it has no clock, and follows each run until the network is quiet".to_owned()
    } else if scenario.max_events.is_some() {
        "`max-events`: it counts states, so set `max-states`".to_owned()
    } else if let Some(fault) = scenario.faults.iter().find(|fault| !fault.is_constant()) {
        format!(
            "`{fault}`: it has no clock, so each fault must hold from the start and for good. \
             Leave out `at`, `on` and `for`, or use a sweep"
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
