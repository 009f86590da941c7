//! `hustings trace`

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use hustings_emulator::replace_file;
use tokio_util::sync::CancellationToken;

use super::{Status, Terminal, files};
use crate::trace::{self, Filter, Format, Notes};
use crate::{Error, Result, parse_duration};

/// Show a trace: as a transcript, in the viewer, or for Mermaid, ShiViz or Perfetto
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  hustings trace run.jsonl --node 3 --since 20ms
  hustings trace run.jsonl -o run.html")]
pub(super) struct Flags {
    /// A trace that `run --trace` wrote
    file: PathBuf,
    /// text, html, mermaid, shiviz or perfetto [default: by the extension of -o, or else text]
    #[arg(long)]
    format: Option<Format>,
    /// Only what involves this node. Repeatable
    #[arg(long, value_name = "NODE")]
    node: Vec<String>,
    /// Only messages of this kind. Repeatable
    #[arg(long, value_name = "KIND")]
    kind: Vec<String>,
    /// Only from this time on
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    since: Option<Duration>,
    /// Only up to this time
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    until: Option<Duration>,
    /// Only what led to the message with this number
    #[arg(long, value_name = "N")]
    past: Option<u64>,
    /// Write to a file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(super) fn show(flags: &Flags, terminal: &Terminal) -> Result<Status> {
    let Flags { file, format, node, kind, since, until, past, output } = flags;
    if terminal.wants_json {
        return Err(Error::invalid("`trace` has no --json: the trace itself is JSON Lines"));
    }
    let format =
        format.or(output.as_ref().and_then(Format::from_extension)).unwrap_or(Format::Text);
    let filter = Filter {
        nodes: node.clone(),
        kinds: kind.clone(),
        since: *since,
        until: *until,
        past: *past,
    };
    let notes = match output {
        Some(output) => {
            files::refuse_same(output, file)?;
            export_to_file(file, format, &filter, output, &terminal.catch_interrupts())?
        }
        None => match trace::export(file, format, &filter, io::stdout().lock()) {
            Err(trace::Error::Write(error)) if error.kind() == ErrorKind::BrokenPipe => {
                return Ok(Status::Pass);
            }
            exported => exported.map_err(|error| in_file(file, &error))?,
        },
    };
    notes
        .warnings()
        .for_each(|warning| terminal.say(format_args!("{}: {warning}", file.display())));
    Ok(Status::Pass)
}

pub(super) fn export_to_file(
    file: &Path,
    format: Format,
    filter: &Filter,
    output: &Path,
    interrupted: &CancellationToken,
) -> Result<Notes> {
    replace_file(output, |out| {
        let out = Interruptible { out, interrupted };
        trace::export(file, format, filter, out).map_err(|error| match error {
            trace::Error::Write(source) => {
                Error::io(format_args!("write {}", output.display()))(source)
            }
            error => in_file(file, &error),
        })
    })
}

fn in_file(file: &Path, error: &trace::Error) -> Error {
    Error::invalid(format_args!("{}: {error}", file.display()))
}

/// Turns Ctrl-C into a failed write, so that the unfinished file is cleared away.
struct Interruptible<'a> {
    out: &'a mut dyn Write,
    interrupted: &'a CancellationToken,
}

impl Write for Interruptible<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.interrupted.is_cancelled() {
            return Err(io::Error::other("interrupted"));
        }
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
