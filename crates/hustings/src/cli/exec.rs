//! What the command line asks of an experiment whose nodes are outside programs.

use hustings_emulator::About;

use super::ScenarioFlags;
use crate::{Error, Experiment, Plan, Protocol, Result, Scenario};

/// The plan of a run, with the folder of its programs written out so that `--save` keeps it.
pub(super) fn plan<P: Protocol>(
    experiment: &Experiment<P>,
    scenario: &Scenario,
    flags: &ScenarioFlags,
    has_console: bool,
) -> Result<Plan<P>> {
    let (about, mut scenario) = (experiment.about(), scenario.clone());
    if about.settings.iter().any(|setting| setting.key == Scenario::FOLDER) {
        // A command means what it would mean where it was written.
        let file = flags.file().filter(|_| !flags.sets("command"));
        let folder = file.map_or(".".into(), |file| file.with_file_name(".").display().to_string());
        scenario.settings.entry(Scenario::FOLDER.to_owned()).or_insert(folder);
    }
    let plan = Plan::new(experiment, &scenario)?;
    if plan.scenario().until.is_none() && !has_console {
        return Err(Error::invalid(format_args!(
            "an outside program is never known to be quiet, so {} needs --until TIME or --console",
            about.name
        )));
    }
    Ok(plan)
}

/// The refusal of every command but `run`.
pub(super) fn only_runs(about: &About) -> Error {
    Error::invalid(format_args!(
        "only `run` works with {}: its nodes are outside programs, which can be neither replayed \
         nor copied; for faults drawn from a seed, use `run --chaos --seed N`",
        about.name
    ))
}
