//! A slow and obvious search, which copies whole states and tells them apart by their text.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use hustings::tools::Plan;
use hustings::{Context, Effect, Event, Experiment, Link, Network, NodeIndex, Protocol, Scenario};

/// What every link may do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wire {
    pub loses: bool,
    pub duplicates: bool,
    pub reorders: bool,
}

impl Wire {
    pub fn on(self, topology: &str) -> Scenario {
        let lines = [
            (self.loses, "lose 1% all"),
            (self.duplicates, "duplicate 1% all"),
            (self.reorders, "reorder all"),
        ];
        let lines: Vec<_> = lines.iter().filter(|(is_on, _)| *is_on).map(|line| line.1).collect();
        super::on(topology, &lines)
    }
}

#[derive(Clone, Debug)]
struct State<P: Protocol> {
    nodes: Vec<(P, Option<P::Output>)>,
    to_start: BTreeSet<NodeIndex>,
    timers: BTreeMap<(NodeIndex, String), P::Timer>,
    links: BTreeMap<Link, Vec<P::Message>>,
}

/// How many states there are, and how many of them are quiet.
pub fn count<P: Protocol + Clone + Debug>(
    experiment: &Experiment<P>,
    scenario: &Scenario,
    wire: Wire,
) -> (u64, u64) {
    let plan = Plan::new(experiment, scenario).unwrap();
    let setup = plan.setup(scenario.seed).unwrap();
    let network = &setup.network;
    let mut stack = vec![State {
        nodes: network.nodes().map(|n| (plan.experiment().build_node(network, n), None)).collect(),
        to_start: setup.starts.iter().map(|&(node, _)| node).collect(),
        timers: BTreeMap::new(),
        links: network.links().map(|link| (link, Vec::new())).collect(),
    }];
    let (mut seen, mut quiet) = (BTreeSet::new(), 0);
    while let Some(mut state) = stack.pop() {
        if wire.reorders {
            state.links.values_mut().for_each(|queue| queue.sort_by_key(|m| format!("{m:?}")));
        }
        if seen.insert(format!("{state:?}")) {
            let events = state.events(network, wire);
            quiet += u64::from(events.is_empty());
            for (rest, node, event) in events {
                stack.extend(rest.handle(node, event, network, wire));
            }
        }
    }
    (seen.len() as u64, quiet)
}

impl<P: Protocol + Clone> State<P> {
    /// Each event that can come next, with the state that is left without it.
    fn events(&self, network: &Network, wire: Wire) -> Vec<(Self, NodeIndex, Event<P>)> {
        let mut events = Vec::new();
        for &node in &self.to_start {
            let mut rest = self.clone();
            rest.to_start.remove(&node);
            events.push((rest, node, Event::Start));
        }
        for (key, timer) in &self.timers {
            let mut rest = self.clone();
            rest.timers.remove(key);
            events.push((rest, key.0, Event::Timer(timer.clone())));
        }
        for (link, queue) in &self.links {
            for at in (0..queue.len()).filter(|&at| at == 0 || wire.reorders) {
                let (mut rest, (node, port)) = (self.clone(), network.far_end(*link));
                let message = rest.links.get_mut(link).unwrap().remove(at);
                events.push((rest, node, Event::Message(port, message)));
            }
        }
        events
    }

    fn handle(mut self, node: NodeIndex, event: Event<P>, net: &Network, wire: Wire) -> Vec<Self> {
        let mut cx = Context::new(net.id(node), net.degree(node));
        self.nodes[node.index()].0.handle(event, &mut cx);
        let arrivals = usize::from(!wire.loses)..=1 + usize::from(wire.duplicates);
        let mut states = vec![self];
        for effect in cx.drain() {
            for mut state in std::mem::take(&mut states) {
                match effect.clone() {
                    Effect::Send(port, message) => {
                        states.extend(arrivals.clone().map(|count| {
                            let mut state = state.clone();
                            let queue = state.links.get_mut(&net.link_at(node, port)).unwrap();
                            queue.extend(vec![message.clone(); count]);
                            state
                        }));
                        continue;
                    }
                    Effect::Output(output) => state.nodes[node.index()].1 = Some(output),
                    Effect::SetTimer(_, t) => _ = state.timers.insert((node, format!("{t:?}")), t),
                    Effect::CancelTimer(t) => _ = state.timers.remove(&(node, format!("{t:?}"))),
                    _ => {}
                }
                states.push(state);
            }
        }
        states
    }
}
