//! The rules of an emulated network, with no I/O, no runtime and no particular kind of node.
//!
//! Read [`kernel::Kernel`] first. It puts together parts that each own their state: the
//! [`schedule`], the links with their [`queue`]s, the [`machine`]s and the [`fault`]s. Whoever
//! drives it takes what is due, hands that to a node, and tells it what the node did.

mod calendar;
pub mod draw;
pub mod event;
pub mod fault;
pub mod kernel;
pub mod latency;
mod link;
pub mod machine;
pub mod prefetch;
pub mod queue;
pub mod schedule;
pub mod time;
mod watchlist;
pub mod wiring;
