//! What reads of lists show. A list holds the order of its own appends.

use serde_json::Value;

use super::Evidence;
use super::consistency::Isolation;
use super::graph::{Dependency, Kind};
use super::steps::{Read, Steps};
use super::versions::{Unordered, Version};
use crate::report::Verdict;
use crate::words::Brief;

/// For each write, the number of the last list to be examined that has it.
struct Marks {
    writes: Vec<Option<usize>>,
    lists: usize,
}

pub(super) fn evidence(steps: &Steps, isolation: Isolation) -> Result<Evidence, Verdict> {
    let mut longest: Vec<Option<&Read>> = vec![None; steps.keys.len()];
    for read in &steps.reads {
        if longest[read.key].is_none_or(|other| elements(other).len() < elements(read).len()) {
            longest[read.key] = Some(read);
        }
    }
    let mut seen_by = Marks { writes: vec![None; steps.writes.len()], lists: 0 };
    let mut orders = Vec::new();
    for read in &longest {
        orders.push(
            read.map_or(Ok(Vec::new()), |read| appends(steps, read, isolation, &mut seen_by))?,
        );
    }
    let committed = steps.committed(orders.iter().flatten().copied(), isolation);

    let mut dependencies = Vec::new();
    let mut unordered = vec![Unordered::default(); steps.keys.len()];
    let txn_of = |write: usize| steps.writes[write].txn;
    for read in &steps.reads {
        let (list, longest) = (elements(read), longest[read.key].unwrap_or(read));
        let order = &orders[read.key];
        let seen = appends(steps, read, isolation, &mut seen_by)?;
        if !order.starts_with(&seen) {
            if isolation > Isolation::Uncommitted {
                let (other, list) = (longest.txn, Brief(longest.value));
                let why = format!("#{other} read {list}, and neither list grew from the other");
                return Err(steps.misread("incompatible-order", read, why, Some(other)));
            }
            orders.push(seen);
            continue;
        }
        if isolation == Isolation::Uncommitted {
            continue;
        }
        if let Some(&write) = seen.iter().rfind(|&&write| txn_of(write) != read.txn) {
            steps.check_final(read, write)?;
            let (from, to) = (txn_of(write), read.txn);
            dependencies.push(Dependency { from, to, kind: Kind::WriteRead, write });
        }
        match order.get(list.len()) {
            Some(&write) => {
                let (from, to) = (read.txn, txn_of(write));
                dependencies.push(Dependency { from, to, kind: Kind::ReadWrite, write });
            }
            None => unordered[read.key].earlier_readers.push(read.txn),
        }
    }

    let mut ends = Vec::new();
    for order in &orders {
        let mut last = None;
        for &write in order.iter().filter(|&&write| committed[txn_of(write)]) {
            let to = txn_of(write);
            let from = last.replace(to);
            dependencies.extend(from.map(|from| Dependency {
                from,
                to,
                kind: Kind::WriteWrite,
                write,
            }));
        }
        ends.push(last);
    }
    // An append that nobody saw came after all that somebody did. Where lists may diverge, it
    // may instead have been overwritten.
    for (at, write) in steps.writes.iter().enumerate() {
        let is_unseen = write.last == at && seen_by.writes[at].is_none();
        if is_unseen && committed[write.txn] && isolation > Isolation::Uncommitted {
            let after =
                |from| Dependency { from, to: write.txn, kind: Kind::WriteWrite, write: at };
            dependencies.extend(ends[write.key].map(after));
            unordered[write.key].versions.push(Version { write: at, readers: Vec::new() });
        }
    }
    Ok(Evidence { dependencies, unordered })
}

fn elements<'a>(read: &Read<'a>) -> &'a [Value] {
    read.value.as_array().map_or(&[], Vec::as_slice)
}

/// The writes of a read's elements, if the list is one that appends could have made.
fn appends(
    steps: &Steps,
    read: &Read,
    isolation: Isolation,
    Marks { writes: seen_by, lists }: &mut Marks,
) -> Result<Vec<usize>, Verdict> {
    *lists += 1;
    let mark = Some(*lists);
    let mut writes = Vec::with_capacity(elements(read).len());
    for element in elements(read) {
        let at = steps.source(read, element, isolation)?;
        let write = &steps.writes[at];
        if std::mem::replace(&mut seen_by[at], mark) == mark {
            let why = format!("#{} appended {} only once", write.txn, Brief(element));
            return Err(steps.misread("duplicate-elements", read, why, Some(write.txn)));
        }
        if let Some(previous) = write.previous.filter(|&previous| seen_by[previous] != mark) {
            let (first, second) = (steps.value(previous), Brief(element));
            let why = format!("#{} appended {first} before {second}", write.txn);
            return Err(steps.misread("misordered-appends", read, why, Some(write.txn)));
        }
        writes.push(at);
    }
    match read.own {
        Some(own) if seen_by[own] != mark => Err(steps.missed_own(read, own)),
        _ => Ok(writes),
    }
}
