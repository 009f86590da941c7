//! The states that can follow one state: each move, with each choice of fates.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::ids::Transition;
use super::intern::Id;
use super::links::Choices;
use super::space::{Move, Space};
use super::spec::Abort;
use hustings_emulator::{Error, Unsearchable};

/// A cursor over the successors of a state. It keeps its buffers from one state to the next.
#[derive(Default)]
pub(super) struct Successors {
    from: Vec<Id>,
    moves: Vec<Move>,
    /// How many of the moves have been begun.
    begun: usize,
    choices: Choices,
    /// The successor that the cursor is at.
    pub(super) state: Vec<Id>,
}

impl Successors {
    #[inline]
    pub(super) fn of(&mut self, state: &[Id], space: &Space<'_>) {
        state.clone_into(&mut self.from);
        space.moves(state, &mut self.moves);
        self.begun = 0;
        self.choices.clear();
    }

    /// Whether nothing is left to do but tell the script so.
    pub(super) fn is_idle(&self) -> bool {
        self.moves == [Move::Quiet]
    }

    /// Moves on to the next successor, and says whether the run goes on from it.
    #[inline]
    pub(super) fn next(&mut self, space: &mut Space<'_>) -> Option<Result<bool, Abort>> {
        if !self.choices.advance() {
            self.begun += 1;
        }
        let next = *self.moves.get(self.begun - 1)?;
        self.state.clone_from(&self.from);
        Some(guarded(|| space.apply(next, &mut self.choices, &mut self.state)))
    }

    /// The step to the successor that the cursor is at.
    pub(super) fn transition(&self, space: &Space<'_>) -> Transition {
        let step = space.step(&self.from, self.moves[self.begun - 1]);
        Transition { step, fates: self.choices.chosen(&space.link_models) }
    }
}

/// A panic in a handler, a check or the script is a failure like any other.
#[inline]
pub(super) fn guarded<T>(work: impl FnOnce() -> Result<T, Abort>) -> Result<T, Abort> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        Err(payload.downcast().map_or(Abort::Failure, |it: Box<Unsearchable>| {
            Error::invalid(format_args!("{}, so explore cannot search it. Use a sweep", it.0))
                .into()
        }))
    })
}
