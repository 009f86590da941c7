//! Histories from files: operations one after another or in one list, in JSON or in EDN.

mod edn;
mod json;

use std::time::Duration;

use foldhash::HashMap;
use serde_json::Value;

use crate::error::Error;
use crate::history::{History, Outcome};
use crate::words::{Brief, is_word};

/// The deepest that lists and maps may nest.
const MAX_DEPTH: usize = 100;

/// The fields of one invocation or completion.
#[derive(Default)]
struct Event {
    process: Option<Value>,
    kind: Option<Value>,
    f: Value,
    value: Value,
    time: Value,
    is_final: bool,
}

impl Event {
    /// Keeps a field. One that is of no use is never converted.
    fn set(
        &mut self,
        name: &str,
        value: impl FnOnce() -> Result<Value, Syntax>,
    ) -> Result<(), Syntax> {
        match &*name.trim_start_matches(':').to_ascii_lowercase() {
            "process" => self.process = Some(value()?),
            "type" => self.kind = Some(value()?),
            "f" => self.f = value()?,
            "value" => self.value = value()?,
            "time" => self.time = value()?,
            "final?" | "final" => self.is_final = value()? == true,
            _ => {}
        }
        Ok(())
    }
}

/// What is wrong with an operation's text, and how many lines below its start.
struct Syntax {
    below: usize,
    why: String,
}

impl Syntax {
    fn at_start(why: impl Into<String>) -> Self {
        Self { below: 0, why: why.into() }
    }

    fn not_an_operation() -> Self {
        Self::at_start(
            "expected an operation: a JSON object or an EDN map with process, type, f and value",
        )
    }

    fn cut_short() -> Self {
        Self::at_start("the operation that begins here is not complete")
    }

    fn too_deep() -> Self {
        Self::at_start(format!("values are nested more than {MAX_DEPTH} deep"))
    }
}

impl History {
    /// Reads Jepsen's operations as JSON Lines, a JSON array or EDN. Processes that are not
    /// numbers, such as the nemesis, are left out.
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
        if is_damaged {
            let line =
                1 + text.chars().take_while(|&c| c != '\u{fffd}').filter(|&c| c == '\n').count();
            return Err(Error::Line { line, why: "the text is not UTF-8".into() });
        }
        let mut cursor = Cursor { rest: &text, line: 1 };
        cursor.skip_gap();
        let closer = [('[', ']'), ('(', ')')].into_iter().find(|&(opener, _)| cursor.take(opener));
        let is_json =
            cursor.rest.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'));
        let parse = if is_json { json::event } else { edn::event };

        let mut pairing = Pairing::default();
        while !closer.map_or(cursor.rest.is_empty(), |(_, closer)| cursor.take(closer)) {
            if cursor.rest.is_empty() {
                return Err(cursor.error("the file ends before the list of operations does"));
            }
            let (event, length) = parse(cursor.rest)
                .map_err(|Syntax { below, why }| Error::Line { line: cursor.line + below, why })?;
            pairing.add(event, cursor.line).map_err(|why| cursor.error(why))?;
            cursor.advance(length);
            cursor.skip_gap();
        }
        match cursor.rest {
            "" => Ok(pairing.history),
            _ => Err(cursor.error("there is more after the list of operations")),
        }
    }
}

struct Cursor<'a> {
    rest: &'a str,
    line: usize,
}

impl Cursor<'_> {
    fn advance(&mut self, length: usize) {
        let passed;
        (passed, self.rest) = self.rest.split_at(length);
        self.line += passed.bytes().filter(|&byte| byte == b'\n').count();
    }

    /// Passes space, commas, comments, and the byte order marks of files that were joined.
    fn skip_gap(&mut self) {
        loop {
            let is_gap = |c: char| c.is_whitespace() || c == ',' || c == '\u{feff}';
            self.advance(self.rest.len() - self.rest.trim_start_matches(is_gap).len());
            if !self.rest.starts_with(';') {
                return;
            }
            self.advance(self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()));
        }
    }

    fn take(&mut self, bracket: char) -> bool {
        let is_next = self.rest.starts_with(bracket);
        if is_next {
            self.advance(1);
            self.skip_gap();
        }
        is_next
    }

    fn error(&self, why: impl Into<String>) -> Error {
        Error::Line { line: self.line, why: why.into() }
    }
}

/// Joins each completion to its process's invocation.
#[derive(Default)]
struct Pairing {
    history: History,
    open: HashMap<i64, usize>,
}

impl Pairing {
    fn add(&mut self, event: Event, line: usize) -> Result<(), String> {
        let Value::Number(number) = event.process.ok_or("the operation has no `process`")? else {
            return Ok(());
        };
        let whole = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 9e15);
        let process = number
            .as_i64()
            .or(whole.map(|float| float as i64))
            .ok_or_else(|| format!("the process {number} is not a whole number of 64 bits"))?;
        let kind = event.kind.ok_or("the operation has no `type`")?;
        let f = match &event.f {
            Value::Null => String::new(),
            Value::String(f) => f.trim_start_matches(':').to_lowercase(),
            f => return Err(format!("`f` is {}, which is not a name", Brief(f))),
        };
        let nanoseconds = event.time.as_u64().or(event.time.as_f64().map(|time| time as u64));
        let at = self.history.moment(nanoseconds.map(Duration::from_nanos), Some(line));
        let outcomes = [("ok", Outcome::Ok), ("fail", Outcome::Fail), ("info", Outcome::Info)];
        let outcome = outcomes.into_iter().find(|(word, _)| is_word(&kind, word));
        if outcome.is_none() && !is_word(&kind, "invoke") {
            return Err(format!("`type` is {}, and not invoke, ok, fail or info", Brief(&kind)));
        }
        let open = self.open.remove(&process).map(|index| &self.history.ops()[index]);
        let began = open.and_then(|op| op.invoked.line).unwrap_or_default();
        let index = match (outcome, open) {
            (None, None) => {
                let index = self.history.invoke_at(process, f, event.value, at);
                self.open.insert(process, index);
                index
            }
            (None, Some(_)) => {
                return Err(format!(
                    "process {process} invokes an operation while that of line {began} is open"
                ));
            }
            (Some(_), None) => {
                return Err(format!(
                    "process {process} completes an operation that it did not invoke"
                ));
            }
            (Some(_), Some(op)) if op.f != f && !op.f.is_empty() && !f.is_empty() => {
                return Err(format!(
                    "process {process} completes `{f}`, but invoked `{}` on line {began}",
                    op.f
                ));
            }
            (Some((_, outcome)), Some(op)) => {
                let index = op.index;
                self.history.complete_at(index, outcome, event.value, at);
                index
            }
        };
        if event.is_final {
            self.history.mark_final(index);
        }
        Ok(())
    }
}
