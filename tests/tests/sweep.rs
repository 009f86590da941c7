//! Sweeps and shrinking, from Rust.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use hustings::catalog::{flood, heartbeat};
use hustings::lab::{CancellationToken, Progress, Repeat};
use hustings::{
    Allowance, Context, Engine, Event, Experiment, Model, Never, Port, Protocol, Result, RngExt,
    Scenario, Sweep, SweepReport, Verb,
};
use hustings_tests::{Scratch, root, seeded};
use proptest::prelude::*;
use serde_json::json;

/// A node that does what its test says. It remembers one number.
struct Puppet {
    handler: fn(&mut u64, Event<Self>, &mut Context<Self>),
    count: u64,
}

impl Protocol for Puppet {
    type Message = u64;
    type Input = u64;
    type Output = u64;
    type Timer = Never;

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        (self.handler)(&mut self.count, event, cx);
    }
}

/// Any output fails its check.
fn puppets(handler: fn(&mut u64, Event<Puppet>, &mut Context<Puppet>)) -> Experiment<Puppet> {
    Experiment::new("puppet", move |_| Puppet { handler, count: 0 }).always(
        "silence",
        (),
        |(), seen| Err(format!("{} said {}", seen.name(), seen.output)),
    )
}

fn endless() -> Experiment<Puppet> {
    puppets(|_, event, cx| match event {
        Event::Message(port, n) => cx.send(port, n),
        _ => cx.send(Port(0), 0),
    })
}

fn lossy_ring() -> Scenario {
    Scenario::on("ring:12").unwrap().fault("lose 3% all").unwrap()
}

fn smallest(report: &SweepReport) -> String {
    report.failures[0].smallest.scenario.flags()
}

#[test]
fn the_error_of_one_line_tells_the_whole_story() {
    insta::assert_snapshot!(hustings::sweep(&flood(), &lossy_ring(), 10_000).unwrap_err());
}

#[tokio::test]
async fn every_engine_sweeps_inside_a_runtime() -> Result<()> {
    let scenario = Scenario::on("ring:4")?.latency("100us")?;
    for engine in [Engine::Direct, Engine::Actors, Engine::Live] {
        assert_eq!(Sweep::new(&flood(), &scenario, 6).engine(engine).run()?.runs, 6);
    }
    Ok(())
}

#[test]
fn a_live_failure_is_neither_replayed_nor_shrunk() -> Result<()> {
    let scenario = Scenario::on("path:4")?.latency("100us")?.fault("cut 1 -- 2")?;
    let report = Sweep::new(&flood(), &scenario, 4).engine(Engine::Live).report()?;
    let failure = &report.failures[0];
    assert_eq!((&failure.repeat, failure.smallest.nodes), (&Repeat::Untried, 4));
    assert!(report.to_string().contains("is dropped: cut"), "{report}");
    Ok(())
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_report_is_that_of_running_the_seeds_in_turn(
        first in 0..1_u64 << 40,
        jobs in 2..9_usize,
    ) {
        let (flood, scenario) = (flood(), lossy_ring().seed(first));
        let fails = |seed: &u64| flood.run(&scenario.clone().seed(*seed)).is_err();
        let failing: Vec<_> = (first..first + 150).filter(fails).collect();
        let sweep = |jobs| Sweep::new(&flood, &scenario, 150).jobs(jobs).shrink_runs(200);

        let (all, early) = (sweep(jobs).keep_going().report()?, sweep(jobs).report()?);
        prop_assert_eq!((all.runs, all.failed), (150, failing.len() as u64));
        prop_assert_eq!((early.runs, early.failures[0].seed), (failing[0] - first + 1, failing[0]));
        prop_assert_eq!(json!(all), json!(sweep(1).keep_going().report()?));
        prop_assert_eq!(json!(early), json!(sweep(1).report()?));
    }

    #[test]
    fn shards_cover_every_seed_once(runs in 7..60_u64, parts in 1..8_u64) {
        let (flood, scenario) = (flood(), Scenario::on("path:2")?.seed(u64::MAX - runs + 1));
        let mut seeds = Vec::new();
        for part in 1..=parts {
            let report = Sweep::new(&flood, &scenario, runs).shard(part, parts).run()?;
            seeds.extend((0..report.runs).map(|place| report.first_seed + place));
        }
        prop_assert_eq!(seeds, Vec::from_iter(scenario.seed..=u64::MAX));
    }

    #[test]
    fn a_shrunk_scenario_fails_the_same_check_from_its_file(seed in any::<u64>()) {
        let scenario = Scenario::on("random:9:11")?.seed(seed).chaos().fault("lose 30% all")?;
        let scratch = Scratch::default();
        let report = Sweep::new(&flood(), &scenario, 500).out(scratch.path("found")).report()?;
        let failure = &report.failures[0];
        let error = flood().run(&Scenario::load(failure.scenario.as_ref().unwrap())?).unwrap_err();
        prop_assert!(error.to_string().starts_with("`every node is reached` failed"));
        prop_assert_eq!((failure.smallest.nodes, failure.smallest.faults.len()), (2, 1));
    }
}

