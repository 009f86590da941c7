//! An input as one line of text.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::error::refuse;
use crate::words::{Words, one_line, quoted};
use crate::{Error, Result, parse_duration, show_duration};

/// Something that the world outside tells a node: `NODE [at TIME]: JSON`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// The node's name.
    pub node: String,
    /// When, since the start of the run; `None` is at once.
    pub at: Option<Duration>,
    /// The protocol's input type, as JSON.
    pub value: serde_json::Value,
}

one_line!(Input);

impl FromStr for Input {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        input(line).map_err(|error| error.within(format_args!("input `{line}`")))
    }
}

fn input(line: &str) -> Result<Input> {
    // A name may hold a colon too, so the one that counts is the first after which a whole
    // head ends.
    let mut first_error = None;
    for (colon, _) in line.match_indices(':').take(16) {
        let parsed = head(&line[..colon]).and_then(|(node, at)| {
            match serde_json::from_str(&line[colon + 1..]) {
                Ok(value) => Ok(Input { node, at, value }),
                Err(error) => refuse!("what follows the colon is not JSON: {error}"),
            }
        });
        match parsed {
            Ok(input) => return Ok(input),
            Err(error) => first_error.get_or_insert(error),
        };
    }
    Err(first_error.unwrap_or_else(|| Error::invalid("expected `NODE at TIME: JSON`")))
}

fn head(text: &str) -> Result<(String, Option<Duration>)> {
    let mut words = Words::new(text);
    let node = words.name()?;
    let at = words.keyword("at").then(|| parse_duration(words.word())).transpose()?;
    if !words.rest().is_empty() {
        refuse!("expected `NODE at TIME: JSON`; a name with spaces goes in double quotes");
    }
    Ok((node, at))
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        quoted(&self.node).fmt(f)?;
        if let Some(time) = self.at {
            write!(f, " at {}", show_duration(time))?;
        }
        write!(f, ": {}", self.value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colon_may_be_in_the_name_and_in_the_value() {
        for line in [r#"fe80::1 at 5ms: {"to":"a:b"}"#, r#""a: b": 7"#] {
            assert_eq!(line.parse::<Input>().unwrap().to_string(), line);
        }
        let error = "0 at 5ms: {type: read}".parse::<Input>().unwrap_err().to_string();
        assert!(error.contains("not JSON"), "{error}");
    }
}
