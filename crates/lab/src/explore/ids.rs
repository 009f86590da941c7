//! The events and steps of a run, with each of the protocol's values replaced by its id.

use std::time::Duration;

use hustings_emulator::{Link, What};
use hustings_kernel::fault::fate::Fate;
use hustings_kernel::machine::Machine;
use hustings_protocol::Port;
use hustings_topology::NodeIndex;

use super::intern::Id;

/// A node, with all that the emulator keeps about it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct LocalState {
    pub(super) node: NodeIndex,
    pub(super) state: Id,
    pub(super) machine: Machine<Id, ()>,
    /// The machine's running timers, in rising order.
    pub(super) timers: Vec<Id>,
    pub(super) last_output: Option<Id>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum EventId {
    Start,
    Message(Port, Id),
    Input(Id),
    Timer(Id),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum CueId {
    Begin,
    Output(NodeIndex, Id),
    Quiet,
}

/// Something that the scenario or the script does to a node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ActionId {
    /// One of the scenario's starts, which may come in any order.
    FreeStart,
    Start,
    Input(Id),
    Crash,
}

/// What a script asks for.
pub(super) enum Request {
    ActionId(NodeIndex, ActionId),
    Fault(What, Option<Duration>),
}

#[derive(Clone, Copy)]
pub(super) enum StepId {
    Turn(NodeIndex, EventId),
    Crash(NodeIndex),
    Quiet,
}

/// One step of a path, with the fates that were chosen in it.
pub(super) struct Transition {
    pub(super) step: StepId,
    pub(super) fates: Vec<(Link, Fate)>,
}
