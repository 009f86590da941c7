//! The kinds of mistake that make a simulator lie about faults, a test for each.
//!
//! Unless a test says otherwise, node 0 sends beats 0 to 9 at 0, 10, ... 90 ms, and each takes
//! 5 ms.

use std::time::Duration;

use hustings::{
    Cluster, Context, End, Error, Event, Never, Protocol, Report, Result, Scenario, Trace, catalog,
};

fn pair(faults: &[&str]) -> Result<Scenario> {
    faults
        .iter()
        .try_fold(Scenario::on("path:2")?.start("0")?.latency("5ms")?, |s, &fault| s.fault(fault))
}

fn run(scenario: &Scenario) -> Result<(Report, Trace)> {
    let mut cluster = catalog::heartbeat().cluster(scenario)?.with_trace()?.blocking();
    Ok((cluster.run()?, cluster.trace()))
}

fn beats(scenario: &Scenario) -> Result<Vec<u64>> {
    Ok(run(scenario)?.1.received_by("1").filter_map(|beat| beat.body()["n"].as_u64()).collect())
}

fn arrivals_us(scenario: &Scenario) -> Result<Vec<u128>> {
    Ok(run(scenario)?
        .1
        .received_by("1")
        .filter_map(|beat| Some(beat.delivered?.time().as_micros()))
        .collect())
}

#[test]
fn a_cut_spares_nothing_in_flight_or_held() -> Result<()> {
    assert_eq!(beats(&pair(&["cut 0 -- 1 at 21ms for 1ms"])?)?, [0, 1, 3, 4, 5, 6, 7, 8, 9]);
    assert_eq!(
        beats(&pair(&["hold all for 50ms", "partition 1 at 36ms for 1ms"])?)?,
        [4, 5, 6, 7, 8, 9]
    );
    Ok(())
}

#[test]
fn a_fault_covers_its_start_and_not_its_end() -> Result<()> {
    assert_eq!(beats(&pair(&["cut 0 -> 1 at 15ms for 15ms"])?)?, [0, 3, 4, 5, 6, 7, 8, 9]);
    assert_eq!(beats(&pair(&["cut 0 -> 1 at 12ms for 0ms"])?)?.len(), 10);
    Ok(())
}

#[test]
fn the_end_of_one_fault_ends_no_other() -> Result<()> {
    for (verb, target) in [("cut", "all"), ("lose 100%", "0 -> 1"), ("crash", "1")] {
        let [long, short] =
            ["10ms for 50ms", "20ms for 10ms"].map(|time| format!("{verb} {target} at {time}"));
        assert_eq!(beats(&pair(&[&long, &short])?)?, [0, 6, 7, 8, 9], "{verb}");
    }
    let holds = pair(&["hold all for 60ms", "hold 0 -- 1 at 20ms for 10ms"])?;
    assert_eq!(arrivals_us(&holds)?[0], 60_000);
    Ok(())
}

