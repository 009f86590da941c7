//! A node's life: asleep, a member of some tree, and at last sure of the leader.

use hustings_protocol::{Context, Event, Kind, Never, NodeId, Port, Protocol};
use serde::Serialize;

use crate::member::Member;
use crate::{Message, Mode, Name};

/// A node of the election. It wakes when it is started or on its first message, and halts once it
/// knows the leader.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Election {
    nodes: u32,
    stage: Stage,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::large_enum_variant, reason = "a node is a member for nearly all of its messages")]
enum Stage {
    Asleep(Mode),
    Awake(Member),
    Decided { leader: NodeId, name: Name },
}

/// A node's one output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Elected {
    /// The leader's id.
    pub leader: NodeId,
}

impl Election {
    /// A node of a network of `nodes` nodes, counting those that it cannot reach.
    pub fn new(nodes: u32, mode: Mode) -> Self {
        Self { nodes, stage: Stage::Asleep(mode) }
    }

    /// The leader, once this node knows it.
    pub fn leader(&self) -> Option<NodeId> {
        match self.stage {
            Stage::Decided { leader, .. } => Some(leader),
            Stage::Asleep(_) | Stage::Awake(_) => None,
        }
    }

    /// The name of the node's tree, once it is awake. It keeps the one that it halts with.
    pub fn name(&self) -> Option<Name> {
        match &self.stage {
            Stage::Asleep(_) => None,
            Stage::Awake(member) => Some(member.name()),
            Stage::Decided { name, .. } => Some(*name),
        }
    }

    /// The node's share of its tree's count, from when it wakes until it halts.
    pub fn counter(&self) -> Option<&hustings_act::Counter> {
        match &self.stage {
            Stage::Awake(member) => Some(member.counter()),
            Stage::Asleep(_) | Stage::Decided { .. } => None,
        }
    }

    /// What follows every event: win, or go on looking for a way out of the tree.
    #[inline]
    fn settle(&mut self, cx: &mut Context<Self>) {
        if let Stage::Awake(member) = &mut self.stage {
            if member.leads_more_than(self.nodes / 2) {
                self.announce(cx.id(), None, cx);
            } else {
                member.test_next_link(cx);
            }
        }
    }

    /// The news goes over all links, not only the tree's: some nodes have yet to join it.
    fn announce(&mut self, leader: NodeId, from: Option<Port>, cx: &mut Context<Self>) {
        if let Stage::Awake(member) = &self.stage {
            self.stage = Stage::Decided { leader, name: member.name() };
            cx.output(Elected { leader });
            cx.broadcast_except(from, Message::Leader { leader });
        }
    }
}

impl Protocol for Election {
    type Message = Message;
    type Input = Never;
    type Output = Elected;
    type Timer = Never;

    #[inline]
    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        if let Stage::Asleep(mode) = self.stage {
            cx.broadcast(Message::Hello);
            self.stage = Stage::Awake(Member::alone(mode.counting(self.nodes), cx));
        }
        let Stage::Awake(member) = &mut self.stage else { return };
        match event {
            Event::Start => {}
            Event::Message(from, message) => match message {
                Message::Hello => member.on_hello(from),
                Message::Test(name) => member.on_test(from, name, cx),
                Message::Accept(name) => member.on_accept(from, name, cx),
                Message::Reject => member.on_reject(from, cx),
                Message::ReportEdge { level, core } => member.on_report_edge(from, level, core, cx),
                Message::TakeLead => member.on_take_lead(from, cx),
                Message::Connect { level } => member.on_connect(from, level, cx),
                Message::Rename { name, head } => member.on_rename(from, name, head, cx),
                Message::Act { level, message } => member.on_act(from, level, message, cx),
                Message::Leader { leader } => self.announce(leader, Some(from), cx),
            },
        }
        self.settle(cx);
    }

    #[inline]
    fn kind(message: &Message) -> Kind<'_> {
        message.kind()
    }
}
