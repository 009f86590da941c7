//! Where a table's links begin: below any title and header, and never lower.

use super::TableOptions;
use super::columns::{self, Headings};
use super::rows::{Row, Table};
use crate::read::attributes::{decimal, is_blank};
use crate::read::{Parsed, Problem};

/// How many rows a title and a header may take.
const PREAMBLE: usize = 20;

/// How many rows show what the links look like.
const SAMPLE: usize = 200;

/// How many columns those rows may have: as many as a spreadsheet.
const WIDEST: usize = 16_384;

/// The first rows of a table.
pub(super) struct Top<'t> {
    pub(super) table: Table<'t>,
    pub(super) options: &'t TableOptions,
    /// Without comments.
    pub(super) rows: Vec<Row>,
    /// The comment just above the first row.
    comment: Option<Row>,
}

#[derive(PartialEq, Eq)]
enum Verdict {
    Link,
    NotLink,
    Unsure,
}

impl<'t> Top<'t> {
    pub(super) fn read(table: Table<'t>, start: usize, options: &'t TableOptions) -> Parsed<Self> {
        let mut top = Self { table, options, rows: Vec::new(), comment: None };
        table.rows(start, |row| {
            if !row.comment && row.width() > WIDEST {
                let why = format!(
                    "a row has more than the limit of {WIDEST} columns; write one link to a line"
                );
                return Err(Problem::at(row.at, why));
            }
            if !row.comment {
                top.rows.push(row.clone());
            } else if top.rows.is_empty() {
                top.comment = Some(row.clone());
            }
            Ok(top.rows.len() < SAMPLE)
        })?;
        Ok(top)
    }

    /// The first two columns that are in use: a sheet may have empty ones.
    pub(super) fn first_columns(&self) -> [usize; 2] {
        let rows: Vec<_> = self.rows.iter().filter(|row| row.filled() >= 2).collect();
        let width = rows.iter().map(|row| row.width()).max().unwrap_or(0);
        let mut used =
            (0..width).filter(|&column| rows.iter().any(|row| !row.cell(column).is_empty()));
        [used.next().unwrap_or(0), used.next().unwrap_or(1)]
    }

    /// The header, if there is one, and the place in `rows` of the first link.
    pub(super) fn split(&self) -> Parsed<(Option<&Row>, usize)> {
        if self.options.header != Some(false)
            && let Some(header) = self.plain_header()?
        {
            return Ok((Some(&self.rows[header]), header + 1));
        }
        let comment = self.comment_header();
        let mut header = comment;
        for (place, row) in self.rows.iter().enumerate().take(PREAMBLE) {
            let is_title = row.filled() < 2 && !self.resembles_links(place, [0, 0]);
            let verdict = match self.options.header {
                _ if is_title => continue,
                Some(true) if header.is_none() => Verdict::NotLink,
                None if comment.is_none()
                    && !header.is_some_and(|header| self.is_settled(header, place)) =>
                {
                    self.judge(place)?
                }
                _ => Verdict::Link,
            };
            match verdict {
                Verdict::Link => return Ok((header.filter(|header| header.filled() >= 2), place)),
                Verdict::NotLink => header = Some(row),
                Verdict::Unsure => {
                    let why = format!(
                        "cannot tell whether {} is a header; say --header yes or --header no",
                        row.shown()
                    );
                    return Err(Problem::at(row.at, why));
                }
            }
        }
        let why = "no links were found at the top of the file; write each as two names, such as \
            `a,b`, on a line";
        Err(why.to_owned().into())
    }

    /// The comment above the first row, if it has plain headings that line up with that row, as in
    /// `# weight from to`.
    fn comment_header(&self) -> Option<&Row> {
        let (comment, first) = self.comment.as_ref().zip(self.rows.first())?;
        let lines_up = match self.table.separator {
            Some(_) => comment.width() >= first.width(),
            None => comment.width() == first.width() && !comment.cell(0).ends_with(':'),
        };
        (lines_up && self.options.header != Some(false) && self.plain_columns(comment).is_some())
            .then_some(comment)
    }

