//! Smaller graphs made from a larger one.

use std::collections::VecDeque;

use hustings_emulator::Network;
use hustings_topology::{NodeIndex, Topology};

/// Merges every other node into the nearest of `kept`, which unlike deleting it keeps the graph in
/// one piece. Also gives each node's heir; a component with no kept node has none, and is gone.
pub(super) fn contract(
    network: &Network,
    kept: &[NodeIndex],
) -> (Topology, Vec<Option<NodeIndex>>) {
    let mut heirs = vec![None; network.node_count()];
    kept.iter().for_each(|&node| heirs[node.index()] = Some(node));
    let mut frontier = VecDeque::from_iter(kept.iter().copied());
    while let Some(node) = frontier.pop_front() {
        for neighbour in network.links_from(node).map(|link| network.target(link)) {
            if heirs[neighbour.index()].is_none() {
                heirs[neighbour.index()] = heirs[node.index()];
                frontier.push_back(neighbour);
            }
        }
    }
    let whole = network.topology();
    let links =
        whole.links().iter().filter_map(|[a, b]| Some([heirs[a.index()]?, heirs[b.index()]?]));
    (subgraph(whole, kept.iter().copied(), links), heirs)
}

/// These nodes, under their names and in this order, with these links.
pub(super) fn subgraph(
    whole: &Topology,
    nodes: impl Iterator<Item = NodeIndex>,
    links: impl Iterator<Item = [NodeIndex; 2]>,
) -> Topology {
    let declared = nodes.map(|node| [node, node]);
    Topology::from_links(declared.chain(links).map(|[a, b]| (whole.name(a), whole.name(b))))
}
