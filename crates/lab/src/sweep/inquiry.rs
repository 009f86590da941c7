//! From a run that failed to its story: replayed, shrunk and saved.

use std::fs::File;
use std::path::Path;

use hustings_emulator::{Engine, Error, Report, Result, Scenario};
use tokio_util::sync::CancellationToken;

use super::failure::Failure;
use super::files;
use super::replay::{Repeat, Replay};
use super::tally::Finding;
use crate::erased::{AnyExperiment, AnyRun};
use crate::rust;
use crate::shrink::{Budget, Task, shrink};

/// A run that never ends is run again for its last events only if it is no longer than this.
const LONGEST_RETOLD: u64 = 10_000_000;
/// A trace takes a few hundred bytes for each event.
const LONGEST_TRACED: u64 = 1_000_000;
/// A run with more starters than the smallest is given this many events more.
const ROOM_FOR_STARTERS: u64 = 100_000;
const UNSTARTED: [&str; 2] = [
    "chaos left some nodes without a start, and with the usual starters this run passes",
    "if the protocol needs them all, set `start` to `all`",
];

/// What it takes to look into a finding. Nothing that goes wrong here may lose the finding.
pub(super) struct Inquiry<'a> {
    pub(super) experiment: &'a dyn AnyExperiment,
    pub(super) swept: &'a Scenario,
    pub(super) budget: Budget,
    pub(super) out: Option<&'a Path>,
    pub(super) interrupt: &'a CancellationToken,
}

impl Inquiry<'_> {
    pub(super) fn failure(&self, check: String, finding: Finding) -> Failure {
        let Finding { report, mut events, repeat } = finding;
        let mut failure = Failure {
            seed: report.seed,
            check,
            scenario: None,
            trace: None,
            repeat,
            smallest: report.clone(),
            original: report,
            shrink_runs: 0,
            notes: Vec::new(),
            replay: String::new(),
            view: None,
        };
        if failure.repeat == Repeat::Untried && failure.original.engine != Engine::Live {
            let is_same = |run: &dyn AnyRun| {
                run.events() == events && run.failures().0.contains(&&*failure.check)
            };
            match self.replay(&failure.original.scenario, |it| it.compare(events, &is_same)) {
                Ok(repeat) => failure.repeat = repeat,
                Err(error) => failure.notes.push(format!("it could not be replayed: {error}")),
            }
        }
        if failure.repeat == Repeat::Same {
            events = self.shrink(&mut failure, events);
            if self.needs_unstarted_nodes(&failure, events) == Some(true) {
                failure.notes.extend(UNSTARTED.map(str::to_owned));
            }
        }
        if let Some(Err(error)) = self.out.map(|folder| self.save(&mut failure, folder, events)) {
            failure.notes.push(error.to_string());
        }
        failure.replay = rust::replay(&failure.smallest);
        failure
    }

    pub(super) fn stopped(&self, Finding { mut report, events, .. }: Finding) -> Report {
        if report.engine != Engine::Live
            && events <= LONGEST_RETOLD
            && let Some(retold) = self.replay(&report.scenario, |it| it.report(events))
        {
            report.last_events = retold.last_events;
        }
        report.replay = rust::replay(&report);
        report
    }

    /// Gives the number of events of the smallest run.
    fn shrink(&self, failure: &mut Failure, events: u64) -> u64 {
        let Self { experiment, swept, budget, interrupt, .. } = *self;
        let (failing, check) = (&failure.original, &failure.check);
        let shrunk = shrink(Task { experiment, swept, failing, check, events, budget, interrupt });
        failure.shrink_runs = shrunk.runs;
        if self.interrupt.is_cancelled() {
            failure.notes.push("shrinking was interrupted".to_owned());
        } else if shrunk.is_cut_short && shrunk.runs > 0 {
            failure.notes.push("shrinking ran out of its budget".to_owned());
        }
        match self.replay(&shrunk.scenario, |it| it.report(shrunk.events)) {
            Some(report) if report.failed_checks().any(|check| check.name == failure.check) => {
                failure.smallest = report;
                shrunk.events
            }
            _ => events,
        }
    }

    /// Whether the failure rests on chaos having started fewer nodes than the experiment would.
    fn needs_unstarted_nodes(&self, failure: &Failure, events: u64) -> Option<bool> {
        let usual = |scenario: &Scenario| Scenario { start: None, ..scenario.clone() };
        let starters = |scenario: &Scenario| Some(self.begin(scenario).ok()?.setup().starts.len());
        let has_fewer = |scenario| Some(starters(scenario)? < starters(&usual(scenario))?);
        let (original, smallest) = (&failure.original.scenario, &failure.smallest.scenario);
        let restored = || self.replay(&usual(smallest), |it| it.report(events + ROOM_FOR_STARTERS));
        Some(
            self.swept.start.is_none()
                && has_fewer(original)?
                && has_fewer(smallest)?
                && restored()?.end.is_pass(),
        )
    }

    fn save(&self, failure: &mut Failure, folder: &Path, events: u64) -> Result<()> {
        let path = files::save_scenario(failure, folder)?;
        let trace = failure.scenario.insert(path).with_extension("jsonl");
        if failure.repeat != Repeat::Same {
            return Ok(());
        } else if events > LONGEST_TRACED {
            return Err(Error::invalid(format_args!(
                "no trace is saved of a run of {events} events"
            )));
        }
        let file =
            File::create(&trace).map_err(Error::io(format_args!("write {}", trace.display())))?;
        self.replay(&failure.smallest.scenario, |it| it.trace(file, events))?;
        failure.trace = Some(trace);
        Ok(())
    }

    fn begin(&self, scenario: &Scenario) -> Result<Box<dyn AnyRun>> {
        self.experiment.plan(scenario)?.run(scenario.seed, Engine::Direct)
    }

    fn replay<T>(&self, scenario: &Scenario, ask: impl FnOnce(Replay<'_>) -> T) -> T {
        ask(Replay { begin: &|| self.begin(scenario), interrupt: self.interrupt })
    }
}
