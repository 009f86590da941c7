//! The hypercube election on the emulator: its claims, its limits, and two runs told in full.

mod common;

use std::collections::BTreeSet;

use hustings_catalog::hypercube_election;
use hustings_emulator::{End, Engine, Plan, Report, Result, Run, Scenario, Setup, Verb};
use hustings_hypercube_election::HypercubeElection;
use hustings_lab::{Sweep, explore};
use proptest::prelude::*;
use proptest::sample::select;

const COMBINATIONS: [(&str, &str); 4] =
    [("paper", "relay"), ("paper", "silent"), ("rings", "relay"), ("rings", "silent")];
const LIVENESS: &str = "every node learns the leader";

fn cube(dimension: u32) -> Scenario {
    Scenario::on(&format!("hypercube:{dimension}")).unwrap()
}

fn cube_of((variant, ex_leader): (&str, &str), dimension: u32) -> Scenario {
    cube(dimension).set("variant", variant).set("ex-leader", ex_leader)
}

fn prepare(scenario: &Scenario) -> Result<Run<HypercubeElection>> {
    Run::new(&Plan::new(&hypercube_election(), scenario)?, scenario.seed, Engine::Direct)
}

/// The report of a run, whether it passes or not.
fn report(scenario: &Scenario) -> Report {
    let mut run = prepare(scenario).unwrap();
    let end = run.complete().unwrap();
    run.report(end)
}

/// The report of a run that must pass, within the model and within the bounds that it claims.
fn elect(scenario: &Scenario) -> Report {
    let mut run = prepare(scenario).unwrap();
    let end = run.complete().unwrap();
    let (report, bounds) = (run.report(end), run.plan().bounds(run.setup()).unwrap_or_default());
    assert!(end == End::Quiet && report.outside_model.is_empty(), "{report}");
    let is_within = |cost, bound: Option<f64>| bound.is_none_or(|bound| cost <= bound);
    assert!(
        is_within(report.messages.sent as f64, bounds.messages)
            && is_within(report.depth.into(), bounds.depth),
        "over {bounds:?}: {}\n{report}",
        report.replay
    );
    report
}

fn transcript(scenario: &Scenario) -> Result<String> {
    let mut run = prepare(scenario)?;
    run.keep_trace()?;
    assert_eq!(run.complete()?, End::Quiet);
    Ok(run.trace().expect("it was kept").transcript())
}

#[test]
fn one_initiator_needs_at_most_11n_over_2_minus_10_messages_and_7_log_n_minus_7_steps() -> Result<()>
{
    for (d, seed) in (5..=9).zip(0..) {
        let sound = cube(d).seed(seed).latency("1ms")?;
        for report in [elect(&sound), elect(&sound.clone().fault("cut random 1")?)] {
            assert!(report.messages.sent <= 11 * (1 << d) / 2 - 10, "{report}");
            assert!(report.depth <= 7 * d - 7, "{report}");
        }
    }
    Ok(())
}

#[test]
fn all_initiators_need_at_most_3n_log_n_plus_3n_minus_5_messages() -> Result<()> {
    for d in 3..=8 {
        let report = elect(&cube(d).start("all")?.latency("1ms")?.fault("cut random 1")?);
        assert!(report.messages.sent <= (3 * u64::from(d) + 3) * (1 << d) - 5, "{report}");
    }
    Ok(())
}

#[test]
fn the_bounds_hold_in_lock_step_wherever_the_election_begins() -> Result<()> {
    for (d, failed) in [2, 3].into_iter().flat_map(|d| (0..1 << d).map(move |failed| (d, failed))) {
        let scenario = cube(d).set("failed", failed).latency("1ms")?;
        for scenario in [scenario.clone().start("all")?, scenario] {
            elect(&scenario.clone().set("variant", "rings"));
            elect(&scenario);
            for seed in 0..30 {
                elect(&scenario.clone().seed(seed).fault("lose 50% random 1")?);
            }
        }
    }
    Ok(())
}

#[test]
fn rings_need_under_half_the_papers_messages_from_dimension_6() {
    for d in 6..=9 {
        let sent = elect(&cube(d).set("variant", "rings")).messages.sent;
        assert!(2 * sent < 11 * (1 << d) / 2 - 10, "{sent} at dimension {d}");
    }
}

