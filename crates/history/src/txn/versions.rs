//! The search for an order of the writes that no read has ordered.
//!
//! It keeps the transactions in an order that agrees with the graph. Wherever that order puts a
//! write between another and its reader, it guesses a dependency that moves one of them. If both
//! options close a cycle, it reverses the last guess that those cycles rest on. Unrelated guesses
//! stand (this is dynamic backtracking), so the parts of a long history are solved side by side.

use std::collections::BTreeSet;

use super::graph::{Cycle, Dependency, Graph, Kind};
use super::steps::Steps;
use crate::budget::Budget;

/// The most cycles that a report shows.
const SHOWN: usize = 4;

/// The steps that it costs to keep a choice, which bounds their memory.
const CHOICE: usize = 1000;

/// The writes to one key whose order is open.
#[derive(Clone, Default)]
pub(super) struct Unordered {
    /// The transactions that read the key before any of these writes.
    pub(super) earlier_readers: Vec<usize>,
    pub(super) versions: Vec<Version>,
}

#[derive(Clone)]
pub(super) struct Version {
    pub(super) write: usize,
    pub(super) readers: Vec<usize>,
}

pub(super) enum Unsolved {
    Impossible(Proof),
    OutOfBudget,
}

/// Cycles, one of which is there as long as some guesses stand.
#[derive(Clone, Default)]
pub(super) struct Proof {
    guesses: BTreeSet<usize>,
    pub(super) cycles: Vec<Cycle>,
    pub(super) has_more: bool,
}

impl Proof {
    fn merge(&mut self, other: &Self) {
        self.guesses.extend(&other.guesses);
        self.has_more |= other.has_more;
        other.cycles.iter().for_each(|cycle| self.add(cycle));
    }

    fn add(&mut self, cycle: &Cycle) {
        match self.cycles.len() {
            _ if self.cycles.contains(cycle) => {}
            SHOWN => self.has_more = true,
            _ => self.cycles.push(cycle.clone()),
        }
    }
}

/// An option that was added to the graph, with the number of its edge.
enum Choice {
    Guess {
        edge: usize,
        other: Dependency,
        consequences: Vec<usize>,
    },
    /// The proof rules the other option out.
    Consequence {
        edge: usize,
        proof: Proof,
    },
    Withdrawn,
}

struct Search<'a> {
    steps: &'a Steps<'a>,
    graph: Graph,
    order: Vec<usize>,
    /// Each node's place in the order.
    places: Vec<usize>,
    choices: Vec<Choice>,
    /// The keys whose readers or writers have moved since they were examined.
    stale: BTreeSet<usize>,
    budget: &'a mut Budget,
}

pub(super) fn solve(
    steps: &Steps,
    graph: Graph,
    order: Vec<usize>,
    mut keys: Vec<Unordered>,
    budget: &mut Budget,
) -> Result<(), Unsolved> {
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &node)| places[node] = place);
    let stale = (0..keys.len()).collect();
    let mut search = Search { steps, graph, order, places, choices: Vec::new(), stale, budget };
    // Taking the keys in turn keeps two busy ones from starving the rest.
    let mut next = 0;
    while let Some(&key) = search.stale.range(next..).next().or(search.stale.first()) {
        search.stale.remove(&key);
        search.examine(&mut keys[key])?;
        next = key + 1;
    }
    Ok(())
}

