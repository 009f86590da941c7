//! What all the nodes of one cube must agree on.

use std::time::Duration;

use crate::group::MOST_RING_LINKS;

/// How to elect. Every node of a cube must have the same variant and the same kind of ex-leader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Settings {
    /// Which algorithm runs.
    pub variant: Variant,
    /// What is left of a leader that has failed.
    pub ex_leader: ExLeader,
    /// How long to wait for an answer before sending a copy by another way. Any value is correct;
    /// one below [`Variant::hops_to_answer`] hop delays only costs messages.
    pub timeout: Duration,
}

/// The algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variant {
    /// The three phases of Refai and Ajlouni. It survives one faulty link.
    Paper,
    /// A tree of rings of eight nodes. It sends half as many messages while nothing is lost, and
    /// survives `d - 1` faulty links in a cube of dimension `d`.
    Rings,
}

/// What is left of a leader that has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExLeader {
    /// Its router works, as the paper assumes: it sends and answers like any other node, but
    /// offers no id and starts no election.
    Relay,
    /// Nothing: it has crashed, and a neighbour stands in for it. Crashed ex-leaders and faulty
    /// links together must be fewer than the cube's dimension.
    Silent,
}

impl Variant {
    /// The most hops that an answer takes when nothing is lost.
    pub fn hops_to_answer(self, ex_leader: ExLeader, dimension: u32) -> u32 {
        let between_positions = match self {
            Self::Paper => 2,
            Self::Rings => 2 * dimension + (1 << dimension.min(MOST_RING_LINKS)),
        };
        match ex_leader {
            ExLeader::Relay => between_positions,
            // Two stand-ins are up to three links apart, and a path that steps aside adds two.
            ExLeader::Silent => 5 * between_positions,
        }
    }
}
