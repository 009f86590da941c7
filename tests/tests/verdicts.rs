//! A pass means that something was tested, and that it held.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use hustings::lab::{ExploreEnd, Repeat};
use hustings::tools::{Plan, Run};
use hustings::{
    Allowance, Begins, Context, End, Engine, Error, Event, Experiment, Explore, Model, Never,
    NodeIndex, Protocol, Report, Result, Scenario, Starts, Sweep, Verb, catalog,
};
use hustings_tests::Scratch;

const MS: Duration = Duration::from_millis(1);
const UNFINISHED: &str = "gst-election --topology ring:5 --until 20ms";

type Handler = Arc<dyn Fn(Event<Probe>, &mut Context<Probe>) + Send + Sync>;

/// Does whatever its closure says.
struct Probe(Handler);

impl Protocol for Probe {
    type Message = HashSet<u64>;
    type Input = u64;
    type Output = u64;
    type Timer = Never;

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        self.0(event, cx);
    }
}

fn probe(
    handler: impl Fn(Event<Probe>, &mut Context<Probe>) + Send + Sync + 'static,
) -> Experiment<Probe> {
    let handler: Handler = Arc::new(handler);
    Experiment::new("probe", move |_| Probe(handler.clone()))
}

/// Outputs its inputs, none of which may be 13.
fn echo() -> Experiment<Probe> {
    let echo = probe(|event, cx| {
        if let Event::Input(number) = event {
            cx.output(number);
        }
    });
    echo.always("lucky", (), |(), seen| if *seen.output == 13 { Err("13".into()) } else { Ok(()) })
}

fn report_of(error: Error) -> Report {
    match error {
        Error::Failed(report) => *report,
        other => panic!("{other}"),
    }
}

#[test]
fn only_a_fault_that_began_excuses_a_check() {
    let here = Scratch::default();
    for fault in ["cut 0 -- 1 on Tset", "cut 0 -- 1 at 1h", "cut 0 -- 1 at 5ms for 0ms"] {
        here.run(&format!("run {UNFINISHED} --fault '{fault}'"), 1);
        here.run(&format!("sweep {UNFINISHED} --fault '{fault}' --runs 3"), 1);
    }
    let excused = here.json(&format!("run {UNFINISHED} --fault 'cut 0 -- 1 at 5ms'"), 0);
    assert_eq!(excused["untested"][0], "the check `a large enough part elects` was never judged");
}

#[test]
fn a_fault_that_never_began_breaks_no_assumption() -> Result<()> {
    let scenario = Scenario::on("ring:4")?.fault("crash 1 on Wvae")?;
    let report = catalog::flood().run(&scenario)?;
    assert_eq!(report.outside_model, [""; 0]);
    assert_eq!(report.untested, ["the fault `crash 1 on Wvae` never began"]);
    Ok(())
}

#[test]
fn a_check_that_skipped_an_output_never_holds() -> Result<()> {
    let experiment = echo().model(|_| {
        Model::new()
            .survives(Allowance::new([Verb::Hold]).temporary())
            .survives(Allowance::new([Verb::Hold]).for_good().excusing(["lucky"], "it may stall"))
    });
    let mut cluster = experiment.cluster(&Scenario::on("path:2")?)?.blocking();
    let hold = cluster.inject("hold all")?;
    cluster.input(0, 13)?;
    cluster.run_for(MS)?;
    cluster.heal(hold);
    assert_eq!(cluster.run()?.checks[0].holds, None);

    // Before the fault begins, the check is judged.
    let early = Scenario::on("path:2")?.input("0: 13")?.fault("hold all at 5ms")?;
    assert_eq!(report_of(experiment.run(&early).unwrap_err()).checks[0].holds, Some(false));
    Ok(())
}

