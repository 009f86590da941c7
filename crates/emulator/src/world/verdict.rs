//! How a run stops, and how its end is judged and reported.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hustings_protocol::Protocol;
use hustings_topology::NodeIndex;
use hustings_trace::Check;

use super::World;
use crate::experiment::Rule;
use crate::time::show_micros;
use crate::{
    End, Ending, Engine, Error, FaultId, FaultReport, Latency, Link, NO_PANIC, Network, Outcome,
    Pause, Report, Result, Verb,
};

/// Why a run cannot go on.
#[derive(Debug)]
pub(super) enum Halt {
    Failed {
        check: String,
        why: String,
        node: Option<NodeIndex>,
    },
    Limit(String),
    /// Something outside the protocol went wrong. The error is handed over once.
    Broken(Option<Error>),
    Finished,
}

#[derive(Debug, Default)]
pub(super) struct Conclusion {
    end: Option<End>,
    is_judged: bool,
    /// The `finally` checks that failed, each with its reason.
    failed: Vec<(String, String)>,
    met: Vec<bool>,
}

impl Conclusion {
    pub(super) fn clear(&mut self) {
        (self.end, self.is_judged) = (None, false);
        self.failed.clear();
        self.met.clear();
    }
}

/// The text of a panic.
pub fn panic_text(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("(no message)")
}

impl<P: Protocol> World<P> {
    #[inline]
    pub(crate) fn is_halted(&self) -> bool {
        self.halt.is_some()
    }

    /// Stops the run. The first cause stands.
    #[cold]
    pub(super) fn stop(&mut self, halt: Halt) {
        self.halt.get_or_insert(halt);
        self.clock.interrupt();
    }

    /// Stops the run as failed, for a reason found outside the experiment's own checks.
    pub(crate) fn fail(&mut self, check: &str, why: String, node: Option<NodeIndex>) {
        self.stop(Halt::Failed { check: check.to_owned(), why, node });
    }

