//! An [`Experiment`](hustings_emulator::Experiment) for each protocol that ships with hustings:
//! its settings, script, fault model, checks and cost bounds.
//!
//! Read [`flood`] first; it is the shortest that has a check.

mod basics;

pub use basics::{flood, gossip, heartbeat, token};
