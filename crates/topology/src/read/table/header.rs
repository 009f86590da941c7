//! Where a table's links begin: below any title and header, and never lower.

use super::rows::{PREAMBLE, Row, Table, is_number, is_word, node_name};
use super::{TableOptions, columns};
use crate::read::Parsed;
use crate::read::edge::EdgeField;
use crate::read::format::CONVERT;

/// What stands above the links.
pub(super) struct Top<'t> {
    pub(super) header: Option<&'t Row>,
    /// The place of the first link in the table's sample.
    pub(super) first: usize,
    /// A row above that, which may be a link too.
    pub(super) doubtful: Option<&'t Row>,
}

impl<'t> Top<'t> {
    pub(super) fn find(table: &'t Table, options: &TableOptions) -> Parsed<Self> {
        let mut top = Self { header: comment_header(table, options), first: 0, doubtful: None };
        if let Some(place) = named_header(table, options)? {
            (top.header, top.first) = (Some(&table.sample[place]), place + 1);
        } else if top.header.is_none() {
            top.skip_to_links(table, options)?;
        }
        // Words that do not line up with the columns are a title, unless they name attributes.
        let width = table.sample[top.first..].iter().map(Row::width).max().unwrap_or(0);
        top.header = top.header.filter(|header| {
            let is_wide = table.separator.is_none() && header.width() > width;
            let is_named = columns::named(header).is_some() && (width > 2 || !is_wide);
            !is_wide && header.len() >= width
                || is_named && options.columns.is_none()
                || header.cells().any(|cell| EdgeField::named(cell).is_some())
        });
        Ok(top)
    }

    fn skip_to_links(&mut self, table: &'t Table, options: &TableOptions) -> Parsed {
        for (place, row) in table.sample.iter().enumerate().take(PREAMBLE) {
            let ends = columns::chosen(options, None).or_else(|| columns::named(row));
            let below = Below::new(table, place, ends.unwrap_or_else(|| table.first_columns()));
            if !below.is_title() {
                let is_link = match options.header {
                    // What seemed a header may be a title above the real one.
                    _ if self.header.is_some() => Some(below.is_link() != Some(false)),
                    Some(has_header) => Some(!has_header),
                    None => below.is_link(),
                };
                if is_link == Some(true) {
                    return Ok(());
                }
                (self.header, self.doubtful) = (Some(row), is_link.is_none().then_some(row));
            }
            self.first = place + 1;
        }
        Err(format!("no links were found at the top of the file; {CONVERT}").into())
    }
}

/// The comment above the first row, if it has headings that line up, as in `# weight from to`.
fn comment_header<'t>(table: &'t Table, options: &TableOptions) -> Option<&'t Row> {
    let (comment, first) = table.comment.as_ref().zip(table.sample.first())?;
    let lines_up = match table.separator {
        Some(_) => comment.width() >= first.width(),
        None => comment.width() == first.width() && !comment.cell(0).ends_with(':'),
    };
    let is_plain = options.header.is_none() && options.columns.is_none();
    let is_named = is_plain && columns::named(comment).is_some() && columns::named(first).is_none();
    (lines_up && (is_named || columns::headed(comment, options).is_some())).then_some(comment)
}

/// The place of the first row with headings such as `source` and `target`, unless they are nodes.
fn named_header(table: &Table, options: &TableOptions) -> Parsed<Option<usize>> {
    let rows = &table.sample;
    let headed = |place: usize| Some((place, columns::headed(rows.get(place)?, options)?));
    // A title such as `Links from Oslo to Bergen` has the words too, so the last of a run counts.
    let found = (0..PREAMBLE).filter(|n| headed(n + 1).is_none()).find_map(headed);
    let Some((place, ends)) = found.filter(|_| options.header.is_none()) else {
        return Ok(found.map(|(place, _)| place));
    };
    let is_last = place > 0 && place + 1 == rows.len() && rows[place - 1].filled() > 1;
    if is_last || Below::new(table, place, ends).recurring() == 2 {
        return Ok(None);
    }
    // The first line may begin with a node's name by chance, and the 12 of `Nodes,12` is no name.
    let names_a_node = |&at: &usize| {
        let (below, second) = (Below::new(table, at, ends), rows[at].cell(1));
        (at > 0 || rows[at].width() == rows[place].width())
            && (below.recurs(rows[at].cell(0)) || is_word(second) && below.recurs(second))
    };
    let why = "names a node, but is above the header; keep only the header and the links";
    match (0..place).find(names_a_node) {
        Some(at) => Err(rows[at].problem(&format!("{why}, or {CONVERT}"))),
        None => Ok(Some(place)),
    }
}

