//! The election on the emulator: its guarantees, and checks that can fail.

mod common;

use hustings_catalog::gst_election;
use hustings_emulator::{Engine, Plan, Report, Result, Run, Scenario};
use hustings_gst_election::{Elected, Election, Mode, marks};
use hustings_lab::{explore, sweep};
use hustings_protocol::Context;
use hustings_topology::NodeIndex;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

/// Any graph, latency and mode, with up to half the links dead from the start.
fn any_network() -> impl Strategy<Value = Scenario> {
    let shape = select(&["path", "ring", "star", "tree", "random", "complete"]);
    let latency = select(&["1ms", "0ms..20ms", "exp:5ms", "pareto:1ms"]);
    let mode = select(&["majority", "paper"]);
    (shape, 9..32_usize, 0..8_usize, latency, mode, any::<u64>()).prop_map(
        |(shape, nodes, sixteenths, latency, mode, seed)| {
            let dead = format!("cut random {}", 1 + nodes * sixteenths / 16);
            let scenario = Scenario::on(&format!("{shape}:{nodes}")).unwrap().seed(seed);
            scenario.set("mode", mode).latency(latency).unwrap().fault(&*dead).unwrap()
        },
    )
}

fn finished(scenario: &Scenario) -> Result<(Run<Election>, Report)> {
    let mut run = Run::new(&Plan::new(&gst_election(), scenario)?, scenario.seed, Engine::Direct)?;
    run.keep_trace()?;
    let end = run.complete()?;
    let report = run.report(end).into_result()?;
    Ok((run, report))
}

proptest! {
    #![proptest_config(common::seeded(64))]

    #[test]
    fn a_quorum_elects_and_a_minority_does_not(scenario in any_network()) {
        let (run, report) = finished(&scenario)?;
        let part = run.outcome().components()[0].len();
        let is_sure = scenario.settings["mode"] == "majority" || 5 * part > 4 * report.nodes;
        let informed = report.result["informed"].as_u64().unwrap() as usize;
        match 2 * part > report.nodes {
            false => prop_assert_eq!(informed, 0),
            true => prop_assert!(informed == part || (informed == 0 && !is_sure)),
        }
    }

    #[test]
    fn an_election_costs_e_plus_v_log_squared_v(scenario in any_network()) {
        let (run, report) = finished(&scenario.start("random")?)?;
        let bound = run.plan().bounds(run.setup()).unwrap().messages.unwrap();
        prop_assert!(report.messages.sent as f64 <= bound);
    }

    #[test]
    fn links_that_die_in_mid_run_never_make_two_leaders(scenario in any_network(), ms in 1..300) {
        let scenario = scenario.start("random")?.fault(&*format!("cut random 2 at {ms}ms"))?;
        let (run, report) = finished(&scenario)?;
        let mut leaders = Vec::from_iter(run.outcome().nodes().filter_map(|(_, n)| n.leader()));
        leaders.dedup();
        prop_assert!(leaders.len() <= 1 && report.outside_model.is_empty());
    }

    #[test]
    fn every_rename_raises_the_level_and_2_to_the_level_is_at_most_v(scenario in any_network()) {
        let (run, report) = finished(&scenario.start("random")?)?;
        let trace = run.trace().unwrap();
        for node in 0..report.nodes {
            let renames = trace.received_by(&node.to_string()).filter(|m| m.kind == "Rename");
            let levels =
                Vec::from_iter(renames.map(|m| m.body()["name"]["level"].as_u64().unwrap()));
            prop_assert!(levels.is_sorted_by(|a, b| a < b));
            prop_assert!(levels.iter().all(|level| 1 << level <= report.nodes));
        }
    }
}

#[test]
fn chaos_breaks_no_check_and_reaches_every_rare_path() -> Result<()> {
    for mode in ["majority", "paper"] {
        let scenario = Scenario::on("random:12:24")?.set("mode", mode).chaos();
        for rare in sweep(&gst_election(), &scenario, 400)?.sometimes {
            assert!(rare.runs > 0, "no run met `{}`", rare.name);
        }
    }
    Ok(())
}

#[test]
fn no_order_of_events_breaks_a_triangle_with_a_dead_link() -> Result<()> {
    explore(&gst_election(), &Scenario::on("complete:3")?.fault("cut 0 -- 1")?).map(drop)
}

fn headline(scenario: Scenario) -> Result<String> {
    Ok(gst_election().run(&scenario)?.headline.unwrap())
}

#[test]
fn a_bare_majority_elects_and_a_half_does_not() -> Result<()> {
    let split = |nodes| Scenario::on(&format!("path:{nodes}"))?.fault("cut 29 -- 30");
    assert!(headline(split(59)?)?.ends_with("was elected, and 30 of 59 nodes know it"));
    assert_eq!(
        headline(split(60)?)?,
        "nobody was elected: the largest connected part has 30 of 60 nodes, which is no majority"
    );
    Ok(())
}

#[test]
fn a_majority_that_nobody_wakes_is_told_apart() -> Result<()> {
    let asleep = headline(Scenario::on("path:5")?.start("4")?.fault("cut 3 -- 4")?)?;
    assert!(asleep.ends_with("4 of 5 nodes, and none of them was started"), "{asleep}");
    Ok(())
}

