//! `hustings topology`

use clap::Args;
use hustings_emulator::{Result, Scenario};

use super::flags::TableFlags;
use super::{Status, Terminal};
use crate::topology::Spec;

/// Say what a topology holds: its size, components and degrees, and what was merged or dropped
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  hustings topology examples/abilene.graphml
  hustings topology random:100:150 --seed 3")]
pub(super) struct Flags {
    /// A file, or a generator such as ring:8
    #[arg(value_name = "SPEC|FILE")]
    spec: String,
    /// The seed that `tree` and `random` are drawn from
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    table: TableFlags,
}

pub(super) fn describe(flags: &Flags, terminal: &Terminal) -> Result<Status> {
    let mut scenario = Scenario::default();
    flags.table.apply(&mut scenario)?;
    let topology = flags.spec.parse::<Spec>()?.build(flags.seed, &scenario.table)?;
    terminal.show(&topology.summary()).map(|()| Status::Pass)
}
