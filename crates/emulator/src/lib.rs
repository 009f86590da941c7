//! One run of a protocol: the scenario, the wire with its faults, the engines, checks and
//! the report.
//!
//! Read [`Cluster`] and [`Experiment`] first. An experiment and a [`Scenario`] make a [`Plan`], and
//! a plan and a seed make a [`Run`]. One wire, one injector and one schedule decide what happens to
//! each message, whichever [`Engine`] carries it out. This crate knows no particular protocol.

mod blocking;
mod chaos;
mod cluster;
mod draw;
mod engine;
mod error;
mod experiment;
mod fault;
mod layout;
mod network;
mod observe;
mod panic;
mod plan;
mod replace;
mod report;
mod run;
mod scenario;
mod schedule;
mod setup;
mod time;
mod untested;
mod words;
mod world;

pub use blocking::Blocking;
pub use cluster::Cluster;
pub use engine::{Door, Engine};
pub use error::{Error, Result};
pub use experiment::{
    About, Action, Allowance, Bounds, Compare, Cue, Ending, Experiment, Host, Identity, Judge,
    Model, Observed, Outcome, Script, Setting, Settings, Site, Stage, Standing, Verdict,
};
pub use fault::{Begins, Chooser, Fate, Fault, FaultId, Links, Placed, Scope, Verb, What};
pub use layout::{check_line, counted, section};
pub use network::{Link, Network};
pub use plan::Plan;
pub use replace::{replace_file, replace_text};
pub use report::{End, FaultReport, Inputs, Messages, NO_PANIC, Report};
pub use run::{FaultStatus, Run};
pub use scenario::{Input, Latency, Scenario, Starts, shell_word};
pub use setup::Setup;
pub use time::{parse_duration, show_duration};
pub use untested::{Gap, Untested};
pub use world::{Goal, InFlight, Output, Pause, Steered, Step};

/// Property tests draw the same cases every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
