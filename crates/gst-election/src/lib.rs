//! Leader election in a network with dead links, after Awerbuch and Plotkin, with no timeouts.
//!
//! A dead link looks like a slow one, so no node can wait to hear from all its neighbours. Instead,
//! trees grow over the links that do answer, in the manner of Gallager, Humblet and Spira, and each
//! counts itself with [`hustings_act`]. The root of a tree that holds more than half of all nodes
//! is the leader: there cannot be two such trees.
//!
//! Read [`Election`] and [`Message`] first.
//!
//! ```
//! use hustings_gst_election::{Elected, Election, Mode};
//! use hustings_protocol::{Context, Effect, Event, NodeId, Protocol};
//!
//! // A node that is the whole network is a majority of it.
//! let mut cx = Context::new(NodeId(7), 0);
//! Election::new(1, Mode::Majority).handle(Event::Start, &mut cx);
//! assert_eq!(cx.effects(), [Effect::Output(Elected { leader: NodeId(7) })]);
//! ```

mod member;
mod message;
mod mode;
mod name;
mod node;

pub use message::Message;
pub use mode::Mode;
pub use name::{Level, Name};
pub use node::{Elected, Election};

/// The names that a node marks its rare paths with, beside those of [`hustings_act::marks`].
pub mod marks {
    pub use hustings_act::marks::RULED_OUT;

    /// A Test from a higher tree had to wait, and was answered when this tree was renamed.
    pub const DEFERRED_TEST_ANSWERED: &str = "a deferred Test answered";
    /// The tester was renamed while the Accept was on its way, and is no longer the lower one.
    pub const STALE_ACCEPT: &str = "a stale Accept";
    /// A message about a tree's count or edges arrived after that tree had been renamed.
    pub const OLD_LEVEL: &str = "a message from an old level";
}
