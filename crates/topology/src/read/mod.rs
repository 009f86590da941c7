//! Topology files.

mod format;

use std::path::Path;

pub use format::Format;

use crate::{Error, Topology};

/// What an edge list or a CSV file cannot always say for itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TableOptions {
    /// Whether the first row is a header: `--header yes|no`. By default the rows decide.
    pub header: Option<bool>,
    /// The columns that hold a link's ends, by name or by number from 1: `--columns A,B`.
    pub columns: Option<[String; 2]>,
}

pub(crate) fn file(path: &Path, _: &TableOptions) -> Result<Topology, Error> {
    Err(Error::File {
        path: path.to_owned(),
        line: None,
        why: "no reader knows this format".to_owned(),
    })
}
