//! `hustings list`

use std::fmt;

use hustings_emulator::{About, Result};
use serde::Serialize;

use super::{Status, Terminal};

#[derive(Serialize)]
struct List<'a> {
    protocols: Vec<&'a About>,
}

pub(super) fn list(protocols: Vec<&About>, terminal: &Terminal) -> Result<Status> {
    terminal.show(&List { protocols }).map(|()| Status::Pass)
}

impl fmt::Display for List<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for About { name, summary, topology, settings, .. } in &self.protocols {
            writeln!(f, "{name}{}{summary}", if summary.is_empty() { "" } else { ": " })?;
            writeln!(f, "    --topology {topology}")?;
            for setting in settings {
                let flag = format!(
                    "--set {}={}",
                    setting.key,
                    setting.default.as_deref().unwrap_or("...")
                );
                writeln!(f, "    {flag:<26}{}", setting.about)?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
