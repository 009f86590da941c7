//! The shape of a hypercube: positions, and the links between them.

use std::fmt;

use hustings_protocol::Port;
use serde::Serialize;

/// A node's label. Two nodes are neighbours if their labels differ in one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Position(pub u32);

impl Position {
    /// Where the ids are gathered, and the result is announced from.
    pub(crate) const ROOT: Self = Self(0);

    pub(crate) fn across(self, link: Link) -> Self {
        Self(self.0 ^ link.bit())
    }

    /// The links that a shortest path to `other` takes, in some order.
    pub(crate) fn links_to(self, other: Self) -> Links {
        Links(self.0 ^ other.0)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A link, numbered from 1 as in the paper: link `r` flips bit `r - 1`, and is port `r - 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(crate) struct Link(u8);

impl Link {
    pub(crate) const FIRST: Self = Self(1);

    pub(crate) fn flipping_bit(bit: u32) -> Self {
        debug_assert!(bit < u32::BITS, "a position has no bit {bit}");
        Self(bit as u8 + 1)
    }

    pub(crate) fn port(self) -> Port {
        Port(u32::from(self.0) - 1)
    }

    pub(crate) fn previous(self) -> Option<Self> {
        (self != Self::FIRST).then(|| Self(self.0 - 1))
    }

    fn bit(self) -> u32 {
        1 << (self.0 - 1)
    }
}

/// A set of links. As an iterator it gives them in rising order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Links(u32);

impl Links {
    pub(crate) fn is_empty(&self) -> bool {
        self.0 == 0
    }

    pub(crate) fn contains(&self, link: Link) -> bool {
        self.0 & link.bit() != 0
    }

    pub(crate) fn lowest(&self) -> Option<Link> {
        (!self.is_empty()).then(|| Link::flipping_bit(self.0.trailing_zeros()))
    }

    pub(crate) fn highest(&self) -> Option<Link> {
        self.0.checked_ilog2().map(Link::flipping_bit)
    }

    /// Those above a link; all of them are above `None`.
    pub(crate) fn above(&self, link: Option<Link>) -> Self {
        Self(self.0 & u32::MAX.unbounded_shl(link.map_or(0, |link| link.0.into())))
    }

    /// Those below a link; all of them are below `None`.
    pub(crate) fn below(&self, link: Option<Link>) -> Self {
        Self(self.0 & link.map_or(u32::MAX, |link| link.bit() - 1))
    }

    /// Adds a link, and says whether it is new.
    pub(crate) fn insert(&mut self, link: Link) -> bool {
        let new = !self.contains(link);
        self.0 |= link.bit();
        new
    }

    /// Takes a link out, and says whether it was there.
    pub(crate) fn remove(&mut self, link: Link) -> bool {
        let present = self.contains(link);
        self.0 &= !link.bit();
        present
    }
}

impl Iterator for Links {
    type Item = Link;

    fn next(&mut self) -> Option<Link> {
        self.lowest().inspect(|link| self.0 ^= link.bit())
    }
}

/// A hypercube, which a node knows by counting its ports.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cube {
    pub(crate) dimension: u32,
}

impl Cube {
    pub(crate) fn links(self) -> Links {
        Links(!u32::MAX.unbounded_shl(self.dimension))
    }

    /// The link between the lower and the upper half.
    pub(crate) fn last_link(self) -> Link {
        Link(self.dimension as u8)
    }

    /// The next link, round and round. A 1-cube has no other.
    pub(crate) fn link_after(self, link: Link) -> Option<Link> {
        (self.dimension > 1).then(|| Link::flipping_bit(u32::from(link.0) % self.dimension))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(links: Links) -> Vec<u8> {
        links.map(|link| link.0).collect()
    }

    #[test]
    fn link_r_flips_bit_r_minus_one_and_is_that_port() {
        assert_eq!((Position(0b001).across(Link(3)), Link(3).port()), (Position(0b101), Port(2)));
        assert_eq!(numbers(Position(0b0110).links_to(Position(0b1100))), [2, 4]);
    }

    #[test]
    fn above_and_below_leave_out_the_link_itself() {
        let links = Cube { dimension: 5 }.links();
        assert_eq!(numbers(links.above(Some(Link(3)))), [4, 5]);
        assert_eq!(numbers(links.below(Some(Link(3)))), [1, 2]);
        assert_eq!([links.above(None), links.below(None)], [links.clone(), links]);
    }

    #[test]
    fn the_link_after_the_last_is_the_first() {
        let after = |dimension, link| Cube { dimension }.link_after(Link(link));
        assert_eq!([after(3, 2), after(3, 3), after(1, 1)], [Some(Link(3)), Some(Link(1)), None]);
    }
}
