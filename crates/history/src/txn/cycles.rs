//! Cycles of dependencies in plain words.

use super::Object;
use super::consistency::Isolation;
use super::graph::{Cycle, Dependency, Kind};
use super::steps::Steps;
use crate::report::Verdict;
use crate::words::Brief;

/// One cycle, or one for each way of ordering some writes.
pub(super) fn explain(
    steps: &Steps,
    isolation: Isolation,
    cycles: &[Cycle],
    has_more: bool,
) -> Verdict {
    let mut words = String::from(match cycles {
        [_] => "Each of these transactions must come before the next, in a circle:",
        _ => {
            "However their writes are ordered, these transactions come before each other in a circle:"
        }
    });
    for (at, cycle) in cycles.iter().enumerate() {
        words += if at > 0 { "\nor else:" } else { "" };
        for &(dependency, choice) in cycle {
            let Dependency { from, to, .. } = dependency;
            let why = reason(steps, dependency, choice.is_some());
            words += &format!("\n  #{from} before #{to}, {why}");
        }
    }
    if has_more {
        words += "\nThe other orders make circles too.";
    }
    let ops = cycles.iter().flatten().map(|(dependency, _)| &steps.ops[dependency.from]);
    Verdict::invalid(&name(cycles, isolation), words, ops)
}

fn reason(
    steps: &Steps,
    Dependency { from, to, kind, write }: Dependency,
    is_chosen: bool,
) -> String {
    let noun = if steps.object == Object::List { "append" } else { "write" };
    let write = || {
        let key = Brief(steps.keys[steps.writes[write].key]);
        format!("{noun} of {} to key {key}", steps.value(write))
    };
    match (kind, is_chosen) {
        (Kind::WriteWrite, false) => format!("since #{to}'s {} came after #{from}'s", write()),
        (Kind::WriteWrite, true) => format!("if #{to}'s {} came after #{from}'s", write()),
        (Kind::WriteRead, _) => format!("since #{to} saw #{from}'s {}", write()),
        (Kind::ReadWrite, false) => format!("since #{from} did not see #{to}'s {}", write()),
        (Kind::ReadWrite, true) => format!("if #{to}'s {} came after what #{from} read", write()),
        (Kind::Process, _) => "since one process ran them in that order".into(),
        (Kind::Realtime | Kind::Inside, _) => format!("since #{from} ended before #{to} began"),
    }
}

/// Adya's name, as Elle spells it.
fn name(cycles: &[Cycle], isolation: Isolation) -> String {
    let count = |kind| {
        let count = |cycle: &Cycle| cycle.iter().filter(|(step, _)| step.kind == kind).count();
        cycles.iter().map(count).max().unwrap_or(0)
    };
    let base = match (count(Kind::ReadWrite), count(Kind::WriteRead)) {
        (0, 0) => "G0",
        (0, _) => "G1c",
        (1, _) => "G-single",
        _ if isolation == Isolation::Snapshot => "G-nonadjacent",
        _ => "G2-item",
    };
    match (count(Kind::Realtime), count(Kind::Process)) {
        (0, 0) => base.into(),
        (0, _) => format!("{base}-process"),
        _ => format!("{base}-realtime"),
    }
}