#[test]
fn rings_reach_a_node_that_has_one_link_left() -> Result<()> {
    for node in 0..16 {
        let mut scenario = cube(4).set("variant", "rings");
        for bit in (0..4).filter(|&bit| bit != node % 4) {
            scenario = scenario.fault(&*format!("cut {node} -- {}", node ^ 1 << bit))?;
        }
        assert_eq!(elect(&scenario).result["informed"], 16);
    }
    Ok(())
}

#[test]
fn the_default_timeout_runs_out_only_when_something_is_lost() -> Result<()> {
    for (combination, seed) in COMBINATIONS.into_iter().zip(0..) {
        for latency in ["0ms", "1ms..10ms", "exp:5ms", "pareto:1s"] {
            let scenario = cube_of(combination, 5).seed(seed).latency(latency)?.start("random")?;
            let patient = scenario.clone().set("timeout", "1000h");
            assert_eq!(elect(&scenario).messages, elect(&patient).messages);
        }
    }
    Ok(())
}

#[test]
fn every_node_but_the_first_leader_can_win_in_turn() {
    for (variant, seed) in ["paper", "rings"].into_iter().zip(0..) {
        let report = elect(&cube(3).seed(seed).set("variant", variant).set("elections", 7));
        assert_eq!(
            (&report.result["elections"], &report.result["informed"]),
            (&7.into(), &8.into())
        );
    }
}

#[test]
fn silent_ex_leaders_are_crashed_and_not_counted_as_informed() {
    let report = elect(&cube(4).set("ex-leader", "silent").set("elections", 3));
    assert_eq!(report.result["informed"], 13);
}

