//! A point in the search, and the moves from it. Its size does not grow with the history.

use std::hash::{Hash, Hasher};

use super::plan::{Due, Plan, State};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Config<S> {
    pub(super) layer: u32,
    pub(super) state: S,
    /// The open operations that have taken effect.
    done: Slots,
    /// The open writes that may have taken effect unseen, just before another. Noting that spares
    /// the search every subset of them.
    hidden: Slots,
}

impl<S: Clone + Eq> Config<S> {
    pub(super) fn new<O>(plan: &Plan<O>, state: S) -> Self {
        Self { layer: 0, state, done: Slots::new(plan.slots), hidden: Slots::new(plan.slots) }
    }

    pub(super) fn is_done<O>(&self, open: &Due<O>) -> bool {
        self.done.has(open.slot)
    }

    pub(super) fn can_skip<O>(&self, open: &Due<O>) -> bool {
        !open.is_required || self.hidden.has(open.slot)
    }

    /// The same, with an open operation out of the way.
    pub(super) fn without<O>(mut self, open: &Due<O>) -> Self {
        self.done.set(open.slot, true);
        self.hidden.set(open.slot, false);
        self
    }

    /// The same, after an operation has left this state.
    pub(super) fn after<O>(&self, plan: &Plan<O>, op: &O, state: S) -> Self
    where
        S: State<O>,
    {
        let mut hidden = self.hidden.clone();
        if S::overwrites(op) {
            let writes = plan.open(self.layer).filter(|open| open.overwrites && open.is_required);
            writes.for_each(|write| hidden.set(write.slot, !self.is_done(write)));
        }
        Self { layer: self.layer, state, done: self.done.clone(), hidden }
    }

    /// Whether anything that may come next could depend on this state.
    pub(super) fn could_use<O>(&self, plan: &Plan<O>, state: &S, steps: &mut usize) -> bool
    where
        S: State<O>,
    {
        let open = plan.open(self.layer).filter(|open| !self.is_done(open)).map(|open| &open.op);
        let unknown = plan.classes_at(self.layer).map(|at| &plan.classes[at].op);
        let mut next = open.chain(unknown.take_while(|_| plan.has_unknown_readers));
        next.any(|op| {
            *steps += 1;
            !S::overwrites(op) && state.apply(op).is_some()
        })
    }

    /// Takes every open read that the state allows, since waiting gains nothing, and passes the
    /// layers whose operations have taken effect.
    pub(super) fn settle<O>(&mut self, plan: &Plan<O>, steps: &mut usize)
    where
        S: State<O>,
    {
        let Self { layer, state, done, .. } = self;
        while (*layer as usize) < plan.due.len() {
            *steps += plan.open(*layer).len();
            for read in plan.open(*layer).filter(|open| open.only_reads) {
                if !done.has(read.slot) && state.apply(&read.op).as_ref() == Some(state) {
                    done.set(read.slot, true);
                }
            }
            let before = *layer;
            while let Some(due) = plan.due.get(*layer as usize).filter(|due| done.has(due.slot)) {
                done.set(due.slot, false);
                *layer += 1;
            }
            if *layer == before {
                return;
            }
        }
    }
}

/// A set of slots. Up to 64 need no allocation.
#[derive(Clone, PartialEq, Eq)]
struct Slots(u64, Option<Box<[u64]>>);

impl Hash for Slots {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
        self.1.iter().for_each(|more| more.hash(hasher));
    }
}

impl Slots {
    fn new(slots: usize) -> Self {
        Self(0, (slots > 64).then(|| vec![0; slots / 64].into()))
    }

    #[inline]
    fn has(&self, slot: usize) -> bool {
        let more = self.1.as_ref().filter(|_| slot >= 64);
        more.map_or(self.0, |more| more[slot / 64 - 1]) >> (slot % 64) & 1 == 1
    }

    #[inline]
    fn set(&mut self, slot: usize, is_in: bool) {
        let more = self.1.as_mut().filter(|_| slot >= 64);
        let word = more.map_or(&mut self.0, |more| &mut more[slot / 64 - 1]);
        *word = *word & !(1 << (slot % 64)) | u64::from(is_in) << (slot % 64);
    }
}