#[test]
fn each_check_gets_its_own_first_failure() -> Result<()> {
    let experiment = flood()
        .finally("not 5", |end| if end.network().seed() == 5 { Err("5".into()) } else { Ok(()) })
        .finally(
            "even",
            |end| if end.network().seed() % 2 == 1 { Err("odd".into()) } else { Ok(()) },
        );
    let report = Sweep::new(&experiment, &Scenario::default(), 10).keep_going().report()?;
    let found: Vec<_> = report.failures.iter().map(|f| (f.seed, &*f.check)).collect();
    assert_eq!((report.failed, found), (5, vec![(1, "even"), (5, "not 5")]));
    Ok(())
}

#[test]
fn a_handler_that_is_not_deterministic_is_shown_up() -> Result<()> {
    static CLOCK: AtomicU64 = AtomicU64::new(0);
    let experiment = puppets(|_, event, cx| match event {
        Event::Message(_, time) => cx.output(time),
        _ => cx.broadcast(CLOCK.fetch_add(1, Ordering::Relaxed)),
    });
    let report = Sweep::new(&experiment, &Scenario::on("path:2")?, 1).report()?;
    let Repeat::Differs { line: 3, events } = &report.failures[0].repeat else {
        panic!("{report}")
    };
    assert!(events[0] != events[1] && events.iter().all(|event| event.contains(r#""send""#)));
    assert!(report.to_string().contains("not deterministic") && report.is_failure());
    Ok(())
}

#[test]
fn a_failure_that_does_not_come_again_is_still_one() -> Result<()> {
    static STARTS: AtomicU64 = AtomicU64::new(0);
    let experiment = puppets(|_, _, cx| {
        if STARTS.fetch_add(1, Ordering::Relaxed) == 0 {
            cx.output(0);
        }
    });
    let report = Sweep::new(&experiment, &Scenario::on("path:1")?, 1).report()?;
    assert_eq!((report.failed, &report.failures[0].repeat), (1, &Repeat::Gone));
    Ok(())
}

#[test]
fn a_panic_is_shrunk_without_turning_into_another() -> Result<()> {
    let experiment = puppets(|count, event, cx| match event {
        Event::Message(..) => {
            *count += 1;
            assert!(*count < 3, "three is a crowd");
        }
        // On a single node this panics too.
        _ => (0..cx.degree().max(1)).for_each(|port| cx.send(Port(port), 0)),
    });
    let report = Sweep::new(&experiment, &Scenario::on("complete:9")?, 10).report()?;
    let failure = &report.failures[0];
    assert_eq!((&*failure.check, failure.smallest.nodes), ("no panic", 4));
    assert!(failure.to_string().contains("three is a crowd"), "{failure}");
    Ok(())
}

#[test]
fn a_panic_spoils_no_later_run() -> Result<()> {
    let experiment = puppets(|_, event, cx| {
        if matches!(event, Event::Start) {
            cx.send(Port(0), 0);
        } else {
            assert!(cx.rng().random_bool(0.8));
        }
    });
    let scenario = Scenario::on("path:2")?;
    let fails = |&seed: &u64| experiment.run(&scenario.clone().seed(seed)).is_err();
    let failed = (0..12).filter(fails).count() as u64;
    assert!((1..12).contains(&failed));
    for engine in [Engine::Direct, Engine::Actors] {
        let sweep = Sweep::new(&experiment, &scenario, 12).engine(engine).jobs(1).shrink_runs(0);
        assert_eq!(sweep.keep_going().report()?.failed, failed);
    }
    Ok(())
}

#[test]
fn a_run_that_never_ends_is_no_pass() -> Result<()> {
    let scenario = Scenario::on("path:2")?.max_events(5000);
    let report = Sweep::new(&endless(), &scenario, 9).keep_going().report()?;
    assert_eq!((report.stopped, report.is_pass(), report.is_failure()), (9, false, false));
    let error = hustings::sweep(&endless(), &scenario, 9).unwrap_err().to_string();
    assert!(
        error.contains("seed 0 is stopped at a limit") && error.contains("receives"),
        "{error}"
    );
    Ok(())
}

#[test]
fn an_interrupt_is_heard_inside_a_run_and_is_no_pass() -> Result<()> {
    let interrupt = CancellationToken::new();
    let pressed = interrupt.clone();
    let experiment = endless().script((), move |(), _, _| pressed.cancel());
    let scenario = Scenario::on("path:2")?.max_events(u64::MAX);
    let report = Sweep::new(&experiment, &scenario, 9).interrupt(interrupt).report()?;
    assert_eq!((report.runs, report.interrupted, report.is_pass()), (0, true, false));
    Ok(())
}

#[test]
fn an_interrupt_while_shrinking_keeps_the_failure() -> Result<()> {
    let (flood, interrupt) = (flood(), CancellationToken::new());
    let sweep = Sweep::new(&flood, &lossy_ring(), 1000).interrupt(interrupt.clone());
    let report = sweep
        .progress(|progress| {
            if matches!(progress, Progress::Shrinking(_)) {
                interrupt.cancel();
            }
        })
        .report()?;
    assert!(report.is_failure() && report.failures[0].smallest.nodes == 12, "{report}");
    Ok(())
}

#[test]
fn what_was_never_tested_is_named_and_fails_a_strict_sweep() -> Result<()> {
    let excusing = Allowance::new([Verb::Cut]).excusing(["fine"], "it is cut");
    let experiment = heartbeat()
        .model(move |_| Model::new().survives(excusing.clone()))
        .finally("fine", |_| Ok(()))
        .sometimes("seed 3", |end| end.network().seed() == 3)
        .sometimes("never", |_| false);
    let scenario = Scenario::default().fault("cut 0 -- 1")?.fault("cut 1 -- 2 at 1h")?;
    let report = hustings::sweep(&experiment, &scenario, 5)?;
    let untested = [
        "the check `fine` was never judged",
        "the check `never` was never met",
        "the fault `cut 1 -- 2 at 1h` hit nothing",
    ];
    assert_eq!(report.untested, untested);
    assert_eq!((report.sometimes[0].runs, report.faults[0].runs), (1, 5));
    assert!(Sweep::new(&experiment, &scenario, 5).strict().report()?.is_failure());

    let harmless = flood().model(|_| Model::new());
    let report = hustings::sweep(&harmless, &Scenario::default().chaos(), 5)?;
    assert_eq!(report.untested, ["no fault of chaos hit anything"]);
    Ok(())
}

#[test]
fn shrinking_cuts_inputs_and_their_times() -> Result<()> {
    let experiment = puppets(|sum, event, cx| {
        if let Event::Input(n) = event {
            *sum += n;
        }
        if *sum == 12 {
            cx.output(12);
        }
    });
    let inputs = ["3 at 9ms: 5", "2 at 10ms: 4", "3 at 11ms: 0", "3 at 70ms: 7", "1 at 1s: 1"];
    let scenario = inputs.into_iter().try_fold(Scenario::on("ring:30")?, Scenario::input)?;
    let report = Sweep::new(&experiment, &scenario, 1).report()?;
    assert_eq!(
        smallest(&report),
        "--topology ring:1 --seed 0 --latency 1ms --input '0: 5' --input '0: 7'"
    );
    Ok(())
}

#[test]
fn shrinking_stays_within_the_model() -> Result<()> {
    // It claims to survive one dead link for each four nodes, and does not.
    let boastful = flood().model(|network| {
        Model::new().survives(Allowance::new([Verb::Cut]).at_most(network.node_count() / 4))
    });
    let scenario = Scenario::on("path:40")?.fault("cut random 9 at 1ms for 1h")?;
    let report = Sweep::new(&boastful, &scenario, 10).report()?;
    let run = &report.failures[0].smallest;
    assert!(run.nodes == 4 && run.outside_model.is_empty(), "{report}");
    let [fault] = &run.scenario.faults[..] else { panic!("{report}") };
    assert!(
        fault.to_string().contains("->") && fault.lasts <= Some(Duration::from_millis(5)),
        "{report}"
    );
    Ok(())
}

#[test]
fn shrinking_does_not_settle_for_a_scenario_that_could_never_pass() -> Result<()> {
    let all_start = heartbeat().finally("all run", |end| {
        let runs = |node| end.was_started(node) && !end.is_crashed(node);
        if end.network().nodes().all(runs) { Ok(()) } else { Err("one does not".into()) }
    });
    let report =
        Sweep::new(&all_start, &Scenario::on("links:a-b")?.fault("crash b")?, 1).report()?;
    assert!(smallest(&report).ends_with("--latency 1ms --fault 'crash b'"), "{report}");
    Ok(())
}

#[test]
fn a_file_is_shrunk_to_the_links_that_matter() -> Result<()> {
    let abilene = root().join("examples/abilene.graphml");
    let scenario =
        Scenario::on(abilene.to_str().unwrap())?.latency("geo")?.fault("partition Denver")?;
    let report = Sweep::new(&flood(), &scenario, 1).report()?;
    assert!(smallest(&report).starts_with("--topology links:"), "{report}");
    assert_eq!(report.failures[0].smallest.nodes, 2);
    Ok(())
}

#[test]
fn shrinking_keeps_to_its_budget() -> Result<()> {
    let flood = flood();
    let sweep = || Sweep::new(&flood, &lossy_ring(), 1000);
    for report in [sweep().shrink_runs(20).report()?, sweep().shrink_events(500).report()?] {
        let failure = &report.failures[0];
        assert!(failure.shrink_runs <= 30 && failure.notes[0].contains("budget"), "{report}");
    }
    let unshrunk = &sweep().shrink_runs(0).report()?.failures[0];
    assert_eq!(unshrunk.smallest.scenario, unshrunk.original.scenario);
    assert!(!unshrunk.smallest.last_events.is_empty());
    Ok(())
}

#[test]
fn a_check_s_name_cannot_lead_out_of_the_folder() -> Result<()> {
    let (scratch, experiment) =
        (Scratch::default(), flood().finally("../A b/é*", |_| Err("no".into())));
    let report =
        Sweep::new(&experiment, &Scenario::default(), 1).out(scratch.path("out")).report()?;
    assert_eq!(report.failures[0].scenario, Some(scratch.path("out/flood-a-b-seed0.toml")));
    Ok(())
}

#[test]
fn a_failure_that_rests_on_the_starters_of_chaos_says_so() -> Result<()> {
    let notes = |goal: u64, scenario: &Scenario| {
        let experiment = puppets(|count, _, _| *count += 1)
            .model(|_| Model::new().survives(Allowance::new([Verb::Delay])))
            .finally("all count", move |end| {
                match end.nodes().all(|(_, node)| node.count == goal) {
                    true => Ok(()),
                    false => Err("one does not".to_owned()),
                }
            });
        let report = Sweep::new(&experiment, scenario, 100).report().unwrap();
        report.failures[0].notes.join(" ")
    };
    let chaos = Scenario::on("path:4")?.chaos();
    assert!(notes(1, &chaos).contains("chaos left some nodes without a start"));
    assert_eq!(notes(1, &chaos.clone().start("0")?), "", "the user chose the starters");
    assert_eq!(notes(2, &chaos), "", "it fails with every starter too");
    Ok(())
}

#[test]
fn a_stall_that_only_times_a_later_fault_is_dropped() -> Result<()> {
    let rally = puppets(|count, event, cx| match event {
        Event::Start => cx.broadcast(0),
        Event::Message(port, n) if n < 5 => {
            *count = n + 1;
            cx.send(port, n + 1);
        }
        _ => {}
    })
    .finally("no stop at 3", |end| match end.nodes().map(|(_, node)| node.count).max() {
        Some(3) => Err("it stopped there".to_owned()),
        _ => Ok(()),
    });
    let scenario = Scenario::on("path:2")?.start("0")?.latency("1ms")?;
    for stall in ["delay 20ms 0 -> 1 for 1ms", "hold 1 -> 0 for 22ms"] {
        let stalled = scenario.clone().fault(stall)?.fault("cut 0 -- 1 at 23500us")?;
        let report = Sweep::new(&rally, &stalled, 1).report()?;
        assert!(smallest(&report).contains("--fault 'cut 1 -> 0 at "), "{report}");
        assert_eq!(report.failures[0].smallest.scenario.faults.len(), 1);
    }
    Ok(())
}
