//! Tables: an edge list with a link to a row, or a matrix of latencies.
//!
//! A table does not say how it is laid out. One that is not plainly either of the two is refused.

mod columns;
mod edge_list;
mod header;
mod matrix;
mod rows;
mod separator;

use matrix::Matrix;
use rows::Table;

use super::{Format, Parsed};
use crate::builder::Builder;

/// What an edge list or a CSV file cannot always say for itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TableOptions {
    /// Whether the first row, below any title, is a header: `--header yes|no`. By default the rows
    /// decide.
    pub header: Option<bool>,
    /// The columns that hold a link's ends, by name or by number from 1: `--columns A,B`.
    pub columns: Option<[String; 2]>,
}

pub(super) fn read(text: &str, options: &TableOptions, builder: &mut Builder) -> Parsed<Format> {
    let table = Table::new(text)?;
    if let Some(matrix) = Matrix::find(&table, options) {
        return matrix.read(options, builder).map(|()| Format::Matrix);
    }
    edge_list::read(&table, options, builder)?;
    Ok(if table.separator.is_some() { Format::Csv } else { Format::EdgeList })
}
