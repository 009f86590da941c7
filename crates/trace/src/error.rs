//! What can go wrong in reading or exporting a trace.

use std::io;

use crate::record::FORMAT;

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
    #[error("the trace has format {0}, but this version reads format {FORMAT}; upgrade hustings")]
    NewerFormat(u64),
    /// A line is not a record, or contradicts the lines before it.
    #[error("line {line} is damaged: {why}")]
    Damaged {
        /// Its number, from 1.
        line: u64,
        /// What is wrong with it.
        why: String,
    },
}
