//! An input as one line of text.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::error::{Error, Result, refuse};
use crate::syntax::{Words, one_line, quoted};
use crate::time::{parse_duration, show_duration};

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

impl Input {
    /// Reads an input's JSON. It refuses a whole number that serde_json would round to a float.
    pub fn parse_value(json: &str) -> Result<serde_json::Value> {
        let value = match serde_json::from_str(json) {
            Ok(value) => value,
            Err(error) => refuse!("the value is not JSON: {error}"),
        };
        // Without the escapes, every other piece between quotes is outside a string.
        let plain = json.replace(r"\\", "").replace(r#"\""#, "");
        let outside = plain.split('"').step_by(2);
        for word in outside.flat_map(|text| text.split(|c: char| "[]{}:,".contains(c))) {
            let word = word.trim();
            let is_whole =
                !word.is_empty() && word.bytes().all(|b| b == b'-' || b.is_ascii_digit());
            if is_whole && word.parse::<u64>().is_err() && word.parse::<i64>().is_err() {
                refuse!("{word} does not fit in 64 bits; write it as a string, or with `.0`");
            }
        }
        Ok(value)
    }
}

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
            Ok(Input { node, at, value: Input::parse_value(&line[colon + 1..])? })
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

    #[test]
    fn a_whole_number_is_never_rounded() {
        for json in ["18446744073709551617", r#"{"a\\": [1, -9223372036854775809 ]}"#] {
            let error = format!("0: {json}").parse::<Input>().unwrap_err().to_string();
            assert!(error.contains("does not fit in 64 bits"), "{error}");
        }
        let fine = r#"[18446744073709551615, -1, 1e30, "\",18446744073709551617,"]"#;
        assert_eq!(Input::parse_value(fine).unwrap()[0], u64::MAX);
    }
}
