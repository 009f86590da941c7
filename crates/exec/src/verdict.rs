//! What became of the requests: the check on them, and the report's result and headline.

use std::sync::atomic::Ordering::Relaxed;

use hustings_emulator::{Outcome, Verdict, counted};
use serde_json::{Value, json};

use crate::client::Counts;
use crate::node::Program;
use crate::shared::Shared;

pub(crate) const ANSWERED: &str = "only a fault leaves a request unanswered";

fn shared<'a>(outcome: &Outcome<'a, Program>) -> Option<&'a Shared> {
    outcome.nodes().find_map(|(_, program)| Some(&*program.incarnation.as_ref()?.shared))
}

/// The client's counts, with the requests that never reached it because their node was crashed.
fn counts(outcome: &Outcome<'_, Program>) -> Counts {
    let mut counts = shared(outcome).map(|shared| shared.client.counts()).unwrap_or_default();
    counts.requests += outcome.missed_inputs();
    counts
}

/// A fault on links explains nothing if it touched no message.
pub(crate) fn excuse(outcome: &Outcome<'_, Program>) -> Option<String> {
    let was_stopped = shared(outcome)?.was_stopped.load(Relaxed);
    (was_stopped || outcome.had_hits()).then(|| "a fault may be the cause".to_owned())
}

pub(crate) fn all_answered(outcome: &Outcome<'_, Program>) -> Verdict {
    let Some(shared) = shared(outcome) else { return Ok(()) };

    // The programs were given time to answer after the end, but the network was not. So a last
    // request is excused only if a message that it may have needed was cut off.
    let was_cut_off = shared.undelivered.load(Relaxed) > 0;
    let unanswered = shared.client.unanswered(was_cut_off);
    let Some(first) = unanswered.first() else { return Ok(()) };
    let incarnation = outcome.node(first.node).incarnation.as_ref();
    Err(format!(
        "{} never answered {:.200}{}{}{}",
        shared.describe(first.node),
        format!("{:?}", first.body),
        match unanswered.len() - 1 {
            0 => String::new(),
            more => format!(", and {} had no answer", counted(more, "later request")),
        },
        match was_cut_off {
            true => "; messages were still in flight, so a later `until` may help",
            false => "; an answer is a whole line to c0, flushed, with `in_reply_to`",
        },
        incarnation.and_then(|it| it.last_lines.get()).map_or("", String::as_str),
    ))
}

pub(crate) fn result(outcome: &Outcome<'_, Program>) -> Value {
    let Counts { requests, answered, errors, .. } = counts(outcome);
    let untold = shared(outcome).filter(|shared| shared.topology.is_none());
    json!({
        "requests": requests,
        "answered": answered,
        "errors": errors,
        "without_topology": untold.map_or(0, |shared| shared.network.node_count()),
    })
}

pub(crate) fn headline(outcome: &Outcome<'_, Program>) -> String {
    let Counts { requests, answered, errors, .. } = counts(outcome);
    let mut headline = format!("{}, {answered} answered", counted(requests, "request"));
    if errors > 0 {
        headline += &format!(", {}", counted(errors, "error"));
    }
    if answered + errors < requests {
        headline += &format!(", {} NOT answered", requests - answered - errors);
    }
    headline
}
