//! Saving a failure. An earlier file is never replaced by another story, so none being read can be.

use std::fs;
use std::path::{Path, PathBuf};

use hustings_emulator::{Error, Result, Scenario};
use hustings_topology::Spec;

use super::failure::Failure;

const LONGEST_NAME: usize = 40;

/// Finds before the first run what would keep the folder from being made.
pub(super) fn check_folder(folder: &Path) -> Result<()> {
    match folder.ancestors().find(|path| path.exists()) {
        Some(file) if !file.is_dir() => Err(Error::invalid(format_args!(
            "failures cannot be saved in {}, because {} is not a folder; name another",
            folder.display(),
            file.display()
        ))),
        _ => Ok(()),
    }
}

/// Gives the file's path. The same with `.jsonl` is free for its trace.
pub(super) fn save_scenario(failure: &Failure, folder: &Path) -> Result<PathBuf> {
    fs::create_dir_all(folder).map_err(Error::io(format_args!("make {}", folder.display())))?;
    let scenario = &failure.smallest.scenario;
    let stem = [&failure.smallest.protocol, &failure.check].map(|name| safe(name)).join("-");
    let [path, _] = (1..)
        .map(|copy| if copy == 1 { String::new() } else { format!("-{copy}") })
        .map(|copy| format!("{stem}-seed{}{copy}", failure.seed))
        .map(|name| ["toml", "jsonl"].map(|extension| folder.join(&name).with_extension(extension)))
        .find(|paths| paths.iter().all(|path| !path.exists()) || holds(&paths[0], scenario))
        .expect("some name is free");
    if !path.exists() {
        scenario.save(&path)?;
    }
    Ok(path)
}

/// Whether an earlier sweep saved the same scenario there.
fn holds(path: &Path, scenario: &Scenario) -> bool {
    let anchored = |mut scenario: Scenario| {
        let file = scenario.topology.as_ref().and_then(|spec| spec.path()?.canonicalize().ok());
        scenario.topology = file.map(Spec::file).or(scenario.topology);
        scenario
    };
    path.is_file()
        && Scenario::load(path).is_ok_and(|saved| anchored(saved) == anchored(scenario.clone()))
}

/// Lower-case letters and digits with dashes between, which suit any file system and any shell.
fn safe(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    name.truncate(LONGEST_NAME);
    if name.is_empty() { "x".to_owned() } else { name.trim_end_matches('-').to_ascii_lowercase() }
}