#[test]
fn latency_is_no_cap_on_throughput() -> Result<()> {
    let burst = pair(&[])?.latency("100ms")?.set("count", 50).set("every", "1us");
    assert_eq!(arrivals_us(&burst)?, (100_000..100_050).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_dropped_message_holds_back_none_behind_it() -> Result<()> {
    let scenario = pair(&["delay 1s all for 1ms", "cut all at 2ms for 1ms"])?;
    assert_eq!(arrivals_us(&scenario)?[0], 15_000);
    Ok(())
}

#[test]
fn a_timer_of_an_earlier_life_never_fires() -> Result<()> {
    // The timer for 30 ms dies with the node. The new life counts from 0, starting at 25 ms.
    let scenario = pair(&["crash 0 at 22ms for 3ms"])?.set("count", 4);
    assert_eq!(beats(&scenario)?, [0, 1, 2, 0, 1, 2, 3]);
    assert_eq!(arrivals_us(&scenario)?[2..5], [25_000, 30_000, 40_000]);
    Ok(())
}

#[test]
fn a_node_crashed_by_a_send_loses_the_rest_of_that_handler() -> Result<()> {
    let (report, _) = run(&Scenario::on("star:4")?.start("0")?.fault("crash 0 on Beat#2")?)?;
    assert_eq!((report.messages.sent, report.messages.delivered, report.end), (1, 1, End::Quiet));
    Ok(())
}

#[test]
fn a_start_that_finds_its_node_crashed_is_made_up_for() -> Result<()> {
    assert_eq!(arrivals_us(&pair(&["crash 0 for 7ms"])?.set("count", 1))?, [12_000]);
    Ok(())
}

#[test]
fn a_fault_that_hit_nothing_shows() -> Result<()> {
    let (report, _) = run(&pair(&[
        "cut all at 6ms for 2ms",
        "hold all on Baet",
        "reorder all",
        "cut all at 82ms",
    ])?)?;
    assert_eq!(report.faults.iter().map(|fault| fault.hit).collect::<Vec<_>>(), [0, 0, 0, 2]);
    assert!(report.to_string().contains("hold all on Baet: hit NO message"), "{report}");
    Ok(())
}

#[test]
fn one_more_fault_changes_no_other_draw() -> Result<()> {
    let lossy = pair(&["lose 50% all"])?.set("count", 100).latency("1ms..9ms")?;
    let mut more = lossy.clone();
    more.faults.insert(0, "lose 50% 1 -> 0".parse()?);
    assert_eq!(arrivals_us(&lossy)?, arrivals_us(&more)?);
    Ok(())
}

#[test]
fn equal_faults_draw_differently_and_draw_says_which() -> Result<()> {
    let left = |faults: &[&str]| beats(&pair(faults)?.set("count", 100));
    let (first, second) = (left(&["lose 50% all"])?, left(&["lose 50% all draw 1"])?);
    let both: Vec<_> = first.iter().copied().filter(|beat| second.contains(beat)).collect();
    assert_ne!(first, second);
    assert_eq!(left(&["lose 50% all", "lose 50% all"])?, both);
    Ok(())
}

/// Sets its timer again and again: for no time at all, or for the longest time there is.
enum Runaway {
    Spinner,
    Sleeper,
}

impl Protocol for Runaway {
    type Message = ();
    type Input = Never;
    type Output = Never;
    type Timer = ();

    fn handle(&mut self, _: Event<Self>, cx: &mut Context<Self>) {
        cx.set_timer(
            if matches!(self, Self::Spinner) { Duration::ZERO } else { Duration::MAX },
            (),
        );
    }
}

fn limit(result: Result<()>) -> String {
    match result {
        Err(Error::Failed(report)) if report.end == End::Limit => report.limit.unwrap(),
        other => panic!("no limit stopped the run: {other:?}"),
    }
}

#[test]
fn a_run_that_spins_without_advancing_time_is_stopped() -> Result<()> {
    let cluster = Cluster::new(&Scenario::on("path:1")?, |_| Runaway::Spinner)?;
    let mut cluster = cluster.with_engine(hustings::Engine::Direct)?.blocking();
    assert!(limit(cluster.run_for(Duration::from_secs(1))).contains("time stood still at 0ms"));
    Ok(())
}

#[test]
fn a_run_that_outlasts_the_clock_is_stopped() -> Result<()> {
    let mut cluster = Cluster::new(&Scenario::on("path:1")?, |_| Runaway::Sleeper)?.blocking();
    assert!(limit(cluster.run_until_quiet()).contains("the clock ends"));
    Ok(())
}

#[test]
fn the_limit_on_events_stops_only_a_run_that_would_pass_it() -> Result<()> {
    let ten_hops = Scenario::on("ring:3")?.set("hops", 10);
    assert_eq!(catalog::token().run(&ten_hops.clone().max_events(11))?.end, End::Quiet);
    assert!(limit(catalog::token().run(&ten_hops.max_events(10)).map(drop)).contains("10 events"));
    Ok(())
}

#[test]
fn idle_time_costs_nothing() -> Result<()> {
    let (report, _) = run(&pair(&[])?.set("every", "10years").latency("1h..2h")?)?;
    assert!(Duration::from_micros(report.time_us) > Duration::from_secs(89 * 365 * 86_400));
    Ok(())
}
