//! The live engine. No test here depends on how fast the machine is.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::{Arc, Condvar, Mutex};
use std::task::Waker;
use std::time::{Duration, Instant};

use hustings::tools::{Goal, Plan, Run};
use hustings::{
    Cluster, Context, End, Engine, Event, Experiment, Messages, Never, Protocol, Report, Result,
    Scenario, StreamExt, Trace, TryStreamExt, catalog,
};

const MS: Duration = Duration::from_millis(1);
/// A wait that only a broken engine uses up.
const FOREVER: Duration = Duration::from_secs(120);

/// Calls its closure at its start.
struct Starter(Arc<dyn Fn() + Send + Sync>);

impl Protocol for Starter {
    type Message = ();
    type Input = Never;
    type Output = Never;
    type Timer = Never;

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        if let Event::Start = event {
            self.0();
            cx.broadcast(());
        }
    }
}

fn starters(
    scenario: &Scenario,
    start: impl Fn() + Send + Sync + 'static,
) -> Result<Cluster<Starter>> {
    let start = Arc::new(start);
    Cluster::new(scenario, move |_| Starter(start.clone()))?.with_engine(Engine::Live)
}

fn live<P: Protocol>(experiment: &Experiment<P>, scenario: &Scenario) -> Result<Cluster<P>> {
    experiment.cluster(scenario)?.with_engine(Engine::Live)
}

fn run<P: Protocol>(experiment: &Experiment<P>, scenario: &Scenario) -> Result<Report> {
    live(experiment, scenario)?.blocking().run()
}

#[test]
fn two_handlers_run_at_once() -> Result<()> {
    let (inside, changed) = (Mutex::new(0), Condvar::new());
    let meet = move || {
        let mut inside = inside.lock().unwrap();
        *inside += 1;
        changed.notify_all();
        let (inside, _) = changed.wait_timeout_while(inside, FOREVER, |count| *count < 2).unwrap();
        assert_eq!(*inside, 2, "the other handler never came in");
    };
    assert_eq!(starters(&Scenario::on("path:2")?, meet)?.blocking().run()?.end, End::Quiet);
    Ok(())
}

#[test]
fn the_cluster_is_not_quiet_while_a_handler_runs() -> Result<()> {
    let mut cluster =
        starters(&Scenario::on("path:2")?, || std::thread::sleep(50 * MS))?.blocking();
    assert_eq!(cluster.run()?.messages.delivered, 2);
    Ok(())
}

#[test]
fn a_panic_fails_the_run_and_names_the_node() -> Result<()> {
    let mut cluster = starters(&Scenario::on("path:3")?.start("2")?, || panic!("boom"))?.blocking();
    let error = cluster.run().unwrap_err().to_string();
    assert!(error.contains("node 2 panicked") && error.contains("boom"), "{error}");
    Ok(())
}

#[test]
fn a_late_machine_keeps_the_order_of_the_scenario() -> Result<()> {
    // Each handler outlasts the whole scenario, and its message still meets the fault of its time.
    let scenario = Scenario::on("star:4")?.start("1,2@3ms,3@6ms")?.until(9 * MS);
    let scenario = scenario.latency("0ms")?.fault("lose 100% all at 2ms for 3ms")?;
    let mut cluster = starters(&scenario, || std::thread::sleep(20 * MS))?.with_trace()?.blocking();
    assert_eq!(cluster.run()?.end, End::Until);
    let trace = cluster.trace();
    let fates: Vec<_> = trace.messages().iter().map(|m| (&*m.from, m.dropped.is_some())).collect();
    assert_eq!(fates, [("1", false), ("2", true), ("3", false)]);
    Ok(())
}

#[tokio::test]
async fn the_handle_behaves_as_on_the_virtual_clock() -> Result<()> {
    for engine in [Engine::Actors, Engine::Live] {
        let mut cluster =
            catalog::flood().cluster(&Scenario::on("path:4")?)?.with_engine(engine)?;
        let hold = cluster.inject("hold 1 -- 2")?;
        cluster.run_until_quiet().await?;
        assert!(cluster.node(1).reached && !cluster.node(2).reached);
        assert_eq!((cluster.held().len(), cluster.hits(hold)), (1, 1));

        let before = cluster.now();
        cluster.run_for(30 * MS).await?;
        assert_eq!((cluster.now() - before, cluster.held().len()), (30 * MS, 1));

        cluster.heal(hold);
        cluster.run_until(|cluster| cluster.node(2).reached).await?;
        assert!(!cluster.node(3).reached, "{engine} ran on past the condition");

        let rest: Vec<_> =
            cluster.output_stream().map_ok(|output| output.node).try_collect().await?;
        assert_eq!(rest, ["3"]);
        assert_eq!(cluster.finish()?.end, End::Quiet);
    }
    Ok(())
}

#[tokio::test]
async fn the_output_stream_misses_nothing_when_outputs_come_together() -> Result<()> {
    let mut cluster = live(&catalog::flood(), &Scenario::on("star:200")?.latency("0ms")?)?;
    assert_eq!(cluster.output_stream().count().await, 200);
    Ok(())
}

