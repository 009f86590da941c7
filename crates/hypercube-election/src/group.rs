//! The layout of the ring variant: groups of eight positions, and a tree of their heads.

use crate::cube::{Cube, Link, Links, Position};

/// A group is the positions that differ only in this many of the lowest links.
pub(crate) const MOST_RING_LINKS: u32 = 3;

/// A position's place in its ring and in the tree.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    position: Position,
    cube: Cube,
}

/// A set of the members of one group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Members(u8);

impl Members {
    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn remove(&mut self, member: Position) {
        self.0 &= !Self::bit(member);
    }

    fn bit(member: Position) -> u8 {
        1 << (member.0 % (1 << MOST_RING_LINKS))
    }
}

impl FromIterator<Position> for Members {
    fn from_iter<I: IntoIterator<Item = Position>>(members: I) -> Self {
        Self(members.into_iter().fold(0, |set, member| set | Self::bit(member)))
    }
}

impl Place {
    pub(crate) fn new(position: Position, cube: Cube) -> Self {
        Self { position, cube }
    }

    /// The lowest position of the group. The others are its members.
    pub(crate) fn head(self) -> Position {
        Position(self.position.0 - self.offset())
    }

    pub(crate) fn is_head(self) -> bool {
        self.offset() == 0
    }

    /// The members that this position heads, in rising order.
    pub(crate) fn members(self) -> impl Iterator<Item = Position> {
        let size = if self.is_head() { 1 << self.ring_links() } else { 0 };
        (1..size).map(move |offset| Position(self.position.0 + offset))
    }

    /// The link to the next position of the ring, which follows the Gray code: 0 1 3 2 6 7 5 4.
    pub(crate) fn next(self) -> Link {
        let offset = self.offset();
        // From an even number of ones the code flips bit 0, and else the bit above the lowest one.
        let bit =
            if offset.count_ones().is_multiple_of(2) { 0 } else { offset.trailing_zeros() + 1 };
        Link::flipping_bit(bit.min(self.ring_links() - 1))
    }

    /// The link towards the root. From a head it leads to another head.
    pub(crate) fn parent(self) -> Option<Link> {
        self.position.links_to(Position::ROOT).lowest()
    }

    /// The links to the heads whose parent this is.
    pub(crate) fn children(self) -> Links {
        let last_ring_link = Link::flipping_bit(self.ring_links() - 1);
        self.cube.links().above(Some(last_ring_link)).below(self.parent())
    }

    fn ring_links(self) -> u32 {
        self.cube.dimension.min(MOST_RING_LINKS)
    }

    fn offset(self) -> u32 {
        self.position.0 % (1 << self.ring_links())
    }
}

#[cfg(test)]
mod tests {
    use std::iter;

    use super::*;

    fn place(dimension: u32, label: u32) -> Place {
        Place::new(Position(label), Cube { dimension })
    }

    #[test]
    fn a_ring_follows_the_gray_code_back_to_its_head() {
        let ring = |dimension, head, stops| -> Vec<u32> {
            let next = |&at: &u32| Some(Position(at).across(place(dimension, at).next()).0);
            iter::successors(Some(head), next).take(stops).collect()
        };
        assert_eq!(ring(5, 16, 9), [16, 17, 19, 18, 22, 23, 21, 20, 16]);
        assert_eq!(ring(2, 0, 5), [0, 1, 3, 2, 0]);
        assert_eq!(ring(1, 0, 3), [0, 1, 0]);
    }

    #[test]
    fn the_heads_form_a_tree() {
        let children = |label| -> Vec<u32> {
            place(6, label).children().map(|link| Position(label).across(link).0).collect()
        };
        assert_eq!(
            [0, 32, 48, 56, 33].map(children),
            [&[8, 16, 32][..], &[40, 48], &[56], &[], &[]]
        );
        assert_eq!(place(6, 56).parent().map(|link| Position(56).across(link)), Some(Position(48)));
    }
}
