//! What a page must know of the whole run, so that an excerpt says nothing false.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::writes::Writes;
use crate::steps::{At, Fault, Local, Step, Transit};

pub(super) struct WholeRun {
    /// How many messages of each kind were sent.
    sent: HashMap<Box<str>, u64>,
    /// For each node, whether its latest output was left out.
    is_unknown: Vec<bool>,
    /// The places from which the page cannot tell a node's latest output.
    pub unknown_from: Vec<(u32, At)>,
    pub writes: Writes,
}

impl WholeRun {
    pub(super) fn new(nodes: usize) -> Self {
        let (sent, unknown_from, writes) = Default::default();
        Self { sent, is_unknown: vec![false; nodes], unknown_from, writes }
    }

    pub(super) fn note<M>(&mut self, at: At, step: &Step<'_, M>, is_shown: bool) {
        match step {
            Step::Message(Transit::Sent, flight) => match self.sent.get_mut(&flight.sent.kind) {
                Some(count) => *count += 1,
                None => drop(self.sent.insert(flight.sent.kind.clone(), 1)),
            },
            &Step::Node(node, Local::Output(_)) => {
                let was_unknown = std::mem::replace(&mut self.is_unknown[node as usize], !is_shown);
                if !is_shown && !was_unknown {
                    self.unknown_from.push((node, at));
                }
            }
            &Step::Node(node, local) => self.writes.note(at, node, local, is_shown),
            // A restart leaves a node without an output, and the page has every fault.
            Step::Fault(Fault { active: false, verb: "crash", target, .. }) => {
                target.machines().iter().for_each(|&node| self.is_unknown[node as usize] = false);
            }
            _ => {}
        }
    }

    /// The commonest first. A kind's place gives it its colour, in the run and in any excerpt.
    pub(super) fn kinds(&self) -> Vec<&str> {
        let mut kinds: Vec<&str> = self.sent.keys().map(|kind| &**kind).collect();
        kinds.sort_by_cached_key(|&kind| (Reverse(self.sent[kind]), kind));
        kinds
    }
}
