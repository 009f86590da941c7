//! What the Count wave brings up, and how it chooses the masters on its way.

use std::{array, fmt};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::masters::Levels;

/// The count of a node's subtree inside its cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tally {
    /// How many nodes it has.
    pub(crate) nodes: u32,
    /// The total size of the clusters hooked on it.
    pub(crate) below: u32,
    unmastered: Unmastered,
}

impl Tally {
    /// Adds a sibling's subtree.
    #[inline]
    pub(crate) fn add(&mut self, sibling: Self) {
        self.nodes = self.nodes.saturating_add(sibling.nodes);
        self.below = self.below.saturating_add(sibling.below);
        self.unmastered.add(sibling.unmastered);
    }

    /// Adds the node on top, with the weight hooked on it, and returns the levels it is master of.
    #[inline]
    pub(crate) fn add_parent(&mut self, hooked: u32) -> Levels {
        self.nodes = self.nodes.saturating_add(1);
        self.below = self.below.saturating_add(hooked);
        self.unmastered.add_parent()
    }
}

/// For each level from 1, the longest way down, in nodes, that meets no master of that level. The
/// node at which it reaches 2^level becomes a master. The last level has no master yet, so its
/// entry is the subtree's height.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Unmastered {
    /// A height under 256, which is nearly every tally: it fits in the message.
    Shallow([u8; 8]),
    /// Any other. The box travels up with the wave, so a long path allocates once.
    Deep(Box<[u32; 32]>),
}

impl Default for Unmastered {
    fn default() -> Self {
        Self::Shallow([0; 8])
    }
}

impl Unmastered {
    #[inline]
    fn add(&mut self, mut sibling: Self) {
        if let Self::Deep(_) = sibling {
            std::mem::swap(self, &mut sibling);
        }
        match (self, &sibling) {
            (Self::Shallow(mine), Self::Shallow(theirs)) => keep_longest(mine, theirs),
            (Self::Deep(mine), _) => keep_longest(mine, &sibling.every_level()),
            (Self::Shallow(_), Self::Deep(_)) => unreachable!("a deep sibling was swapped in"),
        }
    }

    #[inline]
    fn add_parent(&mut self) -> Levels {
        if let Self::Shallow([.., u8::MAX]) = self {
            *self = Self::Deep(Box::new(self.every_level()));
        }
        match self {
            Self::Shallow(ways) => lengthen(ways),
            Self::Deep(ways) => lengthen(&mut ways[..]),
        }
    }

    fn every_level(&self) -> [u32; 32] {
        match self {
            Self::Shallow(ways) => array::from_fn(|index| ways[index.min(ways.len() - 1)].into()),
            Self::Deep(ways) => **ways,
        }
    }

    /// The levels that have a master below, and then the height, which all higher levels equal.
    fn telling_levels(&self) -> impl Iterator<Item = u32> {
        let ways @ [.., height] = self.every_level();
        ways.into_iter().take(height.max(1).ilog2() as usize + 1)
    }
}

#[inline]
fn keep_longest<T: Copy + Ord, const N: usize>(mine: &mut [T; N], theirs: &[T; N]) {
    *mine = array::from_fn(|index| mine[index].max(theirs[index]));
}

/// Adds one node to every way, and ends those that it becomes the master of.
#[inline]
fn lengthen<T: Copy + From<u8> + Into<u64> + std::ops::AddAssign>(ways: &mut [T]) -> Levels {
    let mut master_of = Levels::default();
    for (way, level) in ways.iter_mut().zip(1..) {
        if (*way).into() + 1 >= 1 << level {
            master_of.insert(level);
            *way = T::from(0);
        } else {
            *way += T::from(1);
        }
    }
    master_of
}

impl Serialize for Unmastered {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.telling_levels())
    }
}

impl<'de> Deserialize<'de> for Unmastered {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let levels = Vec::<u32>::deserialize(deserializer)?;
        let height = levels.last().copied().unwrap_or(0);
        let way = |index: usize| levels.get(index).copied().unwrap_or(height);
        Ok(match height {
            ..256 => Self::Shallow(array::from_fn(|index| way(index) as u8)),
            _ => Self::Deep(Box::new(array::from_fn(way))),
        })
    }
}

impl fmt::Debug for Unmastered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.telling_levels()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(height: u32) -> Tally {
        let mut tally = Tally::default();
        for _ in 0..height {
            tally.add_parent(0);
        }
        tally
    }

    #[test]
    fn on_a_path_every_2_to_the_i_th_node_is_a_master_of_level_i() {
        let mut tally = Tally::default();
        for height in 1..=1100u32 {
            let levels = Vec::from_iter(tally.add_parent(0).iter());
            assert_eq!(levels, Vec::from_iter(1..=height.trailing_zeros()), "at {height}");
        }
    }

    #[test]
    fn siblings_keep_the_longest_way_of_each_level_in_either_order() {
        for (a, b) in [(5, 6), (255, 256), (7, 600), (513, 300)] {
            let wanted = array::from_fn(|i| [a, b].map(|h| u64::from(h) % (2 << i)));
            for (mut sum, sibling) in [(path(a), path(b)), (path(b), path(a))] {
                sum.add(sibling);
                assert_eq!(sum.nodes, a + b);
                assert_eq!(sum.unmastered.every_level(), wanted.map(|[a, b]| a.max(b) as u32));
            }
        }
    }

    #[test]
    fn a_trace_shows_only_the_levels_that_tell_something() {
        let json = serde_json::to_string(&path(6)).unwrap();
        assert_eq!(json, r#"{"nodes":6,"below":0,"unmastered":[0,2,6]}"#);
    }
}
