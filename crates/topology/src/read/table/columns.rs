//! Which columns hold the ends of a link, going by their headings.

use super::TableOptions;
use super::rows::Row;
use crate::read::attributes::NodeField;
use crate::read::edge::EdgeField;

/// Headings of the one end and of the other, the most telling first.
const PAIRS: [[&str; 2]; 6] = [
    ["source", "target"],
    ["source src from origin", "target tgt trg dst dest destination to sink"],
    ["sender", "receiver recipient"],
    ["parent", "child"],
    ["local", "remote"],
    ["tail", "head"],
];

/// Words for a node, which may come before or after a heading: `FromNodeId`, `source_router`.
const NOUNS: &str = "node id name vertex host router switch device site city station airport user \
    endpoint address ip asn as nid label";

/// Headings of columns that hold something else.
const NOT_ENDS: &str = "id label index no row edge edgeid link linkid weight cost type time date";

/// The columns headed as ends, also by the likes of `node1` and `node2`, which could be nodes.
pub(super) fn named(row: &Row) -> Option<[usize; 2]> {
    const SUFFIXES: [[&str; 2]; 4] = [["1", "2"], ["a", "b"], ["a", "z"], ["start", "end"]];
    const LEADING: [[&str; 2]; 4] = [["u", "v"], ["i", "j"], ["x", "y"], ["s", "t"]];
    let headings: Vec<_> = row.cells().take(20).map(squeezed).collect();
    let twinned = |(first, heading): (usize, &String)| {
        SUFFIXES.iter().find_map(|[one, other]| {
            // Further right, `start` and `end` are more likely to be times.
            let is_whole = heading.len() > 1 && (first < 2 || heading != "start");
            let (before, after) = heading.rsplit_once(one).filter(|_| is_whole)?;
            let twin = format!("{before}{other}{after}");
            let second = headings.iter().position(|heading| *heading == twin)?;
            ((is_nouns(before) || before == "v") && is_nouns(after)).then_some([first, second])
        })
    };
    let is_lettered = LEADING.iter().any(|pair| headings.get(..2).is_some_and(|two| two == pair));
    let weak = || headings.iter().enumerate().find_map(twinned);
    plain(row).or_else(weak).or(is_lettered.then_some([0, 1]))
}

/// The columns of the ends, if this row names them as only a header would.
pub(super) fn headed(row: &Row, options: &TableOptions) -> Option<[usize; 2]> {
    let by_name = options.columns.is_some() && chosen(options, None).is_none();
    let ends = if by_name { chosen(options, Some(row)) } else { plain(row) };
    ends.filter(|_| options.header != Some(false))
}

/// The columns headed by the likes of `source` and `target`; one column twice if there are rivals.
fn plain(row: &Row) -> Option<[usize; 2]> {
    let headings: Vec<_> = row.cells().map(squeezed).collect();
    let matching = |words: &str, is_extra: fn(&str) -> bool| -> Vec<_> {
        let fits = |heading: &str| {
            let mut splits = words.split(' ').filter_map(|word| heading.split_once(word));
            splits.any(|(before, after)| is_extra(before) && is_extra(after))
        };
        (0..headings.len()).filter(|&column| fits(&headings[column])).collect()
    };
    let best = |words| match matching(words, str::is_empty) {
        exact if exact.is_empty() => matching(words, is_nouns),
        exact => exact,
    };
    PAIRS.iter().find_map(|&[one, other]| match (&best(one)[..], &best(other)[..]) {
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
    plain(header).is_none() && (is_own || !is_attribute(a)) && !is_attribute(b)
}

/// Whether a row, with these cells for its ends, reads as a header of links or of nodes.
pub(super) fn is_header(row: &Row, ends: [&str; 2]) -> bool {
    plain(row).is_some() || ends.iter().all(|end| end.len() > 1 && is_attribute(end))
}

/// Whether a heading is plainly not that of an end.
fn is_attribute(heading: &str) -> bool {
    let word = squeezed(heading);
    word.is_empty()
        || NOT_ENDS.split(' ').any(|other| other == word)
        || EdgeField::named(heading).is_some()
        || NodeField::named(heading).is_some()
}
