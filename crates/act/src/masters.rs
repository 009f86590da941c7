//! A node's part in the tree of masters, which thins reports out on their way to the head.

/// A set of levels, from 1 to 31.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Levels(u32);

impl Levels {
    #[inline]
    pub(crate) fn insert(&mut self, level: u32) {
        self.0 |= 1u32.unbounded_shl(level);
    }

    #[inline]
    fn contains(self, level: u32) -> bool {
        self.0.unbounded_shr(level) & 1 == 1
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = u32> {
        (1..u32::BITS).filter(move |&level| self.contains(level))
    }
}

/// The levels that a node is master of, and the reports that wait there for a partner.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Master {
    levels: Levels,
    /// At most one weight of each level, in rising order.
    held: Vec<u32>,
}

impl Master {
    /// Forgets what it held, since the count has found that weight, and takes on new levels.
    #[inline]
    pub(crate) fn reappoint(&mut self, levels: Levels) {
        self.levels = levels;
        self.held.clear();
    }

    /// Holds a report if this is its master, or pairs it with the one held, which makes a report of
    /// the next level. Returns the weight that travels on.
    #[inline]
    pub(crate) fn pair(
        &mut self,
        mut weight: u32,
        level_of: impl Fn(u32) -> u32,
        mut on_pair: impl FnMut(),
    ) -> Option<u32> {
        while let level = level_of(weight)
            && self.levels.contains(level)
        {
            match self.held.binary_search_by_key(&level, |&held| level_of(held)) {
                Ok(partner) => {
                    on_pair();
                    weight = weight.saturating_add(self.held.remove(partner));
                }
                Err(place) => {
                    self.held.insert(place, weight);
                    return None;
                }
            }
        }
        Some(weight)
    }

    pub(crate) fn levels(&self) -> Levels {
        self.levels
    }

    /// The total weight that waits here.
    pub(crate) fn held(&self) -> u64 {
        self.held.iter().copied().map(u64::from).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_master_of_two_levels_passes_on_every_fourth_report() {
        let mut master = Master { levels: Levels(0b110), held: Vec::new() };
        let level_of = |weight: u32| weight.ilog2() + 1;
        let mut pairs = 0;
        let onward = [1, 1, 1, 1, 9].map(|weight| master.pair(weight, level_of, || pairs += 1));
        assert_eq!(onward, [None, None, None, Some(4), Some(9)]);
        assert_eq!((pairs, master.held()), (3, 0));
    }
}
