//! Leader election in a hypercube with a faulty link, after Refai and Ajlouni.
//!
//! When the leader fails, any nodes that notice it start an election. The highest id among the
//! nodes that have never led wins, whatever the delays and the timeout, even if one unknown link
//! loses any of its messages. More faults than that can stall an election, but never corrupt it.
//!
//! Read [`HypercubeElection`] and [`Settings`] first. In the source, `paper.rs` has the paper's
//! three phases, `rings.rs` a cheaper and tougher variant, `seat.rs` what tells one election from
//! the next, and `courier.rs` how both variants get round ex-leaders that have crashed.
//!
//! ```
//! use std::time::Duration;
//!
//! use hustings_hypercube_election::{ExLeader, HypercubeElection, Position, Settings, Variant};
//! use hustings_protocol::{Context, Effect, Event, NodeId, Protocol};
//!
//! let timeout = Duration::from_millis(25);
//! let settings = Settings { variant: Variant::Paper, ex_leader: ExLeader::Relay, timeout };
//!
//! // Node 1 of a 3-cube notices that the leader, node 0, has failed, and wakes its neighbours.
//! let mut node = HypercubeElection::new(Position(1), settings, Position(0));
//! let mut cx = Context::new(NodeId(42), 3);
//! node.handle(Event::Start, &mut cx);
//!
//! let sent = cx.effects().iter().filter_map(|effect| match effect {
//!     Effect::Send(port, message) => Some((port.0, HypercubeElection::kind(message).as_str())),
//!     _ => None,
//! });
//! assert!(sent.eq([(0, "Election"), (1, "Election"), (2, "Election")]));
//! ```

mod courier;
mod cube;
mod epoch;
mod group;
pub mod marks;
mod message;
mod node;
mod paper;
mod paths;
mod rings;
mod seat;
mod settings;
mod timer;
mod turn;

pub use cube::Position;
pub use epoch::Epoch;
pub use message::Message;
pub use node::{Elected, HypercubeElection, Suspect};
pub use settings::{ExLeader, Settings, Variant};
pub use timer::Timeout;
