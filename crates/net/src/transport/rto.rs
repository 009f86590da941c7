//! How long to wait before sending again: RFC 6298, with Linux's bounds.

use super::SECOND;

const LEAST_MARGIN: u64 = SECOND / 5;
const LONGEST: u64 = 120 * SECOND;

#[derive(Debug, Default)]
pub(super) struct Rto {
    /// The smoothed round trip and its deviation, once there has been one.
    estimate: Option<(u64, u64)>,
    doublings: u32,
}

impl Rto {
    pub(super) fn get(&self) -> u64 {
        let base = |(mean, deviation): (u64, u64)| mean + (4 * deviation).max(LEAST_MARGIN);
        (self.estimate.map_or(SECOND, base) << self.doublings).min(LONGEST)
    }

    pub(super) fn back_off(&mut self) {
        self.doublings = (self.doublings + 1).min(10);
    }

    pub(super) fn measure(&mut self, round_trip: u64) {
        self.doublings = 0;
        self.estimate = Some(match self.estimate {
            None => (round_trip, round_trip / 2),
            Some((mean, deviation)) => {
                ((7 * mean + round_trip) / 8, (3 * deviation + mean.abs_diff(round_trip)) / 4)
            }
        });
    }
}