    /// Runs code that may call a user's. A panic fails the run instead of the process.
    #[inline(always)]
    pub(crate) fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        catch_unwind(AssertUnwindSafe(|| work(self)))
            .map_err(|panic| self.fail_by_panic(&*panic))
            .ok()
    }

    #[cold]
    pub(crate) fn fail_by_panic(&mut self, panic: &(dyn Any + Send)) {
        let network = &self.setup.network;
        let who = self.acting.map_or("a check or the script".to_owned(), |n| {
            format!("node {}", network.describe(n))
        });
        let (time, seed) = (show_micros(self.clock.now), network.seed());
        let why = format!("{who} panicked at {time} with seed {seed}: {}", panic_text(panic));
        self.fail(NO_PANIC, why, self.acting);
    }

    /// Judges the run where it has paused, and ends its trace. Asking again gives the same answer.
    pub(crate) fn finish(&mut self, pause: Pause) -> Result<End> {
        if let Some(end) = self.conclusion.end {
            return Ok(end);
        }
        if pause == Pause::Stepped {
            self.stop(Halt::Limit("it was interrupted before its end".to_owned()));
        }
        self.acting = None;
        if !self.has_panicked() {
            self.guarded(Self::judge_end);
        }
        self.stop(Halt::Finished);
        let end = match &mut self.halt {
            Some(Halt::Broken(error)) => {
                return Err(error
                    .take()
                    .unwrap_or(Error::invalid("the run was stopped by an earlier error")));
            }
            Some(Halt::Limit(_)) => End::Limit,
            Some(Halt::Failed { .. }) => End::Failed,
            _ if !self.conclusion.failed.is_empty() => End::Failed,
            _ if pause == Pause::Quiet => End::Quiet,
            _ => End::Until,
        };
        if self.recorder.is_some() {
            let checks = self.checks();
            let time = if pause == Pause::Quiet { self.clock.last_event } else { self.clock.now };
            self.recorder.iter_mut().try_for_each(|recorder| recorder.end(time, end, &checks))?;
        }
        self.conclusion.end = Some(end);
        Ok(end)
    }

    fn judge_end(&mut self) {
        let mut conclusion = std::mem::take(&mut self.conclusion);
        let (experiment, outcome) = (self.plan.experiment(), Outcome::new(self));
        conclusion.met.extend(experiment.sometimes_met(&outcome));
        if !self.is_halted() {
            let verdicts =
                experiment.judge_end(&outcome, |check| self.setup.standing.excuse(check).is_some());
            conclusion.failed.extend(
                verdicts.filter_map(|(name, verdict)| Some((name.to_owned(), verdict.err()?))),
            );
            conclusion.is_judged = true;
        }
        self.conclusion = conclusion;
    }

    /// After a panic the nodes may be in any state, so nothing more is asked of them.
    fn has_panicked(&self) -> bool {
        matches!(&self.halt, Some(Halt::Failed { check, .. }) if check == NO_PANIC)
    }

    pub(crate) fn failed_checks(&self) -> impl Iterator<Item = &str> {
        let at_once = match &self.halt {
            Some(Halt::Failed { check, .. }) => Some(&**check),
            _ => None,
        };
        at_once.into_iter().chain(self.conclusion.failed.iter().map(|(check, _)| &**check))
    }

    pub(crate) fn sometimes_met(&self) -> &[bool] {
        &self.conclusion.met
    }

    pub(crate) fn depth(&self) -> u32 {
        self.seats.iter().map(|seat| seat.depth).max().unwrap_or(0)
    }

    fn checks(&self) -> Vec<Check> {
        let check = |name: &str, holds, why: Option<&str>| Check {
            name: name.to_owned(),
            holds,
            why: why.map(str::to_owned),
            node: None,
        };
        let mut checks = Vec::new();
        for declared in &self.plan.experiment().checks {
            let name = &*declared.name;
            let failure = self.conclusion.failed.iter().find(|(failed, _)| failed == name);
            checks.push(match (&declared.rule, self.setup.standing.excuse(name), failure) {
                (Rule::Sometimes(_), ..) => continue,
                (_, Some(reason), _) => check(name, None, Some(reason)),
                (_, _, Some((_, why))) => check(name, Some(false), Some(why)),
                (Rule::Finally(_), ..) if !self.conclusion.is_judged => {
                    check(name, None, Some("the run did not reach its end"))
                }
                _ => check(name, Some(true), None),
            });
        }
        if let Some(Halt::Failed { check: name, why, node }) = &self.halt {
            let node = node.map(|node| self.setup.network.name(node).into_owned());
            let failed = Check { node, ..check(name, Some(false), Some(why)) };
            match checks.iter_mut().find(|check| check.name == *name) {
                Some(listed) => *listed = failed,
                None => checks.push(failed),
            }
        }
        checks
    }

    /// The report of a finished run.
    pub(crate) fn report(&self, engine: Engine, end: End) -> Report {
        let (experiment, network) = (self.plan.experiment(), &self.setup.network);
        let outcome = (!self.has_panicked()).then(|| Outcome::new(self));
        let faults = (0..).map(FaultId).zip(self.injector.faults());
        let scenario = self.plan.scenario_of(&self.setup);
        Report {
            protocol: experiment.about.name.clone(),
            engine,
            seed: network.seed(),
            nodes: network.node_count(),
            links: network.topology().links().len(),
            end,
            time_us: self.clock.last_event,
            depth: self.depth(),
            messages: self.counters.messages(),
            result: outcome
                .zip(experiment.result.as_ref())
                .map_or(serde_json::json!({}), |(o, result)| result(&o)),
            headline: outcome.zip(experiment.headline.as_ref()).map(|(o, headline)| headline(&o)),
            faults: faults
                .map(|(id, placed)| FaultReport {
                    fault: placed.fault.to_string(),
                    hit: self.injector.layer(id).hit,
                })
                .collect(),
            checks: self.checks(),
            outside_model: self.setup.standing.outside.clone(),
            limit: match &self.halt {
                Some(Halt::Limit(limit)) => Some(limit.clone()),
                _ => None,
            },
            note: (self.setup.latency == Some(Latency::Geo))
                .then(|| network.topology().geo_note())
                .flatten(),
            last_events: match &self.recorder {
                Some(recorder) if !end.is_pass() => {
                    recorder.last_events(network, self.injector.faults())
                }
                _ => Vec::new(),
            },
            replay: match engine {
                Engine::Live => {
                    "a live run does not replay; try its scenario on the virtual clock".to_owned()
                }
                _ => format!(
                    "the same code with the same seed gives the same run: {}",
                    scenario.flags()
                ),
            },
            scenario,
        }
    }
}

impl<P: Protocol> Ending<P> for World<P> {
    fn network(&self) -> &Network {
        &self.setup.network
    }

    fn node(&self, node: NodeIndex) -> &P {
        self.seats[node.index()].state.as_ref().expect("the run is paused")
    }

    fn last_output(&self, node: NodeIndex) -> Option<&P::Output> {
        self.last_outputs[node.index()].as_ref()
    }

    fn was_started(&self, node: NodeIndex) -> bool {
        self.seats[node.index()].was_started
    }

    fn is_crashed(&self, node: NodeIndex) -> bool {
        self.seats[node.index()].is_crashed
    }

    fn is_blocked(&self, link: Link) -> bool {
        self.injector.is_in_force(link, |verb| verb.severs() || verb == Verb::Hold)
    }

    fn inputs(&self) -> u64 {
        self.counters.inputs
    }

    fn sent(&self) -> Option<u64> {
        Some(self.counters.sent())
    }

    fn is_marked(&self, path: &str) -> bool {
        self.marks.contains(&path)
    }
}
