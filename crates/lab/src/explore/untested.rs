//! What no run of a search tested.

use std::collections::BTreeSet;

use hustings_emulator::{Gap, Scope, Untested};

use super::ids::EventId;
use super::local::{Emission, LocalStates};
use super::report::ExploreReport;
use super::spec::Spec;

/// The table of turns has every event that any node handled in any run, with its effects.
pub(super) fn untested(report: &ExploreReport, locals: &LocalStates, spec: &Spec<'_>) -> Untested {
    let (setup, mut untested) = (spec.setup, Untested::default());
    let network = &setup.network;
    let has_output = locals.effects.iter().any(|effect| matches!(effect, Emission::Output(_)));
    let is_judged = report.checks.iter().map(|check| check.holds.is_some());
    untested.add_checks(spec.checks.iter().zip(is_judged), has_output);
    for (place, check) in report.sometimes.iter().enumerate().filter(|(_, check)| !check.met) {
        untested.add(Gap::NeverMet, place, &check.name);
    }

    let used = locals.effects.iter().filter_map(|effect| match effect {
        Emission::Send { link, .. } => Some(*link as usize),
        _ => None,
    });
    let used: BTreeSet<_> = used.collect();
    for (place, placed) in setup.faults.iter().enumerate() {
        let mut links = placed.links(network);
        let mut has_hit = false;
        if let Scope::Node(node) = placed.scope {
            links.iter_mut().for_each(|link| *link = network.reverse(*link));
            has_hit = setup.inputs.iter().any(|&(to, _)| to == node);
        }
        if !has_hit && !links.iter().any(|link| used.contains(&link.index())) {
            untested.add(Gap::HitNothing, place, &placed.fault);
        }
    }

    let handled: foldhash::HashSet<_> = locals.handled().collect();
    for &(node, _) in &setup.starts {
        if !handled.contains(&(node, EventId::Start)) {
            untested.add(Gap::StartNeverCame, node.index(), network.describe(node));
        }
    }
    for (place, (&(node, _), input)) in setup.inputs.iter().zip(&spec.scenario.inputs).enumerate() {
        if !handled.contains(&(node, EventId::Input(place as u32))) {
            untested.add(Gap::InputNeverCame, place, input);
        }
    }
    untested
}
