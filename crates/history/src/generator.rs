//! The operations of each workload, drawn from a seed.

use std::num::NonZeroUsize;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;
use serde_json::{Value, json};

use crate::workload::Workload;

/// A register holds so few values that a `cas` often finds the one that it expects.
const REGISTER_VALUES: u64 = 5;
/// A register of a map is left after this many operations, so that its history stays short.
const OPS_PER_REGISTER: u64 = 100;
/// One of this many operations on logs is an `assign`.
const ASSIGN_ODDS: u32 = 64;

/// How operations are spread over keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Keys {
    /// How many keys are in use at a time. Among logs and transactions, each is drawn about half
    /// as often as the one before.
    pub count: NonZeroUsize,
    /// After this many writes, a log or a transaction's key gives way to a new one.
    pub max_writes: NonZeroUsize,
    /// The most steps of a transaction.
    pub max_txn_length: NonZeroUsize,
}

/// Ten keys, 16 writes and four steps, as in Maelstrom.
impl Default for Keys {
    fn default() -> Self {
        let [count, max_writes, max_txn_length] =
            [10, 16, 4].map(|it| NonZeroUsize::new(it).expect("it is not zero"));
        Self { count, max_writes, max_txn_length }
    }
}

/// An endless stream of operations, each an `f` and a value for
/// [`History::invoke`](crate::History::invoke). It does not depend on what they are answered.
///
/// ```
/// # use hustings_history::{Generator, Keys, Workload};
/// let mut adds = Generator::new(Workload::GSet, Keys::default(), 7).filter(|(f, _)| *f == "add");
/// assert_eq!(adds.nth(2), Some(("add", 2.into())));
/// ```
#[derive(Clone, Debug)]
pub struct Generator {
    workload: Workload,
    keys: Keys,
    rng: SplitMix64,
    /// The keys that are in use, and how often each has been used.
    active: Vec<(u64, u64)>,
    next_key: u64,
    elements: u64,
}

impl Generator {
    /// The operations that this seed gives.
    pub fn new(workload: Workload, keys: Keys, seed: u64) -> Self {
        let next_key = keys.count.get() as u64;
        let (active, rng) =
            ((0..next_key).map(|key| (key, 0)).collect(), SplitMix64::seed_from_u64(seed));
        Self { workload, keys, rng, active, next_key, elements: 0 }
    }

    /// Draws the next operation.
    pub fn draw(&mut self) -> (&'static str, Value) {
        let is_read = self.rng.random();
        match self.workload {
            Workload::Echo => ("echo", format!("Please echo {}", self.element()).into()),
            Workload::UniqueIds => ("generate", Value::Null),
            Workload::Register => self.register(is_read),
            Workload::LinKv => {
                let place = self.rng.random_range(0..self.active.len());
                let ((key, _), (f, value)) =
                    (self.spend(place, OPS_PER_REGISTER), self.register(is_read));
                (f, json!([key, value]))
            }
            Workload::TxnListAppend => ("txn", self.txn("append")),
            Workload::TxnRwRegister => ("txn", self.txn("w")),
            Workload::Kafka if self.rng.random_ratio(1, ASSIGN_ODDS) => self.assign(),
            Workload::Kafka if is_read => ("poll", json!([["poll"]])),
            Workload::Kafka => {
                let (key, message) = self.write();
                ("send", json!([["send", key.to_string(), message]]))
            }
            _ if is_read => ("read", Value::Null),
            Workload::Broadcast => ("broadcast", self.element().into()),
            Workload::GSet => ("add", self.element().into()),
            Workload::GCounter => ("add", self.rng.random_range(0..5).into()),
            Workload::PnCounter => ("add", self.rng.random_range(-5..5).into()),
        }
    }

    /// Draws an `assign` of some of the logs that are in use, for a client that has none.
    pub fn assign(&mut self) -> (&'static str, Value) {
        let mut places: Vec<_> = (0..self.rng.random_range(1..=8)).map(|_| self.place()).collect();
        places.sort_unstable();
        places.dedup();
        ("assign", places.into_iter().map(|place| self.active[place].0.to_string()).collect())
    }

    fn element(&mut self) -> u64 {
        self.elements += 1;
        self.elements - 1
    }

    fn register(&mut self, is_read: bool) -> (&'static str, Value) {
        let [from, to] = [(); 2].map(|()| self.rng.random_range(0..REGISTER_VALUES));
        match is_read {
            true => ("read", Value::Null),
            false if self.rng.random_ratio(1, 3) => ("write", to.into()),
            false => ("cas", json!([from, to])),
        }
    }

    fn txn(&mut self, write: &str) -> Value {
        let length = self.rng.random_range(1..=self.keys.max_txn_length.get());
        let step = |_| {
            if self.rng.random() {
                let place = self.place();
                return json!(["r", self.active[place].0, null]);
            }
            let (key, value) = self.write();
            json!([write, key, value])
        };
        (0..length).map(step).collect()
    }

    /// A key, and a value that it has not had.
    fn write(&mut self) -> (u64, u64) {
        let place = self.place();
        self.spend(place, self.keys.max_writes.get() as u64)
    }

    fn place(&mut self) -> usize {
        self.rng.random::<u64>().trailing_zeros() as usize % self.active.len()
    }

    /// Uses the key at a place, or a new one if that is spent, and counts its uses from 1.
    fn spend(&mut self, place: usize, most: u64) -> (u64, u64) {
        let active = &mut self.active[place];
        if active.1 == most {
            *active = (self.next_key, 0);
            self.next_key += 1;
        }
        active.1 += 1;
        *active
    }
}

impl Iterator for Generator {
    type Item = (&'static str, Value);

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.draw())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_seed_decides_the_operations() {
        for (_, workload) in Workload::ALL {
            let ops =
                |seed| Vec::from_iter(Generator::new(workload, Keys::default(), seed).take(50));
            assert_eq!(ops(1), ops(1));
            assert!(ops(1) != ops(2) || matches!(workload, Workload::Echo | Workload::UniqueIds));
        }
    }

    #[test]
    fn transactions_keep_to_their_limits_and_write_no_value_twice() {
        let mut written = BTreeSet::new();
        for (_, txn) in Generator::new(Workload::TxnListAppend, Keys::default(), 0).take(2000) {
            let steps: Vec<(String, u64, Option<u64>)> = serde_json::from_value(txn).unwrap();
            assert!((1..=4).contains(&steps.len()));
            for (_, key, value) in steps {
                assert!(value.is_none_or(|value| value <= 16 && written.insert((key, value))));
            }
        }
        assert!(written.len() > 2000);
    }
}
