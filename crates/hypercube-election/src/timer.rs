//! The only timer: how long to wait for an answer.

use crate::cube::{Link, Links, Position};

/// The three phases of an election. In each, a position awaits at most one answer on a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    /// The news that the leader has failed spreads.
    Waking,
    /// The ids flow towards the root.
    Gathering,
    /// The result spreads from the root.
    Announcing,
}

/// The name of a timer: who awaits an answer, to what, and on which link.
///
/// It names no epoch, because a new election cancels the timers of the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Timeout {
    pub(crate) seat: Position,
    pub(crate) phase: Phase,
    pub(crate) link: Link,
}

/// The links on which a position awaits an answer, by phase: its running timers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Pending([Links; 3]);

impl Pending {
    pub(crate) fn of(&mut self, phase: Phase) -> &mut Links {
        &mut self.0[phase as usize]
    }

    pub(crate) fn into_timeouts(self, seat: Position) -> impl Iterator<Item = Timeout> {
        let phases = [Phase::Waking, Phase::Gathering, Phase::Announcing].into_iter().zip(self.0);
        phases.flat_map(move |(phase, links)| links.map(move |link| Timeout { seat, phase, link }))
    }
}
