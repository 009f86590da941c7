//! A whole trace in memory.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use crate::{Error, Header, Reader};

/// A whole trace in memory.
#[derive(Clone, Debug)]
pub struct Trace {
    header: Header,
}

impl Trace {
    /// Reads a trace to its end.
    pub fn read(input: impl BufRead) -> Result<Self, Error> {
        let (header, mut reader) = Reader::new(input)?;
        while reader.next_record()?.is_some() {}
        Ok(Self { header })
    }

    /// Reads a trace file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read(BufReader::new(File::open(path).map_err(Error::Read)?))
    }

    /// The network, and what ran on it.
    pub fn header(&self) -> &Header {
        &self.header
    }
}
