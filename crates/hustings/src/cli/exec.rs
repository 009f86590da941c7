//! What the command line asks of an experiment whose nodes are outside programs.

use std::path::Path;

use hustings_emulator::{About, Error, Experiment, Plan, Result, Scenario};
use hustings_protocol::Protocol;

use super::{ScenarioFlags, files};

const COMMAND: &str = "command";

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
        let file = flags.file().filter(|_| !flags.sets(COMMAND));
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

/// Refuses outputs that are files which the command names, such as its script.
pub(super) fn keep_program_apart(outputs: &[Option<&Path>], scenario: &Scenario) -> Result<()> {
    let [Some(command), Some(folder)] =
        [COMMAND, Scenario::FOLDER].map(|key| scenario.settings.get(key))
    else {
        return Ok(());
    };
    for word in shlex::split(command).unwrap_or_default() {
        let file = Path::new(folder).join(word);
        outputs.iter().flatten().try_for_each(|output| files::refuse_same(output, &file))?;
    }
    Ok(())
}

/// The refusal of every command but `run`.
pub(super) fn only_runs(about: &About) -> Error {
    Error::invalid(format_args!(
        "only `run` works with {}: its nodes are outside programs, which can be neither replayed \
         nor copied; for faults drawn from a seed, use `run --chaos --seed N`",
        about.name
    ))
}
