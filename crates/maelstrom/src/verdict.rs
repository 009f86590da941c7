//! The workload's verdict, and all else that a valid test needs.

use hustings_emulator::End;
use hustings_history::{History, Outcome, Report, Verdict};

use crate::driver::Record;
use crate::recovery::has_final_reads;
use crate::test::Test;

pub(crate) fn judge(
    test: &Test,
    run: &hustings_emulator::Report,
    record: &Record,
    names: &[String],
) -> Report {
    let (history, node) = (&record.history, |op: usize| &names[record.nodes[op]]);
    let unchecked = |verdict| {
        let mut report = Report::new(history, Verdict::Valid);
        report.verdict = verdict;
        report
    };
    if let Some((op, why)) = &record.malformed {
        let words = format!("Node {} {why}.", node(*op));
        return unchecked(Verdict::invalid("malformed-reply", words, [&history.ops()[*op]]));
    } else if run.end == End::Failed {
        let why = run.failed_checks().find_map(|check| check.why.clone()).unwrap_or_default();
        return unchecked(Verdict::invalid("node-failed", why, []));
    } else if !run.end.is_pass() {
        // A checker would take what was cut off for lost.
        return unchecked(Verdict::Unknown(run.cause()));
    }
    let mut report = test.workload.check(history, &test.check).unwrap_or_else(|error| {
        unchecked(Verdict::invalid("malformed-reply", error.to_string(), []))
    });
    if !report.verdict.is_invalid() {
        let finals = || final_reads(history, node).filter(|_| has_final_reads(test.workload));
        let other = never_ok(history).or_else(|| unavailable(history, test.availability));
        report.verdict = other.or_else(finals).unwrap_or(report.verdict);
    }
    report
}

fn never_ok(history: &History) -> Option<Verdict> {
    let (f, counts) = history.counts_by_f().into_iter().find(|(_, counts)| counts.ok == 0)?;
    let words = format!("No `{f}` succeeded, of {}.", counts.total());
    Some(Verdict::invalid("never-ok", words, history.ops().iter().find(|op| op.f == f)))
}

fn unavailable(history: &History, least: f64) -> Option<Verdict> {
    let (ok, all) = (history.counts().ok, history.counts().total());
    ((ok as f64 / all as f64) < least).then(|| {
        let words = format!("{ok} of {all} operations succeeded, but a share of {least} must.");
        let first = history.ops().iter().find(|op| op.outcome != Outcome::Ok);
        Verdict::invalid("unavailable", words, first)
    })
}

/// The checker of sets goes by whichever read began last, and so would overlook the other nodes.
fn final_reads<'a>(history: &History, node: impl Fn(usize) -> &'a String) -> Option<Verdict> {
    let finals = || history.ops().iter().filter(|op| op.is_final);
    let answered = || finals().filter(|op| op.outcome == Outcome::Ok);
    if let Some((read, add)) =
        answered().find_map(|read| Some((read, history.first_lacking(&read.output)?)))
    {
        let (name, index, element) = (node(read.index), read.index, &add.input);
        let words = format!(
            "The final read #{index} of {name} lacks {element}, which #{} added.",
            add.index
        );
        return Some(Verdict::invalid("lost-element", words, [add, read]));
    }
    let unread = finals().find(|op| !answered().any(|it| node(it.index) == node(op.index)))?;
    Some(Verdict::Unknown(format!("no final read of {} succeeded", node(unread.index))))
}
