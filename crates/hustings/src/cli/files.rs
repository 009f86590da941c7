//! Keeping a command from writing over what it reads.

use std::path::{Path, PathBuf};

use hustings_emulator::{Error, Result, Scenario};

use super::flags::ScenarioFlags;
use crate::topology::Spec;

/// Refuses outputs that are the scenario's own files, or each other.
pub(super) fn keep_apart(
    outputs: &[Option<&Path>],
    flags: &ScenarioFlags,
    scenario: &Scenario,
) -> Result<()> {
    let mut taken: Vec<_> =
        flags.file().into_iter().chain(scenario.topology.as_ref().and_then(Spec::path)).collect();
    for &output in outputs.iter().flatten() {
        taken.iter().try_for_each(|other| refuse_same(output, other))?;
        taken.push(output);
    }
    Ok(())
}

pub(super) fn refuse_same(output: &Path, other: &Path) -> Result<()> {
    // Opening a pipe to compare it would block, and a device is not overwritten.
    let is_same = match (output.metadata(), other.is_file()) {
        (Ok(output_is), true) => {
            output_is.is_file() && same_file::is_same_file(output, other).unwrap_or(false)
        }
        (Ok(_), false) => false,
        (Err(_), _) => place(output).is_some_and(|it| Some(it) == place(other)),
    };
    if is_same {
        let output = output.display();
        return Err(Error::invalid(format_args!(
            "{output} is already in use by this command; write to another file"
        )));
    }
    Ok(())
}

/// Where a file that does not exist yet would be, however its folder is spelt.
fn place(path: &Path) -> Option<PathBuf> {
    Some(path.with_file_name(".").canonicalize().ok()?.join(path.file_name()?))
}

/// For a file that is written after long work, so that a slip in its path shows at once.
pub(super) fn check_place(path: &Path) -> Result<()> {
    let cause = match () {
        () if path.is_dir() => "it is a folder; name a file",
        () if !path.with_file_name(".").is_dir() => "its folder does not exist; make it first",
        () => return Ok(()),
    };
    Err(Error::invalid(format_args!("cannot write {}: {cause}", path.display())))
}