    /// Whether the row at `place` is a link just because `header` is above it. A title may be above
    /// the real header.
    fn is_settled(&self, header: &Row, place: usize) -> bool {
        let row = &self.rows[place];
        Headings::of(header).is_some()
            || Headings::of(row).is_none() && !self.words_over_numbers(place, 0..row.width())
    }

    /// The columns of the ends, if this row names them as only a header would.
    fn plain_columns(&self, row: &Row) -> Option<[usize; 2]> {
        let by_name =
            self.options.columns.as_ref().filter(|_| self.options.numbered_columns().is_none());
        match (by_name, Headings::of(row)) {
            (Some(names), _) => columns::chosen(names, Some(row)),
            (None, Some(Headings::Plain(columns))) => Some(columns),
            (None, Some(Headings::Rival)) => Some([0, 1]),
            (None, _) => None,
        }
    }

    /// The first row with headings such as `source` and `target`, unless those are nodes or there
    /// are links above it.
    fn plain_header(&self) -> Parsed<Option<usize>> {
        // `Links from Oslo to Bergen` has the words, but is wider than the table.
        let is_prose = |place: usize| {
            let width = self.rows[place].width();
            self.table.separator.is_none()
                && width > 3
                && self.rows.get(place + 1).is_some_and(|row| row.width() + 1 < width)
        };
        let mut rows =
            self.rows.iter().enumerate().take(PREAMBLE).filter(|&(place, _)| !is_prose(place));
        let Some((place, ends)) =
            rows.find_map(|(place, row)| Some((place, self.plain_columns(row)?)))
        else {
            return Ok(None);
        };
        if self.options.header.is_none() {
            for above in (0..=place).filter(|&above| self.rows[above].filled() >= 2) {
                let like_a_link =
                    above < place && self.rows[above].width() == self.rows[place].width();
                if self.recurring(above, ends)? >= if like_a_link { 1 } else { 2 } {
                    return Ok(None);
                }
            }
        }
        Ok(Some(place))
    }

    /// Weighs a row that has no plain headings against the rows below it.
    fn judge(&self, place: usize) -> Parsed<Verdict> {
        let row = &self.rows[place];
        let chosen = self.options.numbered_columns();
        let numbered = Headings::of(row).and_then(Headings::columns);
        let ends = chosen.or(numbered).unwrap_or_else(|| self.first_columns());
        if row.filled() >= 2
            && ends.iter().any(|&end| end < row.width() && row.cell(end).is_empty())
        {
            return Ok(Verdict::NotLink);
        }
        if place + 1 == self.rows.len() {
            return Ok(if numbered.is_some() && place > 0 {
                Verdict::Unsure
            } else {
                Verdict::Link
            });
        }
        let recurring = self.recurring(place, ends)?;
        let alike = self.resembles_links(place, ends);
        let mut others = (0..row.width()).filter(|column| !ends.contains(column));
        let has_value = others
            .any(|column| decimal(row.cell(column)).is_some() && self.numbers_below(place, column));
        let is_repeated = self.rows[place + 1..].iter().any(|other| other.cells().eq(row.cells()));
        Ok(match recurring {
            2 => Verdict::Link,
            _ if row.filled() < 2 && recurring == 0 || self.may_be_counts(place)? => {
                Verdict::Unsure
            }
            1 if self.words_over_numbers(place, ends) && !has_value => Verdict::Unsure,
            1 => Verdict::Link,
            _ if self.words_over_numbers(place, 0..row.width()) && !has_value => Verdict::NotLink,
            _ if numbered.is_some() && !alike && !has_value => Verdict::NotLink,
            _ if numbered.is_none() && (alike || is_repeated) || has_value && !is_counting(row) => {
                Verdict::Link
            }
            _ => Verdict::Unsure,
        })
    }

