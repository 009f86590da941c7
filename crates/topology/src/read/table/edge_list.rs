//! An edge list: rows of one shape, whose fields beside the two ends are headed, or are up to three
//! numbers, or are one `{...}`.

use foldhash::HashMap;

use super::header::Top;
use super::rows::{Row, Table, is_fraction, is_number, is_word, node_name};
use super::{TableOptions, columns};
use crate::builder::Builder;
use crate::error::quoted;
use crate::read::attributes::is_blank;
use crate::read::edge::EdgeFacts;
use crate::read::format::CONVERT;
use crate::read::{At, Parsed, Problem, python};

/// Words that stand alone on a row to begin or end a section.
const MARKERS: [&str; 8] = ["nodes", "vertices", "edges", "links", "arcs", "end", "eof", "total"];

/// How many fields a link may have without a header. A wider table is a block of measurements.
const MOST_UNHEADED: usize = 5;

pub(super) fn read(table: &Table, options: &TableOptions, builder: &mut Builder) -> Parsed {
    let Top { header, first, doubtful } = Top::find(table, options)?;
    let (above, links) = table.sample.split_at(first);
    header.inspect(|header| builder.note(&format!("{} was read as the header", header.shown())));
    for title in above.iter().filter(|row| header.is_none_or(|header| header.at != row.at)) {
        builder.note(&format!("{} was skipped as a title", title.shown()));
    }
    let Some(start) = links.first() else { return Ok(()) };
    let model = links.iter().find(|row| row.filled() >= 2).or(header.and(Some(start)));
    let why = "has no two names; put a comma or a space between the ends of a link";
    let model = model.ok_or_else(|| start.problem(why))?;
    let top = header.unwrap_or(model);
    let is_two = |&[a, b]: &[usize; 2]| a != b && table.sample.iter().any(|r| a.max(b) < r.width());
    let named = columns::chosen(options, header).filter(is_two);
    if let Some(names) = options.columns.as_ref().filter(|_| named.is_none()) {
        let why = "are not two columns; give --columns two headings, or two numbers from 1";
        return Err(format!("{} {why}", quoted(&names.join(",")))).at(top.at);
    }
    let named = named.or_else(|| columns::named(header?).filter(is_two));
    let heading = |column| match header.map_or("", |header| header.cell(column)) {
        "" => format!("column {}", column + 1),
        heading => heading.to_owned(),
    };
    let ends = named.unwrap_or_else(|| table.first_columns());
    let headings = (0..top.len()).map(heading).collect();
    let has_comments = table.text.starts_with('#') || table.text.contains("\n#");
    let list =
        EdgeList { table, options, header, top, start: model.at, ends, headings, has_comments };
    table.rows(start.at, |row| list.add(row, builder).map(|()| true))?;
    // Questions come last, so that no flag is offered for a file that is no edge list.
    if named.is_none() {
        list.check_ends(above.last(), links)?;
    }
    let question = "is a header; say --header yes or --header no";
    doubtful.map_or(Ok(()), |row| {
        Err(format!("cannot tell whether {} {question}", row.shown())).at(row.at)
    })
}

struct EdgeList<'t> {
    table: &'t Table<'t>,
    options: &'t TableOptions,
    header: Option<&'t Row>,
    /// The header or else the first link: the row whose shape the others have.
    top: &'t Row,
    /// Where the first link is in the text.
    start: usize,
    ends: [usize; 2],
    headings: Vec<String>,
    has_comments: bool,
}

