//! What every message says about its election: which one it is, and who is ahead in it.

use std::fmt;
use std::sync::Arc;

use hustings_protocol::NodeId;
use serde::{Deserialize, Serialize};

use crate::cube::Position;

/// A leader's term of office. The first leader has epoch 0, and the winner of the nth election n.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Epoch(pub u32);

impl fmt::Display for Epoch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The winners of all earlier elections, which have failed in their turn.
///
/// With the first leader, whom every node knows, these are the ex-leaders, and their number gives
/// the epoch. In the first election there are none, so its messages share no memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct FailedWinners(Option<Arc<Vec<Position>>>);

impl FailedWinners {
    /// The epoch whose leader is being elected.
    pub(crate) fn epoch(&self) -> Epoch {
        Epoch(self.positions().len() as u32 + 1)
    }

    /// In rising order.
    pub(crate) fn positions(&self) -> &[Position] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn contains(&self, position: Position) -> bool {
        self.positions().binary_search(&position).is_ok()
    }

    pub(crate) fn and(&self, winner: Position) -> Self {
        debug_assert!(!self.contains(winner), "an ex-leader offers no id, so it cannot win again");
        let (lower, higher) =
            self.positions().split_at(self.positions().partition_point(|&other| other < winner));
        Self(Some(Arc::new([lower, &[winner], higher].concat())))
    }
}

/// A node that stands for election.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Candidate {
    pub(crate) id: NodeId,
    pub(crate) position: Position,
}

/// The candidate with the highest id so far: an ordered `Option<Candidate>` in eight bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Best(u64);

impl Best {
    pub(crate) const NOBODY: Self = Self(0);

    pub(crate) fn candidate(self) -> Option<Candidate> {
        let packed = self.0.checked_sub(1)?;
        Some(Candidate { id: NodeId((packed >> 32) as u32), position: Position(packed as u32) })
    }
}

impl From<Candidate> for Best {
    fn from(Candidate { id, position }: Candidate) -> Self {
        Self((u64::from(id.0) << 32 | u64::from(position.0)) + 1)
    }
}

impl fmt::Debug for Best {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.candidate() {
            Some(Candidate { id, position }) => write!(f, "id {id} at {position}"),
            None => f.write_str("nobody"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_id_decides_who_is_best_and_anybody_beats_nobody() {
        let candidates = [(0, 0), (1, 900), (2, 3), (u32::MAX, (1 << 31) - 1)]
            .map(|(id, position)| Candidate { id: NodeId(id), position: Position(position) });
        let packed = candidates.map(Best::from);
        assert!(Best::NOBODY < packed[0] && packed.is_sorted());
        assert_eq!(packed.map(Best::candidate), candidates.map(Some));
        assert_eq!(Best::NOBODY.candidate(), None);
    }

    #[test]
    fn each_failed_winner_begins_an_epoch() {
        let none = FailedWinners::default();
        let two = none.and(Position(6)).and(Position(2));
        assert_eq!((none.epoch(), two.epoch()), (Epoch(1), Epoch(3)));
        assert_eq!([2, 4, 6].map(|label| two.contains(Position(label))), [true, false, true]);
    }
}
