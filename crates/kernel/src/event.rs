//! What passes through the kernel: packets, wake-ups, and the records that observers hear.

use std::fmt::Debug;
use std::hash::Hash;

use derive_where::derive_where;
use hustings_topology::NodeIndex;

use crate::fault::{FaultId, Verb};
use crate::time::Micros;
use crate::wiring::Endpoint;

/// The values that one kind of node deals in. The kernel only carries them.
pub trait Types: 'static {
    /// What a packet carries.
    type Payload: Clone + Debug + Send;
    /// The name of a timer.
    type Timer: Clone + Debug + Eq + Hash;
    /// What the world outside tells a node.
    type Input: Clone + Debug;

    /// Whether a payload counts for a fault that waits for this kind.
    fn is_kind(payload: &Self::Payload, kind: &str) -> bool;
}

/// A payload on its way.
#[derive(Clone, Debug)]
pub struct Packet<M> {
    /// Where it arrives.
    pub to: Endpoint,
    /// Its number in the run. A copy has one of its own.
    pub number: u64,
    /// What it carries.
    pub payload: M,
    /// The length of the longest chain of packets that ends with this one.
    pub(crate) depth: u32,
    pub(crate) _padding: Padding,
}

/// Spells out a [`Packet`]'s padding, so that a [`Due`] can keep its tag there and be smaller.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub(crate) enum Padding {
    Zero,
}

/// Something that falls due for a node. Faults have yet to have their say about it.
#[derive_where(Debug)]
pub enum Due<T: Types> {
    /// A packet has crossed its link.
    Packet(Packet<T::Payload>),
    /// It is the turn of the first packet in this link's queue.
    Queued(Endpoint),
    /// A timer has run out. The number tells it from a later setting of the same timer.
    Timer(NodeIndex, u64, T::Timer),
    /// A node is to start.
    Start(NodeIndex),
    /// A node is told something.
    Input(NodeIndex, Box<T::Input>),
}

impl<T: Types> Due<T> {
    /// The node that it is for.
    #[inline]
    pub fn node(&self) -> NodeIndex {
        match *self {
            Self::Packet(Packet { to, .. }) | Self::Queued(to) => to.node,
            Self::Timer(node, ..) | Self::Start(node) | Self::Input(node, _) => node,
        }
    }

    /// Its packet, if it is one.
    pub fn packet(&self) -> Option<&Packet<T::Payload>> {
        if let Self::Packet(packet) = self { Some(packet) } else { None }
    }
}

/// What a node is woken for.
#[derive_where(Clone, Debug)]
pub enum Wakeup<T: Types> {
    /// A payload has arrived at this port.
    Packet(u32, T::Payload),
    /// A timer has run out.
    Timer(T::Timer),
    /// It starts.
    Start,
    /// It is told something.
    Input(T::Input),
}

/// Something that has happened.
#[derive_where(Debug)]
pub enum Record<T: Types> {
    /// A node handles its start.
    Start(NodeIndex),
    /// A node handles a timer.
    Timer(NodeIndex, T::Timer),
    /// A node handles an input.
    Input(NodeIndex, T::Input),
    /// An input found its node crashed.
    Missed(NodeIndex, T::Input),
    /// A packet is sent.
    Send(Packet<T::Payload>),
    /// A packet is copied, and the copy has this number.
    Duplicate(Packet<T::Payload>, u64),
    /// A node handles a packet.
    Deliver(Packet<T::Payload>),
    /// A packet is dropped by a fault with this verb.
    Drop(Packet<T::Payload>, Verb),
    /// A fault begins, or with `false` ends.
    Fault(FaultId, bool),
}

/// Listens to the kernel, and has no say in what happens.
pub trait Observer<T: Types> {
    /// Something has happened. Making the record clones a value, so do that only if it is wanted.
    fn record(&mut self, time: Micros, record: impl FnOnce() -> Record<T>);
    /// A payload is being sent.
    fn sent(&mut self, payload: &T::Payload);
    /// A node has crashed.
    fn crashed(&mut self, node: NodeIndex);
}
