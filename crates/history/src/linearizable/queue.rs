//! A priority queue that is quick when most items outrank all before them, as in a dive.

use std::collections::BinaryHeap;

pub(super) struct Queue<T> {
    /// In rising order.
    stack: Vec<T>,
    heap: BinaryHeap<T>,
}

impl<T: Ord> Queue<T> {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        Self { stack: Vec::with_capacity(capacity), heap: BinaryHeap::new() }
    }

    pub(super) fn push(&mut self, item: T) {
        if self.stack.last() < Some(&item) { self.stack.push(item) } else { self.heap.push(item) }
    }

    pub(super) fn pop(&mut self) -> Option<T> {
        if self.stack.last() > self.heap.peek() { self.stack.pop() } else { self.heap.pop() }
    }

    /// Says whether all were kept.
    pub(super) fn retain(&mut self, is_kept: impl Fn(&T) -> bool) -> bool {
        let before = self.stack.len() + self.heap.len();
        self.stack.retain(&is_kept);
        self.heap.retain(&is_kept);
        self.stack.len() + self.heap.len() == before
    }
}