impl EdgeList<'_> {
    /// Where nothing names the ends, the first two columns must look like ends and no other may.
    fn check_ends(&self, above: Option<&Row>, links: &[Row]) -> Parsed {
        let (top, width) = (self.top, self.top.width() + 1 - self.ends[1]);
        let row_of: HashMap<_, _> = links.iter().map(|row| (row.cell(self.ends[0]), row)).collect();
        let is_keyed = row_of.len() == links.len() && links.len() > 1;
        let lists_back = |row: &Row, name| match row_of.get(name) {
            Some(other) => other.at != row.at && other.cells().any(|cell| cell == row.cell(0)),
            None => !self.table.is_whole,
        };
        let mut further = links.iter().flat_map(|row| row.cells().skip(self.ends[1] + 1));
        if is_keyed
            && further.clone().any(|cell| row_of.contains_key(cell))
            && links.iter().all(|row| row.cells().skip(1).all(|name| lists_back(row, name)))
        {
            return Err(format!("this is an adjacency list; {CONVERT}")).at(top.at);
        }
        let pairs = || links.iter().map(|row| self.ends.map(|end| row.cell(end)));
        let is_mirrored = |(n, row): (usize, &Row)| {
            row.cell(n) == top.cell(0) && row.cells().eq(links.iter().map(|other| other.cell(n)))
        };
        // These are matrices that lack labels, or that are not whole.
        let is_block = pairs().flatten().any(is_fraction)
            || links.iter().enumerate().all(is_mirrored)
            || self.header.is_none() && width > MOST_UNHEADED;
        // These are lists of nodes: `Oslo 59 10`, and `1 Oslo` above `1 2`.
        let is_valued = pairs().all(|[a, b]| is_word(a) && is_number(b));
        let is_labelled = width == 2
            && pairs().take(2).all(|[a, b]| is_number(a) && is_word(b))
            && pairs().nth(1).is_some_and(|[_, b]| b != links[0].cell(self.ends[1]))
            && pairs().any(|pair| pair.into_iter().all(is_number));
        // R and pandas give the column of row numbers no heading.
        let is_numbered = above.is_some_and(|row| row.len() + 1 == top.len())
            && (0..2).any(|from| pairs().zip(from..).all(|([a, _], n)| a.parse() == Ok(n)))
            && further.clone().any(|cell| pairs().any(|[_, b]| b == cell));
        let is_rival = |cell| is_word(cell) && (self.header.is_none() || row_of.contains_key(cell));
        let has_rival = further.any(is_rival)
            || self.header.map_or(is_numbered, |header| !columns::may_be_ends(header, self.ends));
        let or = match width > 2 {
            true if is_block => "give a matrix labels on its rows and columns",
            true if has_rival || is_valued && !is_keyed => {
                "put names with spaces in double quotes, or name the ends with --columns A,B"
            }
            _ if is_labelled || is_valued && is_keyed || has_rival && self.header.is_some() => {
                "remove any list of nodes"
            }
            _ => return Ok(()),
        };
        let why = "hold a link's ends; head them `source` and `target`";
        Err(format!("cannot tell which columns of {} {why}, or {or}", top.shown())).at(top.at)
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
            return Err(flaw);
        }
        if a.is_empty() || b.is_empty() {
            builder.note("a row with just one name was read as a node");
            return builder.node(a.max(b)).map(drop).at(row.at);
        }
        let mut facts = EdgeFacts::default();
        // Of two columns that say the same, the first is read last and so wins.
        for column in (0..self.headings.len()).rev().filter(|n| !self.ends.contains(n)) {
            builder.notation.glance_at(row.cell(column));
            facts.set(&self.headings[column], row.cell(column), row.at, builder)?;
        }
        for (key, value) in python::items(&row.dict).at(row.at)? {
            facts.set(key, value, row.at, builder)?;
        }
        let edge = facts.edge(false, builder);
        builder.link_names(a, b, edge).at(row.at)
    }

    /// Why a row is neither a link nor a node.
    fn flaw(&self, row: &Row, [a, b]: [&str; 2], builder: &Builder) -> Option<Problem> {
        let top = self.top;
        let is_lone = a.is_empty() != b.is_empty() && row.filled() == 1 && row.dict.is_empty();
        let has_words = |row: &Row| (self.ends[1] + 1..row.len()).any(|n| is_word(row.cell(n)));
        let fits = match self.header {
            _ if is_lone => self.header.is_some() || top.filled() <= 2,
            Some(header) if self.table.separator.is_some() => row.width() <= header.len(),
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
        let may_repeat = self.options.header != Some(false) && row.at > self.start;
        let is_heading = |end: &str| may_repeat && !end.contains(char::is_numeric) && is_new(end);
        // Beside a numbered node, `NaN` or `#REF!` is a missing value and no name.
        let is_gap = |name: &str, other| {
            name.is_empty() || (is_blank(name) || name.starts_with('#')) && is_number(other)
        };
        let why = if a.starts_with(['(', '[']) && !a.contains([')', ']']) {
            "has an open bracket; put a name with a separator in it in double quotes".into()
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
        } else if b.starts_with('#') && self.has_comments {
            "has a name that begins with `#`, as comments do; rename such nodes".into()
        } else if is_heading(a) && is_heading(b) && columns::is_header(row, [a, b]) {
            format!("begins a second table; keep only the links, or {CONVERT}")
        } else {
            return None;
        };
        Some(row.problem(&why))
    }
}
