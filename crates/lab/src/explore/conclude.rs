//! From the end of a walk to its result. A counterexample stands only if the emulator confirms it.

use hustings_emulator::{End, Error, Report, Result, Setup};
use hustings_trace::Check;

use super::endless::nearest_trap;
use super::subject::{Deed, Stride};
use super::walk::Walk;
use super::{Counterexample, Declared, ExploreEnd, ExploreReport, Reached, Stop, Terms};

/// This many messages on one link suggest that they pile up without end.
const PILE: usize = 8;

/// Walks, and says what came of it.
pub(super) fn conclude(walk: &mut Walk<'_>, terms: &Terms<'_>) -> Result<ExploreReport, Stop> {
    let found = walk.run().and_then(|()| nearest_trap(walk));
    let mut result = passed(walk, terms);
    let limit = match found {
        Ok(None) if walk.space.seats.handled().next().is_none() => {
            leave_open(&mut result, ExploreEnd::Idle, "no node handles anything");
            return Ok(ExploreReport { complete: true, ..result });
        }
        Ok(None) => return Ok(result),
        Ok(Some(trap)) => {
            let path = walk.path_to(trap);
            return Ok(endless(result, replay(walk, &path, terms, End::Limit)?.1, terms));
        }
        Err(Stop::Failure) => {
            return Ok(failed(result, replay(walk, &walk.failure, terms, End::Failed)?));
        }
        Err(Stop::States) => {
            format!("there are more than {} states; raise `max-states`", result.states)
        }
        Err(Stop::Memory) => format!(
            "the states fill {} GiB; try a smaller case, or set `max-states` to lift that limit",
            terms.options.most_bytes >> 30
        ),
        Err(Stop::Interrupted) => "it was interrupted".to_owned(),
        Err(stop @ (Stop::Refused(_) | Stop::Untracked(_))) => return Err(stop),
    };
    let longest = walk.space.queues.longest;
    if longest >= PILE {
        result.notes.extend([
            format!("up to {longest} messages piled up on one link. A timer may always fire before a delivery,"),
            "so one that sends again and again makes the states endless: limit its tries".to_owned(),
        ]);
    }
    leave_open(&mut result, ExploreEnd::Limit, "the search was cut short");
    Ok(ExploreReport { limit: Some(limit), ..result })
}

/// The result if nothing is wrong.
fn passed(walk: &Walk<'_>, terms: &Terms<'_>) -> ExploreReport {
    let Setup { network, faults, standing, .. } = terms.setup;
    let check = |&Declared { name, excuse, .. }: &Declared<'_>| {
        let unanswered = "it asks how many messages were sent, which a state does not record";
        let unanswered = walk.findings.unanswered.contains(name).then_some(unanswered);
        let why = excuse.or(unanswered).map(str::to_owned);
        Check { name: name.to_owned(), holds: why.is_none().then_some(true), why, node: None }
    };
    let is_marked = |name: &str| walk.space.seats.marked.contains(name);
    let sometimes = walk.findings.rare.iter().map(|rare| Reached {
        name: rare.name.clone(),
        met: rare.is_met || (rare.is_mark && is_marked(&rare.name)),
    });
    let draws = "handlers drew random numbers, which follow the seed: other draws were not tried";
    ExploreReport {
        protocol: terms.protocol.to_owned(),
        seed: network.seed(),
        nodes: network.node_count(),
        links: network.topology().links().len(),
        end: ExploreEnd::Passed,
        complete: true,
        states: walk.progress.states,
        quiet_states: walk.quiet_states,
        transitions: walk.progress.transitions,
        depth: walk.progress.depth,
        faults: faults.iter().map(|placed| placed.fault.to_string()).collect(),
        outside_model: standing.outside.clone(),
        checks: terms.checks.iter().map(check).collect(),
        sometimes: sometimes.collect(),
        untested: Vec::new(),
        strict: terms.options.is_strict,
        limit: None,
        notes: walk.space.subject.has_drawn().then(|| draws.to_owned()).into_iter().collect(),
        counterexample: None,
    }
}

fn failed(mut result: ExploreReport, (report, run): (Report, Counterexample)) -> ExploreReport {
    result.checks = report.checks;
    leave_open(&mut result, ExploreEnd::Failed, "the search stopped at the first failure");
    ExploreReport { counterexample: Some(run), ..result }
}

/// A run that never ends fails no `always` check, so it matters only if a `finally` check waits.
fn endless(mut result: ExploreReport, run: Counterexample, terms: &Terms<'_>) -> ExploreReport {
    let runs = if result.quiet_states == 0 { "no run goes" } else { "some runs can never go" };
    for (check, declared) in result.checks.iter_mut().zip(&terms.checks) {
        if check.holds.is_some() && !declared.is_always {
            (check.holds, check.why) = (None, Some(format!("{runs} quiet")));
            result.end = ExploreEnd::Endless;
        }
    }
    if result.end == ExploreEnd::Passed {
        result.notes.push(format!("{runs} quiet"));
    } else if result.quiet_states > 0 {
        result.counterexample = Some(run);
    }
    result
}

/// A check that has held so far may fail in a state that was not visited.
fn leave_open(result: &mut ExploreReport, end: ExploreEnd, why: &str) {
    (result.end, result.complete) = (end, false);
    for check in result.checks.iter_mut().filter(|check| check.holds == Some(true)) {
        (check.holds, check.why) = (None, Some(why.to_owned()));
    }
}

fn replay(
    walk: &Walk<'_>,
    path: &[Stride],
    terms: &Terms<'_>,
    expected: End,
) -> Result<(Report, Counterexample)> {
    let replayed = walk.space.subject.replay(path, terms.options.keeps_trace)?;
    let Some((mut report, trace)) = replayed.filter(|(report, _)| report.end == expected) else {
        return Err(Error::invalid(format_args!(
            "the search found a run of {} that went otherwise when it was taken again. Handlers, \
             checks and the script must depend on nothing but their state and the event (not on a \
             clock or the order of a `HashMap`), and `Eq` must compare every field that matters",
            terms.protocol
        )));
    };
    let steps = path.iter().filter(|stride| !matches!(stride.deed, Deed::Quiet)).count();
    let last_events = std::mem::take(&mut report.last_events);
    Ok((report, Counterexample { steps, last_events, trace }))
}
