//! What a search is asked, and why it may not finish.

use hustings_emulator::{CheckInfo, Error, Scenario, Setup};
use tokio_util::sync::CancellationToken;

/// How far a search has come.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ExploreProgress {
    /// The different states found.
    pub states: u64,
    /// The steps taken between them.
    pub transitions: u64,
    /// The number of steps that lead to the states being expanded.
    pub depth: u32,
}

pub(super) struct Options<'a> {
    pub(super) most_states: u64,
    pub(super) most_bytes: usize,
    pub(super) keeps_trace: bool,
    pub(super) is_strict: bool,
    pub(super) interrupt: CancellationToken,
    pub(super) progress: Box<dyn Fn(ExploreProgress) + 'a>,
}

/// What a search needs to know that is the same for every protocol.
pub(super) struct Spec<'a> {
    pub(super) protocol: &'a str,
    pub(super) scenario: &'a Scenario,
    pub(super) setup: &'a Setup,
    pub(super) checks: &'a [CheckInfo],
    pub(super) sometimes: &'a [CheckInfo],
    pub(super) options: &'a Options<'a>,
}

/// Why a walk does not go on.
pub(super) enum Abort {
    /// A check failed or something panicked. The replay finds the words for it.
    Failure,
    /// A check asked whether this path was marked, and the states do not record that.
    Untracked(String),
    States,
    Memory,
    Interrupted,
    Refused(Box<Error>),
}

impl From<Error> for Abort {
    fn from(error: Error) -> Self {
        Self::Refused(Box::new(error))
    }
}
