//! Which nodes start, and when.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::error::{Error, Result, refuse};
use crate::syntax::{Words, one_line, quoted};
use crate::time::{parse_duration, show_duration};

/// The nodes that get [`Event::Start`](hustings_protocol::Event::Start).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Starts {
    /// `all`: every node that may start, at time zero.
    All,
    /// `random`: some of those, and at least one, at time zero.
    Random,
    /// `0,5@20ms`: these nodes at these times. The empty list is `none`.
    List(Vec<(String, Duration)>),
}

one_line!(Starts);

impl FromStr for Starts {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text.trim().to_ascii_lowercase().as_str() {
            "all" => Self::All,
            "random" => Self::Random,
            "none" => Self::List(Vec::new()),
            _ => Self::List(list(text).map_err(|e| e.within(format_args!("start `{text}`")))?),
        })
    }
}

fn list(text: &str) -> Result<Vec<(String, Duration)>> {
    let (mut words, mut starts) = (Words::new(text), Vec::new());
    loop {
        let name = words.name()?;
        let time = if words.symbol("@") { parse_duration(words.word())? } else { Duration::ZERO };
        starts.push((name, time));
        if words.rest().is_empty() {
            return Ok(starts);
        }
        if !words.symbol(",") {
            refuse!("expected a comma {}; a name with spaces goes in double quotes", words.place());
        }
    }
}

impl fmt::Display for Starts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("all"),
            Self::Random => f.write_str("random"),
            Self::List(starts) if starts.is_empty() => f.write_str("none"),
            Self::List(starts) => starts.iter().enumerate().try_for_each(|(at, (name, time))| {
                write!(f, "{}{}", if at == 0 { "" } else { "," }, quoted(name))?;
                if time.is_zero() { Ok(()) } else { write!(f, "@{}", show_duration(*time)) }
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_has_names_and_times() {
        let starts: Starts = "0, \"New York\"@20ms".parse().unwrap();
        let late = Duration::from_millis(20);
        assert_eq!(
            starts,
            Starts::List(vec![("0".into(), Duration::ZERO), ("New York".into(), late)])
        );
        assert_eq!(starts.to_string(), "0,\"New York\"@20ms");
    }
}
