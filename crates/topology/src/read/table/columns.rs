//! Which columns hold the ends of a link, going by their headings.

use super::rows::Row;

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

/// What a row would say of the ends, if it were the header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Headings {
    /// Such as `source` and `target`.
    Plain([usize; 2]),
    /// Such as `node1` and `node2`, which could well be nodes.
    Numbered([usize; 2]),
    /// Such as `source`, `source` and `target`.
    Rival,
}

impl Headings {
    pub(super) fn of(row: &Row) -> Option<Self> {
        let headings: Vec<_> = row.cells().map(squeezed).collect();
        let plain = PAIRS.iter().find_map(|&(sources, targets)| {
            let ends = [sources, targets].map(|words| best_columns(&headings, words));
            match (&ends[0][..], &ends[1][..]) {
                ([], _) | (_, []) => None,
                // Further right, `start` and `end` are more likely to be times.
                (&[source], _) if source > 1 && headings[source] == "start" => None,
                (&[source], &[target]) => Some(Self::Plain([source, target])),
                _ => Some(Self::Rival),
            }
        });
        plain.or_else(|| numbered(&headings).map(Self::Numbered))
    }

    pub(super) fn columns(self) -> Option<[usize; 2]> {
        match self {
            Self::Plain(columns) | Self::Numbered(columns) => Some(columns),
            Self::Rival => None,
        }
    }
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
pub(super) fn chosen(columns: &[String; 2], header: Option<&Row>) -> Option<[usize; 2]> {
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

/// The columns that a header names, else the `first` two unless it says that they hold something
/// else.
pub(super) fn under(header: &Row, first: [usize; 2]) -> Option<[usize; 2]> {
    if let Some(headings) = Headings::of(header) {
        return headings.columns();
    }
    let [a, b] = first.map(|column| squeezed(header.cell(column)));
    let other = |heading: &str| NOT_ENDS.contains(&heading) || EdgeField::named(heading).is_some();
    // `id,parent` lists links, but `id,name` lists nodes.
    let id_is_an_end = header.filled() == 2 && a == "id" && b != "name";
    ((id_is_an_end || !other(&a)) && !other(&b)).then_some(first)
}
