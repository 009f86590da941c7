//! Building programs, and timing them.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

/// What a whole process took.
#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub mebibytes: f64,
}

impl Cost {
    pub const UNKNOWN: Self = Self { seconds: f64::INFINITY, cpu_seconds: 0.0, mebibytes: 0.0 };

    pub fn or_faster(self, other: Self) -> Self {
        if other.seconds < self.seconds { other } else { self }
    }
}

fn bench_folder() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn build_hustings() -> Result<PathBuf> {
    let root = bench_folder().join("../..");
    build(&root, &root.join("target"), "hustings")
}

pub fn build_peer(name: &str) -> Result<PathBuf> {
    build_program(name, &format!("peer-{name}"))
}

/// Each peer is built from its own folder, where cargo finds the flags that madsim needs.
pub fn build_program(name: &str, program: &str) -> Result<PathBuf> {
    let target = bench_folder().join(if name == "madsim" { "target/madsim" } else { "target" });
    build(&bench_folder().join("peers").join(name), &target, program)
}

fn build(folder: &Path, target: &Path, program: &str) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--quiet", "--bin", program, "--target-dir"]).arg(target);
    ensure!(cargo.current_dir(folder).status()?.success(), "{program} does not build");
    Ok(target.join("release").join(program))
}

/// Runs a program in a folder, and fails unless it exits with `status`.
pub fn time(program: &Path, words: &str, folder: &Path, status: i32) -> Result<Cost> {
    let mut command = Command::new(program);
    command.args(shlex::split(words).context("the quotes are not balanced")?).current_dir(folder);
    let began = Instant::now();
    let usage = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
    let seconds = began.elapsed().as_secs_f64();
    ensure!(usage.status.code() == Some(status), "`{words}` ended with {}", usage.status);
    let cpu_seconds = (usage.rusage.utime + usage.rusage.stime).as_secs_f64();
    Ok(Cost { seconds, cpu_seconds, mebibytes: usage.rusage.maxrss as f64 / f64::from(1 << 20) })
}
