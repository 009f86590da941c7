//! How a run is stopped before its end, and a panic turned into a failure.

use hustings_protocol::Protocol;
use hustings_topology::NodeIndex;

use super::World;
use crate::panic::{Panic, catch};
use crate::time::show_micros;
use crate::{Error, NO_PANIC};

/// Why a run cannot go on.
#[derive(Debug)]
pub(super) enum Halt {
    Failed {
        check: String,
        why: String,
        node: Option<NodeIndex>,
    },
    Limit(String),
    /// Something outside the protocol went wrong. The error is handed over once.
    Broken(Option<Error>),
    Finished,
}

impl<P: Protocol> World<P> {
    #[inline]
    pub(crate) fn is_halted(&self) -> bool {
        self.halt.is_some()
    }

    /// Stops the run. The first cause stands.
    #[cold]
    pub(super) fn stop(&mut self, halt: Halt) {
        self.halt.get_or_insert(halt);
        self.clock.interrupt();
    }

    /// Stops the run as failed, for a reason found outside the experiment's own checks.
    pub(crate) fn fail(&mut self, check: &str, why: String, node: Option<NodeIndex>) {
        self.stop(Halt::Failed { check: check.to_owned(), why, node });
    }

    /// Runs code that may call a user's. A panic fails the run instead of the process.
    #[inline(always)]
    pub(crate) fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        catch(|| work(self)).map_err(|panic| self.fail_by_panic(&panic)).ok()
    }

    #[cold]
    pub(crate) fn fail_by_panic(&mut self, panic: &Panic) {
        let network = &self.setup.network;
        let who = self.acting.map_or("a check or the script".to_owned(), |n| {
            format!("node {}", network.describe(n))
        });
        let (time, seed) = (show_micros(self.clock.now), network.seed());
        let place = panic.location.as_ref().map_or(String::new(), |at| format!(" ({at})"));
        let why = format!("{who} panicked at {time} with seed {seed}: {}{place}", panic.message);
        if !self.is_halted() {
            self.panic = Some(panic.identity());
        }
        self.fail(NO_PANIC, why, self.acting);
    }

    /// After a panic the nodes may be in any state, so nothing more is asked of them.
    pub(super) fn has_panicked(&self) -> bool {
        matches!(&self.halt, Some(Halt::Failed { check, .. }) if check == NO_PANIC)
    }
}
