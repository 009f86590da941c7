//! Small types that carry meaning.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One end of a link, as its node sees it. A node's ports are numbered from 0.
///
/// The seed shuffles which neighbour is behind which port, except on a hypercube, where port `r`
/// leads along dimension `r`.
///
/// A message that was routed from further away arrives on the port [of](Self::of) its sender, so an
/// answer can always go to the port that a message came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Port(pub u32);

/// A node's unique id. The seed deals the ids out, so an id says nothing about where a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u32);

/// A type with no values, for a protocol that has no inputs, outputs or timers.
///
/// It is [`std::convert::Infallible`] with the serde traits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Never {}

impl Port {
    const BY_ID: u32 = 1 << 31;

    /// The port that leads to a node wherever it is, by the node's id.
    #[inline]
    pub const fn of(node: NodeId) -> Self {
        Self(Self::BY_ID | node.0)
    }

    /// The node that this is the port [of](Self::of), unless it is the end of a link.
    #[inline]
    pub const fn node(self) -> Option<NodeId> {
        if self.0 >= Self::BY_ID { Some(NodeId(self.0 - Self::BY_ID)) } else { None }
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
