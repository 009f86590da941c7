//! The `d` paths between two positions of a `d`-cube that share no node but their ends.
//!
//! A path is a rule for choosing the next link, so a message need not carry a list of links.

use std::iter;

use serde::Serialize;

use crate::cube::{Cube, Link, Position};

/// One of the disjoint paths, named by its first link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Path {
    /// Takes the links in which the ends differ, rising from this one and then from the lowest.
    Shortest(Link),
    /// Steps aside by a link in which the ends agree, takes the others in order, and steps back.
    Aside(Link),
}

impl Path {
    /// All the paths between two different positions, the shortest first.
    pub(crate) fn all(cube: Cube, from: Position, to: Position) -> impl Iterator<Item = Self> {
        let differing = from.links_to(to);
        let shortest = differing.clone().map(Self::Shortest);
        shortest.chain(cube.links().filter(move |&link| !differing.contains(link)).map(Self::Aside))
    }

    pub(crate) fn first_link(self) -> Link {
        let (Self::Shortest(link) | Self::Aside(link)) = self;
        link
    }

    /// The link to take from a position after the first, or `None` at the end.
    pub(crate) fn next_link(self, at: Position, to: Position) -> Option<Link> {
        let left = at.links_to(to);
        let preferred = match self {
            Self::Shortest(first) => left.above(Some(first)).lowest(),
            Self::Aside(first) => left.clone().find(|&link| link != first),
        };
        preferred.or(left.lowest())
    }

    /// The positions after `from`, up to and including `to`.
    pub(crate) fn stops(self, from: Position, to: Position) -> impl Iterator<Item = Position> {
        let first = from.across(self.first_link());
        iter::successors(Some(first), move |&at| Some(at.across(self.next_link(at, to)?)))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn paths(dimension: u32, from: u32, to: u32) -> Vec<Vec<u32>> {
        let (from, to) = (Position(from), Position(to));
        let stops = |path: Path| path.stops(from, to).map(|stop| stop.0).collect();
        Path::all(Cube { dimension }, from, to).map(stops).collect()
    }

    #[test]
    fn the_shortest_paths_come_first() {
        assert_eq!(
            paths(4, 0, 0b1101),
            [
                vec![0b0001, 0b0101, 0b1101],
                vec![0b0100, 0b1100, 0b1101],
                vec![0b1000, 0b1001, 0b1101],
                vec![0b0010, 0b0011, 0b0111, 0b1111, 0b1101],
            ]
        );
    }

    #[test]
    fn any_two_positions_are_joined_by_d_paths_that_share_no_node() {
        for (from, to) in (0..32).flat_map(|a| (0..32).map(move |b| (a, b))).filter(|(a, b)| a != b)
        {
            let (paths, mut seen) = (paths(5, from, to), BTreeSet::from([from, to]));
            assert_eq!(paths.len(), 5);
            for path in paths {
                let (&end, between) = path.split_last().unwrap();
                assert_eq!(end, to);
                assert!(between.iter().all(|&stop| seen.insert(stop)), "{from} to {to}: {path:?}");
            }
        }
    }
}
