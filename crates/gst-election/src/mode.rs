//! How large a connected part of the network must be to elect.

use hustings_act::{Alpha, Settings};
use serde::{Deserialize, Serialize};

/// The trade between what an election survives and what it costs. Both modes are equally safe.
///
/// ```
/// use hustings_gst_election::Mode;
///
/// assert_eq!(Mode::Majority.quorum(100), 51);
/// assert_eq!(Mode::Paper.quorum(100), 81);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Any strict majority elects: a root counts ever more exactly as it nears one.
    #[default]
    Majority,
    /// The paper's: the count keeps one accuracy, so only more than 80% is sure to elect.
    Paper,
}

impl Mode {
    /// The fewest connected nodes, out of `nodes`, that are sure to elect once one of them wakes.
    pub fn quorum(self, nodes: u32) -> u32 {
        let sure_share = match self {
            Self::Majority => 1.0,
            Self::Paper => Alpha::QUARTER.accuracy(),
        };
        (f64::from(nodes) / (2.0 * sure_share)) as u32 + 1
    }

    /// How each tree counts itself.
    pub(crate) fn counting(self, nodes: u32) -> Settings {
        let goal = match self {
            Self::Majority => self.quorum(nodes),
            Self::Paper => 0,
        };
        Settings { alpha: Alpha::QUARTER, goal }
    }
}
