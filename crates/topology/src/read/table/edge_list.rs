//! An edge list: rows of one shape, whose fields beside the two ends are headed, numbers or one
//! `{...}`.

use super::header::{Top, may_be_header};
use super::rows::{Row, Table, is_fraction, is_number, node_name};
use super::{TableOptions, columns};
use crate::builder::Builder;
use crate::read::attributes::is_blank;
use crate::read::edge::EdgeFacts;
use crate::read::format::CONVERT;
use crate::read::{At, Parsed, Problem, python};

/// Words that stand alone on a row to begin or end a section.
const MARKERS: [&str; 8] = ["nodes", "vertices", "edges", "links", "arcs", "end", "eof", "total"];

pub(super) fn read(table: &Table, options: &TableOptions, builder: &mut Builder) -> Parsed {
    let Top { header, first, doubt } = Top::find(table, options)?;
    let (above, links) = table.sample.split_at(first);
    header.inspect(|header| builder.note(&format!("{} was read as the header", header.shown())));
    for title in above.iter().filter(|row| header.is_none_or(|header| header.at != row.at)) {
        builder.note(&format!("{} was skipped as a title", title.shown()));
    }
    let Some(start) = links.first() else { return Ok(()) };
    let model = links.iter().find(|row| row.filled() >= 2).unwrap_or(start);
    let named = columns::ends(table, header, options).at(header.unwrap_or(model).at)?;
    let ends = named.unwrap_or_else(|| table.first_columns());
    let headings = (0..header.unwrap_or(model).len()).map(|column| {
        let heading = header.map(|header| header.cell(column)).filter(|text| !text.is_empty());
        heading.map_or_else(|| format!("column {}", column + 1), str::to_owned)
    });
    let headings = headings.collect();
    let mut list = EdgeList { table, options, header, model, ends, headings, doubt };
    if named.is_none() {
        list.check_ends(links)?;
    }
    table.rows(start.at, |row| list.add(row, builder).map(|()| true))?;
    list.doubt.map_or(Ok(()), Err)
}

struct EdgeList<'t> {
    table: &'t Table<'t>,
    options: &'t TableOptions,
    header: Option<&'t Row>,
    /// The first link, whose shape the others have.
    model: &'t Row,
    ends: [usize; 2],
    headings: Vec<String>,
    /// What a flag would settle. It is asked last, so that no flag is offered for a file that is no
    /// edge list.
    doubt: Option<Problem>,
}

