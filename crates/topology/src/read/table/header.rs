//! Where a table's links begin: below any title and header, and never lower.

use super::rows::{PREAMBLE, Row, Table, is_number, is_word, node_name};
use super::{TableOptions, columns};
use crate::read::edge::EdgeField;
use crate::read::format::CONVERT;
use crate::read::{At, Parsed, Problem};

/// What stands above the links.
pub(super) struct Top<'t> {
    pub(super) header: Option<&'t Row>,
    /// The place of the first link in the table's sample.
    pub(super) first: usize,
    /// The question to ask, if the row above that may be a link too.
    pub(super) doubt: Option<Problem>,
}

impl<'t> Top<'t> {
    pub(super) fn find(table: &'t Table, options: &TableOptions) -> Parsed<Self> {
        let rows = &table.sample;
        let mut top = Self { header: None, first: 0, doubt: None };
        if let Some(place) = named_header(table, options)? {
            (top.header, top.first) = (Some(&rows[place]), place + 1);
        } else if let Some(comment) = comment_header(table, options) {
            top.header = Some(comment);
        } else {
            top.skip_to_links(table, options)?;
        }
        // Words that do not line up with the columns are a title, unless they name attributes.
        let is_heading = |cell| EdgeField::named(cell).is_some();
        let links = rows[top.first..].iter().filter(|row| row.filled() >= 2);
        let width = links.map(Row::width).max().unwrap_or(0);
        top.header = top.header.filter(|header| {
            let is_wide = table.separator.is_none() && header.width() > width;
            let is_named = columns::named(header).is_some() && (width > 2 || !is_wide);
            !is_wide && header.len() >= width
                || is_named && options.columns.is_none()
                || header.cells().any(is_heading)
        });
        Ok(top)
    }

    fn skip_to_links(&mut self, table: &'t Table, options: &TableOptions) -> Parsed {
        for (place, row) in table.sample.iter().enumerate().take(PREAMBLE) {
            let ends = columns::chosen(options, None)
                .or_else(|| columns::named(row))
                .unwrap_or_else(|| table.first_columns());
            let below = Below { table, row, rows: &table.sample[place + 1..] };
            // Single words on two rows running are a list of nodes.
            let is_name = |row: &Row| row.width() == 1 && !row.cell(0).contains(' ');
            let is_listed = is_name(row) && below.rows.first().is_some_and(is_name);
            let is_title = row.filled() < 2 && !is_listed && !below.has_names_like([0, 0]);
            let is_link = match options.header {
                _ if is_title => Some(below.count_ends([0, 0])? > 0),
                Some(true) => Some(self.header.is_some()),
                Some(false) => Some(true),
                // A title may be above the real header.
                None if self.header.is_some() && !below.has_words_over_numbers() => Some(true),
                None => below.is_link(ends)?,
            };
            if is_link == Some(true) {
                return Ok(());
            }
            let question = "is a header; say --header yes or --header no";
            let doubt =
                || Problem::at(row.at, format!("cannot tell whether {} {question}", row.shown()));
            self.doubt = self.doubt.take().or_else(|| is_link.is_none().then(doubt));
            (self.header, self.first) = (if is_title { self.header } else { Some(row) }, place + 1);
        }
        Err(format!("no links were found at the top of the file; {CONVERT}").into())
    }
}

/// The columns of the ends, if this row names them as only a header would.
fn headed_ends(row: &Row, options: &TableOptions) -> Option<[usize; 2]> {
    let by_name = options.columns.is_some() && columns::chosen(options, None).is_none();
    let ends = if by_name { columns::chosen(options, Some(row)) } else { columns::plain(row) };
    ends.filter(|_| options.header != Some(false))
}

/// The comment above the first row, if it has headings that line up, as in `# weight from to`.
fn comment_header<'t>(table: &'t Table, options: &TableOptions) -> Option<&'t Row> {
    let (comment, first) = table.comment.as_ref().zip(table.sample.first())?;
    let lines_up = match table.separator {
        Some(_) => comment.width() >= first.width(),
        None => comment.width() == first.width() && !comment.cell(0).ends_with(':'),
    };
    headed_ends(comment, options).filter(|_| lines_up).and(Some(comment))
}

/// The place of the first row with headings such as `source` and `target`, unless they are nodes.
fn named_header(table: &Table, options: &TableOptions) -> Parsed<Option<usize>> {
    let rows = &table.sample;
    let headed = |place: usize| Some((place, headed_ends(rows.get(place)?, options)?));
    // A title such as `Links from Oslo to Bergen` has the words too, so the last of a run counts.
    let Some((place, ends)) = (0..PREAMBLE).filter(|n| headed(n + 1).is_none()).find_map(headed)
    else {
        return Ok(None);
    };
    let below = |place: usize| Below { table, row: &rows[place], rows: &rows[place + 1..] };
    let is_last = place > 0 && place + 1 == rows.len() && rows[place - 1].filled() > 1;
    if options.header.is_none() && (is_last || below(place).count_ends(ends)? == 2) {
        return Ok(None);
    }
    let mut listed = 0;
    for (at, above) in rows[..place].iter().enumerate().filter(|_| options.header.is_none()) {
        // The number in a title such as `Nodes,12` is no name.
        let names =
            [above.cell(0), Some(above.cell(1)).filter(|&cell| !is_number(cell)).unwrap_or("")];
        let is_prose = table.separator.is_none() && above.width() != rows[place].width();
        if below(at).count(names, ends)? > 0 {
            listed += if above.filled() < 2 || is_prose { 1 } else { 2 };
        }
        if listed > 1 {
            let why = "names a node, but is above the header; keep only the header and the links";
            return Err(format!("{} {why}, or {CONVERT}", above.shown())).at(above.at);
        }
    }
    Ok(Some(place))
}

