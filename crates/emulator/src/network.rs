//! A topology as one seed wires it: ids dealt, ports shuffled and latencies laid on the links.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use hustings_protocol::{NodeId, NodeRng, Port};
use hustings_topology::{NodeIndex, Topology};

use crate::draw::{Key, shuffle};
use crate::scenario::Sampler;
use crate::time::{Micros, micros};
use crate::{Latency, Result};

/// One direction of a link. The links that leave a node are numbered together, in port order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Link(pub(crate) u32);

impl Link {
    /// Its place in [`Network::links`].
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The network of one run. Experiments see all of it; handlers see none of it.
#[derive(Clone, Debug)]
pub struct Network {
    topology: Arc<Topology>,
    seed: u64,
    ids: Vec<NodeId>,
    /// For each node its first link, and then the number of links.
    first_links: Vec<u32>,
    /// For each link, where it arrives.
    far_ends: Vec<(u32, u32)>,
    latency: Sampler,
    /// For each link a latency that overrides the model; empty if none has one.
    own_latencies: Vec<Option<Micros>>,
    longest_latency: Micros,
    latency_key: Key,
    node_key: Key,
}

impl Network {
    pub(crate) fn new(topology: Arc<Topology>, seed: u64) -> Self {
        let mut network = Self {
            topology,
            seed,
            ids: Vec::new(),
            first_links: Vec::new(),
            far_ends: Vec::new(),
            latency: Sampler::fixed(0),
            own_latencies: Vec::new(),
            longest_latency: 0,
            latency_key: Key::default(),
            node_key: Key::default(),
        };
        network.reseed(seed);
        network
    }

    /// Wires the same topology for another seed.
    pub(crate) fn reseed(&mut self, seed: u64) {
        self.seed = seed;
        self.latency_key = Key::new(seed, "latency");
        self.node_key = Key::new(seed, "nodes");
        // Ids begin above every generated name, so that a reader cannot take one for the other.
        let count = self.topology.node_count() as u32;
        let lowest = 10_u32.pow(count.max(10).ilog10() + 1);
        self.ids.clear();
        self.ids.extend((lowest..lowest + count).map(NodeId));
        shuffle(&mut self.ids, Key::new(seed, "ids"));
        if self.first_links.is_empty() {
            self.number_links();
        } else if self.keeps_port_order() {
            return;
        }
        let (first, mut far_ends) =
            (&self.first_links, vec![(0, 0); 2 * self.topology.links().len()]);
        for (&[a, b], [port_a, port_b]) in self.topology.links().iter().zip(self.ports()) {
            far_ends[(first[a.index()] + port_a) as usize] = (b.0, port_b);
            far_ends[(first[b.index()] + port_b) as usize] = (a.0, port_a);
        }
        self.far_ends = far_ends;
    }

    fn keeps_port_order(&self) -> bool {
        self.topology.hypercube_dimension().is_some()
    }

    fn number_links(&mut self) {
        let mut first = vec![0; self.topology.node_count() + 1];
        for node in self.topology.links().as_flattened() {
            first[node.index() + 1] += 1;
        }
        for node in 1..first.len() {
            first[node] += first[node - 1];
        }
        self.first_links = first;
    }

    /// For each link of the topology, the ports that the seed gives its two ends.
    fn ports(&self) -> impl Iterator<Item = [u32; 2]> {
        let (links, first) = (self.topology.links(), &self.first_links);
        let mut shuffled = Vec::new();
        if !self.keeps_port_order() {
            let key = Key::new(self.seed, "ports");
            shuffled.reserve_exact(2 * links.len());
            for (node, range) in (0..).zip(first.windows(2)) {
                shuffled.extend(0..range[1] - range[0]);
                shuffle(&mut shuffled[range[0] as usize..], key.narrow(node));
            }
        }
        let mut next = first.clone();
        links.iter().map(move |&[a, b]| {
            [a.index(), b.index()].map(|node| {
                let place = next[node];
                next[node] += 1;
                shuffled.get(place as usize).copied().unwrap_or(place - first[node])
            })
        })
    }

    /// For each link of the topology, the way from its first end to its second, and the way back.
    pub(crate) fn directions(&self) -> impl Iterator<Item = [Link; 2]> {
        let links = self.topology.links().iter().zip(self.ports());
        links.map(|(ends, ports)| [0, 1].map(|end| self.link_at(ends[end], Port(ports[end]))))
    }

