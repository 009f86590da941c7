//! What no run of a search tested.

use std::collections::BTreeSet;

use hustings_emulator::{FaultId, Gap, Untested};
use hustings_kernel::fault::Impairment;
use hustings_kernel::fault::fate::Fate;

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
        let (fault, nodes) = (placed.for_kernel(0), placed.scope.nodes());
        let mut can_hit =
            !nodes.is_empty() || matches!(fault.impairment, Impairment::Hold | Impairment::Reorder);
        Fate::of([(FaultId(place), &fault)].into_iter(), |_, _| true, |_| 0, |_| can_hit = true);
        let arriving = nodes
            .iter()
            .flat_map(|&node| network.links_from(node))
            .map(|link| network.reverse(link));
        let is_used =
            arriving.chain(placed.links(network)).any(|link| used.contains(&link.index()))
                || setup.inputs.iter().any(|(to, _)| nodes.contains(to));
        if !(can_hit && is_used) {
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
