//! The process's surroundings: its two streams, its log, Ctrl-C and the exit status.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::sync::Once;

use hustings_emulator::shell_word;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use crate::{End, Engine, Error, Report, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Pass = 0,
    Failed = 1,
    BadInput = 2,
    Unfinished = 3,
}

impl Status {
    /// What is neither a pass nor a failure is unfinished.
    pub(super) fn of(is_pass: bool, is_failure: bool) -> Self {
        match (is_pass, is_failure) {
            (true, _) => Self::Pass,
            (_, true) => Self::Failed,
            _ => Self::Unfinished,
        }
    }
}

impl From<End> for Status {
    fn from(end: End) -> Self {
        match end {
            End::Quiet | End::Until => Self::Pass,
            End::Failed => Self::Failed,
            End::Limit => Self::Unfinished,
        }
    }
}

pub(super) struct Terminal {
    /// The program as it was called, for commands that the user can paste.
    program: String,
    pub(super) wants_json: bool,
    interrupted: CancellationToken,
}

impl Terminal {
    pub(super) fn new(program: String, wants_json: bool) -> Self {
        if std::env::var_os(EnvFilter::DEFAULT_ENV).is_some() {
            let log = tracing_subscriber::fmt().with_env_filter(EnvFilter::from_default_env());
            // The wall clock says nothing about a virtual run; its events carry their own time.
            _ = log
                .without_time()
                .with_ansi(io::stderr().is_terminal())
                .with_writer(io::stderr)
                .try_init();
        }
        // A sweep may hit one panic a million times. The first shows where it is.
        let (show_panic, first) = (std::panic::take_hook(), Once::new());
        std::panic::set_hook(Box::new(move |panic| first.call_once(|| show_panic(panic))));
        Self { program, wants_json, interrupted: CancellationToken::new() }
    }

    pub(super) fn program_name(&self) -> String {
        Path::new(&self.program).file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A command of this program that the user can paste. `words` must be quoted already.
    pub(super) fn command(&self, words: impl Display) -> String {
        format!("{} {words}", shell_word(&self.program))
    }

    /// The command that gives a run again, if one does.
    pub(super) fn replay(&self, run: &Report) -> String {
        let (name, flags) = (shell_word(&run.protocol), run.scenario.flags());
        match run.engine {
            Engine::Live => run.replay.clone(),
            _ => self.command(format_args!("run {name} {flags}")),
        }
    }

    /// From here on Ctrl-C cancels this token, and only a second one ends the process.
    pub(super) fn catch_interrupts(&self) -> CancellationToken {
        let interrupted = self.interrupted.clone();
        // An error means that a handler is in place already.
        _ = ctrlc::set_handler(move || {
            if interrupted.is_cancelled() {
                std::process::exit(Status::Unfinished as i32);
            }
            interrupted.cancel();
        });
        self.interrupted.clone()
    }

    /// Prints a result as text or as JSON.
    pub(super) fn show(&self, result: &(impl Display + Serialize)) -> Result<()> {
        if self.wants_json {
            self.print(&format_args!(
                "{}\n",
                serde_json::to_string(result).map_err(Error::invalid)?
            ))
        } else {
            self.print(&format_args!("{}\n", result.to_string().trim_end()))
        }
    }

    /// A closed pipe is no error here, so that the exit status still tells the result.
    pub(super) fn print(&self, text: &dyn Display) -> Result<()> {
        let mut out = io::stdout().lock();
        match write!(out, "{text}").and_then(|()| out.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => written.map_err(Error::io("write the result")),
        }
    }

    /// A line on standard error. There is nowhere to report that it could not be written.
    pub(super) fn say(&self, line: impl Display) {
        _ = writeln!(io::stderr(), "{line}");
    }

    /// Progress on standard error, if that is a terminal: a bar if the total is known.
    pub(super) fn progress(&self, total: Option<u64>) -> ProgressBar {
        let (bar, template) = match total {
            Some(total) => {
                (ProgressBar::new(total), "{wide_bar} {human_pos}/{human_len} {msg} ({eta} left)")
            }
            None => (ProgressBar::no_length(), "{spinner} {elapsed} {human_pos} {msg}"),
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        bar.with_style(style).with_finish(ProgressFinish::AndClear)
    }

    pub(super) fn exit_code(&self, status: Result<Status>) -> i32 {
        let status = status.unwrap_or_else(|error| match error {
            Error::Io { source, .. } if source.kind() == ErrorKind::BrokenPipe => {
                Status::Unfinished
            }
            error => {
                self.say(format_args!("error: {error}"));
                if self.interrupted.is_cancelled() { Status::Unfinished } else { Status::BadInput }
            }
        });
        status as i32
    }
}
