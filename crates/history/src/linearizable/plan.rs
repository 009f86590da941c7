//! One object's operations, laid out for the search.
//!
//! An operation need not take effect until just before some operation completes. So the search
//! goes in layers, one to each completion, and chooses among the operations that are open there.

use std::hash::Hash;

use foldhash::HashMap;

use crate::budget::Budget;
use crate::history::Op;

/// More pairs of a layer and an open operation than this would take too much memory.
const MAX_OPEN: usize = 1 << 28;

/// The state of an object whose operations are `O`.
pub(super) trait State<O>: Clone + Eq + Hash {
    fn apply(&self, op: &O) -> Option<Self>;

    fn only_reads(op: &O) -> bool;

    /// Whether an operation leaves the same state whatever it finds.
    fn overwrites(_op: &O) -> bool {
        false
    }

    /// A state that allows whatever any state allows, so that a search can begin in the middle.
    fn any() -> Option<Self> {
        None
    }
}

/// An operation that takes effect between two positions or, if it is not required, not at all.
#[derive(Clone, Copy)]
pub(super) struct Entry<O> {
    pub(super) op: O,
    pub(super) index: usize,
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) is_required: bool,
    /// Whether it completed at its end. If not, nothing after its end can depend on it.
    pub(super) has_ended: bool,
}

impl<O> Entry<O> {
    pub(super) fn new(of: &Op, op: O) -> Self {
        let end = if of.is_ok() { of.end() } else { usize::MAX };
        Self {
            op,
            index: of.index,
            start: of.start(),
            end,
            is_required: of.is_ok(),
            has_ended: of.is_ok(),
        }
    }
}

/// The operation that completes at a layer.
pub(super) struct Due<O> {
    pub(super) op: O,
    pub(super) end: usize,
    pub(super) is_required: bool,
    pub(super) only_reads: bool,
    pub(super) overwrites: bool,
    /// A number that no other operation has while this one is open.
    pub(super) slot: usize,
}

/// Operations of unknown outcome that are alike, so that only the number in use matters.
pub(super) struct Class<O> {
    pub(super) op: O,
    /// The first layer of each.
    pub(super) starts: Vec<u32>,
    pub(super) last_layer: u32,
    /// The highest last layer of this class and those before it.
    reach: u32,
}

pub(super) struct Plan<O> {
    pub(super) due: Vec<Due<O>>,
    pub(super) classes: Vec<Class<O>>,
    /// Whether any class depends on the state that it finds.
    pub(super) has_unknown_readers: bool,
    pub(super) slots: usize,
    /// The operations that are open at each layer, end to end, and where each layer's begin.
    open: Vec<u32>,
    bounds: Vec<usize>,
}

impl<O: Copy + Eq + Hash> Plan<O> {
    /// The entries are in the order of their starts.
    pub(super) fn new<S: State<O>>(entries: &[Entry<O>], budget: &mut Budget) -> Option<Self> {
        let mut ended = Vec::<&Entry<O>>::with_capacity(entries.len());
        let entries = entries.iter().filter(|entry| entry.is_required || !S::only_reads(&entry.op));
        ended.extend(entries.clone().filter(|entry| entry.has_ended));
        let mut by_end: Vec<_> = ended.iter().map(|entry| entry.end).zip(0..).collect();
        by_end.sort_unstable_by_key(|&(end, _)| end);
        let (mut due, mut layers) = (Vec::with_capacity(by_end.len()), vec![0; by_end.len()]);
        for (layer, &(_, at)) in by_end.iter().enumerate() {
            let Entry { op, end, is_required, .. } = *ended[at];
            let (only_reads, overwrites) = (S::only_reads(&op), S::overwrites(&op));
            due.push(Due { op, end, is_required, only_reads, overwrites, slot: 0 });
            layers[at] = layer as u32;
        }

        let (mut open, mut bounds) = (Vec::with_capacity(4 * due.len()), vec![0; due.len() + 1]);
        let (mut now, mut free, mut slots) = (Vec::new(), Vec::new(), 0);
        let mut arrivals = ended.iter().zip(layers).peekable();
        for layer in 0..due.len() {
            while let Some((_, new)) = arrivals.next_if(|(entry, _)| entry.start < due[layer].end) {
                due[new as usize].slot = free.pop().unwrap_or(slots);
                slots = slots.max(due[new as usize].slot + 1);
                now.insert(now.partition_point(|&other| other < new), new);
            }
            if open.len() > MAX_OPEN || !budget.spend(now.len()) {
                return None;
            }
            open.extend_from_slice(&now);
            bounds[layer + 1] = open.len();
            free.push(due[now.remove(0) as usize].slot);
        }

        let (mut classes, mut places, mut reach) = (Vec::new(), HashMap::default(), 0);
        let layer_at = |position| due.partition_point(|due| due.end < position) as u32;
        for entry in entries.filter(|entry| !entry.has_ended) {
            let (op, last_layer) = (entry.op, layer_at(entry.end));
            reach = last_layer.max(reach);
            let place = *places.entry((op, last_layer)).or_insert_with(|| {
                classes.push(Class { op, starts: Vec::new(), last_layer, reach });
                classes.len() - 1
            });
            classes[place].starts.push(layer_at(entry.start));
        }
        let has_unknown_readers = classes.iter().any(|class| !S::overwrites(&class.op));
        Some(Self { due, classes, has_unknown_readers, slots, open, bounds })
    }
}

impl<O> Plan<O> {
    /// The operations that are open at a layer and will complete, beginning with the one that is due.
    pub(super) fn open(&self, layer: u32) -> impl ExactSizeIterator<Item = &Due<O>> {
        let open = &self.open[self.bounds[layer as usize]..self.bounds[layer as usize + 1]];
        open.iter().map(|&at| &self.due[at as usize])
    }

    /// A range of classes outside which none can be used at a layer.
    pub(super) fn classes_at(&self, layer: u32) -> std::ops::Range<usize> {
        self.classes.partition_point(|class| class.reach < layer)
            ..self.classes.partition_point(|class| class.starts[0] <= layer)
    }
}
