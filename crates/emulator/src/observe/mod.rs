//! Observers. Counters are always on; the rest cost one branch while they are off.

mod counters;
mod digest;
mod recorder;
mod story;
mod tracer;

use hustings_protocol::Protocol;
use hustings_topology::NodeIndex;

pub(crate) use counters::Counters;
pub(crate) use digest::Digest;
pub(crate) use recorder::Recorder;

use crate::world::Flight;
use crate::{FaultId, Verb};

/// Something that happened in a run, in the protocol's own types.
pub(crate) enum Happening<P: Protocol> {
    Start(NodeIndex),
    Timer(NodeIndex, P::Timer),
    Input(NodeIndex, P::Input),
    Missed(NodeIndex, P::Input),
    Output(NodeIndex, P::Output),
    Send(Flight<P::Message>),
    Duplicate { number: u64, of: u64 },
    Deliver(Flight<P::Message>),
    Drop(Flight<P::Message>, Verb),
    Fault { id: FaultId, is_active: bool },
}