impl EdgeList<'_> {
    /// Where nothing names the ends, the first two columns must look like ends.
    fn check_ends(&mut self, links: &[Row]) -> Parsed {
        let top = self.header.unwrap_or(self.model);
        let [from, to] = self.ends.map(|end| links.iter().map(move |row| row.cell(end)));
        let is_keyed = from.clone().enumerate().all(|(n, a)| from.clone().take(n).all(|b| a != b));
        let lists = |row: &Row, name: &str| row.cells().skip(1).any(|cell| cell == name);
        let is_mutual = |row: &Row| {
            let back = |name| links.iter().find(|other| other.cell(0) == name);
            let is_listed =
                |name| back(name).map_or(!self.table.is_whole, |b| lists(b, row.cell(0)));
            row.width() > 2 && !lists(row, row.cell(0)) && row.cells().skip(1).all(is_listed)
        };
        let is_listed = |row: &Row| from.clone().any(|name| lists(row, name));
        if is_keyed && links.iter().all(is_mutual) && links.iter().any(is_listed) {
            return Err(format!("this is an adjacency list; {CONVERT}")).at(self.model.at);
        }
        // A node and its coordinates, a part of a matrix, or one with a poor diagonal.
        let is_measured = is_keyed
            && to.clone().any(|cell| cell != self.model.cell(self.ends[1]))
            && from.clone().zip(to.clone()).all(|(a, b)| is_number(a) != is_number(b))
            || self.model.width() > 2 && from.chain(to).any(is_fraction)
            || self.header.is_none()
                && self.model.len() > 4
                && (3..=self.model.len() + 1).contains(&links.len());
        let has_others = |header: &Row| !columns::may_be_ends(header, self.ends);
        let has_words = links.iter().any(|row| {
            row.cells().skip(self.ends[1] + 1).any(|cell| !is_number(cell) && !is_blank(cell))
        });
        if is_measured && !has_words {
            let why = format!(
                "the first two columns of {} do not look like a link's ends; head the ends \
                 `source` and `target`, or give a matrix the same labels on its rows and columns",
                top.shown()
            );
            self.doubt = Some(Problem::at(top.at, why));
        } else if is_measured || self.header.is_some_and(has_others) {
            self.ask_for_columns(top);
        }
        Ok(())
    }

    fn ask_for_columns(&mut self, row: &Row) {
        self.doubt.get_or_insert_with(|| {
            let why = format!(
                "cannot tell which columns of {} hold a link's ends; head them `source` and \
                 `target`, or name them with --columns A,B",
                row.shown()
            );
            Problem::at(row.at, why)
        });
    }

    fn add(&mut self, row: &Row, builder: &mut Builder) -> Parsed {
        if row.comment {
            builder.note("lines among the links that begin with `#`, `%` or `//` were skipped");
            return Ok(());
        }
        // Files that were joined end to end repeat their header.
        if self.header.is_some_and(|top| self.ends.iter().all(|&n| row.cell(n) == top.cell(n))) {
            return Ok(());
        }
        let [a, b] = self.ends.map(|column| node_name(row.cell(column)));
        if let Some(flaw) = self.flaw(row, [a, b], builder) {
            return Err(format!("{} {flaw}", row.shown())).at(row.at);
        }
        if a.is_empty() || b.is_empty() {
            builder.note("a row with just one name was read as a node");
            return builder.node(a.max(b)).map(drop).at(row.at);
        }
        let (ends, mut facts) = (self.ends, EdgeFacts::default());
        // Of two columns that say the same, the first is read last and so wins.
        for column in (0..row.width()).rev().filter(|column| !ends.contains(column)) {
            let cell = row.cell(column);
            let is_free = self.header.is_some() || self.options.columns.is_some();
            if !is_free && !is_number(cell) && !is_blank(cell) {
                self.ask_for_columns(row);
            }
            builder.notation.glance_at(cell);
            facts.set(&self.headings[column], cell, row.at, builder)?;
        }
        for (key, value) in python::items(&row.dict).at(row.at)? {
            facts.set(key, value, row.at, builder)?;
        }
        let edge = facts.edge(false, builder);
        builder.link_names(a, b, edge).at(row.at)
    }

    /// Why a row is neither a link nor a node.
    fn flaw(&self, row: &Row, [a, b]: [&str; 2], builder: &Builder) -> Option<String> {
        let (top, is_spaced) = (self.header.unwrap_or(self.model), self.table.separator.is_none());
        let is_lone = row.filled() == 1 && row.dict.is_empty() && a != b;
        let fits = match self.header {
            _ if is_lone => self.header.is_some() || top.filled() <= 2,
            Some(header) if !is_spaced => row.width() <= header.len(),
            Some(header) => row.width() == header.width() || row.width() == 2,
            None if !row.dict.is_empty() && self.options.columns.is_none() => row.filled() == 2,
            None => row.width() == top.width() || row.len() == top.len(),
        };
        let is_marker = |name: &str| {
            name.contains(|c: char| c.is_whitespace() || "[*".contains(c))
                || MARKERS.iter().any(|word| word.eq_ignore_ascii_case(name.trim_end_matches(':')))
        };
        let is_new = |name: &str| builder.find(name).is_none();
        // Beside a numbered node, `NaN` or `#REF!` is a missing value and no name.
        let is_gap = |name: &str, other| {
            let is_error = name.starts_with('#') && name.ends_with(['!', '?']);
            name.is_empty() || (is_blank(name) || is_error) && is_number(other)
        };
        Some(if a.starts_with('(') && !a.contains(')') {
            "has a name with a separator in it; put such names in double quotes".into()
        } else if !fits {
            format!(
                "does not have the shape of {}, so this is no edge list; give each row two names \
                 and the same fields, with spaced names in double quotes, or {CONVERT}",
                if row.at == top.at { "`a b {...}`".into() } else { top.shown() }
            )
        } else if is_lone && is_marker(a.max(b)) && is_new(a.max(b)) {
            format!("is no link; remove the row, name a node twice to declare it, or {CONVERT}")
        } else if !is_lone && (is_gap(a, b) || is_gap(b, a)) {
            "lacks one end of a link; mend or remove the row".into()
        } else if b.starts_with('#') && self.table.has_comments {
            "has a name that begins with `#`, as comments do; rename such nodes".into()
        } else if self.options.header != Some(false)
            && row.at > self.model.at
            && may_be_header(row, [a, b], is_new)
        {
            format!("begins a second table; keep only the links, or {CONVERT}")
        } else {
            return None;
        })
    }
}
