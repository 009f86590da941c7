//! Which node has which id.

use std::ops::Range;
use std::sync::OnceLock;

use hustings_kernel::draw::{Key, shuffle};
use hustings_kernel::wiring::Wiring;
use hustings_protocol::{Directory, NodeId, Port};
use hustings_topology::NodeIndex;

/// The ids as one seed deals them.
#[derive(Debug)]
pub(crate) struct Roster {
    pub(crate) ids: Vec<NodeId>,
    lowest: u32,
    /// The nodes in order of id, once anyone has asked for one.
    nodes: OnceLock<Vec<NodeIndex>>,
    wiring: Wiring,
}

impl Roster {
    pub(crate) fn new(wiring: Wiring, key: Key) -> Self {
        // Ids begin above every generated name, so that a reader cannot take one for the other.
        let count = wiring.node_count() as u32;
        let lowest = 10_u32.pow(count.max(10).ilog10() + 1);
        let mut ids: Vec<_> = (lowest..lowest + count).map(NodeId).collect();
        shuffle(&mut ids, key);
        Self { ids, lowest, nodes: OnceLock::new(), wiring }
    }

    pub(crate) fn node(&self, id: NodeId) -> Option<NodeIndex> {
        let nodes = self.nodes.get_or_init(|| {
            let mut nodes = vec![NodeIndex(0); self.ids.len()];
            (0..).zip(&self.ids).for_each(|(at, id)| nodes[(id.0 - self.lowest) as usize].0 = at);
            nodes
        });
        nodes.get(id.0.checked_sub(self.lowest)? as usize).copied()
    }
}

impl Directory for Roster {
    fn ids(&self) -> Range<u32> {
        self.lowest..self.lowest + self.ids.len() as u32
    }

    fn neighbour(&self, id: NodeId, port: Port) -> NodeId {
        let link = self.wiring.link_at(self.node(id).expect("a node asks"), port.0);
        self.ids[self.wiring.endpoint(link).node.index()]
    }
}
