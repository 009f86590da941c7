//! What a sweep keeps of its runs. It does not grow with their number.

use std::ops::ControlFlow;

use hustings_emulator::{End, Engine, Report};

use super::{Count, SweepReport};
use crate::pool::{Seeds, Tally};
use crate::subject::{AnyPlan, AnyRun};

/// A run that did not pass.
#[derive(Clone)]
pub(super) struct Finding {
    pub(super) report: Report,
    pub(super) events: u64,
}

#[derive(Clone, Default)]
pub(super) struct Counts {
    keeps_going: bool,
    runs: u64,
    failed: u64,
    stopped: u64,
    /// The first failure of each check, lowest seed first.
    pub(super) failures: Vec<(String, Finding)>,
    pub(super) first_stopped: Option<Finding>,
    /// `None` once it has been forgotten.
    coverage: Option<Coverage>,
}

/// In how many runs each thing happened.
#[derive(Clone)]
struct Coverage {
    excused: Vec<(String, u64)>,
    sometimes: Vec<u64>,
    /// For each of the scenario's own faults.
    hits: Vec<u64>,
    chaos_hits: u64,
    outside_model: u64,
}

impl Counts {
    pub(super) fn new(plan: &dyn AnyPlan, keeps_going: bool) -> Self {
        let coverage = Coverage {
            excused: plan.check_names().into_iter().map(|name| (name.to_owned(), 0)).collect(),
            sometimes: vec![0; plan.sometimes_names().len()],
            hits: vec![0; plan.scenario().faults.len()],
            chaos_hits: 0,
            outside_model: 0,
        };
        Self { keeps_going, coverage: Some(coverage), ..Self::default() }
    }

    pub(super) fn merge(mut self, other: Self) -> Self {
        self.runs += other.runs;
        self.failed += other.failed;
        self.stopped += other.stopped;
        let mut failures = [std::mem::take(&mut self.failures), other.failures].concat();
        failures.sort_by_key(|(_, finding)| finding.report.seed);
        for (check, finding) in failures {
            self.keep_if_first(&check, || finding);
        }
        let stopped = self.first_stopped.into_iter().chain(other.first_stopped);
        self.first_stopped = stopped.min_by_key(|finding| finding.report.seed);
        self.coverage = self.coverage.zip(other.coverage).map(|(own, other)| own.merge(&other));
        self
    }

    /// How far the other workers had come by then is chance, so none of that may show.
    pub(super) fn forget_all_after_the_first_finding(&mut self, first_seed: u64) {
        let findings = self.failures.iter().map(|(_, finding)| finding).chain(&self.first_stopped);
        let Some(seed) = findings.map(|finding| finding.report.seed).min() else { return };
        self.failures.retain(|(_, finding)| finding.report.seed == seed);
        self.first_stopped.take_if(|finding| finding.report.seed != seed);
        self.runs = seed - first_seed + 1;
        self.stopped = self.first_stopped.is_some().into();
        self.failed = 1 - self.stopped;
        self.coverage = None;
    }

    /// The report, but for the findings.
    pub(super) fn report(
        &self,
        plan: &dyn AnyPlan,
        seeds: Seeds,
        engine: Engine,
        strict: bool,
    ) -> SweepReport {
        let scenario = plan.scenario();
        let mut report = SweepReport {
            protocol: scenario.protocol.clone().unwrap_or_default(),
            topology: scenario.topology.as_ref().map(ToString::to_string).unwrap_or_default(),
            engine,
            first_seed: seeds.first,
            planned: seeds.count,
            runs: self.runs,
            failed: self.failed,
            stopped: self.stopped,
            strict,
            ..SweepReport::default()
        };
        if let Some(coverage) = self.coverage.as_ref().filter(|_| self.runs > 0) {
            let judged = coverage.excused.iter().map(|(_, excused)| self.runs - excused);
            report.judged = Count::each(plan.check_names(), judged);
            report.sometimes = Count::each(plan.sometimes_names(), coverage.sometimes.clone());
            report.faults = Count::each(&scenario.faults, coverage.hits.clone());
            report.chaos_hit = scenario.chaos.then_some(coverage.chaos_hits);
            report.outside_model = coverage.outside_model;
            report.untested = report.find_untested();
        }
        report
    }

    fn keep_if_first(&mut self, check: &str, finding: impl FnOnce() -> Finding) {
        if self.failures.iter().all(|(known, _)| known != check) {
            self.failures.push((check.to_owned(), finding()));
        }
    }
}

impl Tally for Counts {
    fn note(&mut self, run: &dyn AnyRun, end: End) -> ControlFlow<()> {
        self.runs += 1;
        self.coverage.iter_mut().for_each(|coverage| coverage.note(run));
        let finding = || Finding { report: run.report(end), events: run.events() };
        match end {
            End::Quiet | End::Until => return ControlFlow::Continue(()),
            End::Limit => {
                self.stopped += 1;
                self.first_stopped.get_or_insert_with(finding);
            }
            End::Failed => {
                self.failed += 1;
                run.failed_checks().iter().for_each(|check| self.keep_if_first(check, finding));
            }
        }
        if self.keeps_going { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

impl Coverage {
    fn note(&mut self, run: &dyn AnyRun) {
        add(&mut self.sometimes, run.sometimes_met().iter().map(|&is_met| is_met.into()));
        let setup = run.setup();
        if setup.faults.is_empty() {
            return;
        }
        self.outside_model += u64::from(!setup.standing.outside.is_empty());
        for (check, excused) in &mut self.excused {
            *excused += u64::from(setup.standing.excuse(check).is_some());
        }
        // After the scenario's faults come those of chaos, and then those of a script.
        let mut has_chaos_hit = false;
        run.each_hit(&mut |place| match self.hits.get_mut(place) {
            Some(hits) => *hits += 1,
            None => {
                has_chaos_hit |= setup.faults.get(place).is_some_and(|fault| !fault.from_topology)
            }
        });
        self.chaos_hits += u64::from(has_chaos_hit);
    }

    fn merge(mut self, other: &Self) -> Self {
        let excused = self.excused.iter_mut().map(|(_, count)| count);
        add(excused, other.excused.iter().map(|&(_, count)| count));
        add(&mut self.sometimes, other.sometimes.iter().copied());
        add(&mut self.hits, other.hits.iter().copied());
        self.chaos_hits += other.chaos_hits;
        self.outside_model += other.outside_model;
        self
    }
}

fn add<'a>(counts: impl IntoIterator<Item = &'a mut u64>, more: impl Iterator<Item = u64>) {
    counts.into_iter().zip(more).for_each(|(count, more)| *count += more);
}