#[test]
fn a_link_that_is_blocked_for_a_while_only_delays_the_election() -> Result<()> {
    let scenario = Scenario::on("path:8")?.start("0")?.fault("hold 3 -- 4 for 5s")?;
    let report = gst_election().run(&scenario)?;
    assert!(report.result["informed"] == 8 && report.time_us > 5_000_000);
    assert!(report.checks.iter().all(|check| check.holds == Some(true)));
    Ok(())
}

#[test]
fn a_link_that_is_dead_one_way_excuses_progress_but_not_safety() -> Result<()> {
    let report = gst_election().run(&Scenario::on("path:2")?.fault("cut 0 -> 1")?)?;
    assert_eq!(report.result, json!({"leader": null, "informed": 0}));
    let verdicts = Vec::from_iter(report.checks.iter().map(|check| check.holds));
    assert_eq!(verdicts, [Some(true), Some(true), None, None, None, Some(true)]);
    Ok(())
}

#[test]
fn transcript_of_a_triangle_with_a_dead_link() -> Result<()> {
    let scenario = Scenario::on("complete:3")?.latency("1ms")?.fault("cut 0 -- 1")?;
    insta::assert_snapshot!(finished(&scenario)?.0.trace().unwrap().transcript());
    Ok(())
}

#[test]
fn transcript_of_a_path_of_four_cut_in_half() -> Result<()> {
    let scenario = Scenario::on("path:4")?.latency("1ms")?.start("0")?.fault("cut 1 -- 2")?;
    insta::assert_snapshot!(finished(&scenario)?.0.trace().unwrap().transcript());
    Ok(())
}

/// The checks that fail on a path of 8 when `tamper` has stood in for a handler of each node first.
fn caught(
    faults: &[&str],
    tamper: impl Fn(u32, &mut Election, &mut Context<Election>),
) -> Result<Vec<String>> {
    let scenario = faults.iter().try_fold(Scenario::on("path:8")?, |s, &line| s.fault(line))?;
    let mut run = Run::new(&Plan::new(&gst_election(), &scenario)?, 0, Engine::Direct)?;
    for node in 0..8 {
        run.tamper(NodeIndex(node), |election, cx| tamper(node, election, cx));
    }
    run.complete()?;
    Ok(run.failures().0.into_iter().map(str::to_owned).collect())
}

#[test]
fn the_checks_catch_nodes_that_settle_for_half() -> Result<()> {
    let half = |_, node: &mut _, _: &mut _| *node = Election::new(7, Mode::Majority);
    assert_eq!(caught(&["cut 3 -- 4"], half)?, ["agreement"]);
    assert_eq!(caught(&["cut 3 -- 4", "cut 5 -- 6"], half)?, ["the leader's tree is a majority"]);
    Ok(())
}

#[test]
fn the_checks_catch_nodes_that_wait_for_too_many() -> Result<()> {
    let too_many = |_, node: &mut _, _: &mut _| *node = Election::new(16, Mode::Majority);
    assert_eq!(caught(&[], too_many)?, ["a large enough part elects"]);
    Ok(())
}

#[test]
fn the_checks_catch_a_node_that_declares_itself() -> Result<()> {
    let usurp = |node, _: &mut _, cx: &mut Context<_>| {
        if node < 2 {
            cx.output(Elected { leader: cx.id() });
        }
    };
    assert_eq!(caught(&[], usurp)?, ["agreement"]);
    Ok(())
}

#[test]
fn the_checks_catch_what_one_lost_message_does() -> Result<()> {
    let untouched = |_, _: &mut _, _: &mut _| {};
    let lost_news = caught(&["cut all on Leader for 1us"], untouched)?;
    assert_eq!(lost_news, ["all of that part knows the leader"]);
    let lost_rename = caught(&["cut 3 -- 4", "cut all on Rename for 1us"], untouched)?;
    assert_eq!(lost_rename, ["any other part ends as one counted tree"]);
    Ok(())
}

#[test]
fn only_a_fault_outside_the_model_brings_a_message_that_is_ruled_out() -> Result<()> {
    let watched = gst_election().finally("nothing is ruled out", |end| {
        if end.is_marked(marks::RULED_OUT) { Err(marks::RULED_OUT.to_owned()) } else { Ok(()) }
    });
    let scenario = Scenario::on("random:12:24")?;
    sweep(&watched, &scenario.clone().chaos(), 300)?;
    explore(&watched, &Scenario::on("path:3")?)?;

    let duplicated = scenario.fault("duplicate 30% all")?;
    sweep(&gst_election(), &duplicated, 20)?;
    let error = watched.run(&duplicated).unwrap_err().to_string();
    assert!(error.starts_with("`nothing is ruled out` failed"), "{error}");
    Ok(())
}

#[test]
fn a_link_that_loses_everything_is_a_dead_link() -> Result<()> {
    let [cut, lost] = ["cut 1 -- 2", "lose 100% 1 -- 2"].map(|f| Scenario::on("path:4")?.fault(f));
    let (cut, lost) = (cut?, lost?);
    let (run, report) = finished(&lost)?;
    assert_eq!(Vec::from_iter(run.outcome().components().iter().map(Vec::len)), [2, 2]);
    assert!(report.outside_model.is_empty());
    assert!(report.checks.iter().all(|check| check.holds == Some(true)));
    assert_eq!(report.headline, Some(headline(cut)?));
    explore(&gst_election(), &lost)?;

    let leaky = Scenario::on("ring:4")?.fault("lose 99.99% 1 -- 2")?;
    assert_eq!(finished(&leaky)?.1.outside_model.len(), 1);
    Ok(())
}
