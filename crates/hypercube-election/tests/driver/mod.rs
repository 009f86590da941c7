//! A cube in which every hop takes one tick, and events of one tick run in the order they
//! were made.

use std::collections::BTreeMap;
use std::time::Duration;

use hustings_hypercube_election::{
    Elected, ExLeader, HypercubeElection, Position, Settings, Timeout, Variant,
};
use hustings_protocol::{Context, Effect, Event, NodeId, Port, Protocol};

/// One election. A node's position is its index in `ids`.
#[derive(Clone, Debug)]
pub(crate) struct Scenario {
    pub(crate) variant: Variant,
    pub(crate) ex_leader: ExLeader,
    pub(crate) timeout_ticks: u64,
    pub(crate) ids: Vec<u32>,
    pub(crate) failed: u32,
    pub(crate) starters: Vec<u32>,
    pub(crate) dead_links: Vec<[u32; 2]>,
    /// Whether a dead link loses only what goes from its first end to its second.
    pub(crate) one_way: bool,
}

/// What a run cost and came to.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub(crate) messages: u32,
    /// The longest chain of messages up to the last decision.
    pub(crate) steps: u32,
    /// What each node decided, and at which tick.
    pub(crate) decisions: BTreeMap<u32, (Elected, u64)>,
}

/// An event, its node, and the length of the chain of messages that led to it.
type Due = (u32, Event<HypercubeElection>, u32);

#[derive(Default)]
struct Agenda {
    events: BTreeMap<(u64, u64), Due>,
    made: u64,
}

impl Agenda {
    fn add(&mut self, tick: u64, due: Due) {
        self.made += 1;
        self.events.insert((tick, self.made), due);
    }

    fn cancel(&mut self, node: u32, timer: Timeout) {
        self.events.retain(
            |_, due| !matches!(due, (at, Event::Timer(t), _) if (*at, *t) == (node, timer)),
        );
    }
}

impl Scenario {
    pub(crate) fn run(&self) -> Outcome {
        let timeout = Duration::from_secs(self.timeout_ticks);
        let settings = Settings { variant: self.variant, ex_leader: self.ex_leader, timeout };
        let build =
            |label| HypercubeElection::new(Position(label), settings, Position(self.failed));
        let mut nodes: Vec<_> = (0..self.ids.len() as u32).map(|label| (build(label), 0)).collect();
        let (mut agenda, mut outcome) = (Agenda::default(), Outcome::default());
        self.starters.iter().for_each(|&starter| agenda.add(0, (starter, Event::Start, 0)));

        while let Some(((now, _), (at, event, chain))) = agenda.events.pop_first() {
            assert!(self.ex_leader == ExLeader::Relay || at != self.failed, "sent to the crashed");
            let (node, steps) = &mut nodes[at as usize];
            let mut cx = Context::new(NodeId(self.ids[at as usize]), self.ids.len().ilog2());
            *steps = chain.max(*steps);
            node.handle(event, &mut cx);
            for effect in cx.drain() {
                match effect {
                    Effect::Send(Port(bit), message) => {
                        outcome.messages += 1;
                        let to = at ^ 1 << bit;
                        if !self.loses(at, to) {
                            agenda
                                .add(now + 1, (to, Event::Message(Port(bit), message), *steps + 1));
                        }
                    }
                    Effect::Output(elected) => {
                        outcome.steps = outcome.steps.max(*steps);
                        assert_eq!(outcome.decisions.insert(at, (elected, now)), None, "node {at}");
                    }
                    Effect::SetTimer(after, timer) => {
                        agenda.add(now + after.as_secs(), (at, Event::Timer(timer), 0));
                    }
                    Effect::CancelTimer(timer) => agenda.cancel(at, timer),
                    Effect::Mark(_) => {}
                    other => panic!("it has no disk: {other:?}"),
                }
            }
        }
        outcome
    }

    fn loses(&self, from: u32, to: u32) -> bool {
        self.dead_links.contains(&[from, to])
            || !self.one_way && self.dead_links.contains(&[to, from])
    }

    /// Runs, and asserts that every running node decides on the highest id but the old leader's.
    pub(crate) fn elect(&self) -> Outcome {
        let outcome = self.run();
        let standing = (0..).zip(&self.ids).filter(|&(label, _)| label != self.failed);
        let (winner, &id) = standing.max_by_key(|&(_, id)| id).unwrap();
        let crashed = usize::from(self.ex_leader == ExLeader::Silent);
        assert_eq!(outcome.decisions.len(), self.ids.len() - crashed, "{self:?}");
        for (elected, _) in outcome.decisions.values() {
            assert_eq!(
                (elected.leader, elected.position),
                (NodeId(id), Position(winner)),
                "{self:?}"
            );
        }
        outcome
    }
}
