//! Carrying a scenario over to a topology in which some of its nodes have other names.

use std::collections::BTreeSet;

use hustings_emulator::{Fault, Links, Scenario, Starts, What};

use super::faults::set_links;

/// Renames every node that a scenario names. Several nodes may become one; a fault whose link then
/// has only one end is dropped, and so is all that names a node which gets no name.
pub(super) fn rename(scenario: &mut Scenario, name: &dyn Fn(&str) -> Option<String>) {
    scenario.faults.retain_mut(|fault| rename_fault(fault, name).is_some());
    scenario.inputs.retain_mut(|input| name(&input.node).map(|new| input.node = new).is_some());
    if let Some(Starts::List(starts)) = &mut scenario.start {
        let mut seen = BTreeSet::new();
        let renamed = starts.iter().filter_map(|(node, time)| Some((name(node)?, *time)));
        *starts = renamed.filter(|(node, _)| seen.insert(node.clone())).collect();
    }
}

fn rename_fault(fault: &mut Fault, name: &dyn Fn(&str) -> Option<String>) -> Option<()> {
    let ends = |a: &str, b: &str| name(a).zip(name(b)).filter(|(a, b)| a != b);
    match fault.what.clone() {
        What::Crash(node) => fault.what = What::Crash(name(&node)?),
        What::Partition(nodes) => {
            let side: BTreeSet<_> = nodes.iter().filter_map(|node| name(node)).collect();
            side.first()?;
            fault.what = What::Partition(side.into_iter().collect());
        }
        what => match what.links() {
            Some(Links::Between(a, b)) => {
                set_links(fault, ends(a, b).map(|(a, b)| Links::Between(a, b))?);
            }
            Some(Links::OneWay(a, b)) => {
                set_links(fault, ends(a, b).map(|(a, b)| Links::OneWay(a, b))?);
            }
            _ => {}
        },
    }
    Some(())
}
