//! A table's rows, whatever separates their cells.

use csv::StringRecord;

use crate::read::{Parsed, Problem, offset_in};

/// A row that has something in it.
#[derive(Clone, Default)]
pub(super) struct Row {
    /// Where it begins in the text.
    pub(super) at: usize,
    /// A comment is split too, because one may be the header.
    pub(super) comment: bool,
    cells: StringRecord,
}

impl Row {
    /// Without the space around it. Empty if there is none.
    pub(super) fn cell(&self, column: usize) -> &str {
        let cell = self.cells.get(column).unwrap_or_default();
        let cell =
            if self.comment && column == 0 { cell.trim_start_matches(MARKERS) } else { cell }
                .trim();
        // The CSV library takes a quote after a space, as in `a, "b"`, for text.
        cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
    }

    /// The number of cells, up to the last that is not empty.
    pub(super) fn width(&self) -> usize {
        (0..self.cells.len())
            .rfind(|&column| !self.cell(column).is_empty())
            .map_or(0, |last| last + 1)
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.width()).map(|column| self.cell(column))
    }

    /// How many cells are not empty.
    pub(super) fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    /// Whether it is empty, or just a ruled line or a Markdown fence.
    fn is_void(&self) -> bool {
        self.cells
            .as_slice()
            .chars()
            .all(|c| c.is_whitespace() || matches!(c, '-' | '=' | '+' | '`' | '\x1a'))
    }

    /// The cells, for a message.
    pub(super) fn shown(&self) -> String {
        crate::error::quoted(
            &self.cells().filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join(" "),
        )
    }
}

const MARKERS: [char; 3] = ['#', '%', '/'];

pub(super) fn is_comment(line: &str) -> bool {
    matches!(line.trim_ascii_start().as_bytes(), [b'#' | b'%', ..] | [b'/', b'/', ..])
}

/// A table's text and how to split it.
#[derive(Clone, Copy)]
pub(super) struct Table<'t> {
    pub(super) text: &'t str,
    /// `None` for runs of spaces and tabs.
    pub(super) separator: Option<u8>,
}

impl Table<'_> {
    /// Gives `visit` each row from the byte `start` on, for as long as it returns true.
    pub(super) fn rows(self, start: usize, mut visit: impl FnMut(&Row) -> Parsed<bool>) -> Parsed {
        let mut visit = |row: &Row| if row.is_void() { Ok(true) } else { visit(row) };
        match self.separator {
            Some(separator) => self.delimited(start, separator, &mut visit),
            None => self.spaced(start, &mut visit),
        }
    }

    fn delimited(
        self,
        start: usize,
        separator: u8,
        visit: &mut impl FnMut(&Row) -> Parsed<bool>,
    ) -> Parsed {
        let text = &self.text[start..];
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let (mut row, mut from) = (Row::default(), 0);
        while reader
            .read_record(&mut row.cells)
            .map_err(|error| Problem::at(start + from, error.to_string()))?
        {
            let to = reader.position().byte() as usize;
            let raw = text[from..to].trim_matches(['\n', '\r']);
            (row.at, row.comment, from) = (offset_in(self.text, raw), is_comment(raw), to);
            // The library lets a stray quote swallow the rows below it.
            if raw.contains('\n') && raw.matches('"').count() % 2 == 1 {
                return Err(Problem::at(row.at, "a quoted cell never ends; add its closing quote"));
            }
            if !visit(&row)? {
                break;
            }
        }
        Ok(())
    }

    fn spaced(self, start: usize, visit: &mut impl FnMut(&Row) -> Parsed<bool>) -> Parsed {
        let mut row = Row::default();
        for line in self.text[start..].split(['\n', '\r']) {
            (row.at, row.comment) = (offset_in(self.text, line), is_comment(line));
            let line =
                if row.comment { line.trim_start().trim_start_matches(MARKERS) } else { line };
            split_words(line.trim_end().trim_end_matches(';'), &mut row.cells);
            if !visit(&row)? {
                break;
            }
        }
        Ok(())
    }
}

/// A quoted name is one word, and so are NetworkX's `(0, 1)` and `{'weight': 3}`. An arrow between
/// the ends is none.
fn split_words(mut rest: &str, words: &mut StringRecord) {
    words.clear();
    loop {
        rest = rest.trim_start();
        let (word, after) = match rest.as_bytes() {
            [] => return,
            [b'#', ..] if words.len() >= 2 || rest[1..].starts_with(' ') => return,
            [b'{', ..] if words.len() >= 2 => (rest, ""),
            [b'"', ..] if let Some(quoted) = rest[1..].split_once('"') => quoted,
            _ if let Some(end) = end_of_parenthesis(rest) => rest.split_at(end + 1),
            _ => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        if words.len() != 1 || !matches!(word, "-" | "--" | "->" | "-->" | "<->" | "=>") {
            words.push_field(word);
        }
        rest = after;
    }
}

/// Where the word at the start of `text` ends, if it is like `(0, 1)` or `latency (ms)`.
fn end_of_parenthesis(text: &str) -> Option<usize> {
    const LONGEST: usize = 100;
    let heading = text
        .split_at_checked("latency ".len())
        .filter(|(word, _)| word.eq_ignore_ascii_case("latency "));
    heading
        .map_or(text, |(_, unit)| unit)
        .starts_with('(')
        .then(|| text.bytes().take(LONGEST).position(|byte| byte == b')'))?
}
