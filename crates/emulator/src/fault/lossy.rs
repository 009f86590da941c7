//! The loss that a topology's file gives its links, as `lose` faults that hold for the whole run.

use super::{Course, Fault, Links, Placed, Scope};
use crate::draw::Key;
use crate::{FaultReport, Network};

/// A report lists this many lossy links, and gives more than that as one line.
const LISTED: usize = 20;

/// One fault for each lossy link, or for each direction where the two differ.
pub(crate) fn link_losses(network: &Network) -> Vec<Placed> {
    let (topology, mut faults) = (network.topology(), Vec::new());
    let Some(losses) = topology.link_losses() else { return faults };
    // A stream of their own leaves the draws of a scenario's faults as they would be without them.
    let key = Key::new(network.seed(), "link loss");
    let mut lose = |percent: Option<f64>, links, scope| {
        let Some(percent) = percent.filter(|&percent| percent > 0.0) else { return };
        faults.push(Placed {
            fault: Fault::lose(percent, links),
            scope,
            draw: 0,
            from_topology: true,
            key: key.narrow(faults.len() as u64),
            course: Some(Course { begins_late: false, ends: false }),
        });
    };
    for ((ends, ways), &[there, back]) in
        topology.links().iter().zip(network.directions()).zip(losses)
    {
        let [a, b] = ends.map(|node| topology.reference(node));
        if there == back {
            lose(there, Links::between(a, b), Scope::BothWays(vec![ways[0]]));
        } else {
            lose(there, Links::one_way(&a, &b), Scope::OneWay(ways[0]));
            lose(back, Links::one_way(b, a), Scope::OneWay(ways[1]));
        }
    }
    faults
}

/// A report's lines for these faults and their hits. Their number does not grow with the network.
pub(crate) fn fault_reports<'p>(
    faults: impl Iterator<Item = (&'p Placed, u64)> + Clone,
) -> Vec<FaultReport> {
    let losses = faults.clone().filter(|(placed, _)| placed.from_topology);
    let count = losses.clone().count();
    let listed = faults.filter(|(placed, _)| count <= LISTED || !placed.from_topology);
    let summed = (count > LISTED).then(|| FaultReport {
        fault: format!("the {count} losses that the topology gives its links"),
        hit: losses.map(|(_, hit)| hit).sum(),
    });
    let line = |(placed, hit): (&Placed, u64)| FaultReport { fault: placed.fault.to_string(), hit };
    listed.map(line).chain(summed).collect()
}
