//! Transactions on lists and registers.
//!
//! No value is written twice to a key, so a read names the write that it saw. That says of some
//! transactions which came first, and a cycle of such dependencies is an anomaly, as in Adya's
//! definitions. Where reads leave the order of a key's writes open, a search looks for one that
//! makes no cycle.

mod consistency;
mod cycles;
mod graph;
mod list;
mod register;
mod steps;
mod versions;

pub use consistency::Consistency;

use crate::budget::Budget;
use crate::error::Error;
use crate::history::Op;
use crate::report::Verdict;
use consistency::{Isolation, Timing};
use graph::{Dependency, Graph, Kind};
use steps::Steps;
use versions::{Unordered, Unsolved};

/// What a key holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Object {
    List,
    Register,
}

/// What the reads show.
struct Evidence {
    dependencies: Vec<Dependency>,
    /// For each key.
    unordered: Vec<Unordered>,
}

pub(crate) fn check(
    ops: &[Op],
    object: Object,
    models: &[Consistency],
    budget: &mut Budget,
) -> Result<Verdict, Error> {
    let steps = Steps::new(ops, object)?;
    let mut verdict = Verdict::Valid;
    for model in if models.is_empty() { &[Consistency::StrictSerializable] } else { models } {
        let (isolation, timing) = model.rules();
        // Real time narrows the search greatly, and a history that passes with it passes without.
        if isolation >= Isolation::Snapshot
            && timing != Timing::Realtime
            && judge(&steps, isolation, Timing::Realtime, &mut Budget::new(budget.total / 8))
                .is_ok()
        {
            continue;
        }
        match judge(&steps, isolation, timing, budget) {
            Ok(()) => {}
            Err(Verdict::Invalid(mut anomaly)) => {
                anomaly.explanation += &format!("\nThe model {model} forbids that.");
                return Ok(Verdict::Invalid(anomaly));
            }
            Err(unknown) => verdict = unknown,
        }
    }
    Ok(verdict)
}

fn judge(
    steps: &Steps,
    isolation: Isolation,
    timing: Timing,
    budget: &mut Budget,
) -> Result<(), Verdict> {
    let Evidence { dependencies, unordered } = match steps.object {
        Object::List => list::evidence(steps, isolation)?,
        Object::Register => register::evidence(steps, isolation)?,
    };
    let mut graph = Graph::new(steps.ops, isolation == Isolation::Snapshot, timing);
    let strongest = match isolation {
        Isolation::Uncommitted => Kind::WriteWrite,
        Isolation::Committed => Kind::WriteRead,
        Isolation::Snapshot | Isolation::Serial => Kind::Realtime,
    };
    for dependency in dependencies {
        if dependency.kind <= strongest && dependency.from != dependency.to {
            graph.add(dependency, None);
        }
    }

    // A transaction that only reads is best placed as early as it can be.
    let mut ranks = vec![0; graph.nodes()];
    for op in steps.writes.iter().map(|write| &steps.ops[write.txn]) {
        ranks[graph.begin(op.index)] = op.start();
        ranks[graph.commit(op.index)] = if op.is_ok() { op.end() } else { op.start() };
    }
    let order = graph.sorted(Kind::Realtime, &ranks);
    if order.len() < graph.nodes() {
        // The plainest cycle is the one that needs the fewest kinds of dependency.
        let kinds = [Kind::WriteWrite, Kind::WriteRead, Kind::ReadWrite, Kind::Realtime];
        let cycle = kinds.into_iter().find_map(|kind| graph.cycle(kind, &ranks));
        return Err(cycles::explain(steps, isolation, cycle.as_slice(), false));
    }
    if isolation < Isolation::Snapshot {
        return Ok(());
    }
    versions::solve(steps, graph, order, unordered, budget).map_err(|unsolved| match unsolved {
        Unsolved::Impossible(proof) => {
            cycles::explain(steps, isolation, &proof.cycles, proof.has_more)
        }
        Unsolved::OutOfBudget => budget.gave_up("the search for an order of the writes"),
    })
}
