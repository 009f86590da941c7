//! Time, in whole microseconds.

use std::time::Duration;

/// Microseconds, since the start of the run or as a length of time.
pub type Micros = u64;

/// Past this, about 285 years, a JSON number no longer holds every microsecond.
pub const END_OF_TIME: Micros = 1 << 53;

/// Rounds up, so that a wait is never cut short and only zero takes no time.
#[inline]
pub fn micros(duration: Duration) -> Micros {
    let whole = duration.as_secs().min(END_OF_TIME / 1_000_000 + 1) * 1_000_000;
    whole + Micros::from(duration.subsec_nanos().div_ceil(1000))
}