#[test]
fn checks_with_one_name_have_a_verdict_each() -> Result<()> {
    let twice = probe(|_, _| {}).finally("same", |_| Ok(())).finally("same", |_| Err("no".into()));
    let report = report_of(twice.run(&Scenario::on("path:2")?).unwrap_err());
    assert_eq!([report.checks[0].holds, report.checks[1].holds], [Some(true), Some(false)]);
    Ok(())
}

#[test]
fn a_run_names_all_that_it_did_not_test() -> Result<()> {
    let scenario = Scenario::on("path:3")?.start("0,1@1h")?.until(50 * MS);
    let scenario = scenario.fault("lose 5% all")?.fault("cut all on Tpyo")?.fault("crash 2")?;
    let report = echo().run(&scenario.input("0 at 2h: 1")?.input("2: 2")?)?;
    let untested = [
        "the check `lucky` was never shown an output",
        "the fault `cut all on Tpyo` never began",
        "the fault `lose 5% all` hit nothing",
        "the start of node 1 never came",
        "the input `0 at 2h: 1` was never handled",
        "the input `2: 2` was never handled",
    ];
    assert_eq!(report.untested, untested);
    assert!(report.strict().unwrap_err().to_string().contains("UNTESTED  the check `lucky`"));
    echo().run(&Scenario::on("path:2")?.input("0: 1")?)?.strict().map(drop)
}

#[test]
fn every_command_says_what_it_did_not_test_and_can_fail_for_it() {
    let here = Scratch::default();
    let sizes = "--topology ring:{} --sizes 4,8";
    for (words, gap) in [
        ("run flood --fault 'cut all on Tpyo'", "`cut all on Tpyo` never began"),
        ("sweep token --runs 3", "there is no check"),
        ("explore flood --topology path:2 --fault 'lose 5% 1 -> 0'", "1 -> 0` hit nothing"),
        (
            "explore heartbeat --topology path:2 --set count=1 --fault 'crash 1'",
            "node 1 never came",
        ),
        (&format!("scale gst-election {sizes} --fault 'cut all at 1us'"), "at 4, 8: the check `a"),
        (&format!("scale flood {sizes} --fault 'cut 0 -- 1'"), "no bound applies"),
    ] {
        let untested = here.json(words, 0)["untested"].to_string();
        assert!(untested.contains(gap), "{words}: {untested}");
        assert!(here.text(&format!("{words} --strict"), 1).contains("UNTESTED"), "{words}");
    }
    for words in ["run flood", "sweep flood --runs 3", "explore flood --topology path:3"] {
        assert_eq!(here.json(&format!("{words} --strict"), 0)["untested"], hustings::json!([]));
    }
}

#[test]
fn where_no_node_handles_anything_there_is_no_pass() -> Result<()> {
    let here = Scratch::default();
    for words in [
        "run gst-election --start none",
        "run gst-election --start 1@1h --until 1s",
        "run token --fault 'crash 0'",
        "sweep gst-election --start none --runs 3",
        "explore gst-election --topology complete:3 --start none",
        "scale gst-election --topology ring:{} --sizes 4 --start none",
    ] {
        assert!(here.text(words, 3).contains("no node handle"), "{words}");
    }
    let nobody = Scenario::on("ring:4")?.start("none")?;
    let report = report_of(catalog::gst_election().run(&nobody).unwrap_err());
    assert!(report.end == End::Idle && report.checks.iter().all(|check| check.holds.is_none()));
    assert_eq!(Explore::new(&catalog::gst_election(), &nobody).report()?.end, ExploreEnd::Idle);

    // Some seeds crash the only starter, which says nothing against the protocol.
    let report = hustings::sweep(
        &catalog::token(),
        &Scenario::on("ring:3")?.start("0")?.set("hops", 5).fault("crash random 1")?,
        500,
    )?;
    assert!(report.idle > 0);
    Ok(())
}

#[test]
fn a_trigger_takes_a_family_of_kinds() -> Result<()> {
    let hits = |kind| -> Result<u64> {
        let scenario = Scenario::on("ring:8")?.fault(format!("delay 1ms all on {kind}"))?;
        Ok(catalog::gst_election().run(&scenario)?.faults[0].hit)
    };
    assert!(hits("Act")? > 0 && hits("Ac")? == 0);
    Ok(())
}

