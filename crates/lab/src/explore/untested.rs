//! What no run of a search tested.

use std::collections::BTreeSet;

use hustings_emulator::{Gap, Scope, Untested};

use super::Terms;
use super::report::ExploreReport;
use super::seat::{Outward, Seats, Stimulus};

/// The table of turns has every event that any node handled in any run, with its effects.
pub(super) fn untested(report: &ExploreReport, seats: &Seats, terms: &Terms<'_>) -> Untested {
    let (setup, mut untested) = (terms.setup, Untested::default());
    let network = &setup.network;
    if terms.checks.is_empty() {
        untested.add(Gap::NoChecks, 0, "");
    }
    let has_output = seats.effects.iter().any(|effect| matches!(effect, Outward::Output(_)));
    for (place, (declared, check)) in terms.checks.iter().zip(&report.checks).enumerate() {
        if check.holds.is_none() {
            untested.add(Gap::NotJudged, place, &check.name);
        } else if declared.is_always && !has_output {
            untested.add(Gap::NoOutput, place, &check.name);
        }
    }
    for (place, check) in report.sometimes.iter().enumerate().filter(|(_, check)| !check.met) {
        untested.add(Gap::NeverMet, place, &check.name);
    }

    let used = seats.effects.iter().filter_map(|effect| match effect {
        Outward::Send { lane, .. } => Some(*lane as usize),
        _ => None,
    });
    let used: BTreeSet<_> = used.collect();
    for (place, placed) in setup.faults.iter().enumerate() {
        let mut links = placed.scope.links(network);
        let mut has_hit = false;
        if let Scope::Node(node) = placed.scope {
            links.iter_mut().for_each(|link| *link = network.reverse(*link));
            has_hit = setup.inputs.iter().any(|&(to, _)| to == node);
        }
        if !has_hit && !links.iter().any(|link| used.contains(&link.index())) {
            untested.add(Gap::HitNothing, place, &placed.fault);
        }
    }

    let handled: foldhash::HashSet<_> = seats.handled().collect();
    for &(node, _) in &setup.starts {
        if !handled.contains(&(node, Stimulus::Start)) {
            untested.add(Gap::StartNeverCame, node.index(), network.describe(node));
        }
    }
    for (place, (&(node, _), input)) in setup.inputs.iter().zip(&terms.scenario.inputs).enumerate()
    {
        if !handled.contains(&(node, Stimulus::Input(place as u32))) {
            untested.add(Gap::InputNeverCame, place, input);
        }
    }
    untested
}
