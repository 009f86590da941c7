//! What the environment has yet to do, and in which orders it may do it.

use std::time::Duration;

use hustings_kernel::schedule::Rank;
use hustings_topology::NodeIndex;

use super::ids::ActionId;

/// An action that is still to come.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Entry {
    /// Counted from when it was asked for.
    pub(super) delay: Duration,
    pub(super) node: NodeIndex,
    pub(super) action: ActionId,
}

impl Entry {
    /// Sorts entries that were asked for at one instant, as the kernel's schedule does.
    pub(super) fn rank(&self) -> (Duration, Rank) {
        (self.delay, if self.action == ActionId::Crash { Rank::FaultBegins } else { Rank::Wakeup })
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
        is_soonest || agenda[at].action == ActionId::FreeStart
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ready_of(agenda: &[(u64, ActionId)]) -> Vec<usize> {
        let entry =
            |&(ms, action)| Entry { delay: Duration::from_millis(ms), node: NodeIndex(0), action };
        ready(&agenda.iter().map(entry).collect::<Vec<_>>()).collect()
    }

    #[test]
    fn an_entry_passes_only_those_that_a_run_could_have_after_it() {
        let input = ActionId::Input(0);
        assert_eq!(ready_of(&[(0, input), (0, input), (5, input)]), [0]);
        assert_eq!(ready_of(&[(5, input), (2, input), (3, input)]), [0, 1]);
        assert_eq!(ready_of(&[(5, input), (5, ActionId::Crash)]), [0, 1]);
    }

    #[test]
    fn the_scenarios_starts_wait_for_nothing() {
        let start = ActionId::FreeStart;
        assert_eq!(ready_of(&[(0, start), (0, ActionId::Input(0)), (9, start)]), [0, 2]);
    }
}