    /// With no model given, a link keeps the latency that its file gave it.
    pub(crate) fn set_latency(&mut self, latency: Option<Latency>) -> Result<()> {
        self.latency = latency.unwrap_or_default().sampler()?;
        let own: Option<Cow<'_, [_]>> = match latency {
            None => self.topology.link_latencies().map(Cow::from),
            Some(Latency::Geo) => {
                Some(self.topology.geo_latencies()?.into_iter().map(|geo| [Some(geo); 2]).collect())
            }
            Some(_) => None,
        };
        let mut own_latencies = Vec::new();
        if let Some(own) = own {
            own_latencies.resize(self.far_ends.len(), None);
            for (link, latency) in self.directions().flatten().zip(own.as_flattened()) {
                own_latencies[link.index()] = latency.map(micros);
            }
        }
        let modelled = self.latency.longest();
        let longest = own_latencies.iter().map(|own| own.unwrap_or(modelled)).max();
        self.longest_latency = longest.unwrap_or(modelled);
        self.own_latencies = own_latencies;
        Ok(())
    }

    /// The latency of the message at `place` in the link's own stream of draws.
    #[inline(always)]
    pub(crate) fn draw_latency(&self, link: Link, place: u64) -> Micros {
        match self.own_latencies.get(link.index()) {
            Some(&Some(own)) => own,
            _ => self.latency.sample(self.latency_key.at(place)),
        }
    }

    /// The mean of a few latencies from across the network.
    pub(crate) fn typical_latency(&self) -> Micros {
        let sample =
            |at: u64| self.draw_latency(Link((at * self.far_ends.len() as u64 / 16) as u32), at);
        (0..16).map(sample).sum::<Micros>() / 16
    }

    /// No message takes longer than this, unless a fault delays it.
    pub fn longest_latency(&self) -> Duration {
        Duration::from_micros(self.longest_latency)
    }

    /// Whether every message takes the same time, unless a fault delays it.
    pub fn has_fixed_latency(&self) -> bool {
        matches!(self.latency, Sampler::Uniform { choices: 1, .. }) && self.own_latencies.is_empty()
    }

    /// The graph.
    #[inline]
    pub fn topology(&self) -> &Topology {
        &self.topology
    }

    /// The run's seed.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Random numbers for an experiment's own use. Each purpose has a stream of its own.
    pub fn rng(&self, purpose: &str) -> NodeRng {
        Key::new(self.seed, purpose).rng()
    }

    /// The random numbers that a node's handler starts from.
    #[inline]
    pub fn node_rng(&self, node: NodeIndex) -> NodeRng {
        self.node_key.narrow(node.0.into()).rng()
    }

    /// How many nodes there are.
    #[inline]
    pub fn node_count(&self) -> usize {
        self.ids.len()
    }

    /// Every node, in the topology's order.
    #[inline]
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeIndex> + Clone + use<> {
        (0..self.ids.len() as u32).map(NodeIndex)
    }

