//! The pieces that every report's text is made of.

use std::fmt;

use hustings_trace::{Check, Plain};

/// `1 node`, `2 nodes`.
pub fn counted(count: impl fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// Lines with a title in the margin of the first. They may hold a file's text, so control
/// characters are escaped, and what follows a line break is set further in.
pub fn section(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    lines: impl IntoIterator<Item = impl fmt::Display>,
) -> fmt::Result {
    let titles = std::iter::once(title).chain(std::iter::repeat(""));
    for (title, line) in titles.zip(lines) {
        let line = line.to_string();
        let mut parts = line.lines().map(Plain);
        writeln!(f, "{title:<10}{}", parts.next().unwrap_or(Plain("")))?;
        parts.try_for_each(|part| writeln!(f, "{:12}{part}", ""))?;
    }
    Ok(())
}

/// A check and its verdict, in a line.
pub fn check_line(check: &Check) -> String {
    let (name, why) = (&check.name, check.why.as_deref().unwrap_or(""));
    match check.holds {
        Some(true) => format!("ok      {name}"),
        Some(false) => format!("FAILED  {name}: {why}"),
        None => format!("-       {name}: not judged, because {why}"),
    }
}
