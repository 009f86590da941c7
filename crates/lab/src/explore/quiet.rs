//! A state in which nothing more can happen, and what the checks make of it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::ids::LocalState;
use super::links::LinkModel;

/// A quiet state, as the `finally` and `sometimes` checks see it.
pub(super) struct QuietState<'a> {
    pub(super) locals: Vec<&'a LocalState>,
    pub(super) link_models: &'a [LinkModel],
    pub(super) inputs: u64,
    /// The paths that were marked, of those that the search is tracking.
    pub(super) marks: Vec<&'a str>,
    pub(super) asked: Asked,
}

/// What checks have asked about the way to a state, which the state may not record.
#[derive(Default)]
pub(super) struct Asked {
    pub(super) paths: RefCell<Vec<String>>,
    pub(super) sent: Cell<bool>,
}

/// What the quiet states so far have shown, short of a failure.
#[derive(Default)]
pub(super) struct Findings {
    /// The places of the `sometimes` checks that a quiet state has met.
    pub(super) met: BTreeSet<usize>,
    /// Those of the `finally` checks that asked how many messages were sent, and got no answer.
    pub(super) unanswered: BTreeSet<usize>,
}
