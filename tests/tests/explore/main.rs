//! Exhaustive search: it misses no state, invents none, and never passes falsely.

mod command;
mod plain;
mod states;
mod toy;
mod verdicts;

use hustings::{Experiment, Explore, ExploreReport, Protocol, Scenario};

fn on(topology: &str, faults: &[&str]) -> Scenario {
    let scenario = Scenario::on(topology).unwrap();
    faults.iter().fold(scenario, |scenario, &fault| scenario.fault(fault).unwrap())
}

/// Two nodes, of which the first starts.
fn pair(faults: &[&str]) -> Scenario {
    on("path:2", faults).start("0").unwrap()
}

fn report<P: Protocol>(experiment: &Experiment<P>, scenario: &Scenario) -> ExploreReport {
    Explore::new(experiment, scenario).keep_trace().report().unwrap()
}