    /// How many of the row's ends are ends further down too, other than in a copy of the row.
    fn recurring(&self, place: usize, ends: [usize; 2]) -> Parsed<usize> {
        let row = &self.rows[place];
        let Some(next) = self.rows.get(place + 1) else { return Ok(0) };
        let names = ends.map(|column| super::node_name(row.cell(column)));
        let possible =
            names.map(|name| !name.is_empty() && self.table.text[next.at..].contains(name));
        let mut found = [false; 2];
        self.table.rows(next.at, |other| {
            let theirs = ends.map(|column| super::node_name(other.cell(column)));
            let shared = names.map(|name| !name.is_empty() && theirs.contains(&name));
            if shared != [false; 2] && !other.comment && !other.cells().eq(row.cells()) {
                found = [found[0] || shared[0], found[1] || shared[1]];
            }
            Ok(found != possible)
        })?;
        Ok(found.into_iter().filter(|&found| found).count())
    }

    /// Whether the row's names are built like names below it: `r1` like `r27`, or `a` like `b`.
    fn resembles_links(&self, place: usize, ends: [usize; 2]) -> bool {
        let below = self.rows[place + 1..].iter().filter(|row| row.filled() >= 2);
        let patterns: Vec<_> =
            below.flat_map(|row| ends.map(|column| pattern(row.cell(column)))).flatten().collect();
        ends.iter().all(|&column| {
            pattern(self.rows[place].cell(column)).is_some_and(|own| patterns.contains(&own))
        })
    }

    /// Whether in one of these columns the row has a word where the rows below have numbers.
    fn words_over_numbers(&self, place: usize, columns: impl IntoIterator<Item = usize>) -> bool {
        columns.into_iter().any(|column| {
            let cell = self.rows[place].cell(column);
            !is_blank(cell) && !is_quantity(cell) && self.numbers_below(place, column)
        })
    }

    /// Whether a column holds numbers from some row on, and mostly so.
    fn numbers_below(&self, place: usize, column: usize) -> bool {
        let own = self.rows[place].cell(column);
        let below = self.rows[place + 1..].iter().map(|row| row.cell(column));
        let cells: Vec<_> =
            below.filter(|&cell| !is_blank(cell) && (cell != own || is_quantity(own))).collect();
        let words = cells.iter().take_while(|cell| !is_quantity(cell)).count();
        words < cells.len() - words && cells[words..].iter().all(|cell| is_quantity(cell))
    }

    /// Whether the row may be the `5 7` that tells the number of nodes and of links.
    fn may_be_counts(&self, place: usize) -> Parsed<bool> {
        let row = &self.rows[place];
        let count = |row: &Row, column| row.cell(column).parse::<usize>().ok();
        let (2, Some(nodes), Some(links)) = (row.width(), count(row, 0), count(row, 1)) else {
            return Ok(false);
        };
        let (mut below, mut in_range) = (0, true);
        self.table.rows(self.rows[place + 1].at, |row| {
            below += usize::from(!row.comment);
            in_range = row.comment
                || [0, 1].iter().all(|&end| count(row, end).is_some_and(|node| node <= nodes));
            Ok(in_range && below <= links)
        })?;
        Ok(in_range && below == links)
    }
}

/// A number, perhaps with a unit: `5`, `1,5` or `5ms`.
fn is_quantity(cell: &str) -> bool {
    decimal(cell.trim_end_matches(char::is_alphabetic).trim_end()).is_some()
}

/// `0,1,2`: the header that pandas gives to columns without names.
fn is_counting(row: &Row) -> bool {
    row.cells().enumerate().all(|(column, cell)| cell.parse() == Ok(column))
}

/// What names of one series have in common. `None` for a plain word, which could be anything.
fn pattern(name: &str) -> Option<String> {
    if name.contains(|c: char| c.is_ascii_digit()) {
        Some(name.replace(|c: char| c.is_ascii_digit(), ""))
    } else {
        let mut letters = name.chars();
        let only = letters.next().filter(|_| letters.next().is_none())?;
        Some(if only.is_uppercase() { "0A" } else { "0a" }.to_owned())
    }
}
