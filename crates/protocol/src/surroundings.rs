//! What a driver tells a context about its node, apart from the protocol's own types.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::NodeRng;
use crate::disk::Files;
use crate::names::{NodeId, Port};

/// A node's place in the world, as a handler may ask about it. An engine fills it in before each
/// event, and a unit test may do the same through
/// [`Context::surroundings`](crate::Context::surroundings).
#[derive(Debug)]
#[non_exhaustive]
pub struct Surroundings {
    /// The node's id.
    pub id: NodeId,
    /// How many ports it has.
    pub degree: u32,
    /// Its random numbers.
    pub rng: NodeRng,
    /// The port of the message that it is handling.
    pub arrival: Option<Port>,
    /// What its monotonic clock reads.
    pub now: Duration,
    /// How far its wall clock is off, in microseconds.
    pub skew: i64,
    /// Its files, once it has used its disk.
    pub files: Option<Box<Files>>,
    /// Who else there is.
    pub directory: Option<Arc<dyn Directory>>,
    /// Whether a handler has read a clock, which a driver without one must know.
    pub has_read_clock: AtomicBool,
}

/// The nodes of a network, by their ids.
pub trait Directory: Debug + Send + Sync {
    /// Every id. They have no gaps.
    fn ids(&self) -> Range<u32>;
    /// The neighbour behind one of a node's ports.
    fn neighbour(&self, node: NodeId, port: Port) -> NodeId;
}

/// For unit tests: the nodes with these ids, each joined to every other, with ports in order of id.
impl Directory for Range<u32> {
    fn ids(&self) -> Range<u32> {
        self.clone()
    }

    fn neighbour(&self, node: NodeId, port: Port) -> NodeId {
        let mut others = self.clone().filter(|&id| id != node.0);
        NodeId(others.nth(port.0 as usize).expect("the node has that port"))
    }
}

impl Surroundings {
    pub(crate) fn new(id: NodeId, degree: u32) -> Self {
        Self {
            id,
            degree,
            rng: rand::SeedableRng::seed_from_u64(id.0.into()),
            arrival: None,
            now: Duration::ZERO,
            skew: 0,
            files: None,
            directory: None,
            has_read_clock: AtomicBool::new(false),
        }
    }
}
