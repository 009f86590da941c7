//! Counting as a protocol of its own: joins go in, and the root's estimates come out.

use std::mem;

use hustings_protocol::{Context, Event, Never, Port, Protocol};
use serde::{Deserialize, Serialize};

use crate::{Alpha, Counter, Host, Message, PortSet, Settings};

/// A node that is the tree's root, or may join the tree.
///
/// An event that makes no sense is ignored: a start anywhere but at the root, a join at the root, a
/// second join, or a join through a port that the node does not have.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Act(Stage);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Stage {
    /// Not in the tree yet. What its future children send waits in `early`.
    Outside {
        root: bool,
        alpha: Alpha,
        early: Vec<(Port, Message)>,
    },
    Inside(Counter),
}

/// The input that makes a node a new leaf. Its parent learns of it from its first message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Join {
    /// The port that leads to its parent.
    pub parent: Port,
}

/// The root's output, at its start and whenever the estimate changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Estimate {
    /// A size that the tree has certainly reached.
    pub estimate: u32,
}

impl Act {
    /// The root, which plants the tree when it is started.
    pub fn root(alpha: Alpha) -> Self {
        Self(Stage::Outside { root: true, alpha, early: Vec::new() })
    }

    /// Any other node, which waits for a [`Join`].
    pub fn leaf(alpha: Alpha) -> Self {
        Self(Stage::Outside { root: false, alpha, early: Vec::new() })
    }

    /// The node's counter, once it is in the tree.
    #[inline]
    pub fn counter(&self) -> Option<&Counter> {
        match &self.0 {
            Stage::Outside { .. } => None,
            Stage::Inside(counter) => Some(counter),
        }
    }

    #[inline]
    fn estimate(&self) -> Option<u32> {
        self.counter().filter(|counter| counter.parent().is_none()).map(Counter::estimate)
    }

    fn enter(&mut self, parent: Option<Port>, cx: &mut Context<Self>) {
        if let Stage::Outside { root, alpha, early } = &mut self.0
            && *root == parent.is_none()
        {
            let settings = Settings { alpha: *alpha, goal: 0 };
            let mut counter = Counter::start(settings, parent, true, PortSet::default(), cx);
            for (child, message) in mem::take(early) {
                counter.receive(child, message, cx);
            }
            self.0 = Stage::Inside(counter);
        }
    }
}

impl Protocol for Act {
    type Message = Message;
    type Input = Join;
    type Output = Estimate;
    type Timer = Never;

    #[inline]
    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        let before = self.estimate();
        match event {
            Event::Start => self.enter(None, cx),
            Event::Input(Join { parent }) if parent.0 < cx.degree() => self.enter(Some(parent), cx),
            Event::Input(Join { .. }) => {}
            Event::Message(from, message) => match &mut self.0 {
                Stage::Outside { early, .. } => early.push((from, message)),
                Stage::Inside(counter) => counter.receive(from, message, cx),
            },
        }
        if let Some(estimate) = self.estimate().filter(|&now| Some(now) != before) {
            cx.output(Estimate { estimate });
        }
    }
}

impl Host for Context<Act> {
    #[inline]
    fn send(&mut self, port: Port, message: Message) {
        Context::send(self, port, message);
    }

    #[inline]
    fn mark(&mut self, path: &'static str) {
        Context::mark(self, path);
    }
}
