//! Which columns hold the ends of a link, going by their headings.

use super::TableOptions;
use super::rows::{Row, Table};
use crate::error::quoted;
use crate::read::attributes::NodeField;
use crate::read::edge::EdgeField;

/// Headings of the one end and of the other, the most telling first.
const PAIRS: [(&[&str], &[&str]); 7] = [
    (&["source"], &["target"]),
    (
        &["source", "src", "from", "origin"],
        &["target", "tgt", "trg", "dst", "dest", "destination", "to", "sink"],
    ),
    (&["sender"], &["receiver", "recipient"]),
    (&["parent"], &["child"]),
    (&["local"], &["remote"]),
    (&["tail"], &["head"]),
    (&["start"], &["end"]),
];

/// Words for a node, which may come before or after such a heading: `FromNodeId`, `source_router`.
const NOUNS: [&str; 20] = [
    "node", "id", "name", "vertex", "host", "router", "switch", "device", "site", "city",
    "station", "airport", "user", "endpoint", "address", "ip", "asn", "as", "nid", "label",
];

/// Headings of columns that hold something else.
const NOT_ENDS: &[&str] = &[
    "", "id", "label", "index", "no", "row", "edge", "edgeid", "link", "linkid", "weight", "cost",
    "type", "time", "date",
];

/// The columns that `--columns` or the header names.
pub(super) fn ends(
    table: &Table,
    header: Option<&Row>,
    options: &TableOptions,
) -> Result<Option<[usize; 2]>, String> {
    let Some(names) = &options.columns else {
        return Ok(header.and_then(named).filter(|[a, b]| a != b));
    };
    let is_used = |column| table.sample.iter().any(|row| column < row.width());
    let ends = chosen(options, header).filter(|&[a, b]| a != b && is_used(a.max(b)));
    let why =
        "are not two columns of the table; give --columns two headings, or two numbers from 1";
    ends.map(Some).ok_or_else(|| format!("{} {why}", quoted(&names.join(","))))
}

/// The columns headed as ends, also by the likes of `node1` and `node2`, which could be nodes.
pub(super) fn named(row: &Row) -> Option<[usize; 2]> {
    plain(row).or_else(|| numbered(&row.cells().map(squeezed).collect::<Vec<_>>()))
}

/// The columns headed by the likes of `source` and `target`; one column twice if there are rivals.
pub(super) fn plain(row: &Row) -> Option<[usize; 2]> {
    let headings: Vec<_> = row.cells().map(squeezed).collect();
    PAIRS.iter().find_map(|&(sources, targets)| {
        let ends = [sources, targets].map(|words| best_columns(&headings, words));
        match (&ends[0][..], &ends[1][..]) {
            ([], _) | (_, []) => None,
            // Further right, `start` and `end` are more likely to be times.
            (&[source], _) if source > 1 && headings[source] == "start" => None,
            (&[source], &[target]) => Some([source, target]),
            _ => Some([0, 0]),
        }
    })
}

/// In lower case, with only its letters and digits.
fn squeezed(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The columns headed by one of `words` alone or, if there are none, by one with nouns around it.
fn best_columns(headings: &[String], words: &[&str]) -> Vec<usize> {
    let matching = |fits: &dyn Fn(&str, &str) -> bool| -> Vec<_> {
        (0..headings.len())
            .filter(|&column| words.iter().any(|word| fits(&headings[column], word)))
            .collect()
    };
    let exact = matching(&|heading, word| heading == word);
    if !exact.is_empty() {
        return exact;
    }
    matching(&|heading, word| {
        heading.split_once(word).is_some_and(|(before, after)| is_nouns(before) && is_nouns(after))
    })
}

/// Whether the text is at most two nouns.
fn is_nouns(text: &str) -> bool {
    let is_one = |text: &str| text.is_empty() || NOUNS.contains(&text);
    is_one(text) || NOUNS.iter().any(|noun| text.strip_prefix(noun).is_some_and(is_one))
}

fn numbered(headings: &[String]) -> Option<[usize; 2]> {
    const LETTERS: [[&str; 2]; 4] = [["u", "v"], ["i", "j"], ["x", "y"], ["s", "t"]];
    let column = |heading: &str| headings.iter().position(|other| other == heading);
    let suffixed = headings.iter().enumerate().take(20).find_map(|(first, heading)| {
        [('1', '2'), ('a', 'b'), ('a', 'z')].into_iter().find_map(|(one, other)| {
            let stem = heading
                .strip_suffix(one)
                .filter(|&stem| !stem.is_empty() && is_nouns(stem) || stem == "v")?;
            Some([first, column(&format!("{stem}{other}"))?])
        })
    });
    suffixed.or_else(|| {
        LETTERS
            .iter()
            .any(|pair| headings.get(..2).is_some_and(|two| two == pair))
            .then_some([0, 1])
    })
}

/// The columns that `--columns` names, by a heading of `header` or else by a number from 1.
pub(super) fn chosen(options: &TableOptions, header: Option<&Row>) -> Option<[usize; 2]> {
    let columns = options.columns.as_ref()?;
    let find = |wanted: &str| {
        let by = |same: fn(&str, &str) -> bool| {
            header?.cells().position(|heading| same(heading, wanted))
        };
        let by_number = wanted.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        by_number
            .or_else(|| by(|a, b| a == b))
            .or_else(|| by(|a, b| a.to_lowercase() == b.to_lowercase()))
    };
    Some([find(columns[0].trim())?, find(columns[1].trim())?])
}

/// Whether a header that does not name the ends lets them be in these columns.
pub(super) fn may_be_ends(header: &Row, ends: [usize; 2]) -> bool {
    let [a, b] = ends.map(|column| header.cell(column));
    // `id,parent` and `name,manager` list links.
    let is_own = header.filled() == 2 && a.eq_ignore_ascii_case("id") || squeezed(a) == "name";
    plain(header).is_none() && (is_own || !is_attribute(a)) && !is_attribute(b)
}

/// Whether a row, with these cells for its ends, reads as a header of links or of nodes.
pub(super) fn is_header(row: &Row, ends: [&str; 2]) -> bool {
    plain(row).is_some() || ends.iter().all(|end| end.len() > 1 && is_attribute(end))
}

/// Whether a heading is plainly not that of an end.
fn is_attribute(heading: &str) -> bool {
    NOT_ENDS.contains(&&*squeezed(heading))
        || EdgeField::named(heading).is_some()
        || NodeField::named(heading).is_some()
}
