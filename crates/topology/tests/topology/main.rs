//! The crate as its users see it.

mod files;
mod generators;
mod links;
mod matrices;
mod round_trips;
mod tables;

use hustings_topology::{Spec, TableOptions, Topology};
use proptest::test_runner::{Config, RngSeed};

fn build(spec: &str, seed: u64) -> Topology {
    spec.parse::<Spec>().unwrap().build(seed, &TableOptions::default()).unwrap()
}

#[track_caller]
fn read(file: &str, text: impl AsRef<[u8]>) -> Topology {
    match Topology::from_bytes(file, text.as_ref(), &TableOptions::default()) {
        Ok(topology) => topology,
        Err(error) => panic!("{error}\n{}", String::from_utf8_lossy(text.as_ref())),
    }
}

/// The names and links, as in `a-b,b-c,d`.
fn spelt(topology: &Topology) -> String {
    Spec::inline(topology).to_string().replacen("links:", "", 1)
}

#[track_caller]
fn assert_refused(file: &str, text: impl AsRef<[u8]>, naming: &str) {
    let outcome = Topology::from_bytes(file, text.as_ref(), &TableOptions::default());
    let told = outcome.map_or_else(|error| error.to_string(), |topology| spelt(&topology));
    let start = String::from_utf8_lossy(text.as_ref()).chars().take(200).collect::<String>();
    assert!(
        told.starts_with(file) && told.contains(naming),
        "{start:?} gave {told:?}, not an error with {naming:?}"
    );
}

/// Each link's own latency in microseconds.
fn micros(topology: &Topology) -> Vec<Option<u128>> {
    topology
        .link_latencies()
        .unwrap()
        .iter()
        .map(|[there, _]| there.map(|latency| latency.as_micros()))
        .collect()
}

/// Each link's own latency there and back, in whole milliseconds.
fn both_ways(topology: &Topology) -> Vec<[u128; 2]> {
    let latencies = topology.link_latencies().unwrap().iter();
    latencies.map(|ways| ways.map(|latency| latency.unwrap().as_millis())).collect()
}

fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
