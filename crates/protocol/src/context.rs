//! What a handler can see and do.

use std::fmt;
use std::time::Duration;

use rand::SeedableRng;

use crate::{Effect, EffectOf, NodeId, Port, Protocol};

/// A node's own stream of random numbers: SplitMix64, which is the same on every platform.
pub type NodeRng = rand_xoshiro::SplitMix64;

/// A handler's view of its node, and the list of the effects that it has asked for.
pub struct Context<P: Protocol> {
    id: NodeId,
    degree: u32,
    rng: NodeRng,
    effects: Vec<EffectOf<P>>,
}

impl<P: Protocol> Context<P> {
    /// The node's id.
    #[inline]
    pub fn id(&self) -> NodeId {
        self.id
    }

    /// How many ports the node has.
    #[inline]
    pub fn degree(&self) -> u32 {
        self.degree
    }

    /// The node's ports, in rising order.
    #[inline]
    pub fn ports(&self) -> impl ExactSizeIterator<Item = Port> + Clone + use<P> {
        (0..self.degree).map(Port)
    }

    /// Sends a message to the neighbour behind a port.
    ///
    /// # Panics
    ///
    /// If the node has no such port.
    #[inline]
    #[track_caller]
    pub fn send(&mut self, port: Port, message: P::Message) {
        if port.0 >= self.degree {
            no_such_port(port, self.degree);
        }
        self.effects.push(Effect::Send(port, message));
    }

    /// Sends a message on every port.
    #[inline]
    pub fn broadcast(&mut self, message: P::Message) {
        self.broadcast_except(None, message);
    }

    /// Sends a message on every port but one, which is usually the port that it came from.
    #[inline]
    pub fn broadcast_except(&mut self, except: impl Into<Option<Port>>, message: P::Message) {
        let except = except.into();
        for port in self.ports().filter(|&port| Some(port) != except) {
            self.effects.push(Effect::Send(port, message.clone()));
        }
    }

    /// Tells the world outside something: a decision, an estimate, a reply.
    #[inline]
    pub fn output(&mut self, output: P::Output) {
        self.effects.push(Effect::Output(output));
    }

    /// Asks for [`Event::Timer`](crate::Event::Timer) after a delay, rounded up to a microsecond.
    ///
    /// A timer is named by its value: setting one that is already running starts it again.
    #[inline]
    pub fn set_timer(&mut self, after: Duration, timer: P::Timer) {
        self.effects.push(Effect::SetTimer(after, timer));
    }

    /// Stops a timer, if it is running.
    #[inline]
    pub fn cancel_timer(&mut self, timer: P::Timer) {
        self.effects.push(Effect::CancelTimer(timer));
    }

    /// Notes that a rare path was taken, so that a `sometimes` check can show that a sweep
    /// got here.
    #[inline]
    pub fn mark(&mut self, path: &'static str) {
        self.effects.push(Effect::Mark(path));
    }

    /// Random numbers that the run's seed decides. Use it through [`rand::RngExt`].
    #[inline]
    pub fn rng(&mut self) -> &mut NodeRng {
        &mut self.rng
    }
}

/// For whoever drives a handler: an engine, a unit test, or a protocol that embeds another.
impl<P: Protocol> Context<P> {
    /// A context for a node with `degree` ports, whose random numbers follow from its id.
    pub fn new(id: NodeId, degree: u32) -> Self {
        Self { id, degree, rng: NodeRng::seed_from_u64(id.0.into()), effects: Vec::new() }
    }

    /// Turns this into another node's context, keeping the room it has for effects.
    #[inline]
    pub fn switch_to(&mut self, id: NodeId, degree: u32, rng: NodeRng) {
        (self.id, self.degree, self.rng) = (id, degree, rng);
    }

    /// The effects asked for since the last [`drain`](Self::drain).
    pub fn effects(&self) -> &[EffectOf<P>] {
        &self.effects
    }

    /// Takes the effects, in the order they were asked for.
    #[inline]
    pub fn drain(&mut self) -> std::vec::Drain<'_, EffectOf<P>> {
        self.effects.drain(..)
    }
}

impl<P: Protocol> fmt::Debug for Context<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("id", &self.id)
            .field("degree", &self.degree)
            .field("effects", &self.effects)
            .finish_non_exhaustive()
    }
}

#[cold]
#[track_caller]
fn no_such_port(port: Port, degree: u32) -> ! {
    panic!("sent on port {port}, but the node has {degree} ports, numbered from 0")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Event, Never};

    struct Relay;

    impl Protocol for Relay {
        type Message = u8;
        type Input = Never;
        type Output = Never;
        type Timer = Never;

        fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
            match event {
                Event::Start => cx.send(Port(3), 0),
                Event::Message(from, n) => cx.broadcast_except(from, n),
            }
        }
    }

    #[test]
    fn a_broadcast_skips_the_port_it_is_told_to() {
        let mut cx = Context::new(NodeId(1), 3);
        Relay.handle(Event::Message(Port(1), 9), &mut cx);
        assert_eq!(cx.effects(), [Effect::Send(Port(0), 9), Effect::Send(Port(2), 9)]);
    }

    #[test]
    #[should_panic(expected = "sent on port 3, but the node has 3 ports")]
    fn a_send_on_a_port_that_does_not_exist_panics() {
        Relay.handle(Event::Start, &mut Context::new(NodeId(1), 3));
    }
}
