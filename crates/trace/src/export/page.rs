//! Puts the viewer's files and its data together as one page.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

const PAGE: &str = include_str!("../../viewer/src/page.html");

pub(super) fn write(data: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    let (before, after) = PAGE.split_once("{{data}}").expect("the page has a place for its data");
    out.write_all(before.as_bytes())?;
    data.serialize(&mut Serializer::with_formatter(&mut *out, InScript))?;
    out.write_all(after.as_bytes())
}

/// JSON without a `<`, so that no string can close the script element that holds it.
struct InScript;

impl Formatter for InScript {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        out.write_all(text.replace('<', r"\u003c").as_bytes())
    }
}
