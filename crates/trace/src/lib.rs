//! What happened in a run, one [`Record`] to a line of JSON.
//!
//! Read [`Event`] and [`Trace`] first.

mod error;
mod reader;
mod record;
mod trace;
mod writer;

pub use error::Error;
pub use reader::Reader;
pub use record::{Check, Event, FaultTarget, Header, NodeInfo, Position, Record};
pub use trace::Trace;
pub use writer::Writer;