#[test]
fn an_input_can_depose_a_winner() -> Result<()> {
    for combination in COMBINATIONS {
        // One of the two is not the winner, which would ignore it.
        let suspicions = cube_of(combination, 3).input(r#"1 at 1h: {"suspect": 1}"#)?;
        let report = elect(&suspicions.input(r#"2 at 1h: {"suspect": 1}"#)?);
        assert_eq!(report.result["elections"], 2);
    }
    Ok(())
}

#[test]
fn elections_follow_each_other_on_the_real_clock() -> Result<()> {
    for (combination, seed) in COMBINATIONS.into_iter().zip(0..) {
        let scenario = cube_of(combination, 4).latency("0us..200us")?.set("elections", 2);
        let plan = Plan::new(&hypercube_election(), &scenario.fault("lose 50% random 1")?)?;
        let mut run = Run::new(&plan, seed, Engine::Live)?;
        let end = run.complete()?;
        assert_eq!(run.report(end).into_result()?.result["elections"], 2);
    }
    Ok(())
}

#[test]
fn a_crashed_old_leader_stalls_relay_mode_which_names_the_setting_for_it() -> Result<()> {
    let crashed = cube(3).fault("crash 0")?;
    let stalled = report(&crashed);
    assert_eq!(stalled.failed_checks().map(|check| &check.name).collect::<Vec<_>>(), [LIVENESS]);
    assert!(stalled.result["leader"].is_null());
    assert!(stalled.outside_model[0].contains("`ex-leader=silent`"), "{stalled}");
    elect(&crashed.set("ex-leader", "silent"));
    Ok(())
}

#[test]
fn chaos_goes_right_up_to_each_limit_and_one_more_link_is_outside_the_model() -> Result<()> {
    let limits = [(1, [1, 1, 3, 2]), (2, [1, 1, 3, 1]), (3, [1, 0, 3, 0])];
    for (elections, limits) in limits {
        for (combination, limit) in COMBINATIONS.into_iter().zip(limits) {
            let scenario = cube_of(combination, 4).set("elections", elections);
            let too_many = scenario.clone().fault(&*format!("cut random {}", limit + 1))?;
            assert_eq!(prepare(&too_many)?.setup().conformance.outside.len(), 1);

            let plan = Plan::new(&hypercube_election(), &scenario.chaos())?;
            let most = (0..100).map(|seed| lossy_links(&plan.setup(seed).unwrap())).max();
            assert_eq!(most, Some(limit), "{combination:?}, {elections} elections");
        }
    }
    Ok(())
}

fn lossy_links(setup: &Setup) -> usize {
    let lossy = setup.faults.iter().filter(|fault| matches!(fault.verb(), Verb::Cut | Verb::Lose));
    let links = lossy.flat_map(|fault| fault.links(&setup.network));
    let undirected = links.map(|link| link.min(setup.network.reverse(link)));
    undirected.collect::<BTreeSet<_>>().len()
}

#[test]
fn chaos_breaks_no_variant_and_reaches_every_rare_path() -> Result<()> {
    for combination in COMBINATIONS {
        let scenario = cube_of(combination, 4).set("elections", 2).chaos();
        assert_eq!(Sweep::new(&hypercube_election(), &scenario, 300).strict().run()?.runs, 300);
    }
    Ok(())
}

#[test]
fn no_order_of_events_breaks_a_2_cube_with_a_dead_link() -> Result<()> {
    let scenario = cube(2).set("elections", 2).fault("cut 1 -- 3")?;
    assert!(explore(&hypercube_election(), &scenario)?.complete);
    Ok(())
}

#[test]
fn what_cannot_work_is_refused_with_the_cause() -> Result<()> {
    for (scenario, cause) in [
        (Scenario::on("ring:4")?, "use hypercube:D"),
        (cube(3).set("failed", 8), "`failed=8` is no node"),
        (cube(3).set("elections", 0), "elections=0"),
        (cube(3).set("elections", 8), "at most 7"),
        (cube(3).set("elections", 3).set("ex-leader", "silent"), "at least hypercube:4"),
        (cube(3).set("failed", 5).start("5")?, "does not let node 5 start"),
    ] {
        let refusal = prepare(&scenario).expect_err(cause).to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
    Ok(())
}

#[test]
fn a_dead_link_is_made_up_for_by_a_detour() -> Result<()> {
    insta::assert_snapshot!(transcript(&cube(2).latency("1ms")?.fault("cut 1 -- 3")?)?);
    Ok(())
}

#[test]
fn a_ring_goes_round_a_crashed_leader() -> Result<()> {
    let scenario = cube_of(("rings", "silent"), 2).set("failed", 3).latency("1ms")?;
    insta::assert_snapshot!(transcript(&scenario)?);
    Ok(())
}

prop_compose! {
    /// Any variant, old leader, starters, latency and timeout, and no fault yet.
    fn any_election()(
        combination in select(&COMBINATIONS[..]),
        dimension in 3..=5_u32,
        failed in 0..32_u32,
        start in select(&[None, Some("all"), Some("random")][..]),
        latency in select(&["0ms", "1ms", "1ms", "0ms..20ms", "exp:5ms", "pareto:1ms"][..]),
        timeout in select(&[None, None, Some("0ms"), Some("3ms"), Some("30ms")][..]),
        seed: u64,
    ) -> Scenario {
        let mut scenario = cube_of(combination, dimension).set("failed", failed % (1 << dimension));
        scenario.start = start.map(|start| start.parse().unwrap());
        scenario.settings.extend(timeout.map(|timeout| ("timeout".into(), timeout.into())));
        scenario.seed(seed).latency(latency).unwrap()
    }
}

proptest! {
    #![proptest_config(common::seeded(256))]

    #[test]
    fn the_highest_id_wins_within_the_bounds_despite_one_flaky_link(
        scenario in any_election(),
        percent in select(&[0, 30, 70, 100][..]),
    ) {
        elect(&scenario);
        elect(&scenario.fault(&*format!("lose {percent}% random 1"))?);
    }

    #[test]
    fn duplicates_and_overtaking_are_harmless(scenario in any_election()) {
        elect(&scenario.fault("duplicate 20% all")?.fault("reorder all")?.fault("cut random 1")?);
    }

    #[test]
    fn too_many_faults_may_stall_an_election_but_never_corrupt_it(
        scenario in any_election(),
        links in 0..8,
        restarted in 0..8,
        at in 0..60,
    ) {
        let scenario = scenario.set("elections", 2).fault(&*format!("lose 60% random {links}"))?;
        let report = report(&scenario.fault(&*format!("crash {restarted} at {at}ms for 3ms"))?);
        prop_assert_ne!(report.end, End::Limit);
        // A node that has forgotten its decision may well make it again.
        let excused = [LIVENESS, "no node decides twice"];
        prop_assert!(
            report.failed_checks().all(|check| excused.contains(&&*check.name)),
            "{report}"
        );
    }
}
