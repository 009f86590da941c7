//! Checks: `always` after each output, `finally` at the end, `sometimes` in at least one run.

use std::hash::Hash;
use std::sync::Arc;

use derive_where::derive_where;
use hustings_protocol::Protocol;
use hustings_topology::NodeIndex;

use super::memory::Memory;
use super::{Experiment, OfOutcome, Outcome};
use crate::{Network, Standing};

/// `Ok` if a check holds, or else why not, naming nodes and values.
pub type Verdict = Result<(), String>;

/// An output, as an `always` check sees it.
#[derive_where(Debug)]
pub struct Observed<'a, P: Protocol> {
    /// The network.
    pub network: &'a Network,
    /// The node that gave the output.
    pub node: NodeIndex,
    /// The output.
    pub output: &'a P::Output,
    /// How many inputs all nodes together have handled so far.
    pub inputs: u64,
}

impl<P: Protocol> Observed<'_, P> {
    /// The name of the node that gave the output.
    pub fn name(&self) -> String {
        self.network.name(self.node).into_owned()
    }
}

#[derive_where(Clone)]
pub(crate) struct Check<P: Protocol> {
    pub(crate) name: String,
    pub(crate) rule: Rule<P>,
}

#[derive_where(Clone)]
pub(crate) enum Rule<P: Protocol> {
    Always(Memory, Watch<P>),
    Finally(OfOutcome<P, Verdict>),
    /// No handler marks this path, as long as the faults are within the model.
    NeverMarked(&'static str),
    Sometimes(OfOutcome<P, bool>),
}

type Watch<P> = Arc<dyn Fn(&mut Memory, &Observed<'_, P>) -> Verdict + Send + Sync>;

impl<P: Protocol> Experiment<P> {
    /// Adds a check that is asked about every output, and fails the run at once.
    ///
    /// Each run gives it a fresh copy of `memory` to keep what it has seen in; `()` will do if it
    /// needs none. Ordered collections, such as `BTreeMap`, have the traits that are needed.
    pub fn always<S: Clone + Eq + Hash + Send + Sync + 'static>(
        self,
        name: &str,
        memory: S,
        check: impl Fn(&mut S, &Observed<'_, P>) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        let watch: Watch<P> = Arc::new(move |memory, observed| check(memory.get(), observed));
        self.check(name, Rule::Always(Memory::new(memory), watch))
    }

    /// Adds a check that is asked when the run has gone quiet or has reached its `until`.
    pub fn finally(
        self,
        name: &str,
        check: impl Fn(&Outcome<'_, P>) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        self.check(name, Rule::Finally(Arc::new(check)))
    }

    /// Adds a check that at least one run of a sweep should meet: proof that a rare path
    /// was reached.
    pub fn sometimes(
        self,
        name: &str,
        check: impl Fn(&Outcome<'_, P>) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.check(name, Rule::Sometimes(Arc::new(check)))
    }

    /// Adds a `sometimes` check that a handler calls [`mark`](hustings_protocol::Context::mark)
    /// with this name.
    pub fn sometimes_marked(self, path: &'static str) -> Self {
        self.amend(move |this| this.marked_paths.push(path))
            .sometimes(path, move |outcome| outcome.is_marked(path))
    }

    /// Adds a check that no handler calls [`mark`](hustings_protocol::Context::mark) with this
    /// path. It is for what the model rules out, and so is not judged outside the model.
    pub fn never_marked(self, name: &str, path: &'static str) -> Self {
        self.check(name, Rule::NeverMarked(path))
    }

    /// The paths of its [`never_marked`](Self::never_marked) checks.
    pub fn ruled_out_paths(&self) -> impl Iterator<Item = &'static str> {
        self.checks.iter().filter_map(|check| match check.rule {
            Rule::NeverMarked(path) => Some(path),
            _ => None,
        })
    }

    /// Why a check is not judged under faults that stand so, if it is not.
    pub fn excuse<'a>(&self, check: &str, standing: &'a Standing) -> Option<&'a str> {
        if standing.outside.is_empty() {
            return standing.excuse(check);
        }
        let is_it = |it: &Check<P>| matches!(it.rule, Rule::NeverMarked(_)) && it.name == check;
        self.checks.iter().any(is_it).then_some("the faults are outside the model")
    }

    /// Whether this is the name of an `always` check.
    pub fn is_always(&self, check: &str) -> bool {
        watches(self).any(|(name, ..)| name == check)
    }

    fn check(self, name: &str, rule: Rule<P>) -> Self {
        let check = Check { name: name.to_owned(), rule };
        self.amend(move |this| this.checks.push(check.clone()))
    }

    /// The names of its `always` and `finally` checks, in the order they were added.
    pub fn check_names(&self) -> impl Iterator<Item = &str> {
        let judged = self.checks.iter().filter(|check| !matches!(check.rule, Rule::Sometimes(_)));
        judged.map(|check| &*check.name)
    }

    /// The names of its `sometimes` checks, in the order they were added.
    pub fn sometimes_names(&self) -> impl Iterator<Item = &str> {
        let rare = self.checks.iter().filter(|check| matches!(check.rule, Rule::Sometimes(_)));
        rare.map(|check| &*check.name)
    }

    /// The names of the checks that [`sometimes_marked`](Self::sometimes_marked) added.
    pub fn marked_paths(&self) -> &[&'static str] {
        &self.marked_paths
    }

    /// For each `sometimes` check, whether an outcome meets it.
    pub fn sometimes_met(&self, outcome: &Outcome<'_, P>) -> impl Iterator<Item = bool> {
        self.checks.iter().filter_map(|check| match &check.rule {
            Rule::Sometimes(test) => Some(test(outcome)),
            _ => None,
        })
    }

    /// The names and verdicts of its `finally` checks, less those that `is_excused`.
    pub fn judge_end<'a>(
        &'a self,
        outcome: &Outcome<'_, P>,
        is_excused: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = (&'a str, Verdict)> {
        self.checks.iter().filter_map(move |check| match &check.rule {
            Rule::Finally(test) if !is_excused(&check.name) => Some((&*check.name, test(outcome))),
            Rule::NeverMarked(path) if !is_excused(&check.name) => {
                let marked = outcome.is_marked(path).then(|| format!("a handler marked `{path}`"));
                Some((&*check.name, marked.map_or(Ok(()), Err)))
            }
            _ => None,
        })
    }
}

/// What the `always` checks of one run remember.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Judge(Vec<Memory>);

impl Judge {
    /// The memory that a run starts with.
    pub fn new<P: Protocol>(experiment: &Experiment<P>) -> Self {
        Self(watches(experiment).map(|(_, memory, _)| memory.clone()).collect())
    }

    /// Shows an output to each `always` check, less those that `is_excused`, and gives the name and
    /// reason of the first that fails.
    #[inline]
    pub fn observe<'a, P: Protocol>(
        &mut self,
        experiment: &'a Experiment<P>,
        observed: &Observed<'_, P>,
        mut is_excused: impl FnMut(&str) -> bool,
    ) -> Result<(), (&'a str, String)> {
        for (memory, (name, _, watch)) in self.0.iter_mut().zip(watches(experiment)) {
            if !is_excused(name) {
                watch(memory, observed).map_err(|why| (name, why))?;
            }
        }
        Ok(())
    }
}

fn watches<P: Protocol>(
    experiment: &Experiment<P>,
) -> impl Iterator<Item = (&str, &Memory, &Watch<P>)> {
    experiment.checks.iter().filter_map(|check| match &check.rule {
        Rule::Always(memory, watch) => Some((&*check.name, memory, watch)),
        _ => None,
    })
}
