//! What can go wrong in reading or exporting a trace.

use std::io;
use std::time::Duration;

use crate::record::FORMAT;
use crate::words::Name;

/// Why a trace could not be read or exported. The messages leave the file's name to the caller.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The trace could not be read.
    #[error("cannot read the trace: {0}")]
    Read(io::Error),
    /// The export could not be written. A closed pipe shows here as [`io::ErrorKind::BrokenPipe`].
    #[error("cannot write the export: {0}")]
    Write(io::Error),
    /// The file does not begin with a whole header.
    #[error("not a trace: {0}; `hustings run --trace FILE.jsonl` writes one")]
    NotATrace(&'static str),
    /// The trace has this format number, which a later version wrote.
    #[error("the trace has format {0}, but this version reads up to {FORMAT}; upgrade hustings")]
    NewerFormat(u64),
    /// A line is not a record, or contradicts the lines before it.
    #[error("line {line} is damaged: {why}")]
    Damaged {
        /// Its number, from 1.
        line: u64,
        /// What is wrong with it.
        why: String,
    },
    /// No format has this name.
    #[error("no format is named {0:?}; the formats are text, html, mermaid, shiviz and perfetto")]
    UnknownFormat(String),
    /// A filter names a node that the trace lacks.
    #[error("the trace has no node with the name or label {0:?}")]
    UnknownNode(String),
    /// A filter names a label that several nodes share.
    #[error("several nodes have the label {label:?}; use one of their names: {}", list(names))]
    AmbiguousLabel {
        /// The label.
        label: String,
        /// The names of the nodes that have it.
        names: Vec<String>,
    },
    /// A filter gives a text that is one node's id and another's label.
    #[error("`{0}` is one node's id and another's label; write `id:{0}` or `label:{0}`")]
    IdOrLabel(String),
    /// A filter names a kind of message that was never sent.
    #[error("the trace has no message of the kind {kind:?}; its kinds are: {}", list(known))]
    UnknownKind {
        /// The kind.
        kind: String,
        /// The kinds that were sent.
        known: Vec<String>,
    },
    /// A filter asks for the past of a message that was never sent.
    #[error("the trace has no message #{0}; its transcript shows each message's number")]
    UnknownMessage(u64),
    /// A filter's time window ends before it begins.
    #[error("the time window ends at {until:?}, before it begins at {since:?}")]
    EmptyWindow {
        /// Its beginning.
        since: Duration,
        /// Its end.
        until: Duration,
    },
    /// A causal past was asked of a pipe.
    #[error("a causal past is found by reading backwards; save the piped trace to a file first")]
    NotSeekable,
    /// The viewer would be more than a browser can hold.
    #[error(
        "too large for a browser: the trace has more than {limit} by {at:?}; \
         narrow it with --node, --kind, --since, --until or --past, or use --format text"
    )]
    TooLarge {
        /// The limit that it passed.
        limit: String,
        /// The time at which it did.
        at: Duration,
    },
}

fn list(names: &[String]) -> String {
    const SHOWN: usize = 40;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| Name(name).to_string()).collect();
    match names.len() {
        0 => "none".into(),
        1..=SHOWN => shown.join(", "),
        all => format!("{} and {} more", shown.join(", "), all - SHOWN),
    }
}
