//! What tells trees apart, and ranks them.

use std::fmt;

use hustings_protocol::NodeId;
use serde::{Deserialize, Serialize};

/// How often a tree has doubled: one of level l has at least 2^l nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Level(pub u8);

/// A tree's name. Names compare by level and then by id, and a tree hooks only on a higher one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name {
    /// The tree's level.
    pub level: Level,
    /// The id of its root.
    pub root: NodeId,
}

impl Name {
    /// The name of a node that is a tree by itself.
    pub(crate) fn alone(id: NodeId) -> Self {
        Self { level: Level(0), root: id }
    }

    /// The name that a tree takes when one of its own level has hooked on it.
    pub(crate) fn raised(self) -> Self {
        Self { level: Level(self.level.0.saturating_add(1)), ..self }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "(level {}, id {})", self.level.0, self.root)
    }
}
