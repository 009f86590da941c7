//! Edge lists and CSV files: a link to a row.
//!
//! A table does not say how it is laid out, so most of this module finds that out, and stops to ask
//! where it cannot.

mod columns;
mod header;
mod rows;
mod separator;

use header::Top;
use rows::{Row, Table};

use super::attributes::{decimal, is_blank};
use super::edge::{EdgeFacts, EdgeField};
use super::format::CONVERT;
use super::{At, Format, Parsed};
use crate::builder::Builder;
use crate::error::quoted;

/// What an edge list or a CSV file cannot always say for itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TableOptions {
    /// Whether the first row, below any title, is a header: `--header yes|no`. By default the rows
    /// decide.
    pub header: Option<bool>,
    /// The columns that hold a link's ends, by name or by number from 1: `--columns A,B`.
    pub columns: Option<[String; 2]>,
}

impl TableOptions {
    /// The columns, from 0, if both were given by number.
    fn numbered_columns(&self) -> Option<[usize; 2]> {
        columns::chosen(self.columns.as_ref()?, None)
    }
}

pub(super) fn read(text: &str, options: &TableOptions, builder: &mut Builder) -> Parsed<Format> {
    // Excel's own way to name the separator.
    let (separator, start) = match text.as_bytes() {
        [b's', b'e', b'p', b'=', separator, b'\r' | b'\n', ..] => (Some(*separator), "sep=;".len()),
        _ => (separator::choose(text), 0),
    };
    let table = Table { text, separator };
    let top = Top::read(table, start, options)?;
    let (header, first) = top.split()?;
    let (above, links) = top.rows.split_at(first);
    if let Some(header) = header {
        builder.note(&format!("{} was read as the header", header.shown()));
    }
    for title in above.iter().filter(|row| header.is_none_or(|header| header.at != row.at)) {
        builder.note(&format!("{} was skipped as a title", title.shown()));
    }
    if let Some(first) = links.first() {
        let layout = Layout::new(&top, header, links)?;
        table.rows(first.at, |row| layout.add(row, builder).at(row.at).map(|()| true))?;
    }
    Ok(if separator.is_some() { Format::Csv } else { Format::EdgeList })
}

/// What the columns hold.
struct Layout<'r> {
    header: Option<&'r Row>,
    ends: [usize; 2],
    latency: Option<(usize, EdgeField)>,
    /// The first link, which the others should be like. `None` once the user has numbered the
    /// columns.
    model: Option<&'r Row>,
    /// Whether spaces separate the cells.
    spaced: bool,
    has_comments: bool,
}

impl<'r> Layout<'r> {
    fn new(top: &Top, header: Option<&'r Row>, links: &'r [Row]) -> Parsed<Self> {
        let Top { table, options, .. } = top;
        let mut headings = header.into_iter().flat_map(Row::cells).enumerate();
        Ok(Self {
            header,
            ends: ends(top, header, links).at(header.unwrap_or(&links[0]).at)?,
            latency: headings
                .find_map(|(column, heading)| Some((column, EdgeField::named(heading)?))),
            model: links
                .iter()
                .find(|row| row.filled() >= 2)
                .filter(|_| options.numbered_columns().is_none()),
            spaced: table.separator.is_none(),
            has_comments: table.text.contains("\n#") || table.text.starts_with('#'),
        })
    }

    fn add(&self, row: &Row, builder: &mut Builder) -> Result<(), String> {
        // Files that were joined end to end repeat their header.
        let is_header =
            |header: &Row| self.ends.iter().all(|&end| row.cell(end) == header.cell(end));
        if row.comment {
            builder.note(
                "lines among the links that begin with `#`, `%` or `//` were skipped as comments",
            );
        }
        if row.comment || self.header.is_some_and(is_header) {
            return Ok(());
        }
        match self.ends.map(|column| node_name(row.cell(column))) {
            [_, ""] if self.lists_neighbours(builder) => {
                Err(format!("this looks like an adjacency list; {CONVERT}"))
            }
            [name, ""] | ["", name] => lone_node(row, name, builder),
            [a, b] if is_gap(a, b) || is_gap(b, a) => Err(lacks_an_end(row)),
            [a, _] if a.starts_with('(') && !a.contains(')') => Err(format!(
                "{} is cut off by a separator; put such names in double quotes",
                quoted(a)
            )),
            [_, b] if b.starts_with('#') && self.has_comments => Err(format!(
                "{} is a name, but lines that begin with `#` are skipped as comments; \
                 rename such nodes",
                quoted(b)
            )),
            [a, b] => {
                self.check_width(row)?;
                let latency = self.latency(row, builder)?;
                builder.link_names(a, b, latency)
            }
        }
    }

    /// An adjacency list has names beyond its second column, as well as rows of one name.
    fn lists_neighbours(&self, builder: &Builder) -> bool {
        let third =
            self.model.filter(|_| self.header.is_none()).map(|model| model.cell(self.ends[1] + 1));
        third.is_some_and(|third| builder.find(third).is_some())
    }

