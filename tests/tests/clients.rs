//! Workloads for handlers: the requests that a seed draws, and the checks on their replies.

use std::time::Duration;

use hustings::history::{Reply, Request, Workload};
use hustings::{
    Allowance, Context, Error, Event, Experiment, Model, Never, Protocol, Report, Result, Scenario,
    Sweep, Verb,
};
use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    /// Each node keeps a value of its own.
    Alone,
    /// It stops after this many requests.
    Tires(u32),
}

/// A register or a counter at the node with the lowest id, which answers for all.
struct Store {
    flaw: Flaw,
    value: Value,
}

impl Protocol for Store {
    type Message = Request;
    type Input = Request;
    type Output = Reply;
    type Timer = Never;

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        let (Event::Input(request) | Event::Message(_, request)) = event else { return };
        let owner = cx.peers().next().filter(|&peer| peer < cx.id() && self.flaw != Flaw::Alone);
        if let Some(owner) = owner {
            return cx.send_to(owner, request);
        }
        let value = &request.value;
        self.value = match &*request.f {
            _ if matches!(self.flaw, Flaw::Tires(after) if request.id >= after) => return,
            "read" => return cx.output(request.ok(self.value.clone())),
            "write" => value.clone(),
            "add" => (self.value.as_i64().unwrap_or(0) + value.as_i64().unwrap()).into(),
            _ if self.value == value[0] => value[1].clone(),
            _ => return cx.output(request.fail()),
        };
        cx.output(request.ok(value.clone()));
    }
}

fn store(workload: Workload, flaw: Flaw) -> Experiment<Store> {
    Experiment::new("store", move |_| Store { flaw, value: Value::Null }).clients(workload)
}

fn failed(run: Result<Report>) -> Vec<String> {
    let Err(Error::Failed(report)) = run else { panic!("it did not fail: {run:?}") };
    report.failed_checks().map(|check| check.name.clone()).collect()
}

#[test]
fn a_right_store_passes_through_a_partition_and_its_scenario_replays() -> Result<()> {
    for workload in [Workload::Register, Workload::PnCounter] {
        let experiment = store(workload, Flaw::None);
        let scenario = Scenario::on("complete:3")?.fault("partition 0 at 500ms for 3s")?;
        let report = experiment.run(&scenario)?.strict()?;
        assert_eq!(report.scenario.inputs.len(), 103);
        assert_eq!(experiment.run(&report.scenario)?.messages, report.messages);
        assert_ne!(experiment.run(&scenario.seed(1))?.scenario.inputs, report.scenario.inputs);
    }
    Ok(())
}

#[test]
fn each_wrong_store_fails_its_own_check() -> Result<()> {
    let scenario = Scenario::on("complete:3")?;
    for workload in [Workload::Register, Workload::GCounter] {
        assert_eq!(failed(store(workload, Flaw::Alone).run(&scenario)), ["the history is valid"]);
        let tired = store(workload, Flaw::Tires(50)).run(&scenario);
        assert_eq!(failed(tired), ["it makes progress after the faults"]);
    }
    Ok(())
}

#[test]
fn a_fault_that_never_ends_leaves_progress_untested() -> Result<()> {
    let scenario = Scenario::on("complete:3")?.fault("partition 0")?;
    let report = store(Workload::Register, Flaw::None).run(&scenario)?;
    assert!(report.untested.concat().contains("progress"), "{report}");
    Ok(())
}

#[test]
fn the_shrinker_drops_requests() -> Result<()> {
    let experiment = store(Workload::Register, Flaw::Alone);
    let report = Sweep::new(&experiment, &Scenario::on("complete:3")?, 1).report()?;
    assert_eq!(report.failures[0].smallest.scenario.inputs.len(), 2, "{report}");
    Ok(())
}

#[test]
fn chaos_finds_no_fault_with_a_right_store() -> Result<()> {
    let verbs = [Verb::Cut, Verb::Hold, Verb::Lose, Verb::Pause, Verb::Delay, Verb::Reorder];
    let model = move |_: &_| {
        Model::new().survives(Allowance::new(verbs)).time_scale(Duration::from_secs(1))
    };
    for workload in [Workload::Register, Workload::PnCounter] {
        let experiment = store(workload, Flaw::None).model(model);
        Sweep::new(&experiment, &Scenario::on("ring:4")?.chaos(), 100).run()?;
    }
    Ok(())
}
