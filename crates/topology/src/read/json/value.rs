//! JSON values that stay in the file's text until they are asked for, so that no tree is built.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::read::{Parsed, Problem};

/// The text of one well-formed value.
#[derive(Clone, Copy)]
pub(super) struct Value<'t>(pub(super) &'t str);

impl<'t> Value<'t> {
    pub(super) fn parse(text: &'t str) -> Parsed<Self> {
        serde_json::from_str::<&RawValue>(text).map(|raw| Self(raw.get())).map_err(|error| {
            let at =
                text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            Problem::at(
                at,
                format!("the JSON is malformed ({error}); mend it, or export the file again"),
            )
        })
    }

    pub(super) fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub(super) fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub(super) fn is_null(self) -> bool {
        self.0 == "null"
    }

    /// A string's content, or the spelling of anything else, such as `7` or `[0,1]`.
    pub(super) fn text(self) -> Cow<'t, str> {
        match self.0.as_bytes() {
            [b'"', ..] if !self.0.contains('\\') => self.0[1..self.0.len() - 1].into(),
            [b'"', ..] => serde_json::from_str::<String>(self.0).map_or(self.0.into(), Cow::Owned),
            [b'[', ..] => serde_json::from_str::<serde_json::Value>(self.0)
                .map_or(self.0.into(), |array| array.to_string().into()),
            _ => self.0.strip_suffix(".0").unwrap_or(self.0).into(),
        }
    }

    /// Visits an object's members with their keys, or an array's elements with none. Other values
    /// have nothing to visit.
    pub(super) fn each(self, visit: impl FnMut(Option<&str>, Self) -> Parsed) -> Parsed {
        let mut each = Each { visit, outcome: Ok(()) };
        if self.is_object() || self.is_array() {
            // The text is well formed, so this fails only when the visit stops early, and `outcome`
            // says why.
            let _ = serde_json::Deserializer::from_str(self.0).deserialize_any(&mut each);
        }
        each.outcome
    }
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. This makes a blank and a huge number of
/// them, and leaves all else where it was.
pub(super) fn without_nan(text: &str) -> Cow<'_, str> {
    const BLANKS: [(&str, &str); 3] =
        [("NaN", r#""" "#), ("-Infinity", "-1e999   "), ("Infinity", "1e999   ")];
    if !BLANKS.iter().any(|(word, _)| text.contains(word)) {
        return text.into();
    }
    let mut in_string = false;
    let blank = |part: &str| {
        let outside = !in_string;
        // An odd number of backslashes escapes the quote that ends this part.
        let backslashes = part.bytes().rev().skip(1).take_while(|&byte| byte == b'\\').count();
        in_string ^= backslashes % 2 == 0;
        BLANKS
            .iter()
            .filter(|_| outside)
            .fold(part.to_owned(), |part, (word, blank)| part.replace(word, blank))
    };
    text.split_inclusive('"').map(blank).collect::<String>().into()
}

struct Each<F> {
    visit: F,
    outcome: Parsed,
}

impl<'t, F: FnMut(Option<&str>, Value<'t>) -> Parsed> Visitor<'t> for &mut Each<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_seq<A: SeqAccess<'t>>(self, mut elements: A) -> Result<(), A::Error> {
        while self.outcome.is_ok()
            && let Some(element) = elements.next_element::<&RawValue>()?
        {
            self.outcome = (self.visit)(None, Value(element.get()));
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'t>>(self, mut members: A) -> Result<(), A::Error> {
        while self.outcome.is_ok()
            && let Some((key, value)) = members.next_entry::<&RawValue, &RawValue>()?
        {
            self.outcome = (self.visit)(Some(&Value(key.get()).text()), Value(value.get()));
        }
        Ok(())
    }
}
