//! Linearizability: each operation seems to take effect at one moment while it is open.

mod config;
mod conflict;
mod plan;
mod queue;
pub(crate) mod register;
mod search;

use std::hash::Hash;

use crate::budget::Budget;
use crate::error::Error;
use crate::history::{History, Op, Outcome};
use crate::keys::{self, Call, Object};
use crate::report::{Report, Verdict};
use crate::workload::Options;
use conflict::Conflict;
use plan::{Entry, Plan, State};
use search::{End, Strategy, search};

/// The state of a sequential object, and its rules.
///
/// ```
/// use hustings_history::{Call, History, Model, Options, linearizable};
///
/// #[derive(Clone, PartialEq, Eq, Hash)]
/// struct Lock { is_held: bool }
///
/// impl Model for Lock {
///     fn step(&self, call: &Call) -> Option<Self> {
///         let is_held = call.f == "acquire";
///         (is_held != self.is_held).then_some(Lock { is_held })
///     }
/// }
///
/// let report = linearizable(&History::default(), Lock { is_held: false }, &Options::default());
/// assert!(!report.verdict.is_valid(), "an empty history shows nothing");
/// ```
pub trait Model: Clone + Eq + Hash {
    /// The state after a call, or nothing if the call could not have had its result in this
    /// state. A call with no output may have had any result. Failed calls are never passed.
    fn step(&self, call: &Call) -> Option<Self>;

    /// Whether a call leaves every state as it is. Saying so makes the search much shorter.
    fn is_read(_call: &Call) -> bool {
        false
    }
}

impl<M: Model> State<Call<'_>> for M {
    fn apply(&self, call: &Call) -> Option<Self> {
        self.step(call)
    }

    fn only_reads(call: &Call) -> bool {
        M::is_read(call)
    }
}

/// Judges a history of one object, which begins in the state `initial`.
pub fn linearizable(history: &History, initial: impl Model, options: &Options) -> Report {
    check_model(history, false, &initial, options).expect("only keys can be malformed")
}

/// Judges a history of independent objects, whose requests and results are `[key, value]`. The
/// model sees only the values.
pub fn linearizable_by_key(
    history: &History,
    initial: impl Model,
    options: &Options,
) -> Result<Report, Error> {
    check_model(history, true, &initial, options)
}

fn check_model(
    history: &History,
    has_keys: bool,
    initial: &impl Model,
    options: &Options,
) -> Result<Report, Error> {
    let objects = keys::split(history.ops(), has_keys)?;
    let entries = objects.iter().map(|object| {
        let calls = object.calls.iter().filter(|(op, _)| op.outcome != Outcome::Fail);
        calls.map(|&(op, call)| Entry::new(op, call)).collect()
    });
    let entries: Vec<Vec<_>> = entries.collect();
    let verdict = check(&entries, initial, &mut options.budget(history), |at, conflict| {
        let ops = conflict.ops(history.ops());
        Verdict::invalid(NAME, words(&objects[at], &conflict), ops)
    });
    Ok(Report::new(history, verdict))
}

const NAME: &str = "not-linearizable";

fn words<O>(object: &Object, conflict: &Conflict<O>) -> String {
    let names: Vec<_> = conflict.entries.iter().map(|entry| format!("#{}", entry.index)).collect();
    let of_key = object.of_key();
    let given = match conflict.is_whole {
        true => "whichever of the others took effect",
        false => "given the operations before them",
    };
    let claim = match &names[..] {
        [first, second] => format!("{first} and {second} cannot both be true"),
        [first @ .., last] if !first.is_empty() => {
            format!("{} and {last} cannot all be true", first.join(", "))
        }
        _ => format!("{} cannot be true", names.concat()),
    };
    format!("{claim}: no order of the operations{of_key} fits their times and results, {given}.")
}

impl<O> Conflict<O> {
    fn ops<'a>(&self, all: &'a [Op]) -> Vec<&'a Op> {
        self.entries.iter().map(|entry| &all[entry.index]).collect()
    }
}

/// Checks every object with a little effort before any with more, so that a hard one does not
/// hide a plain failure in another.
fn check<O: Copy + Eq + Hash, S: State<O>>(
    objects: &[Vec<Entry<O>>],
    initial: &S,
    budget: &mut Budget,
    explain: impl Fn(usize, Conflict<O>) -> Verdict,
) -> Verdict {
    let most = usize::try_from(budget.total / 1024).unwrap_or(usize::MAX);
    let rounds = [
        (Strategy::QUICK, 1 << 12),
        (Strategy::Dive { reluctance: 32, ways: 4, retries: 24 }, 1 << 15),
        (Strategy::LooseSweep, 1 << 13),
        (Strategy::Dive { reluctance: 64, ways: 64, retries: 4 }, most),
        (Strategy::LooseSweep, most),
        (Strategy::Sweep, most),
    ];
    let mut undecided: Vec<_> = (0..objects.len()).collect();
    for (strategy, patience) in rounds {
        for at in std::mem::take(&mut undecided) {
            let entries = &objects[at];
            let Some(plan) = Plan::new::<S>(entries, budget) else {
                undecided.push(at);
                continue;
            };
            let conflict = match search(&plan, initial, strategy, patience, budget) {
                End::Found => continue,
                End::Refuted(stuck) => Some(conflict::explain(entries, initial, stuck)),
                End::Undecided(stuck) => conflict::near(entries, initial, stuck, patience, budget),
            };
            match conflict {
                Some(conflict) => return explain(at, conflict),
                None => undecided.push(at),
            }
        }
    }
    if undecided.is_empty() { Verdict::Valid } else { budget.gave_up("the search for an order") }
}
