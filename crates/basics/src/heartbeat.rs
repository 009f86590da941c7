//! Numbered beats at a steady pace: a probe that shows what a fault does.

use std::time::Duration;

use hustings_protocol::{Context, Event, Never, NodeId, Protocol};
use serde::Serialize;

/// A node that, once started, sends `count` beats on every link, or to one node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Heartbeat {
    every: Duration,
    count: u64,
    sent: u64,
    bytes: Option<u32>,
    to: Option<NodeId>,
}

/// The only message.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Beat {
    /// The beat's number, from 0.
    pub n: u64,
    /// Its size on a link, if that is not the size of its number.
    #[serde(skip)]
    pub bytes: Option<u32>,
}

/// The only timer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NextBeat;

impl Heartbeat {
    /// A node whose first beat goes out at its start.
    pub fn new(every: Duration, count: u64) -> Self {
        Self { every, count, sent: 0, bytes: None, to: None }
    }

    /// Gives its beats this size.
    pub fn bytes(self, bytes: Option<u32>) -> Self {
        Self { bytes, ..self }
    }

    /// Sends its beats to this node alone.
    pub fn to(self, to: Option<NodeId>) -> Self {
        Self { to, ..self }
    }
}

impl Protocol for Heartbeat {
    type Message = Beat;
    type Input = Never;
    type Output = Never;
    type Timer = NextBeat;

    #[inline]
    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Start | Event::Timer(NextBeat) if self.sent < self.count => {
                let beat = Beat { n: self.sent, bytes: self.bytes };
                match self.to {
                    Some(node) => cx.send_to(node, beat),
                    None => cx.broadcast(beat),
                }
                self.sent += 1;
                if self.sent < self.count {
                    cx.set_timer(self.every, NextBeat);
                }
            }
            Event::Start | Event::Timer(NextBeat) | Event::Message(..) => {}
        }
    }

    fn size(beat: &Beat) -> Option<usize> {
        beat.bytes.map(|bytes| bytes as usize)
    }
}

#[cfg(test)]
mod tests {
    use hustings_protocol::{Effect, Port};

    use super::*;

    #[test]
    fn no_timer_follows_the_last_beat() {
        let every = Duration::from_millis(10);
        let (mut node, mut cx) = (Heartbeat::new(every, 2), Context::new(NodeId(1), 1));
        node.handle(Event::Start, &mut cx);
        node.handle(Event::Timer(NextBeat), &mut cx);
        let beat = |n| Effect::Send(Port(0), Beat { n, bytes: None });
        assert_eq!(cx.effects(), [beat(0), Effect::SetTimer(every, NextBeat), beat(1)]);
    }
}
