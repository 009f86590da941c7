//! Benchmarks of whole processes. Each prints a Markdown table for `docs/performance.md`.
//!
//!     cargo run --release --manifest-path crates/bench/Cargo.toml            # beside the peers
//!     cargo run --release --manifest-path crates/bench/Cargo.toml -- tokio   # tokio programs
//!     cargo run --release --manifest-path crates/bench/Cargo.toml -- wide    # everything else

mod peers;
mod process;
mod sockets;
mod wide;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => peers::race(false),
        ["all-peers"] => peers::race(true),
        ["tokio"] => sockets::race(),
        ["wide"] => wide::survey(""),
        ["wide", word] => wide::survey(word),
        _ => bail!("usage: hustings-bench [all-peers | tokio | wide [WORD]]"),
    }
}
