//! A state in which nothing more can happen, and what the checks make of it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::links::Lane;
use super::seat::Seat;

/// A quiet state, as the `finally` and `sometimes` checks see it.
pub(super) struct QuietState<'a> {
    pub(super) seats: Vec<&'a Seat>,
    pub(super) lanes: &'a [Lane],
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
pub(super) struct Findings {
    pub(super) rare: Vec<Rare>,
    /// The `finally` checks that asked how many messages were sent, and got no answer.
    pub(super) unanswered: BTreeSet<String>,
}

/// A `sometimes` check.
pub(super) struct Rare {
    pub(super) name: String,
    /// It only asks whether a handler has marked its name, which needs no quiet state.
    pub(super) is_mark: bool,
    pub(super) is_met: bool,
}

impl Findings {
    /// Takes the answer of the `sometimes` check at this place, which has just been asked.
    pub(super) fn note_rare(&mut self, at: usize, is_met: bool, asked: &Asked) {
        asked.sent.set(false);
        match &mut self.rare[at] {
            Rare { is_mark: true, .. } => _ = asked.paths.borrow_mut().pop(),
            rare => rare.is_met |= is_met,
        }
    }

    /// Notes that this `finally` check has just been asked.
    pub(super) fn note_judged(&mut self, check: &str, asked: &Asked) {
        if asked.sent.take() {
            self.unanswered.insert(check.to_owned());
        }
    }
}