#[test]
fn an_input_to_a_crashed_node_is_counted_and_traced() -> Result<()> {
    let scenario = Scenario::on("path:2")?.fault("crash 1 at 5ms")?;
    let scenario = scenario.input("1: 1")?.input("1 at 9ms: 2")?;
    let mut cluster = echo().cluster(&scenario)?.with_trace()?.blocking();
    let report = cluster.run()?;
    assert_eq!((report.inputs.handled, report.inputs.missed, report.faults[0].hit), (1, 1, 1));
    assert!(cluster.trace().transcript().contains("1 is crashed, and misses 2"));
    Ok(())
}

#[test]
fn chaos_keeps_the_latencies_of_a_file() {
    let here = Scratch::default();
    here.write("slow.csv", "source,target,latency\na,b,500\nb,c,500\n");
    for seed in 0..6 {
        let report =
            here.json(&format!("run flood --topology slow.csv --chaos --start a --seed {seed}"), 0);
        assert!(report["time_us"].as_u64() >= Some(1_000_000), "{report}");
    }
}

#[test]
fn chaos_uses_the_time_scale_or_says_that_it_cannot() -> Result<()> {
    let experiment = echo().model(|_| {
        Model::new().survives(Allowance::new([Verb::Hold]).temporary()).time_scale(500 * MS)
    });
    let scenario = Scenario::on("path:2")?.input("0: 1")?.chaos();
    let plan = Plan::new(&experiment, &scenario.clone().until(1000 * MS))?;
    let mut latest = Duration::ZERO;
    for seed in 0..300 {
        for placed in plan.setup(seed)?.faults {
            let begins =
                if let Begins::At(time) = placed.fault.begins { time } else { Duration::ZERO };
            assert!(begins + placed.fault.lasts.unwrap() <= 500 * MS, "{}", placed.fault);
            latest = latest.max(begins);
        }
    }
    assert!(latest > 400 * MS, "{latest:?}");
    let short = experiment.run(&scenario.until(600 * MS))?;
    assert!(short.untested.iter().any(|gap| gap.contains("time scale of 500ms")));
    Ok(())
}

#[test]
fn a_shipped_protocol_fails_on_what_its_model_rules_out() -> Result<()> {
    let plan = Plan::new(&catalog::gst_election(), &Scenario::on("ring:4")?)?;
    let mut run = Run::new(&plan, 0, Engine::Direct)?;
    run.tamper(NodeIndex(0), |_, cx| cx.mark(hustings::protocols::act::marks::RULED_OUT));
    assert_eq!(run.complete()?, End::Failed);
    Ok(())
}

#[test]
fn a_panic_in_a_check_is_not_blamed_on_a_node() -> Result<()> {
    let experiment = echo().always("brittle", (), |(), _| panic!("in the check"));
    let report = report_of(experiment.run(&Scenario::on("path:2")?.input("1: 1")?).unwrap_err());
    let panic = report.failed_checks().next().unwrap();
    assert!(
        panic.node.is_none() && panic.why.as_ref().unwrap().starts_with("a check"),
        "{panic:?}"
    );
    assert_eq!(report.checks[1].holds, None);
    Ok(())
}

#[test]
fn a_panic_in_one_check_does_not_hide_the_failure_of_another() -> Result<()> {
    let experiment = echo().finally("first", |_| Err("no".into())).finally("next", |_| panic!());
    let report = report_of(experiment.run(&Scenario::on("path:2")?).unwrap_err());
    assert_eq!(Vec::from_iter(report.failed_checks().map(|it| &*it.name)), ["first", "no panic"]);
    Ok(())
}