impl Search<'_> {
    fn examine(&mut self, key: &mut Unordered) -> Result<(), Unsolved> {
        let writer = |version: &Version| self.steps.writes[version.write].txn;
        let before = |from, kind, later: &Version| Dependency {
            from,
            to: writer(later),
            kind,
            write: later.write,
        };
        key.versions.sort_by_key(|version| self.places[self.graph.commit(writer(version))]);
        let Some(first) = key.versions.first() else { return Ok(()) };
        for &reader in &key.earlier_readers {
            self.require(before(reader, Kind::ReadWrite, first), None)?;
        }
        for [old, new] in key.versions.array_windows() {
            let swapped = Some(before(writer(new), Kind::WriteWrite, old));
            // With snapshots, two writers of a key may be in order and still overlap.
            self.require(before(writer(old), Kind::WriteWrite, new), swapped)?;
            for &reader in &old.readers {
                self.require(before(reader, Kind::ReadWrite, new), swapped)?;
            }
        }
        Ok(())
    }

    /// Makes one of the options hold if neither does, or reverses a guess that is in their way.
    fn require(
        &mut self,
        mut option: Dependency,
        mut other: Option<Dependency>,
    ) -> Result<(), Unsolved> {
        self.spend(8)?;
        let holds = |option: Dependency| {
            let (from, to) = self.graph.ends(option);
            option.from == option.to || self.places[from] < self.places[to]
        };
        if holds(option) || other.is_some_and(holds) {
            return Ok(());
        }
        self.stale.insert(self.steps.writes[option.write].key);
        // An option with no other is a fact, which a report need not qualify.
        let mut number = other.map(|_| self.choices.len());
        let mut proof = Proof::default();
        while let Some(path) = self.make_room(option)? {
            for choice in path.iter().filter_map(|&(_, choice)| choice) {
                match &self.choices[choice] {
                    Choice::Consequence { proof: reason, .. } => proof.merge(reason),
                    _ => _ = proof.guesses.insert(choice),
                }
            }
            proof.add(&[(option, number)].into_iter().chain(path).collect());
            self.spend(CHOICE + 8 * proof.guesses.len())?;
            option = match other.take().or_else(|| Some(self.withdraw(proof.guesses.pop_last()?))) {
                Some(option) => option,
                None => return Err(Unsolved::Impossible(proof)),
            };
            number = Some(self.choices.len());
        }
        let edge = self.graph.add(option, number);
        let Some(number) = number else { return Ok(()) };
        for &guess in &proof.guesses {
            if let Choice::Guess { consequences, .. } = &mut self.choices[guess] {
                consequences.push(number);
            }
        }
        self.choices.push(match other {
            Some(other) => Choice::Guess { edge, other, consequences: Vec::new() },
            None => Choice::Consequence { edge, proof },
        });
        self.spend(CHOICE)
    }

    /// Takes back a guess and all that followed from it, and returns its other option.
    fn withdraw(&mut self, guess: usize) -> Dependency {
        let mut take = |at: usize| std::mem::replace(&mut self.choices[at], Choice::Withdrawn);
        let Choice::Guess { edge, other, consequences } = take(guess) else {
            unreachable!("a proof goes with any guess that it rests on");
        };
        self.graph.remove(edge);
        for consequence in consequences {
            if let Choice::Consequence { edge, .. } = take(consequence) {
                self.graph.remove(edge);
            }
        }
        other
    }

    /// Changes the order to agree with a dependency, or finds the path that it would close.
    fn make_room(&mut self, dependency: Dependency) -> Result<Option<Cycle>, Unsolved> {
        let (from, to) = self.graph.ends(dependency);
        let (low, high) = (self.places[to], self.places[from]);
        if high < low {
            return Ok(None);
        }
        let mut steps = 0;
        let is_between = |node: usize| self.places[node] >= low;
        let path = self.graph.path(to, from, Kind::Realtime, is_between, &mut steps);
        self.spend(16 * steps + 4 * (high - low))?;
        let ancestors = match path {
            Ok(path) => return Ok(Some(path)),
            Err(ancestors) => ancestors,
        };
        let is_moved = |node: &usize| *node == from || ancestors.contains(node);
        let (moved, kept): (Vec<_>, Vec<_>) =
            self.order[low..=high].iter().copied().partition(is_moved);
        for txn in moved.iter().filter_map(|&node| self.graph.txn(node as u32)) {
            self.stale.extend(self.steps.keys_of(txn));
        }
        for (place, node) in (low..).zip(moved.into_iter().chain(kept)) {
            (self.order[place], self.places[node]) = (node, place);
        }
        Ok(None)
    }

    fn spend(&mut self, steps: usize) -> Result<(), Unsolved> {
        self.budget.spend(steps).then_some(()).ok_or(Unsolved::OutOfBudget)
    }
}
