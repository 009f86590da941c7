//! What the world outside has yet to do, and in which orders it may do it.

use std::time::Duration;

use hustings_topology::NodeIndex;

use super::intern::Id;

/// Something that the scenario or the script does to a node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Errand {
    /// One of the scenario's starts, which may come in any order.
    FreeStart,
    Start,
    Input(Id),
    Crash,
}

/// An errand that is still to come.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Entry {
    /// Counted from when it was asked for.
    pub(super) delay: Duration,
    pub(super) node: NodeIndex,
    pub(super) errand: Errand,
}

impl Entry {
    /// Sorts entries that were asked for at one instant. Faults come before all else of their time.
    pub(super) fn rank(&self) -> (Duration, bool) {
        (self.delay, self.errand != Errand::Crash)
    }
}

/// The places of the entries that can come next, in an agenda that is in order of asking.
///
/// The time between two askings can be anything. So an entry waits only for those that were asked
/// for before it with no longer a delay.
pub(super) fn ready(agenda: &[Entry]) -> impl Iterator<Item = usize> {
    let mut soonest = None;
    (0..agenda.len()).filter(move |&at| {
        let rank = agenda[at].rank();
        let is_soonest = soonest.is_none_or(|soonest| rank < soonest);
        if is_soonest {
            soonest = Some(rank);
        }
        is_soonest || agenda[at].errand == Errand::FreeStart
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ready_of(agenda: &[(u64, Errand)]) -> Vec<usize> {
        let entry =
            |&(ms, errand)| Entry { delay: Duration::from_millis(ms), node: NodeIndex(0), errand };
        ready(&agenda.iter().map(entry).collect::<Vec<_>>()).collect()
    }

    #[test]
    fn an_entry_passes_only_those_that_a_run_could_have_after_it() {
        let input = Errand::Input(0);
        assert_eq!(ready_of(&[(0, input), (0, input), (5, input)]), [0]);
        assert_eq!(ready_of(&[(5, input), (2, input), (3, input)]), [0, 1]);
        assert_eq!(ready_of(&[(5, input), (5, Errand::Crash)]), [0, 1]);
    }

    #[test]
    fn the_scenarios_starts_wait_for_nothing() {
        let start = Errand::FreeStart;
        assert_eq!(ready_of(&[(0, start), (0, Errand::Input(0)), (9, start)]), [0, 2]);
    }
}
