//! The search for an order of one object's operations.
//!
//! A configuration holds a layer, a state, and the open operations that have already taken
//! effect. Its size does not grow with the history, and those far behind are forgotten. An
//! unknown operation is one whose outcome is unknown.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use foldhash::HashMap;

use super::plan::{Due, Plan, State};
use crate::budget::Budget;

/// More configurations than this would take too much memory.
const MAX_SEEN: usize = 3 << 20;

/// A dive goes back this many layers before it uses an unknown operation, since one that is
/// used without need may be missed much later.
const RELUCTANCE: i64 = 12;

/// The steps that it costs to look a configuration up, beside the one step of a model.
const LOOKUP: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strategy {
    /// The deepest configuration first, which finds an order soonest.
    Dive,
    /// The shallowest first, which refutes a history of any length in little memory.
    Sweep,
    /// A sweep in which an unknown operation may take effect many times. It is far shorter, but
    /// can only refute.
    LooseSweep,
}

/// A failure has the position of the first completion that no order reached.
pub(super) enum End {
    Found,
    Refuted(usize),
    Undecided(usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Config<S> {
    layer: u32,
    state: S,
    done: Slots,
}

/// A set of slots. Up to 64 need no allocation.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Slots(u64, Option<Box<[u64]>>);

impl Slots {
    fn new(slots: usize) -> Self {
        Self(0, (slots > 64).then(|| vec![0; slots / 64].into()))
    }

    fn has(&self, slot: usize) -> bool {
        let word =
            self.1.as_ref().filter(|_| slot >= 64).map_or(self.0, |more| more[slot / 64 - 1]);
        word >> (slot % 64) & 1 == 1
    }

    fn flip(&mut self, slot: usize) {
        let more = self.1.as_mut().filter(|_| slot >= 64);
        *more.map_or(&mut self.0, |more| &mut more[slot / 64 - 1]) ^= 1 << (slot % 64);
    }
}

/// How many operations of each class are in use, in the order of the classes.
type Used = Rc<[(usize, usize)]>;

/// Which operations to try next from a configuration. Most never get past the first.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Due,
    Open,
    Unknown,
}

struct Node<S> {
    rank: (i64, i64),
    config: Config<S>,
    used: Used,
    /// All the unknown operations used on the way here.
    cost: u32,
    stage: Stage,
}

struct Search<'a, O, S> {
    plan: &'a Plan<O>,
    strategy: Strategy,
    queue: BinaryHeap<Node<S>>,
    queued: i64,
    /// With each configuration, the uses of unknown operations that have reached it.
    seen: HashMap<Config<S>, (Used, Vec<Used>)>,
    front: u32,
    steps: usize,
}

/// Gives up after `patience` configurations without reaching a new layer.
pub(super) fn search<O, S: State<O>>(
    plan: &Plan<O>,
    initial: &S,
    strategy: Strategy,
    patience: usize,
    budget: &mut Budget,
) -> End {
    let (queue, seen) = Default::default();
    let mut search = Search { plan, strategy, queue, queued: 0, seen, front: 0, steps: 0 };
    let start = Config { layer: 0, state: initial.clone(), done: Slots::new(plan.slots) };
    search.reach(start, &Used::default(), 0);

    let (mut waited, mut tidy_at, mut is_exhaustive) = (0, 1 << 10, true);
    while let Some(due) = plan.due.get(search.front as usize) {
        let Some(node) = search.queue.pop() else {
            return if is_exhaustive { End::Refuted(due.end) } else { End::Undecided(due.end) };
        };
        if search.seen.len() > tidy_at {
            let floor = match strategy {
                Strategy::Dive => search.front.saturating_sub((patience / 32).min(1 << 14) as u32),
                _ => node.config.layer,
            };
            let queued = search.queue.len();
            search.queue.retain(|node| node.config.layer >= floor);
            search.seen.retain(|config, _| config.layer >= floor);
            is_exhaustive &= search.queue.len() == queued;
            tidy_at = (2 * search.seen.len()).max(1 << 10);
            search.seen.shrink_to(2 * tidy_at);
        }
        let front = search.front;
        search.expand(node);
        waited = if search.front > front { 0 } else { waited + 1 };
        let is_affordable = budget.spend(std::mem::take(&mut search.steps));
        if waited > patience || search.seen.len() > MAX_SEEN || !is_affordable {
            return End::Undecided(due.end);
        }
    }
    match plan.due.last() {
        Some(last) if strategy == Strategy::LooseSweep && !plan.classes.is_empty() => {
            End::Undecided(last.end)
        }
        _ => End::Found,
    }
}

