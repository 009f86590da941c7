//! Which columns hold the ends of a link, going by their headings.

use super::TableOptions;
use super::rows::Row;
use crate::read::attributes::NodeField;
use crate::read::edge::EdgeField;

/// Headings of the one end and of the other, the most telling first.
const PLAIN: [[&str; 2]; 6] = [
    ["source", "target"],
    ["source src from origin", "target tgt trg dst dest destination to sink"],
    ["sender", "receiver recipient"],
    ["parent", "child"],
    ["local", "remote"],
    ["tail", "head"],
];

/// Headings that could be nodes too, or far to the right something else, as `start` is a time.
const WEAK: [[&str; 2]; 4] = [["start", "end"], ["1", "2"], ["v1", "v2"], ["a", "b z"]];

/// Words for a node, which may come before or after a heading: `FromNodeId`, `source_router`.
const NOUNS: &str = "node id name vertex host router switch device site city station airport user \
    endpoint address ip asn as nid label";

/// Headings of columns that hold something else.
const NOT_ENDS: &str = "id label index no row edge edgeid link linkid weight cost type time date";

/// The columns headed as ends, also by the likes of `node1` and `node2`.
pub(super) fn named(row: &Row) -> Option<[usize; 2]> {
    let letters = format!("{} {}", row.cell(0), row.cell(1)).to_lowercase();
    let is_lettered = ["u v", "i j", "x y", "s t"].contains(&&*letters);
    let is_telling = |a| row.cell(a).len() > 1 && (a < 2 || squeezed(row.cell(a)) != "start");
    let weak = || paired(row, &WEAK).filter(|&[a, b]| a != b && is_telling(a));
    paired(row, &PLAIN).or_else(weak).or(is_lettered.then_some([0, 1]))
}

/// The columns of the ends, if this row names them as only a header would.
pub(super) fn headed(row: &Row, options: &TableOptions) -> Option<[usize; 2]> {
    let by_name = options.columns.is_some() && chosen(options, None).is_none();
    let ends = if by_name { chosen(options, Some(row)) } else { paired(row, &PLAIN) };
    ends.filter(|_| options.header != Some(false))
}

/// The columns with the first of these pairs of headings; one column twice if there are rivals.
fn paired(row: &Row, pairs: &[[&str; 2]]) -> Option<[usize; 2]> {
    let headings: Vec<_> = row.cells().map(squeezed).collect();
    let matching = |words: &str, is_extra: fn(&str) -> bool| -> Vec<_> {
        let fits = |heading: &str| {
            let mut found = words.split(' ').flat_map(|word| heading.match_indices(word));
            found.any(|(n, word)| is_extra(&heading[..n]) && is_extra(&heading[n + word.len()..]))
        };
        (0..headings.len()).filter(|&column| fits(&headings[column])).collect()
    };
    let best = |words| match matching(words, str::is_empty) {
        exact if exact.is_empty() => matching(words, is_nouns),
        exact => exact,
    };
    pairs.iter().find_map(|&[one, other]| match (&best(one)[..], &best(other)[..]) {
        ([], _) | (_, []) => None,
        (&[source], &[target]) => Some([source, target]),
        _ => Some([0, 0]),
    })
}

/// In lower case, with only its letters and digits.
pub(super) fn squeezed(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether the text is at most two nouns.
fn is_nouns(text: &str) -> bool {
    let mut rests = NOUNS.split(' ').filter_map(|noun| text.strip_prefix(noun));
    text.is_empty() || rests.any(|rest| rest.is_empty() || NOUNS.split(' ').any(|n| n == rest))
}

/// The columns that `--columns` names, by a number from 1 or else by a heading of `header`.
pub(super) fn chosen(options: &TableOptions, header: Option<&Row>) -> Option<[usize; 2]> {
    let find = |wanted: &str| {
        let by = |fold: fn(&str) -> String| header?.cells().position(|h| fold(h) == fold(wanted));
        let by_number = wanted.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        by_number.or_else(|| by(str::to_owned)).or_else(|| by(str::to_lowercase))
    };
    let [a, b] = options.columns.as_ref()?;
    Some([find(a.trim())?, find(b.trim())?])
}

/// Whether a header that does not name the ends lets them be in these columns.
pub(super) fn may_be_ends(header: &Row, ends: [usize; 2]) -> bool {
    let [a, b] = ends.map(|column| header.cell(column));
    // `id,parent` and `name,manager` list links.
    let is_own = header.filled() == 2 && a.eq_ignore_ascii_case("id") || squeezed(a) == "name";
    paired(header, &PLAIN).is_none() && (is_own || !is_attribute(a)) && !is_attribute(b)
}

/// Whether a row, with these cells for its ends, reads as a header of links or of nodes.
pub(super) fn is_header(row: &Row, ends: [&str; 2]) -> bool {
    paired(row, &PLAIN).is_some() || ends.iter().all(|end| end.len() > 1 && is_attribute(end))
}

/// Whether a heading is plainly not that of an end.
fn is_attribute(heading: &str) -> bool {
    let word = squeezed(heading);
    word.is_empty()
        || NOT_ENDS.split(' ').any(|other| other == word)
        || EdgeField::named(heading).is_some()
        || NodeField::named(heading).is_some()
}