#[test]
fn time_is_real_and_passes_in_a_pause_only_if_it_is_kept() -> Result<()> {
    let plan = Plan::new(&catalog::flood(), &Scenario::on("path:2")?)?;
    let mut run = Run::new(&plan, 0, Engine::Live)?;
    run.keep_time();
    let began = Instant::now();
    run.advance_blocking(Goal { until: Some(20 * MS), outlast_quiet: true, ..Goal::default() });
    assert!(began.elapsed() >= 20 * MS);
    std::thread::sleep(50 * MS);
    run.advance_blocking(Goal::default());
    assert!(run.now() >= 70 * MS);

    let mut cluster = live(&catalog::flood(), &Scenario::on("path:2")?)?.blocking();
    cluster.run_for(20 * MS)?;
    std::thread::sleep(50 * MS);
    let resumed = Instant::now();
    cluster.run_until_quiet()?;
    assert!(cluster.now() <= 20 * MS + resumed.elapsed());
    Ok(())
}

#[test]
fn a_dropped_future_loses_nothing() -> Result<()> {
    let scenario = Scenario::on("hypercube:4")?.latency("0ms")?.set("hops", 200);
    let mut cluster = live(&catalog::gossip(), &scenario)?.with_trace()?;
    let mut task = std::task::Context::from_waker(Waker::noop());
    while pin!(cluster.run_until_quiet()).poll(&mut task).is_pending() {
        assert_eq!(cluster.in_flight().len() as u64, cluster.messages().in_flight);
    }
    let report = cluster.finish()?;
    assert_eq!((report.end, report.messages.delivered), (End::Quiet, 16 * 200));
    audit(&cluster.trace(), &report.messages, true);
    Ok(())
}

#[tokio::test]
async fn a_cluster_can_be_dropped_inside_a_runtime_and_leaves_nothing() -> Result<()> {
    let witness = Arc::new(());
    let held = witness.clone();
    let mut cluster = starters(&Scenario::on("ring:50")?.latency("1h")?, move || _ = held.clone())?;
    assert!(tokio::time::timeout(20 * MS, cluster.run()).await.is_err());
    drop(cluster);
    assert_eq!(Arc::strong_count(&witness), 1);
    Ok(())
}

/// The report agrees with the trace, and each link delivers in the order of sending.
#[track_caller]
fn audit(trace: &Trace, told: &Messages, is_fifo: bool) {
    let all = trace.messages();
    let mut delivered: Vec<_> = all.iter().filter(|m| m.delivered.is_some()).collect();
    let dropped = all.iter().filter(|m| m.dropped.is_some()).count();
    assert_eq!(told.sent + told.duplicated, all.len() as u64);
    assert_eq!((told.delivered, told.dropped), (delivered.len() as u64, dropped as u64));
    assert_eq!(told.delivered + told.dropped + told.held, all.len() as u64);

    delivered.sort_by_key(|message| message.delivered);
    let mut newest = BTreeMap::new();
    for message in delivered.into_iter().filter(|_| is_fifo) {
        let place = message.copy_of.unwrap_or(message.number);
        let before = newest.insert((&message.from, &message.to), place);
        assert!(before <= Some(place), "{message:?} came after #{before:?}");
    }
}

#[test]
fn order_and_accounts_hold_under_every_fault() -> Result<()> {
    let beats =
        Scenario::on("complete:4")?.latency("0ms..3ms")?.set("every", "1us").set("count", 150);
    for what in [
        "cut 0 -- 1",
        "hold all",
        "hold 0 -> 1",
        "lose 50% all",
        "duplicate 50% all",
        "delay 4ms all",
        "reorder all",
        "partition 0,1",
        "crash 2",
    ] {
        for when in ["", "at 1ms for 2ms", "on Beat#40", "on Beat#40 for 1ms"] {
            let scenario = beats.clone().fault(&*format!("{what} {when}"))?;
            let mut cluster = live(&catalog::heartbeat(), &scenario)?.with_trace()?.blocking();
            let report = cluster.run()?;
            audit(&cluster.trace(), &report.messages, what != "reorder all");
            assert_eq!(cluster.held().len() as u64, report.messages.held);
            let may_miss = when.contains("for") || what == "reorder all";
            assert!(may_miss || report.faults[0].hit > 0, "{what} {when} hit nothing");
        }
    }
    Ok(())
}

#[test]
fn order_and_accounts_hold_under_chaos() -> Result<()> {
    for seed in 0..10 {
        let scenario = Scenario::on("complete:4")?.latency("0ms..2ms")?.set("every", "200us");
        let scenario = scenario.set("count", 50).chaos().seed(seed);
        let mut cluster = live(&catalog::heartbeat(), &scenario)?.with_trace()?.blocking();
        let report = cluster.run()?;
        let is_fifo = !report.faults.iter().any(|fault| fault.fault.starts_with("reorder"));
        audit(&cluster.trace(), &report.messages, is_fifo);
    }
    Ok(())
}

#[test]
fn the_three_protocols_hold() -> Result<()> {
    for seed in 0..8 {
        let on = |topology| Scenario::on(topology)?.seed(seed).latency("0ms..1ms");
        assert_eq!(run(&catalog::act(), &on("random:60")?)?.result["size"], 60);
        let cut = on("torus:6x6")?.fault("cut random 3")?;
        assert_eq!(run(&catalog::gst_election(), &cut)?.result["informed"], 36);
        let flaky = on("hypercube:5")?.fault("lose 50% random 1")?;
        assert!(run(&catalog::hypercube_election(), &flaky)?.result["leader"].is_string());
    }
    Ok(())
}
