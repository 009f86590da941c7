//! One end of a TCP connection, as a state machine with no I/O. Its limits and timeouts are Linux's
//! defaults, from tcp(7). Times are microseconds on the host's clock.

mod congestion;
mod connection;
mod receiver;
mod rto;
mod sender;

pub(crate) use connection::{Connection, State};

/// The payload of an Ethernet frame, less the headers and the timestamps.
pub(crate) const MSS: u64 = 1448;
/// Linux hands the network card this much at once, and so does a host with a wide window.
const LARGEST_SEGMENT: u64 = 1 << 16;
const SEND_BUFFER: u64 = 2 << 20;
const RECEIVE_BUFFER: u64 = 1 << 20;
const SECOND: u64 = 1_000_000;
