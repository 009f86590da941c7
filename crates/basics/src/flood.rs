//! A wave that every node passes on once.

use std::mem;

use hustings_protocol::{Context, Event, Never, Protocol};
use serde::Serialize;

/// A node of the flood.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flood {
    /// Whether the wave has come by.
    pub reached: bool,
}

/// The only message.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Wave;

/// Output once, when the wave first arrives.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Reached {
    /// Always true; it makes the output read as `{"reached": true}`.
    pub reached: bool,
}

impl Protocol for Flood {
    type Message = Wave;
    type Input = Never;
    type Output = Reached;
    type Timer = Never;

    #[inline]
    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        let from = match event {
            Event::Start => None,
            Event::Message(port, Wave) => Some(port),
        };
        if !mem::replace(&mut self.reached, true) {
            cx.output(Reached { reached: true });
            cx.broadcast_except(from, Wave);
        }
    }
}

#[cfg(test)]
mod tests {
    use hustings_protocol::{Effect, NodeId, Port};

    use super::*;

    #[test]
    fn only_the_first_wave_is_passed_on() {
        let (mut node, mut cx) = (Flood::default(), Context::new(NodeId(1), 2));
        node.handle(Event::Message(Port(0), Wave), &mut cx);
        node.handle(Event::Message(Port(1), Wave), &mut cx);
        assert_eq!(
            cx.effects(),
            [Effect::Output(Reached { reached: true }), Effect::Send(Port(1), Wave)]
        );
    }
}
