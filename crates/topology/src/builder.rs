//! Makes a simple graph out of named nodes and links as they arrive.

use std::hash::BuildHasher;
use std::time::Duration;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::limits::{check_links, check_nodes};
use crate::names::{Names, slot};
use crate::{NodeIndex, Position, Topology};

/// A topology in the making. Its errors are limits, in words for the user.
#[derive(Default)]
pub(crate) struct Builder {
    names: Names,
    topology: Topology,
}

impl Builder {
    /// The node of this name, which is added if it is new.
    pub(crate) fn node(&mut self, name: &str) -> Result<NodeIndex, String> {
        let node = NodeIndex(self.names.intern(name));
        check_nodes(self.names.len() as u64)?;
        Ok(node)
    }

    pub(crate) fn find(&self, name: &str) -> Option<NodeIndex> {
        self.names.find(name).map(NodeIndex)
    }

    pub(crate) fn node_count(&self) -> usize {
        self.names.len()
    }

    pub(crate) fn set_label(&mut self, node: NodeIndex, label: &str) {
        if label != self.names.get(node.0) {
            self.topology.labels.set(node, label);
        }
    }

    pub(crate) fn set_position(&mut self, node: NodeIndex, position: Position) {
        *slot(&mut self.topology.positions, node.index()) = Some(position);
    }

    /// Records, once, a decision that the user may want to check.
    pub(crate) fn note(&mut self, note: &str) {
        let notes = &mut self.topology.origin.notes;
        if !notes.iter().any(|earlier| earlier == note) {
            notes.push(note.to_owned());
        }
    }

    pub(crate) fn link(
        &mut self,
        ends: [NodeIndex; 2],
        latency: Option<Duration>,
    ) -> Result<(), String> {
        let Topology { links, latencies, origin, .. } = &mut self.topology;
        if ends[0] == ends[1] {
            origin.self_loops += 1;
            return Ok(());
        }
        check_links(links.len() as u64 + 1)?;
        if latency.is_some() {
            *slot(latencies, links.len()) = latency;
        }
        links.push(ends);
        Ok(())
    }

    pub(crate) fn link_names(
        &mut self,
        a: &str,
        b: &str,
        latency: Option<Duration>,
    ) -> Result<(), String> {
        let ends = [self.node(a)?, self.node(b)?];
        self.link(ends, latency)
    }

    pub(crate) fn finish(self) -> Topology {
        let mut topology =
            Topology { node_count: self.names.len(), names: Some(self.names), ..self.topology };
        topology.labels.index();
        merge_parallel_links(&mut topology);
        topology
    }
}

/// Keeps the first of each set of links between the same nodes, with the least latency that any of
/// them has.
fn merge_parallel_links(Topology { links, latencies, origin, .. }: &mut Topology) {
    let unordered = |[a, b]: [NodeIndex; 2]| (a.min(b), a.max(b));
    let hash = |ends| FixedState::default().hash_one(unordered(ends));
    if !latencies.is_empty() {
        latencies.resize(links.len(), None);
    }
    let mut places = HashTable::<u32>::with_capacity(links.len());
    let mut kept = 0;
    for read in 0..links.len() {
        let ends = links[read];
        let same = |&place: &u32| unordered(links[place as usize]) == unordered(ends);
        match places.entry(hash(ends), same, |&place| hash(links[place as usize])) {
            Entry::Occupied(first) => {
                if let Some(&Some(latency)) = latencies.get(read) {
                    let least = &mut latencies[*first.get() as usize];
                    *least = Some(least.map_or(latency, |other| other.min(latency)));
                }
            }
            Entry::Vacant(vacant) => {
                vacant.insert(kept as u32);
                links[kept] = ends;
                if !latencies.is_empty() {
                    latencies[kept] = latencies[read];
                }
                kept += 1;
            }
        }
    }
    origin.merged = links.len() - kept;
    links.truncate(kept);
    links.shrink_to_fit();
    latencies.truncate(kept);
}