#[test]
fn an_excused_failure_is_not_judged_and_no_pass() -> Result<()> {
    let experiment = echo().finally("hard", |_| Err("no".into()));
    let experiment = experiment.excused_if("hard", |end| end.had_hits().then(|| "a fault".into()));
    let scenario = Scenario::on("path:2")?.input("1: 1")?;
    assert!(experiment.run(&scenario.clone().fault("crash 0")?).is_err());
    let report = experiment.run(&scenario.fault("crash 1")?)?;
    assert!(report.checks[1].holds.is_none() && report.untested.concat().contains("hard"));
    Ok(())
}

#[test]
fn an_input_from_a_test_that_no_node_handled_is_untested() -> Result<()> {
    let mut cluster = echo().cluster(&Scenario::on("path:2")?.fault("crash 1")?)?.blocking();
    cluster.input(1, 7)?;
    cluster.run()?;
    let untested = cluster.finish()?.untested.concat();
    assert!(untested.contains("1 at 0ms"), "{untested}");
    Ok(())
}

#[test]
fn a_fault_that_never_began_loosens_no_bound() -> Result<()> {
    let bounds = |scenario: Scenario| {
        let mut run = Run::new(&Plan::new(&catalog::flood(), &scenario)?, 0, Engine::Direct)?;
        run.complete().map(|_| run.bounds())
    };
    let ring = Scenario::on("ring:5")?;
    assert_eq!(bounds(ring.clone().fault("cut 0 -- 1 on Nope")?)?, bounds(ring.clone())?);
    assert_eq!(bounds(ring.fault("cut 0 -- 1")?)?, None);
    Ok(())
}

#[test]
fn the_shrinker_keeps_an_input() -> Result<()> {
    let all_speak = echo().finally("all speak", |end| {
        let is_silent = end.nodes().any(|(node, _)| end.last_output(node).is_none());
        if is_silent { Err("one is silent".into()) } else { Ok(()) }
    });
    let scenario = Scenario::on("ring:6")?.input("0: 7")?.input("0: 8")?;
    let report = Sweep::new(&all_speak, &scenario, 1).report()?;
    assert_eq!(report.failures[0].smallest.scenario.inputs.len(), 1);
    Ok(())
}

#[test]
fn the_shrinker_keeps_the_starters_that_it_was_given() -> Result<()> {
    let lossy = Scenario::on("ring:6")?.fault("lose 30% all")?;
    for scenario in [lossy.clone(), lossy.start("all")?] {
        let beats = catalog::heartbeat().finally("none is lost", |outcome| {
            let missed = outcome.had_faults() && outcome.sent() > Some(0);
            if missed { Err("some were".into()) } else { Ok(()) }
        });
        let report = Sweep::new(&beats, &scenario, 1).report()?;
        let smallest = &report.failures[0].smallest;
        assert!(smallest.nodes < 6 && matches!(smallest.scenario.start, None | Some(Starts::All)));
    }
    Ok(())
}

#[test]
fn a_panic_is_known_by_where_it_was_raised() -> Result<()> {
    // Both have the same words, and the one with one neighbour is easier to reach.
    let experiment = probe(|_, cx| {
        assert_eq!(cx.degree().min(3), cx.degree());
        assert_eq!(cx.degree().max(2), cx.degree());
    });
    let report = Sweep::new(&experiment, &Scenario::on("complete:9")?, 1).report()?;
    let failure = &report.failures[0];
    assert_eq!((failure.smallest.nodes, &failure.smallest.panic), (5, &failure.original.panic));
    assert!(failure.original.panic.as_ref().unwrap().contains("verdicts.rs:"));
    Ok(())
}

#[test]
fn a_sweep_that_passes_checks_determinism() -> Result<()> {
    let leak = || RandomState::new().hash_one(0);
    let leaky = probe(move |event, cx| {
        if let Event::Start = event {
            cx.broadcast([leak()].into());
        }
    });
    let report = Sweep::new(&leaky, &Scenario::on("path:2")?, 3).report()?;
    assert!(report.is_failure() && matches!(report.failures[0].repeat, Repeat::Differs { .. }));

    // A set that is written in another order each time is still the same set.
    let sets = probe(|event, cx| {
        if let Event::Start = event {
            cx.broadcast((0..20).collect());
        }
    });
    hustings::sweep(&sets, &Scenario::on("path:2")?, 700).map(drop)
}