/// A row, the rows of the sample below it, and the columns of their ends.
struct Below<'t> {
    table: &'t Table<'t>,
    row: &'t Row,
    rows: &'t [Row],
    ends: [usize; 2],
}

impl<'t> Below<'t> {
    fn new(table: &'t Table, place: usize, ends: [usize; 2]) -> Self {
        Self { table, row: &table.sample[place], rows: &table.sample[place + 1..], ends }
    }

    /// One cell is a title, unless it is a node: it recurs, or is like the others, or is in a list.
    fn is_title(&self) -> bool {
        let is_name = |row: &Row| row.width() == 1 && !row.cell(0).contains(' ');
        let is_listed = is_name(self.row) && self.rows.first().is_some_and(is_name);
        let name = self.row.cell(0);
        self.row.filled() < 2 && !is_listed && !self.is_like_others(name) && !self.recurs(name)
    }

    /// Whether the row is a link or a node, and no header, if that can be told.
    fn is_link(&self) -> Option<bool> {
        let row = self.row;
        let mut others = (0..row.width()).filter(|column| !self.ends.contains(column));
        let has_value = !row.dict.is_empty()
            || others.any(|column| is_number(row.cell(column)) && self.has_numbers(column));
        let is_header = !has_value && self.has_words_over_numbers();
        // `0,1,2` is the header that pandas gives to columns without names.
        let is_counting = row.cells().enumerate().all(|(column, cell)| cell.parse() == Ok(column));
        let is_alike = self.ends.iter().all(|&end| self.is_like_others(row.cell(end)));
        let is_named = columns::named(row).is_some();
        match self.recurring() {
            _ if self.rows.is_empty() => Some(true),
            _ if self.may_be_counts() => None,
            _ if row.filled() < 2 => Some(true),
            2 => Some(true),
            1 => (!is_header).then_some(true),
            _ if is_header || is_named && !is_alike && !has_value => Some(false),
            _ => (is_alike && !is_named || has_value && !is_counting).then_some(true),
        }
    }

    /// How many of the row's ends are ends further down too.
    fn recurring(&self) -> usize {
        self.ends.iter().filter(|&&end| self.recurs(self.row.cell(end))).count()
    }

    /// Whether this name is an end anywhere further down, other than in a copy of the row.
    fn recurs(&self, name: &str) -> bool {
        let name = node_name(name);
        let Some(next) = self.rows.first().filter(|_| !name.is_empty()) else { return false };
        let has_it = |other: &Row| {
            self.ends.iter().any(|&end| node_name(other.cell(end)) == name)
                && !other.cells().eq(self.row.cells())
        };
        self.table.text[next.at..].contains(name) && self.table.any_row(next.at, has_it)
    }

    /// Whether a name is built like one below it: `r1` like `r27`, or `a` like `b`.
    fn is_like_others(&self, name: &str) -> bool {
        let links = self.rows.iter().filter(|row| row.filled() >= 2);
        let mut others = links.flat_map(|row| self.ends.map(|end| pattern(row.cell(end))));
        pattern(name).is_some_and(|own| others.any(|other| other.as_ref() == Some(&own)))
    }

    fn has_words_over_numbers(&self) -> bool {
        self.row.cells().enumerate().any(|(column, cell)| is_word(cell) && self.has_numbers(column))
    }

    /// Whether a column holds only numbers, below the row and perhaps a header.
    fn has_numbers(&self, column: usize) -> bool {
        let rows = self.rows.iter().skip(usize::from(self.rows.len() > 2));
        let is_no_copy = |&cell: &&str| cell != self.row.cell(column) || is_number(cell);
        let mut cells = rows.map(|row| row.cell(column)).filter(is_no_copy);
        cells.clone().any(is_number) && !cells.any(is_word)
    }

    /// Whether the row may be the `5` or the `5 7` that tells the number of nodes and of links.
    fn may_be_counts(&self) -> bool {
        let count = |row: &Row, column| row.cell(column).parse::<usize>().ok();
        match (self.row.width(), count(self.row, 0), count(self.row, 1)) {
            (1, Some(_), _) => !self.recurs(self.row.cell(0)),
            (2, Some(nodes), Some(links)) => {
                let mut below = 0;
                let contradicts = |row: &Row| {
                    below += 1;
                    below > links || (0..2).any(|end| count(row, end).is_none_or(|n| n > nodes))
                };
                !self.table.any_row(self.rows[0].at, contradicts) && below == links
            }
            _ => false,
        }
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