/// A row, and the rows of the sample below it.
struct Below<'t> {
    table: &'t Table<'t>,
    row: &'t Row,
    rows: &'t [Row],
}

impl Below<'_> {
    /// Whether the row is a link, if that can be told.
    fn is_link(&self, ends: [usize; 2]) -> Parsed<Option<bool>> {
        let row = self.row;
        let mut others = (0..row.width()).filter(|column| !ends.contains(column));
        let has_value = !row.dict.is_empty()
            || others.any(|column| is_number(row.cell(column)) && self.has_numbers(column));
        // `0,1,2` is the header that pandas gives to columns without names.
        let is_counting = row.cells().enumerate().all(|(column, cell)| cell.parse() == Ok(column));
        let (is_alike, is_named) = (self.has_names_like(ends), columns::named(row).is_some());
        Ok(match self.count_ends(ends)? {
            _ if self.rows.is_empty() => Some(true),
            _ if self.may_be_counted()? => None,
            _ if row.filled() < 2 => Some(true),
            2 => Some(true),
            1 => (has_value || !self.has_words_over_numbers()).then_some(true),
            _ if !has_value && (self.has_words_over_numbers() || is_named && !is_alike) => {
                Some(false)
            }
            _ => (is_alike && !is_named || has_value && !is_counting).then_some(true),
        })
    }

    /// How many of the row's ends are ends further down too.
    fn count_ends(&self, ends: [usize; 2]) -> Parsed<usize> {
        let columns = if ends[0] == ends[1] { self.table.first_columns() } else { ends };
        self.count(ends.map(|column| node_name(self.row.cell(column))), columns)
    }

    /// How many of these names are ends further down, other than in a copy of the row.
    fn count(&self, names: [&str; 2], ends: [usize; 2]) -> Parsed<usize> {
        let Some(next) = self.rows.first() else { return Ok(0) };
        let rest = &self.table.text[next.at..];
        let possible = names.map(|name| !name.is_empty() && rest.contains(name));
        let mut found = [false; 2];
        self.table.rows(next.at, |other| {
            let theirs = ends.map(|column| node_name(other.cell(column)));
            let shared = [0, 1].map(|end| possible[end] && theirs.contains(&names[end]));
            if shared != [false; 2] && !other.comment && !other.cells().eq(self.row.cells()) {
                found = [found[0] || shared[0], found[1] || shared[1]];
            }
            Ok(found != possible)
        })?;
        Ok(found.into_iter().filter(|&found| found).count())
    }

    /// Whether the row's names are built like names below it: `r1` like `r27`, or `a` like `b`.
    fn has_names_like(&self, ends: [usize; 2]) -> bool {
        let links = self.rows.iter().filter(|row| row.filled() >= 2);
        let patterns: Vec<_> = links.flat_map(|row| ends.map(|n| pattern(row.cell(n)))).collect();
        let mut own = ends.into_iter().map(|column| pattern(self.row.cell(column)));
        own.all(|own| own.is_some() && patterns.contains(&own))
    }

    /// Whether the row has a word where the rows below have numbers.
    fn has_words_over_numbers(&self) -> bool {
        self.row.cells().enumerate().any(|(column, cell)| is_word(cell) && self.has_numbers(column))
    }

    /// Whether a column holds only numbers, below the row and perhaps a header.
    fn has_numbers(&self, column: usize) -> bool {
        let cells =
            self.rows.iter().map(|row| row.cell(column)).skip(usize::from(self.rows.len() > 2));
        let mut cells = cells.filter(|&cell| cell != self.row.cell(column) || is_number(cell));
        cells.clone().any(is_number) && !cells.any(is_word)
    }

    /// Whether the row may be the `5` or the `5 7` that tells the number of nodes and of links.
    fn may_be_counted(&self) -> Parsed<bool> {
        let count = |row: &Row, column| row.cell(column).parse::<usize>().ok();
        let (nodes, links) = match (self.row.width(), count(self.row, 0), count(self.row, 1)) {
            (1, Some(_), _) => return Ok(self.count_ends([0, 0])? == 0),
            (2, Some(nodes), Some(links)) => (nodes, links),
            _ => return Ok(false),
        };
        let (mut below, mut in_range) = (0, true);
        self.table.rows(self.rows[0].at, |row| {
            below += usize::from(!row.comment);
            in_range = row.comment
                || [0, 1].iter().all(|&end| count(row, end).is_some_and(|n| n <= nodes));
            Ok(in_range && below <= links)
        })?;
        Ok(in_range && below == links)
    }
}

/// What names of one series have in common. `None` for a plain word, which could be anything.
fn pattern(name: &str) -> Option<String> {
    let stem = name.replace(|c: char| c.is_ascii_digit(), "");
    match name.chars().count() {
        _ if stem != name => Some(stem),
        1 => Some(if name.contains(char::is_uppercase) { "0A" } else { "0a" }.to_owned()),
        _ => None,
    }
}
