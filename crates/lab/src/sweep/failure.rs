//! From a run that failed to its story: replayed, shrunk and saved.

use std::fmt;
use std::path::{Path, PathBuf};

use hustings_emulator::{End, Engine, Report, Scenario, counted, section};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::files;
use super::replay::{REPLAYS, Replay};
use super::tally::Finding;
use crate::rust;
use crate::shrink::{Budget, Task, shrink};
use crate::subject::Subject;

/// A run that never ends is run again for its last events only if it is no longer than this.
const LONGEST_RETOLD: u64 = 10_000_000;
/// A run with more starters than the smallest is given this many events more.
const ROOM_FOR_STARTERS: u64 = 100_000;
const UNSTARTED: [&str; 2] = [
    "chaos left some nodes without a start, and with the usual starters this run passes",
    "if the protocol needs them all, set `start` to `all`",
];

/// The first run of a sweep in which a check failed, and the smallest run found that fails it too.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// The seed that failed.
    pub seed: u64,
    /// The check's name.
    pub check: String,
    /// The file of the smallest scenario, if it was saved.
    #[serde(serialize_with = "as_text")]
    pub scenario: Option<PathBuf>,
    /// The file of its trace.
    #[serde(serialize_with = "as_text")]
    pub trace: Option<PathBuf>,
    /// What came of running the seed again.
    pub repeat: Repeat,
    /// The run as the sweep found it.
    pub original: Report,
    /// The smallest run, with its last events. It is the original if that could not be shrunk.
    pub smallest: Report,
    /// How many runs shrinking took.
    pub shrink_runs: u64,
    /// What fell short, such as a budget that ran out or a file that could not be written.
    pub notes: Vec<String>,
    /// How to get the smallest run again.
    pub replay: String,
    /// A command that makes the viewer's page of its trace. Only a command line knows one.
    #[serde(skip)]
    pub view: Option<String>,
}

/// What came of running a failing seed again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Repeat {
    /// It failed in the same way.
    Same,
    /// Two replays differ, so a handler is not deterministic.
    Differs {
        /// The first line at which their traces differ, from 1.
        line: u64,
        /// That line in each.
        events: [String; 2],
    },
    /// The replays agree with each other, but not with the run of the sweep.
    Gone,
    /// It was not run again: the run was live, or the sweep was interrupted.
    Untried,
}

fn as_text<S: serde::Serializer>(path: &Option<PathBuf>, out: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(out)
}

/// What it takes to look into a finding. Nothing that goes wrong here may lose the finding.
pub(super) struct Inquiry<'a> {
    pub(super) subject: &'a dyn Subject,
    pub(super) swept: &'a Scenario,
    pub(super) budget: Budget,
    pub(super) out: Option<&'a Path>,
    pub(super) interrupt: &'a CancellationToken,
}