impl<O, S: State<O>> Search<'_, O, S> {
    fn expand(&mut self, node: Node<S>) {
        let (plan, layer) = (self.plan, node.config.layer);
        let next = match node.stage {
            Stage::Due => {
                let due = &plan.due[layer as usize];
                self.take(&node, due);
                if !due.is_required {
                    let mut skipped = node.config.clone();
                    skipped.done.flip(due.slot);
                    self.reach(skipped, &node.used, node.cost);
                }
                (plan.open(layer).len() > 1).then_some(Stage::Open)
            }
            Stage::Open => {
                plan.open(layer).skip(1).for_each(|open| self.take(&node, open));
                None
            }
            Stage::Unknown => {
                return plan.classes_at(layer).for_each(|class| self.take_unknown(&node, class));
            }
        };
        let unknown = || (!plan.classes_at(layer).is_empty()).then_some(Stage::Unknown);
        if let Some(stage) = next.or_else(unknown) {
            self.enqueue(node.config, node.used, node.cost, stage);
        }
    }

    fn take(&mut self, from: &Node<S>, open: &Due<O>) {
        self.steps += 1;
        let Config { layer, state, done } = &from.config;
        if !done.has(open.slot)
            && let Some(state) = state.apply(&open.op)
        {
            let mut done = done.clone();
            done.flip(open.slot);
            self.reach(Config { layer: *layer, state, done }, &from.used, from.cost);
        }
    }

    fn take_unknown(&mut self, from: &Node<S>, at: usize) {
        self.steps += 1;
        let (classes, Config { layer, state, done }) = (&self.plan.classes, &from.config);
        if classes[at].last_layer < *layer {
            return;
        }
        let Some(next) = state.apply(&classes[at].op).filter(|next| next != state) else { return };
        let config = Config { layer: *layer, state: next, done: done.clone() };
        if self.strategy == Strategy::LooseSweep {
            return self.reach(config, &from.used, from.cost);
        }
        let count = count(&from.used, at);
        if classes[at].starts.get(count).is_some_and(|start| start <= layer) {
            let matters =
                |&&(class, _): &&(usize, _)| class != at && classes[class].last_layer >= *layer;
            let mut used: Vec<_> = from.used.iter().filter(matters).copied().collect();
            used.insert(used.partition_point(|&(class, _)| class < at), (at, count + 1));
            self.steps += used.len();
            self.reach(config, &used.into(), from.cost + 1);
        }
    }

    /// Queues a configuration, unless it was reached before with no more unknown operations.
    fn reach(&mut self, mut config: Config<S>, used: &Used, cost: u32) {
        self.settle(&mut config);
        self.front = self.front.max(config.layer);
        self.steps += LOOKUP + self.plan.slots / 64;
        match self.seen.entry(config.clone()) {
            Entry::Vacant(entry) => _ = entry.insert((used.clone(), Vec::new())),
            Entry::Occupied(entry) => {
                let is_within = |fewer: &Used, more: &Used| {
                    let is_covered = |&(class, n): &(usize, usize)| {
                        n <= count(more, class)
                            || self.plan.classes[class].last_layer < config.layer
                    };
                    Rc::ptr_eq(fewer, more) || fewer.iter().all(is_covered)
                };
                let (first, others) = entry.into_mut();
                self.steps += others.len() * (1 + used.len());
                if is_within(first, used) || others.iter().any(|other| is_within(other, used)) {
                    return;
                }
                others.retain(|other| !is_within(used, other));
                others.push(used.clone());
            }
        }
        self.enqueue(config, used.clone(), cost, Stage::Due);
    }

    /// Takes every open read that the state allows, since waiting gains nothing, and passes the
    /// layers whose operations have taken effect.
    fn settle(&mut self, Config { layer, state, done }: &mut Config<S>) {
        let due = &self.plan.due;
        while (*layer as usize) < due.len() {
            self.steps += self.plan.open(*layer).len();
            for read in self.plan.open(*layer).filter(|open| open.only_reads) {
                if !done.has(read.slot) && state.apply(&read.op).as_ref() == Some(state) {
                    done.flip(read.slot);
                }
            }
            let before = *layer;
            while let Some(due) = due.get(*layer as usize).filter(|due| done.has(due.slot)) {
                done.flip(due.slot);
                *layer += 1;
            }
            if *layer == before {
                return;
            }
        }
    }

    fn enqueue(&mut self, config: Config<S>, used: Used, cost: u32, stage: Stage) {
        let layer = i64::from(config.layer);
        let owed = i64::from(cost) + i64::from(stage == Stage::Unknown);
        let rank = match self.strategy {
            Strategy::Dive => layer - RELUCTANCE * owed,
            _ => -(layer << 32) - owed,
        };
        self.queued += 1;
        self.queue.push(Node { rank: (rank, -self.queued), config, used, cost, stage });
    }
}

fn count(used: &Used, class: usize) -> usize {
    used.binary_search_by_key(&class, |&(class, _)| class).map_or(0, |at| used[at].1)
}

impl<S> Ord for Node<S> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank.cmp(&other.rank)
    }
}

impl<S> PartialOrd for Node<S> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<S> PartialEq for Node<S> {
    fn eq(&self, other: &Self) -> bool {
        self.rank == other.rank
    }
}

impl<S> Eq for Node<S> {}
