//! Sets and maps of ports that are small at a node with a few, and quick at a node with a million.
//!
//! Equal contents have equal representations, so an exhaustive search sees each state once.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::{fmt, iter};

use hustings_protocol::Port;

/// A set of ports. It allocates only for ports from 64 up.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct PortSet {
    first_word: u64,
    later_words: Option<Box<Words>>,
}

/// The words of a bit set by their number. Never empty, and no word is zero.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Words(BTreeMap<u32, u64>);

/// The number of a port's word, and its bit there.
#[inline]
fn locate(port: Port) -> (u32, u64) {
    (port.0 / u64::BITS, 1 << (port.0 % u64::BITS))
}

impl PortSet {
    /// Whether it holds no port.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first_word == 0 && self.later_words.is_none()
    }

    /// Whether it holds this port.
    #[inline]
    pub fn contains(&self, port: Port) -> bool {
        match locate(port) {
            (0, bit) => self.first_word & bit != 0,
            (number, bit) => (self.later_words.as_ref())
                .and_then(|words| words.0.get(&number))
                .is_some_and(|word| word & bit != 0),
        }
    }

    /// Adds a port.
    #[inline]
    pub fn insert(&mut self, port: Port) {
        match locate(port) {
            (0, bit) => self.first_word |= bit,
            (number, bit) => {
                *self.later_words.get_or_insert_default().0.entry(number).or_default() |= bit;
            }
        }
    }

    /// Takes a port out, if it is there.
    #[inline]
    pub fn remove(&mut self, port: Port) {
        let (number, bit) = locate(port);
        if number == 0 {
            self.first_word &= !bit;
        } else if let Some(words) = &mut self.later_words
            && let Entry::Occupied(mut word) = words.0.entry(number)
        {
            *word.get_mut() &= !bit;
            if *word.get() == 0 {
                word.remove();
            }
            self.later_words.take_if(|words| words.0.is_empty());
        }
    }

    /// The ports, in rising order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Port> {
        let mut later = self.later_words.as_ref().map(|words| words.0.iter());
        let (mut number, mut word) = (0, self.first_word);
        iter::from_fn(move || {
            if word == 0 {
                (number, word) = later.as_mut()?.next().map(|(&number, &word)| (number, word))?;
            }
            let port = Port(number * u64::BITS + word.trailing_zeros());
            word &= word - 1;
            Some(port)
        })
    }
}

impl fmt::Debug for PortSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// A value for some of a node's ports. It keeps its room when it is emptied.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PortMap<T>(Vec<Option<T>>);

impl<T> Default for PortMap<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> PortMap<T> {
    /// A port's value.
    #[inline]
    pub fn get(&self, port: Port) -> Option<T> {
        *self.0.get(port.0 as usize)?
    }

    /// Sets a port's value.
    #[inline]
    pub fn insert(&mut self, port: Port, value: T) {
        let index = port.0 as usize;
        if index >= self.0.len() {
            self.0.resize(index + 1, None);
        }
        self.0[index] = Some(value);
    }

    /// The ports that have a value, in rising order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Port, T)> {
        self.0.iter().zip(0..).filter_map(|(&value, port)| Some((Port(port), value?)))
    }

    /// Keeps the entries that pass a test, which sees them in rising order.
    pub fn retain(&mut self, mut keep: impl FnMut(Port, T) -> bool) {
        for (value, port) in self.0.iter_mut().zip(0..) {
            value.take_if(|value| !keep(Port(port), *value));
        }
        self.0.truncate(self.0.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
    }

    /// Removes every entry.
    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_set_is_what_it_holds_however_it_came_to(
            steps in prop::collection::vec((any::<bool>(), 0..12u32), 0..60),
        ) {
            let (mut set, mut model) = (PortSet::default(), BTreeSet::new());
            for (add, port) in steps.into_iter().map(|(add, n)| (add, Port(n * 21 + 1))) {
                prop_assert_eq!(set.contains(port), model.contains(&port));
                if add {
                    set.insert(port);
                    model.insert(port);
                } else {
                    set.remove(port);
                    model.remove(&port);
                }
                prop_assert!(set.iter().eq(model.iter().copied()));
                prop_assert_eq!(set.is_empty(), model.is_empty());
            }
            let mut fresh = PortSet::default();
            model.into_iter().for_each(|port| fresh.insert(port));
            prop_assert_eq!(set, fresh);
        }
    }

    #[test]
    fn a_map_keeps_no_trace_of_what_it_dropped() {
        let (mut map, mut fresh) = (PortMap::default(), PortMap::default());
        map.insert(Port(9), 'b');
        map.insert(Port(2), 'a');
        assert_eq!(Vec::from_iter(map.iter()), [(Port(2), 'a'), (Port(9), 'b')]);
        map.retain(|_, value| value == 'a');
        fresh.insert(Port(2), 'a');
        assert_eq!(map, fresh);
    }
}
