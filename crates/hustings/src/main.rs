//! The `hustings` command, with the protocols that ship.

use std::process::ExitCode;

use hustings::{Cli, catalog};

fn main() -> ExitCode {
    Cli::new()
        .with(catalog::flood())
        .with(catalog::token())
        .with(catalog::gossip())
        .with(catalog::heartbeat())
        .main()
}
