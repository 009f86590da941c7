//! Whole elections in lock step, where the number of messages and steps is exact.

mod driver;

use driver::Scenario;
use hustings_hypercube_election::{ExLeader, Variant};

/// A 3-cube in which node 1 notices that node 3, with the highest id, has failed.
fn example(variant: Variant, ex_leader: ExLeader, dead_links: &[[u32; 2]]) -> Scenario {
    Scenario {
        variant,
        ex_leader,
        timeout_ticks: 100,
        ids: vec![30, 10, 50, 80, 20, 40, 70, 60],
        failed: 3,
        starters: vec![1],
        dead_links: dead_links.to_vec(),
        one_way: false,
    }
}

/// A cube in which nothing is lost, and only a loss would run a timer out.
fn calm(variant: Variant, dimension: u32) -> Scenario {
    let ids = (0..1 << dimension).collect();
    Scenario { ids, failed: 0, timeout_ticks: 1 << 30, ..example(variant, ExLeader::Relay, &[]) }
}

fn links(dimension: u32) -> impl Iterator<Item = [u32; 2]> + Clone {
    let ends =
        (0..1 << dimension).flat_map(move |a| (0..dimension).map(move |bit| [a, a | 1 << bit]));
    ends.filter(|[a, b]| a != b)
}

/// The scenario with each node in turn as the only starter, and its neighbour as the old leader.
fn from_each_starter(scenario: Scenario) -> impl Iterator<Item = Scenario> {
    (0..scenario.ids.len() as u32).map(move |starter| Scenario {
        starters: vec![starter],
        failed: starter ^ 1,
        ..scenario.clone()
    })
}

/// The scenario with each link dead in turn: both ways, and each way alone.
fn with_each_dead_link(scenario: Scenario) -> impl Iterator<Item = Scenario> {
    links(scenario.ids.len().ilog2())
        .flat_map(|[a, b]| [([a, b], false), ([a, b], true), ([b, a], true)])
        .map(move |(link, one_way)| Scenario {
            dead_links: vec![link],
            one_way,
            ..scenario.clone()
        })
}

/// The most messages and the most steps.
fn worst(scenarios: impl IntoIterator<Item = Scenario>) -> (u32, u32) {
    let outcomes = scenarios.into_iter().map(|scenario| scenario.elect());
    outcomes.fold((0, 0), |worst, run| (worst.0.max(run.messages), worst.1.max(run.steps)))
}

#[test]
fn the_example_elects_id_70_at_an_exact_cost() {
    let costs = |variant, ex_leader| {
        [&[][..], &[[2, 6]]].map(|dead_links| worst([example(variant, ex_leader, dead_links)]))
    };
    assert_eq!(costs(Variant::Paper, ExLeader::Relay), [(34, 8), (38, 14)]);
    assert_eq!(costs(Variant::Paper, ExLeader::Silent), [(76, 12), (70, 28)]);
    assert_eq!(costs(Variant::Rings, ExLeader::Relay), [(18, 16), (163, 14)]);
}

#[test]
fn a_dead_link_delays_the_result_by_one_timeout_and_a_detour_each_way() {
    let outcome = example(Variant::Paper, ExLeader::Relay, &[[2, 6]]).elect();
    let (elected, tick) = outcome.decisions[&0];
    assert_eq!((elected.leader.0, elected.position.0, tick), (70, 6, 109));
}

#[test]
fn one_initiator_costs_5n_minus_6_messages_and_3d_steps() {
    let costs = [2, 3, 4, 5].map(|d| worst(from_each_starter(calm(Variant::Paper, d))));
    assert_eq!(costs, [(14, 6), (34, 9), (74, 12), (154, 15)]);
}

#[test]
fn a_dead_link_costs_at_most_eight_messages_more() {
    let scenarios = |d| from_each_starter(calm(Variant::Paper, d)).flat_map(with_each_dead_link);
    assert_eq!([2, 3, 4].map(|d| worst(scenarios(d))), [(22, 13), (42, 16), (82, 20)]);
}

#[test]
fn all_nodes_starting_together_cost_n_log_n_messages() {
    let all = |variant, d: u32| {
        let starters: Vec<_> = (0..1 << d).collect();
        worst((0..1 << d).map(|failed| Scenario {
            starters: starters.clone(),
            failed,
            ..calm(variant, d)
        }))
    };
    assert_eq!([3, 4, 5].map(|d| all(Variant::Paper, d)), [(59, 7), (140, 9), (317, 11)]);
    assert_eq!([3, 4, 5].map(|d| all(Variant::Rings, d)), [(30, 16), (66, 19), (138, 22)]);
}

#[test]
fn rings_cost_half_as_many_messages() {
    let costs = [2, 3, 4, 5, 6].map(|d| worst(from_each_starter(calm(Variant::Rings, d))));
    assert_eq!(costs, [(12, 9), (22, 18), (44, 22), (86, 26), (168, 30)]);
}

#[test]
fn rings_survive_any_two_dead_links_of_a_3_cube() {
    for dead_links in links(3).flat_map(|one| links(3).map(move |other| vec![one, other])) {
        worst(from_each_starter(Scenario { dead_links, ..calm(Variant::Rings, 3) }));
    }
}

#[test]
fn a_crashed_ex_leader_and_a_dead_link_are_survived_with_any_timeout() {
    for variant in [Variant::Paper, Variant::Rings] {
        for timeout_ticks in [0, 3, 1000] {
            let silent =
                Scenario { ex_leader: ExLeader::Silent, timeout_ticks, ..calm(variant, 3) };
            worst(from_each_starter(silent).flat_map(with_each_dead_link));
        }
    }
}

#[test]
fn the_advised_timeout_is_never_reached_while_nothing_is_lost() {
    for variant in [Variant::Paper, Variant::Rings] {
        for (ex_leader, d) in [ExLeader::Relay, ExLeader::Silent].map(|e| [(e, 2), (e, 5)]).concat()
        {
            for patient in from_each_starter(Scenario { ex_leader, ..calm(variant, d) }) {
                let timeout_ticks = u64::from(variant.hops_to_answer(ex_leader, d)) + 1;
                let advised = Scenario { timeout_ticks, ..patient.clone() };
                assert_eq!(worst([advised]), worst([patient]));
            }
        }
    }
}

#[test]
fn a_1_cube_elects_while_its_link_works() {
    for variant in [Variant::Paper, Variant::Rings] {
        for timeout_ticks in [0, 1000] {
            worst(from_each_starter(Scenario { timeout_ticks, ..calm(variant, 1) }));
        }
    }
}

#[test]
fn a_node_that_is_cut_off_stalls_the_election_for_all() {
    for variant in [Variant::Paper, Variant::Rings] {
        let cut_off = example(variant, ExLeader::Relay, &[[2, 6], [4, 6], [6, 7]]);
        assert!(cut_off.run().decisions.is_empty());
    }
}
