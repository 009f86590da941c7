//! An edge list: rows of one shape, whose fields beside the two ends are headed, numbers or one
//! `{...}`.

use foldhash::HashMap;

use super::header::Top;
use super::rows::{Row, Table, is_fraction, is_number, is_word, node_name};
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
    let model = links.iter().find(|row| row.filled() >= 2).or(header.and(Some(start)));
    let why = "has no two names; put a comma or a space between the ends of a link";
    let model = model.ok_or_else(|| format!("{} {why}", start.shown())).at(start.at)?;
    let named = columns::ends(table, header, options).at(header.unwrap_or(model).at)?;
    let ends = named.unwrap_or_else(|| table.first_columns());
    let heading = |column| match header.map_or("", |header| header.cell(column)) {
        "" => format!("column {}", column + 1),
        heading => heading.to_owned(),
    };
    let headings = (0..header.unwrap_or(model).len()).map(heading).collect();
    let list = EdgeList { table, options, header, model, ends, headings };
    // It is asked last, so that no flag is offered for a file that is no edge list.
    let doubt = if named.is_none() { list.doubt_of_ends(links)?.or(doubt) } else { doubt };
    table.rows(start.at, |row| list.add(row, builder).map(|()| true))?;
    doubt.map_or(Ok(()), Err)
}

struct EdgeList<'t> {
    table: &'t Table<'t>,
    options: &'t TableOptions,
    header: Option<&'t Row>,
    /// The first link, whose shape the others have.
    model: &'t Row,
    ends: [usize; 2],
    headings: Vec<String>,
}

impl EdgeList<'_> {
    /// Where nothing names the ends, the first two columns must look like ends and no other may.
    fn doubt_of_ends(&self, links: &[Row]) -> Parsed<Option<Problem>> {
        let top = self.header.unwrap_or(self.model);
        let row_of: HashMap<_, _> = links.iter().map(|row| (row.cell(self.ends[0]), row)).collect();
        let is_keyed = row_of.len() == links.len() && links.len() > 1;
        let mut further = links.iter().flat_map(|row| row.cells().skip(self.ends[1] + 1));
        let lists = |row: &Row, name: &str| row.cells().skip(1).any(|cell| cell == name);
        let is_listed_back = |row: &Row, name| match row_of.get(name) {
            Some(other) => other.at != row.at && lists(other, row.cell(0)),
            None => !self.table.is_whole,
        };
        if is_keyed
            && further.clone().any(|cell| row_of.contains_key(cell))
            && links.iter().all(|row| row.cells().skip(1).all(|name| is_listed_back(row, name)))
        {
            return Err(format!("this is an adjacency list; {CONVERT}")).at(top.at);
        }
        // Such are nodes with their coordinates or their names, and a matrix that is not whole.
        let mut pairs = links.iter().map(|row| self.ends.map(|end| row.cell(end)));
        let mut labels = pairs.clone().take_while(|&[a, b]| is_number(a) && is_word(b));
        let is_mirrored = |(n, row): (usize, &Row)| {
            row.cell(n) == top.cell(0) && row.cells().eq(links.iter().map(|other| other.cell(n)))
        };
        let is_measured = is_keyed && pairs.clone().all(|[a, b]| !is_number(a) && is_number(b))
            || labels.next().zip(labels.next()).is_some_and(|(a, b)| a[1] != b[1])
                && pairs.clone().any(|pair| pair.into_iter().all(is_number))
            || top.width() > 2 && pairs.any(|pair| pair.into_iter().any(is_fraction))
            || top.width() > 2 && links.iter().enumerate().all(is_mirrored)
            || self.header.is_none() && top.len() > 4 && (3..=top.len() + 1).contains(&links.len());
        let may_be_end =
            |cell| is_word(cell) && (self.header.is_none() || row_of.contains_key(cell));
        let has_rival = further.any(may_be_end)
            || self.header.is_some_and(|header| !columns::may_be_ends(header, self.ends));
        let or = match top.width() {
            3.. if has_rival => "name them with --columns A,B",
            _ if has_rival || is_measured => {
                "remove any list of nodes; a matrix needs labels on its rows and columns"
            }
            _ => return Ok(None),
        };
        let why = "hold a link's ends; head them `source` and `target`";
        let why = format!("cannot tell which columns of {} {why}, or {or}", top.shown());
        Ok(Some(Problem::at(top.at, why)))
    }

    fn add(&self, row: &Row, builder: &mut Builder) -> Parsed {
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
        let mut facts = EdgeFacts::default();
        // Of two columns that say the same, the first is read last and so wins.
        for column in (0..row.len().min(self.headings.len()))
            .rev()
            .filter(|column| !self.ends.contains(column))
        {
            let cell = row.cell(column);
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
        let is_lone = a.is_empty() != b.is_empty() && row.filled() == 1 && row.dict.is_empty();
        let has_words = |row: &Row| (self.ends[1] + 1..row.len()).any(|n| is_word(row.cell(n)));
        let fits = match self.header {
            _ if is_lone => self.header.is_some() || top.filled() <= 2,
            Some(header) if !is_spaced => row.width() <= header.len(),
            Some(header) => row.width() == header.width() || row.width() == 2,
            None if !row.dict.is_empty() && self.options.columns.is_none() => row.filled() == 2,
            // A word where the first link has none is a part of a name, or another kind of row.
            None if self.options.columns.is_none() && has_words(row) && !has_words(top) => false,
            None => row.len() == top.len() || row.width() == top.width(),
        };
        let is_marker = |name: &str| {
            name.contains(|c: char| c.is_whitespace() || "[*".contains(c))
                || MARKERS.iter().any(|word| word.eq_ignore_ascii_case(name.trim_end_matches(':')))
        };
        let is_new = |name: &str| builder.find(name).is_none();
        let may_repeat = self.options.header != Some(false) && row.at > self.model.at;
        let is_heading = |end: &str| may_repeat && !end.contains(char::is_numeric) && is_new(end);
        // Beside a numbered node, `NaN` or `#REF!` is a missing value and no name.
        let is_gap = |name: &str, other| {
            let is_error = name.starts_with('#') && name.ends_with(['!', '?']);
            name.is_empty() || (is_blank(name) || is_error) && is_number(other)
        };
        Some(if a.starts_with('(') && !a.contains(')') {
            "has a name with a separator in it; put such names in double quotes".into()
        } else if a.ends_with(':') && !a.ends_with("::") {
            format!("is a key and its values, and no link; {CONVERT}")
        } else if !fits {
            let like = if row.at == top.at { "`a b {...}`".into() } else { top.shown() };
            let mend = "give each row the same fields, with spaced names in double quotes";
            format!("does not have the shape of {like}; {mend}, or {CONVERT}")
        } else if is_lone && is_marker(a.max(b)) && is_new(a.max(b)) {
            format!("is no link; remove the row, name a node twice to declare it, or {CONVERT}")
        } else if !is_lone && (is_gap(a, b) || is_gap(b, a)) {
            "lacks one end of a link; mend or remove the row".into()
        } else if b.starts_with('#') && self.table.has_comments {
            "has a name that begins with `#`, as comments do; rename such nodes".into()
        } else if [a, b].into_iter().all(is_heading) && columns::is_header(row, [a, b]) {
            format!("begins a second table; keep only the links, or {CONVERT}")
        } else {
            return None;
        })
    }
}
