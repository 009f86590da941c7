//! Seeing that a seed which passed gives the same run each time.
//!
//! A handler that takes numbers from outside the run passes as well as any other, but a failure of
//! it could not be replayed. So a few of the passing seeds are run twice more, with a hash of all
//! that happens.

use hustings_emulator::{Engine, Result, Stop};
use tokio_util::sync::CancellationToken;

use super::replay::{Repeat, Replay};
use crate::erased::Runner;

/// The name under which a difference is reported.
pub(super) const DETERMINISM: &str = "one seed gives one run";
/// Two runs with a hash cost about as much as six without.
const ONE_IN: u64 = 331;
/// The first seed is checked too, so that a short sweep has a check, but only this far.
const FIRST_EVENTS: u64 = 1 << 10;

/// How two runs of this seed differ, if it is one of those that are checked.
pub(super) fn recheck(
    runner: &mut Runner<'_>,
    seed: u64,
    is_first: bool,
    interrupt: &CancellationToken,
) -> Result<Option<Repeat>> {
    let is_whole = seed % ONE_IN == ONE_IN - 1;
    if !is_whole && !is_first {
        return Ok(None);
    }
    let mut digest = || {
        let run = runner.begin(seed)?;
        run.keep_digest();
        while run.step(FIRST_EVENTS) == Stop::Stepped && is_whole && !interrupt.is_cancelled() {}
        Ok::<_, hustings_emulator::Error>((run.digest(), run.events()))
    };
    let (one, other) = (digest()?, digest()?);
    if one == other {
        return Ok(None);
    }
    // A hash also differs where only a set was written in another order. The traces tell,
    // unless a message cannot be written to one.
    let may_be_same = one.0.map(|it| it.unordered) == other.0.map(|it| it.unordered);
    let replay = Replay { begin: &|| runner.plan.run(seed, Engine::Direct), interrupt };
    let repeat = replay.compare(one.1, &|_| may_be_same)?;
    Ok(matches!(repeat, Repeat::Differs { .. } | Repeat::Gone).then_some(repeat))
}
