//! What reads of registers show. They name a write, but not the writes before it.

use super::Evidence;
use super::consistency::Isolation;
use super::graph::{Dependency, Kind};
use super::steps::Steps;
use super::versions::{Unordered, Version};
use crate::report::Verdict;

pub(super) fn evidence(steps: &Steps, isolation: Isolation) -> Result<Evidence, Verdict> {
    let mut unordered = vec![Unordered::default(); steps.keys.len()];
    let mut seen = Vec::new();
    for read in &steps.reads {
        let source = match read.value.is_null() {
            true => None,
            false => Some(steps.source(read, read.value, isolation)?),
        };
        let is_by_another = source.is_some_and(|write| steps.writes[write].txn != read.txn);
        match (read.own, source) {
            (Some(own), _) if source == Some(own) => {}
            (Some(_), _) if is_by_another && isolation == Isolation::Uncommitted => {}
            (Some(own), _) => return Err(steps.missed_own(read, own)),
            (None, None) => unordered[read.key].earlier_readers.push(read.txn),
            (None, Some(write)) => match steps.check_final(read, write) {
                Ok(()) => seen.push((write, read)),
                Err(_) if isolation == Isolation::Uncommitted => {}
                Err(invalid) => return Err(invalid),
            },
        }
    }
    let committed = steps.committed(seen.iter().map(|&(write, _)| write), isolation);

    let (mut dependencies, mut readers) = (Vec::new(), vec![Vec::new(); steps.writes.len()]);
    for (write, read) in seen {
        let (from, to) = (steps.writes[write].txn, read.txn);
        readers[write].push(to);
        dependencies.push(Dependency { from, to, kind: Kind::WriteRead, write });
        if let Some(write) = read.last.filter(|_| committed[from]) {
            dependencies.push(Dependency { from, to, kind: Kind::WriteWrite, write });
        }
    }
    for (at, (write, readers)) in steps.writes.iter().zip(readers).enumerate() {
        if write.last == at && committed[write.txn] {
            unordered[write.key].versions.push(Version { write: at, readers });
        }
    }
    Ok(Evidence { dependencies, unordered })
}
