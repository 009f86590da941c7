//! The search itself: breadth first, so that the first failure it meets is a shortest one.

use super::ids::Transition;
use super::intern::Id;
use super::quiet::Findings;
use super::space::Space;
use super::spec::{Abort, ExploreProgress, Options};
use super::states::States;
use super::successors::{Successors, guarded};

/// In place of the successor of a quiet state.
pub(super) const QUIET: Id = Id::MAX;

/// Progress is shown, and an interrupt heard, each time that the search has gone over this many ids
/// of states.
const STRETCH: usize = 1 << 20;
/// The memory is added up once in this many new states.
const WEIGHED_EVERY: usize = 16;

pub(super) struct Walk<'a> {
    pub(super) space: Space<'a>,
    pub(super) states: States,
    pub(super) cursor: Successors,
    /// For each state, the one from which it was found.
    parents: Vec<Id>,
    /// For each state that has been expanded, its latest successor, or [`QUIET`].
    pub(super) onward: Vec<Id>,
    pub(super) findings: Findings,
    pub(super) progress: ExploreProgress,
    pub(super) quiet_states: u64,
    /// The path to a failure, once there is one.
    pub(super) failure: Vec<Transition>,
    options: &'a Options<'a>,
    since_check_in: usize,
}

impl<'a> Walk<'a> {
    pub(super) fn new(space: Space<'a>, options: &'a Options<'a>) -> Self {
        Self {
            states: States::new(space.width()),
            space,
            cursor: Successors::default(),
            parents: Vec::new(),
            onward: Vec::new(),
            findings: Findings::default(),
            progress: ExploreProgress::default(),
            quiet_states: 0,
            failure: Vec::new(),
            options,
            since_check_in: 0,
        }
    }

    /// Visits every state, unless something stops it.
    pub(super) fn run(&mut self) -> Result<(), Abort> {
        self.cursor.state = guarded(|| self.space.first_state())?;
        self.visit(0)?;
        let mut level = 0..1;
        loop {
            for from in level.clone() {
                match self.expand(from) {
                    Err(Abort::Failure) => return self.fail(from, level.end),
                    expanded => self.onward.push(expanded?),
                }
            }
            level = level.end..self.parents.len() as Id;
            if level.is_empty() {
                return Ok(());
            }
            self.progress.depth += 1;
        }
    }

    /// Visits the successors of a state, and gives the latest, or [`QUIET`].
    #[inline]
    fn expand(&mut self, from: Id) -> Result<Id, Abort> {
        let mut latest = 0;
        self.cursor.of(self.states.get(from), &self.space);
        while let Some(goes_on) = self.cursor.next(&mut self.space) {
            if !goes_on? {
                self.quiet_states += 1;
                guarded(|| self.space.judge_end(&self.cursor.state, &mut self.findings))?;
                return Ok(QUIET);
            }
            self.progress.transitions += 1;
            latest = latest.max(self.visit(from)?);
        }
        Ok(latest)
    }

    /// The id of the state that the cursor is at.
    #[inline]
    fn visit(&mut self, parent: Id) -> Result<Id, Abort> {
        self.check_in()?;
        if let Some(known) = self.states.find_or_add(&self.cursor.state) {
            return Ok(known);
        }
        let id = self.parents.len();
        if id as u64 == self.options.most_states {
            return Err(Abort::States);
        }
        self.parents.push(parent);
        self.progress.states += 1;
        if id.is_multiple_of(WEIGHED_EVERY) && self.bytes() > self.options.most_bytes {
            return Err(Abort::Memory);
        }
        Ok(id as Id)
    }

    #[inline]
    pub(super) fn check_in(&mut self) -> Result<(), Abort> {
        self.since_check_in += self.cursor.state.len();
        if self.since_check_in >= STRETCH {
            self.since_check_in = 0;
            (self.options.progress)(self.progress);
            if self.options.interrupt.is_cancelled() {
                return Err(Abort::Interrupted);
            }
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        self.space.bytes() + self.states.bytes() + 2 * size_of_val(&self.parents[..])
    }

    /// Notes the path to the failure that the cursor is at. Going quiet is no step, so a quiet
    /// state of the same level that fails is nearer, and takes its place.
    fn fail(&mut self, from: Id, level_end: Id) -> Result<(), Abort> {
        let mut last = (from, self.cursor.transition(&self.space));
        if !self.cursor.is_idle() {
            for other in from + 1..level_end {
                self.cursor.of(self.states.get(other), &self.space);
                if !self.cursor.is_idle() {
                    continue;
                }
                match self.expand(other) {
                    Err(Abort::Failure) => {
                        last = (other, self.cursor.transition(&self.space));
                        break;
                    }
                    Err(untracked @ Abort::Untracked(_)) => return Err(untracked),
                    Err(_) => break,
                    Ok(_) => {}
                }
            }
        }
        self.failure = self.path_to(last.0);
        self.failure.push(last.1);
        Err(Abort::Failure)
    }

    /// A shortest path from the first state. Only parents are kept, so each step is found again.
    pub(super) fn path_to(&mut self, mut id: Id) -> Vec<Transition> {
        let mut path = Vec::new();
        while id != 0 {
            let parent = self.parents[id as usize];
            self.cursor.of(self.states.get(parent), &self.space);
            while self.cursor.next(&mut self.space).is_some()
                && self.cursor.state != self.states.get(id)
            {}
            path.push(self.cursor.transition(&self.space));
            id = parent;
        }
        path.reverse();
        path
    }
}