    /// A node's name.
    pub fn name(&self, node: NodeIndex) -> Cow<'_, str> {
        self.topology.name(node)
    }

    /// How a fault, a start or an input names a node: see [`Topology::reference`].
    pub fn reference(&self, node: NodeIndex) -> Cow<'_, str> {
        self.topology.reference(node)
    }

    /// A node's name for people: with its label, if it has one.
    pub fn describe(&self, node: NodeIndex) -> String {
        let name = self.name(node);
        match self.topology.label(node) {
            Some(label) if label != name => format!("{name} ({label})"),
            _ => name.into_owned(),
        }
    }

    /// A node's id.
    #[inline]
    pub fn id(&self, node: NodeIndex) -> NodeId {
        self.ids[node.index()]
    }

    /// The node that has this id. It looks through all of them.
    pub fn node_with_id(&self, id: NodeId) -> Option<NodeIndex> {
        self.nodes().find(|&node| self.id(node) == id)
    }

    /// How many ports a node has.
    #[inline]
    pub fn degree(&self, node: NodeIndex) -> u32 {
        self.first_links[node.index() + 1] - self.first_links[node.index()]
    }

    /// Both directions of every link.
    pub fn links(&self) -> impl ExactSizeIterator<Item = Link> + use<> {
        (0..self.far_ends.len() as u32).map(Link)
    }

    /// The links that leave a node, in port order.
    pub fn links_from(&self, node: NodeIndex) -> impl ExactSizeIterator<Item = Link> + use<> {
        (self.first_links[node.index()]..self.first_links[node.index() + 1]).map(Link)
    }

    /// The link that leaves a node by a port.
    #[inline]
    pub fn link_at(&self, node: NodeIndex, port: Port) -> Link {
        Link(self.first_links[node.index()] + port.0)
    }

    /// The link that arrives at a node's port.
    #[inline]
    pub(crate) fn link_into(&self, node: NodeIndex, port: Port) -> Link {
        self.reverse(self.link_at(node, port))
    }

    /// The link from one node to another, if they are neighbours.
    pub fn link(&self, from: NodeIndex, to: NodeIndex) -> Option<Link> {
        // Searching from the smaller end keeps the hub of a star cheap.
        if self.degree(from) > self.degree(to) {
            return self.link(to, from).map(|link| self.reverse(link));
        }
        self.links_from(from).find(|&link| self.target(link) == to)
    }

    /// The node that a link leads to, and the port by which it arrives.
    #[inline]
    pub fn far_end(&self, link: Link) -> (NodeIndex, Port) {
        let (node, port) = self.far_ends[link.index()];
        (NodeIndex(node), Port(port))
    }

    #[inline]
    pub(crate) fn fetch_far_end(&self, link: Link) {
        crate::world::fetch(self.far_ends.as_ptr().wrapping_add(link.index()));
    }

    /// The node that a link leads to.
    #[inline]
    pub fn target(&self, link: Link) -> NodeIndex {
        self.far_end(link).0
    }

    /// The node that a link leaves.
    pub fn source(&self, link: Link) -> NodeIndex {
        self.target(self.reverse(link))
    }

    /// The same link the other way.
    #[inline]
    pub fn reverse(&self, link: Link) -> Link {
        let (node, port) = self.far_end(link);
        self.link_at(node, port)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use hustings_topology::Spec;

    use super::*;

    fn network(spec: &str, seed: u64) -> Network {
        let topology = spec.parse::<Spec>().unwrap().build(seed, &Default::default()).unwrap();
        Network::new(Arc::new(topology), seed)
    }

    #[test]
    fn every_link_of_the_topology_is_wired_both_ways() {
        for seed in 0..20 {
            let network = network("random:12:30", seed);
            assert_eq!(network.links().len(), 60);
            for &[a, b] in network.topology().links() {
                let link = network.link(a, b).unwrap();
                assert_eq!((network.source(link), network.target(link)), (a, b));
                assert_eq!(network.link(b, a), Some(network.reverse(link)));
            }
        }
    }

    #[test]
    fn a_link_keeps_its_own_latency_however_the_ports_are_shuffled() {
        let table = b"source,target,latency\na,b,1ms\nc,a,2ms\na,d,30ms\nb,c,4ms\nc,b,5ms\n";
        let topology = Arc::new(Topology::from_bytes("t.csv", table, &Default::default()).unwrap());
        for seed in 0..20 {
            let mut network = Network::new(topology.clone(), seed);
            network.set_latency(None).unwrap();
            let own = [[1000; 2], [2000; 2], [30_000; 2], [4000, 5000]];
            for (&[a, b], own) in topology.links().iter().zip(own) {
                let ways = [network.link(a, b), network.link(b, a)].map(Option::unwrap);
                assert_eq!(ways.map(|link| network.draw_latency(link, 0)), own);
            }
            assert_eq!(network.longest_latency(), Duration::from_millis(30));
        }
    }

    #[test]
    fn the_seed_shuffles_ids_and_ports() {
        let (hub, networks) = (NodeIndex(0), (0..100).map(|seed| network("star:4", seed)));
        let seen: BTreeSet<_> =
            networks.map(|n| (n.id(hub), n.target(n.link_at(hub, Port(0))))).collect();
        assert_eq!(seen.len(), 4 * 3);
    }

    #[test]
    fn hypercube_ports_stay_in_dimension_order() {
        let network = network("hypercube:4", 3);
        for node in network.nodes() {
            for port in (0..4).map(Port) {
                let far_end = network.far_end(network.link_at(node, port));
                assert_eq!(far_end, (NodeIndex(node.0 ^ 1 << port.0), port));
            }
        }
    }
}
