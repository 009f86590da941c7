//! Why a history could not be read or checked.

/// A fault in the input, and not in the system that it describes. The messages leave the file's
/// name to the caller.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A line of a file is not an operation, or not one of the workload's.
    #[error("line {line}: {why}")]
    Line {
        /// Its number, from 1.
        line: usize,
        /// What is wrong with it.
        why: String,
    },
    /// A recorded operation is not one of the workload's.
    #[error("operation #{index}: {why}")]
    Op {
        /// Its [index](crate::Op::index).
        index: usize,
        /// What is wrong with it.
        why: String,
    },
    /// No workload or consistency model has this name.
    #[error("no {what} is named {name:?}; choose from {known}")]
    UnknownName {
        /// What was looked for.
        what: &'static str,
        /// The name.
        name: String,
        /// The names that there are.
        known: String,
    },
}

/// Looks a name up in a table, in any letter case.
pub(crate) fn named<T: Copy>(
    what: &'static str,
    table: &[(&str, T)],
    name: &str,
) -> Result<T, Error> {
    let found = table.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let known = table.iter().map(|&(known, _)| known).collect::<Vec<_>>().join(", ");
        Error::UnknownName { what, name: name.to_owned(), known }
    })
}