/// Sends a number from outside the run, in a map that JSON cannot hold, and wakes itself for ever.
struct Odd;

impl Protocol for Odd {
    type Message = BTreeMap<(u8, u8), u64>;
    type Input = Never;
    type Output = Never;
    type Timer = ();

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        if let Event::Start = event {
            cx.broadcast([((0, 0), RandomState::new().hash_one(0))].into());
        }
        cx.set_timer(MS, ());
    }
}

#[test]
fn determinism_is_checked_where_no_trace_can_be_written() -> Result<()> {
    let scenario = Scenario::on("path:2")?.until(20 * MS);
    assert!(Sweep::new(&Experiment::new("odd", |_| Odd), &scenario, 3).report()?.is_failure());
    Ok(())
}

#[tokio::test]
async fn a_node_that_only_wakes_itself_lets_a_timeout_fire() -> Result<()> {
    let alone = Scenario::on("ring:1")?.max_events(u64::MAX);
    let mut cluster = Experiment::new("odd", |_| Odd).cluster(&alone)?;
    assert!(tokio::time::timeout(10 * MS, cluster.run()).await.is_err());
    Ok(())
}

#[test]
fn the_replay_line_has_the_options_of_a_table() -> Result<()> {
    let here = Scratch::default();
    here.write("net.csv", "left,right\na,b\n");
    let scenario = Scenario::on(here.path("net.csv").to_str().unwrap())?.header(true);
    let scenario = scenario.columns("left", "right").fault("cut all")?;
    let report = Sweep::new(&catalog::flood(), &scenario, 1).shrink_runs(0).report()?;
    assert!(report.failures[0].replay.contains(r#".header(true).columns("left", "right")"#));
    Ok(())
}

#[test]
fn a_run_blocks_inside_any_executor() -> Result<()> {
    let scenario = Scenario::on("ring:4")?;
    futures::executor::block_on(async { catalog::flood().run(&scenario) }).map(drop)
}

#[tokio::test]
async fn a_timeout_around_a_run_fires_on_every_engine() -> Result<()> {
    let endless = Scenario::on("ring:4")?.set("hops", u32::MAX).max_events(u64::MAX);
    for engine in [Engine::Direct, Engine::Actors, Engine::Live] {
        let mut cluster = catalog::token().cluster(&endless)?.with_engine(engine)?;
        assert!(tokio::time::timeout(10 * MS, cluster.run()).await.is_err());
        assert_eq!(cluster.nodes().count(), 4);
    }
    Ok(())
}

#[tokio::test]
async fn a_stuck_handler_fails_a_live_run_that_is_given_up() -> Result<()> {
    let (entered, mut is_inside) = tokio::sync::mpsc::unbounded_channel();
    let stuck = probe(move |_, _| {
        entered.send(()).unwrap();
        loop {
            std::thread::park();
        }
    });
    let mut cluster =
        stuck.cluster(&Scenario::on("path:2")?.start("0")?)?.with_engine(Engine::Live)?;
    tokio::select! {
        _ = cluster.run() => panic!("the run ended"),
        _ = is_inside.recv() => {}
    }
    assert!(cluster.finish().unwrap_err().to_string().starts_with("`handlers return` failed"));
    Ok(())
}

#[test]
fn chaos_lets_some_node_start() -> Result<()> {
    let stops = Allowance::new([Verb::Crash, Verb::Pause]);
    let experiment = echo().model(move |_| Model::new().survives(stops.clone()));
    let scenario = Scenario::on("path:2")?.chaos();
    (0..500).try_for_each(|seed| experiment.run(&scenario.clone().seed(seed)).map(drop))
}
