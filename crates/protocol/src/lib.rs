//! A protocol is a state machine that does no I/O: one [`Event`] goes in and [`Effect`]s come out.
//!
//! Read [`Protocol`] and [`Context`] first. A node knows its ports, its id and what its constructor
//! was given. It cannot see the graph, the clock or which links are dead, so the same handler runs
//! in a unit test, on a virtual clock and on the real one.
//!
//! ```
//! use hustings_protocol::{Context, Effect, Event, Never, NodeId, Port, Protocol};
//!
//! /// Answers each number with the next.
//! struct Counter;
//!
//! impl Protocol for Counter {
//!     type Message = u32;
//!     type Input = Never;
//!     type Output = Never;
//!     type Timer = Never;
//!
//!     fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
//!         match event {
//!             Event::Start => cx.broadcast(0),
//!             Event::Message(port, n) => cx.send(port, n + 1),
//!         }
//!     }
//! }
//!
//! let mut cx = Context::new(NodeId(7), 2);
//! Counter.handle(Event::Message(Port(1), 41), &mut cx);
//! assert_eq!(cx.effects(), [Effect::Send(Port(1), 42)]);
//! ```

mod context;
mod kind;
mod names;

use std::fmt::Debug;
use std::hash::Hash;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use context::{Context, NodeRng};
pub use kind::{Kind, Shape};
pub use names::{Never, NodeId, Port};

/// The state of one node, and its handler.
pub trait Protocol: Sized + Send + 'static {
    /// What nodes send each other.
    type Message: Clone + Debug + Serialize + Send + Sync + 'static;
    /// What the world outside can tell a node, or [`Never`].
    type Input: Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static;
    /// What a node tells the world outside, or [`Never`].
    type Output: Clone + Debug + Serialize + Send + Sync + 'static;
    /// The names of a node's timers. With [`Never`] the compiler proves that it uses no timeouts.
    type Timer: Clone + Debug + Eq + Hash + Send + Sync + 'static;

    /// Handles one event to its end. Effects take place afterwards, in the order they were made.
    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>);

    /// The name under which a message is counted, traced and matched by `on KIND`.
    ///
    /// By default it is the name of the enum variant or of the struct.
    #[inline]
    fn kind(message: &Self::Message) -> Kind<'_> {
        Kind::of(message)
    }

    /// Takes over what survives a crash. It is called on the newly built node, with the state that
    /// the node had when it crashed. By default nothing survives.
    fn recover(&mut self, _crashed: Self) {}
}

/// Something that happens to a node.
///
/// A case whose type is [`Never`] can be left out of a `match`.
#[derive(Debug)]
pub enum Event<P: Protocol> {
    /// The node is one of the run's starters, or was one and has come back from a crash. Messages
    /// may reach it earlier.
    Start,
    /// A message has arrived on this port.
    Message(Port, P::Message),
    /// The world outside has something to say.
    Input(P::Input),
    /// A timer has run out.
    Timer(P::Timer),
}

/// Something that a handler asks for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Effect<Message, Output, Timer> {
    /// See [`Context::send`].
    Send(Port, Message),
    /// See [`Context::output`].
    Output(Output),
    /// See [`Context::set_timer`].
    SetTimer(Duration, Timer),
    /// See [`Context::cancel_timer`].
    CancelTimer(Timer),
    /// See [`Context::mark`].
    Mark(&'static str),
}

/// The [`Effect`] type of a protocol.
pub type EffectOf<P> =
    Effect<<P as Protocol>::Message, <P as Protocol>::Output, <P as Protocol>::Timer>;
