//! A token that goes round a ring: one message in flight at a time.

use hustings_protocol::{Context, Event, Never, Port, Protocol};
use serde::Serialize;

/// A node of the ring.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TokenRing {
    /// How many deliveries a token that starts here makes.
    pub hops: u64,
}

/// The only message.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Token {
    /// Deliveries still to make after this one.
    pub left: u64,
}

impl Protocol for TokenRing {
    type Message = Token;
    type Input = Never;
    type Output = Never;
    type Timer = Never;

    #[inline]
    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        let (onward, hops) = match event {
            Event::Start => (Port(0), self.hops),
            // The other port; in a ring of two there is only the one.
            Event::Message(from, Token { left }) => (Port(cx.degree() - 1 - from.0), left),
        };
        if let Some(left) = hops.checked_sub(1) {
            cx.send(onward, Token { left });
        }
    }
}

#[cfg(test)]
mod tests {
    use hustings_protocol::{Effect, NodeId};

    use super::*;

    #[test]
    fn the_token_leaves_by_the_other_port_until_it_is_spent() {
        let (mut node, mut cx) = (TokenRing { hops: 9 }, Context::new(NodeId(1), 2));
        node.handle(Event::Message(Port(0), Token { left: 1 }), &mut cx);
        node.handle(Event::Message(Port(1), Token { left: 0 }), &mut cx);
        assert_eq!(cx.effects(), [Effect::Send(Port(1), Token { left: 0 })]);
    }
}