    /// More cells than expected may be a name with the separator in it, a row's number, or a list
    /// of neighbours.
    fn check_width(&self, row: &Row) -> Result<(), String> {
        let Some(model) = self.model else { return Ok(()) };
        let width = row.width();
        let fits = match self.header {
            _ if row.cell(width - 1).starts_with('{') => true,
            Some(header) if width > header.width() => {
                let last = header.width() - 1;
                let last_is_read = self.ends.contains(&last)
                    || self.latency.is_some_and(|(column, _)| column == last);
                row.at != model.at && !last_is_read && !self.spaced
            }
            None if self.spaced && width != model.width() => {
                // Some links may have a weight, and others none.
                let wider = if width > model.width() { row } else { model };
                let last = wider.cell(wider.width() - 1);
                width.abs_diff(model.width()) == 1
                    && (decimal(last).is_some() || last.starts_with('{'))
            }
            _ => true,
        };
        if fits {
            return Ok(());
        }
        let (row, model) = (row.shown(), self.header.unwrap_or(model).shown());
        Err(format!(
            "{row} does not have the columns of {model}; put names in double quotes, or give the \
             ends' numbers with --columns A,B"
        ))
    }

    fn latency(&self, row: &Row, builder: &mut Builder) -> Result<crate::links::Edge, String> {
        let mut facts = EdgeFacts::default();
        let headed = self.header.into_iter().flat_map(Row::cells).zip(row.cells()).enumerate();
        let headed = headed.filter(|(column, _)| !self.ends.contains(column)).map(|(_, pair)| pair);
        for (key, value) in headed.chain(latency_in_dict(row.cell(2))) {
            facts.set(key, value, row.at, builder).map_err(|problem| problem.why)?;
        }
        Ok(facts.edge(false, builder))
    }
}

/// The columns that hold the ends of a link.
fn ends(top: &Top, header: Option<&Row>, links: &[Row]) -> Result<[usize; 2], String> {
    let width = links.iter().map(Row::width).max().unwrap_or(0);
    let shown = header.unwrap_or(&links[0]).shown();
    if let Some(names) = &top.options.columns {
        return columns::chosen(names, header)
            .filter(|&[a, b]| a != b && a.max(b) < width)
            .ok_or_else(|| {
                let names = quoted(&names.join(","));
                format!(
                    "{names} are not two columns of {shown}; give --columns two headings, or two \
                     numbers from 1"
                )
            });
    }
    if is_matrix(header, links) {
        return Err(format!("this looks like an adjacency matrix; {CONVERT}"));
    }
    let first = top.first_columns();
    let ends = match header {
        // Headings with spaces in them do not line up with columns that spaces separate.
        Some(header) if top.table.separator.is_none() && header.width() > width => {
            (width == 2 || columns::under(header, first) == Some(first)).then_some(first)
        }
        Some(header) => columns::under(header, first),
        None => Some(first),
    };
    ends.ok_or_else(|| {
        format!(
            "cannot tell which columns of {shown} hold a link's ends; name two with --columns A,B"
        )
    })
}

/// NetworkX ends each row with the link's attributes: `{'weight': 3, 'latency': '5ms'}`.
fn latency_in_dict(cell: &str) -> Option<(&str, &str)> {
    const AROUND: [char; 5] = [' ', '\'', '"', '{', '}'];
    let mut items = cell.strip_prefix('{')?.split(',').filter_map(|item| item.split_once(':'));
    items.find_map(|(key, value)| {
        EdgeField::named(key.trim_matches(AROUND))
            .and(Some((key.trim_matches(AROUND), value.trim_matches(AROUND))))
    })
}

/// A row with a name and nothing else declares a node. Anything more may be a total or a footnote.
fn lone_node(row: &Row, name: &str, builder: &mut Builder) -> Result<(), String> {
    let is_prose = name.contains(char::is_whitespace);
    if row.filled() > 1 || is_prose && builder.find(name).is_none() {
        return Err(lacks_an_end(row));
    }
    builder.note("a row with just one name was read as a node");
    builder.node(name).map(drop)
}

fn lacks_an_end(row: &Row) -> String {
    format!(
        "{} lacks one end of a link; mend or remove the row, or name a node twice to \
         declare it alone",
        row.shown()
    )
}

/// Beside a numbered node, `NaN` or `#REF!` is a missing value and no name.
fn is_gap(name: &str, other: &str) -> bool {
    (is_blank(name) || name.starts_with('#') && name.ends_with(['!', '?']))
        && decimal(other).is_some()
}

/// Spreadsheets and pandas write 7 as `7.0` in a column that has gaps, and as `7` in the next.
fn node_name(cell: &str) -> &str {
    cell.strip_suffix(".0")
        .filter(|whole| !whole.is_empty() && whole.bytes().all(|b| b.is_ascii_digit()))
        .unwrap_or(cell)
}

/// A square of numbers with zeros down its diagonal, or a header that lists the rows' first cells.
fn is_matrix(header: Option<&Row>, rows: &[Row]) -> bool {
    let size = rows[0].width();
    let square =
        |(place, row): (usize, &Row)| row.width() == size && decimal(row.cell(place)) == Some(0.0);
    let labelled = |header: &Row| {
        rows.len() < size
            && header.cells().skip(1).zip(rows).all(|(heading, row)| heading == row.cell(0))
    };
    size > 2
        && rows.len() > 2
        && header.map_or(rows.len() <= size && rows.iter().enumerate().all(square), labelled)
}
