//! The search itself: breadth first, so that the first failure it meets is a shortest one.

use super::Stop;
use super::endless::QUIET;
use super::intern::Id;
use super::quiet::Findings;
use super::space::Space;
use super::states::States;
use super::subject::Stride;
use super::successors::{Successors, guarded};
use super::{ExploreProgress, Options};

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
    pub(super) failure: Vec<Stride>,
    options: &'a Options<'a>,
    since_looking_up: usize,
}

impl<'a> Walk<'a> {
    pub(super) fn new(space: Space<'a>, findings: Findings, options: &'a Options<'a>) -> Self {
        Self {
            states: States::new(space.width()),
            space,
            cursor: Successors::default(),
            parents: Vec::new(),
            onward: Vec::new(),
            findings,
            progress: ExploreProgress::default(),
            quiet_states: 0,
            failure: Vec::new(),
            options,
            since_looking_up: 0,
        }
    }

    /// Visits every state, unless something stops it.
    pub(super) fn run(&mut self) -> Result<(), Stop> {
        self.cursor.state = guarded(|| self.space.first_state())?;
        self.visit(0)?;
        let mut level = 0..1;
        loop {
            for from in level.clone() {
                match self.expand(from) {
                    Err(Stop::Failure) => return self.fail(from, level.end),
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
    fn expand(&mut self, from: Id) -> Result<Id, Stop> {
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
    fn visit(&mut self, parent: Id) -> Result<Id, Stop> {
        self.look_up()?;
        if let Some(known) = self.states.find_or_add(&self.cursor.state) {
            return Ok(known);
        }
        let id = self.parents.len();
        if id as u64 == self.options.most_states {
            return Err(Stop::States);
        }
        self.parents.push(parent);
        self.progress.states += 1;
        if id.is_multiple_of(WEIGHED_EVERY) && self.bytes() > self.options.most_bytes {
            return Err(Stop::Memory);
        }
        Ok(id as Id)
    }

    #[inline]
    pub(super) fn look_up(&mut self) -> Result<(), Stop> {
        self.since_looking_up += self.cursor.state.len();
        if self.since_looking_up >= STRETCH {
            self.since_looking_up = 0;
            (self.options.progress)(self.progress);
            if self.options.interrupt.is_cancelled() {
                return Err(Stop::Interrupted);
            }
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        self.space.bytes() + self.states.bytes() + 2 * size_of_val(&self.parents[..])
    }

    /// Notes the path to the failure that the cursor is at. Going quiet is no step, so a quiet
    /// state of the same level that fails is nearer, and takes its place.
    fn fail(&mut self, from: Id, level_end: Id) -> Result<(), Stop> {
        let mut last = (from, self.cursor.stride(&self.space));
        if !self.cursor.is_idle() {
            for other in from + 1..level_end {
                self.cursor.of(self.states.get(other), &self.space);
                if !self.cursor.is_idle() {
                    continue;
                }
                match self.expand(other) {
                    Err(Stop::Failure) => {
                        last = (other, self.cursor.stride(&self.space));
                        break;
                    }
                    Err(untracked @ Stop::Untracked(_)) => return Err(untracked),
                    Err(_) => break,
                    Ok(_) => {}
                }
            }
        }
        self.failure = self.path_to(last.0);
        self.failure.push(last.1);
        Err(Stop::Failure)
    }

    /// A shortest path from the first state. Only parents are kept, so each step is found again.
    pub(super) fn path_to(&mut self, mut id: Id) -> Vec<Stride> {
        let mut path = Vec::new();
        while id != 0 {
            let parent = self.parents[id as usize];
            self.cursor.of(self.states.get(parent), &self.space);
            while self.cursor.next(&mut self.space).is_some()
                && self.cursor.state != self.states.get(id)
            {}
            path.push(self.cursor.stride(&self.space));
            id = parent;
        }
        path.reverse();
        path
    }
}
