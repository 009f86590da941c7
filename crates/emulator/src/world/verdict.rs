//! How a run's end is judged and reported.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hustings_protocol::Protocol;
use hustings_trace::Check;
use serde_json::json;

use super::{Halt, World};
use crate::experiment::Rule;
use crate::fault::Injector;
use crate::{
    End, Engine, Error, FaultId, Gap, Inputs, Latency, Outcome, Pause, Placed, Report, Result,
    Scenario, Setup, Standing, Untested, show_duration,
};

pub(super) fn standing<'a>(
    known: &'a std::cell::OnceCell<Standing>,
    setup: &Setup,
    injector: &Injector,
) -> &'a Standing {
    known.get_or_init(|| setup.standing_of(begun(injector)))
}

fn begun(injector: &Injector) -> impl Iterator<Item = &Placed> {
    let faults = (0..).map(FaultId).zip(injector.faults());
    faults.filter(|&(id, _)| injector.layer(id).has_begun).map(|(_, placed)| placed)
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

impl<P: Protocol> World<P> {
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
            _ if !self.has_handled => End::Idle,
            _ if pause == Pause::Quiet => End::Quiet,
            _ => End::Until,
        };
        if self.recorder.is_some() {
            let checks = self.checks();
            let time = if pause == Pause::Quiet { self.clock.last_event } else { self.clock.now };
            self.recorder
                .iter_mut()
                .try_for_each(|recorder| recorder.tracer.end(time, end, &checks))?;
        }
        self.conclusion.end = Some(end);
        Ok(end)
    }

    fn judge_end(&mut self) {
        let mut conclusion = std::mem::take(&mut self.conclusion);
        let (experiment, outcome) = (self.plan.experiment(), Outcome::new(self));
        conclusion.met.extend(experiment.sometimes_met(&outcome));
        if !self.is_halted() {
            let is_excused = |check: &str| experiment.excuse(check, self.standing()).is_some();
            let verdicts = experiment.judge_end(&outcome, is_excused);
            conclusion.failed.extend(
                verdicts.filter_map(|(name, verdict)| Some((name.to_owned(), verdict.err()?))),
            );
            conclusion.is_judged = true;
        }
        self.conclusion = conclusion;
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

    pub(crate) fn standing(&self) -> &Standing {
        standing(&self.standing, &self.setup, &self.injector)
    }

    pub(super) fn begun_faults(&self) -> impl Iterator<Item = &Placed> {
        begun(&self.injector)
    }

    pub(crate) fn panic(&self) -> Option<&str> {
        self.panic.as_deref()
    }

    /// Why a check that has not failed cannot be said to hold, if it cannot.
    pub(crate) fn why_not_judged(&self, check: &str) -> Option<&str> {
        let experiment = self.plan.experiment();
        let excuse = experiment.excuse(check, self.standing());
        let is_reached = self.conclusion.is_judged || experiment.is_always(check);
        (!self.has_handled)
            .then_some("no node handled anything")
            .or(self.skipped.get(check).map(String::as_str))
            .or(excuse)
            .or((!is_reached).then_some("the run did not reach its end"))
    }

    pub(crate) fn untested(&self) -> Untested {
        let (experiment, scenario) = (self.plan.experiment(), self.plan.scenario());
        let mut untested = Untested::default();
        if experiment.check_names().next().is_none() {
            untested.add(Gap::NoChecks, 0, "");
        }
        for (place, check) in experiment.check_names().enumerate() {
            if self.failed_checks().any(|failed| failed == check) {
            } else if self.why_not_judged(check).is_some() {
                untested.add(Gap::NotJudged, place, check);
            } else if self.counters.outputs == 0 && experiment.is_always(check) {
                untested.add(Gap::NoOutput, place, check);
            }
        }
        let drawn = scenario.faults.len()..self.setup.faults.len();
        for (place, placed) in self.injector.faults().iter().enumerate() {
            let layer = self.injector.layer(FaultId(place));
            if layer.hit == 0 && placed.course.is_some() && !drawn.contains(&place) {
                let gap = if layer.has_begun { Gap::HitNothing } else { Gap::NeverBegan };
                untested.add(gap, place, &placed.fault);
            }
        }
        if scenario.chaos && drawn.map(FaultId).all(|id| self.injector.layer(id).hit == 0) {
            untested.add(Gap::ChaosHitNothing, 0, "");
        }
        if let Some((scale, until)) = self.setup.time_scale().zip(scenario.until)
            && scenario.chaos
            && scale > until / 2
        {
            untested.add(Gap::ChaosCutShort, 0, show_duration(scale));
        }
        for &(node, _) in self.setup.starts.iter().filter(|_| !self.has_panicked()) {
            if !self.seats[node.index()].has_handled_start {
                untested.add(Gap::StartNeverCame, node.index(), self.setup.network.describe(node));
            }
        }
        for (place, input) in scenario.inputs.iter().enumerate() {
            if !self.handled_inputs[place] {
                untested.add(Gap::InputNeverCame, place, input);
            }
        }
        untested
    }

    fn depth(&self) -> u32 {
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
            checks.push(match (&declared.rule, self.why_not_judged(name), failure) {
                (Rule::Sometimes(_), ..) => continue,
                (_, _, Some((_, why))) => check(name, Some(false), Some(why)),
                (_, Some(reason), _) => check(name, None, Some(reason)),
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

    /// Asks the experiment about the outcome. It may take for granted what only a pass gives, such
    /// as a leader, and then its panic must not take the place of the failure's report.
    fn ask<T>(
        &self,
        question: Option<&(impl Fn(&Outcome<'_, P>) -> T + ?Sized)>,
        end: End,
    ) -> Option<T> {
        let question = question.filter(|_| !self.has_panicked())?;
        let answer = || question(&Outcome::new(self));
        if end.is_pass() { Some(answer()) } else { catch_unwind(AssertUnwindSafe(answer)).ok() }
    }

    /// The report of a finished run.
    pub(crate) fn report(&self, engine: Engine, end: End) -> Report {
        let (experiment, network) = (self.plan.experiment(), &self.setup.network);
        let hits = (0..).map(|at| self.injector.layer(FaultId(at)).hit);
        let faults = crate::fault::fault_reports(self.injector.faults().iter().zip(hits));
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
            result: self.ask(experiment.result.as_deref(), end).unwrap_or_else(|| json!({})),
            headline: self.ask(experiment.headline.as_deref(), end),
            faults,
            checks: self.checks(),
            outside_model: self.standing().outside.clone(),
            inputs: Inputs { handled: self.counters.inputs, missed: self.counters.missed_inputs },
            untested: self.untested().lines(),
            panic: self.panic.clone(),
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
            replay: how_to_replay(engine, &scenario),
            scenario,
        }
    }
}

fn how_to_replay(engine: Engine, scenario: &Scenario) -> String {
    match engine {
        Engine::Live => "a live run does not replay; try its scenario on the virtual clock".into(),
        _ => format!("the same code with the same seed gives the same run: {}", scenario.flags()),
    }
}