impl Inquiry<'_> {
    pub(super) fn failure(&self, check: String, finding: Finding) -> Failure {
        let Finding { report, mut events } = finding;
        let mut failure = Failure {
            seed: report.seed,
            check,
            scenario: None,
            trace: None,
            repeat: Repeat::Untried,
            smallest: report.clone(),
            original: report,
            shrink_runs: 0,
            notes: Vec::new(),
            replay: String::new(),
            view: None,
        };
        if failure.original.engine != Engine::Live {
            let replay = self.replay(&failure.original);
            match replay.compare(&failure.check, events) {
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
        if let Some(folder) = self.out
            && let Err(error) = files::save(&mut failure, folder, events, self)
        {
            failure.notes.push(error.to_string());
        }
        failure.replay = rust::replay(&failure.smallest);
        failure
    }

    pub(super) fn stopped(&self, Finding { mut report, events }: Finding) -> Report {
        let is_retold = report.engine != Engine::Live && events <= LONGEST_RETOLD;
        let retold = is_retold.then(|| self.replay(&report).report(events)).flatten();
        let last_events = retold.map(|retold| retold.last_events);

        report.last_events = last_events.unwrap_or(report.last_events);
        report.replay = rust::replay(&report);
        report
    }

    /// Gives the number of events of the smallest run.
    fn shrink(&self, failure: &mut Failure, events: u64) -> u64 {
        let Self { subject, swept, budget, interrupt, .. } = *self;
        let (failing, check) = (&failure.original, &failure.check);
        let shrunk = shrink(Task { subject, swept, failing, check, events, budget, interrupt });
        failure.shrink_runs = shrunk.runs;
        if self.interrupt.is_cancelled() {
            failure.notes.push("shrinking was interrupted".to_owned());
        } else if shrunk.is_cut_short && shrunk.runs > 0 {
            failure.notes.push("shrinking ran out of its budget".to_owned());
        }
        let replay = Replay { inquiry: self, scenario: &shrunk.scenario };
        match replay.report(shrunk.events) {
            Some(report) if report.failed_checks().any(|check| check.name == failure.check) => {
                failure.smallest = report;
                shrunk.events
            }
            _ => events,
        }
    }

    /// Whether the failure rests on chaos having started fewer nodes than the experiment would.
    fn needs_unstarted_nodes(&self, failure: &Failure, events: u64) -> Option<bool> {
        let usual = |scenario: &Scenario| {
            let mut usual = scenario.clone();
            usual.start = None;
            usual
        };
        let starters = |scenario: &Scenario| {
            let run = self.subject.plan(scenario).ok()?.run(scenario.seed, Engine::Direct).ok()?;
            Some(run.setup().starts.len())
        };
        let has_fewer = |scenario| Some(starters(scenario)? < starters(&usual(scenario))?);
        let passes = |scenario| {
            let report = Replay { inquiry: self, scenario }.report(events + ROOM_FOR_STARTERS)?;
            Some(matches!(report.end, End::Quiet | End::Until))
        };
        let (original, smallest) = (&failure.original.scenario, &failure.smallest.scenario);
        let restored = usual(smallest);
        Some(
            self.swept.start.is_none()
                && has_fewer(original)?
                && has_fewer(smallest)?
                && passes(&restored)?,
        )
    }

    fn replay<'a>(&'a self, report: &'a Report) -> Replay<'a> {
        Replay { inquiry: self, scenario: &report.scenario }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seed, check, original, smallest, .. } = self;
        writeln!(f, "seed {seed} fails `{check}`")?;

        section(f, "UNSTABLE", self.repeat.lines())?;
        if smallest.scenario != original.scenario {
            let runs = counted(self.shrink_runs, "run");
            let sizes =
                [format!("from {}", size(original)), format!("to   {}, in {runs}", size(smallest))];
            section(f, "shrunk", sizes)?;
        }
        section(f, "scenario", [smallest.scenario.flags()])?;
        let verdict = smallest.failed_checks().find(|failed| failed.name == *check);
        section(f, "why", verdict.and_then(|verdict| verdict.why.as_ref()))?;
        section(f, "model", &smallest.outside_model)?;
        last_events(f, smallest)?;
        section(f, "note", &self.notes)?;
        section(f, "saved", self.scenario.iter().chain(&self.trace).map(|path| path.display()))?;
        section(f, "view", &self.view)?;
        section(f, "replay", [&self.replay])
    }
}

pub(super) fn last_events(f: &mut fmt::Formatter<'_>, report: &Report) -> fmt::Result {
    section(f, "ends with", &report.last_events)
}

fn size(report: &Report) -> String {
    let (nodes, faults) = (report.nodes as u64, report.scenario.faults.len() as u64);
    [(nodes, "node"), (faults, "fault"), (report.messages.sent, "message")]
        .map(|(count, noun)| counted(count, noun))
        .join(", ")
}

impl Repeat {
    fn lines(&self) -> Vec<String> {
        let mut lines = match self {
            Self::Same | Self::Untried => return Vec::new(),
            Self::Differs { line, events: [one, other] } => vec![
                format!(
                    "a handler is not deterministic: two replays differ at line {line} of the trace"
                ),
                format!("  {one}"),
                format!("  {other}"),
            ],
            Self::Gone => vec![format!(
                "a handler or a check is not deterministic: {} of the seed ended otherwise",
                counted(2 * REPLAYS, "replay")
            )],
        };
        lines.push(
            "look for the order of a HashMap, a clock, a static, or random numbers from \
             outside `cx`"
                .to_owned(),
        );
        lines
    }
}
