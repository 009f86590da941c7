//! What this crate's tests have in common.

use proptest::test_runner::{Config, RngSeed};

/// Property tests draw the same cases every time.
pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
