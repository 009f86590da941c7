//! Which transactions must come before which.
//!
//! Under snapshot isolation a transaction is two nodes, its begin and its commit, and otherwise
//! one. Real time is a chain of further nodes, so that it takes three edges to a transaction and
//! not one to each pair.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::iter::successors;

use foldhash::{HashMap, HashSet};

use super::consistency::Timing;
use crate::history::Op;

/// Why one transaction comes before another, from what the weakest model heeds to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// A transaction begins before it commits.
    Inside,
    /// The second wrote over the first.
    WriteWrite,
    /// The second read what the first wrote.
    WriteRead,
    /// The first did not see what the second wrote.
    ReadWrite,
    Process,
    Realtime,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Dependency {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) kind: Kind,
    /// The write that was read or missed, or the later of two.
    pub(super) write: usize,
}

/// Dependencies, each with the number of the choice that made it, if one did.
pub(super) type Cycle = Vec<(Dependency, Option<usize>)>;

struct Edge {
    from: u32,
    to: u32,
    kind: Kind,
    write: u32,
    choice: Option<u32>,
    /// The edge before this one out of the same node, and into the same node.
    next_out: Option<u32>,
    next_in: Option<u32>,
}

pub(super) struct Graph {
    txns: usize,
    nodes_per_txn: usize,
    edges: Vec<Edge>,
    last_out: Vec<Option<u32>>,
    last_in: Vec<Option<u32>>,
}

impl Graph {
    pub(super) fn new(ops: &[Op], has_snapshots: bool, timing: Timing) -> Self {
        let (txns, nodes_per_txn) = (ops.len(), 1 + usize::from(has_snapshots));
        let mut ended: Vec<_> =
            ops.iter().filter(|op| op.is_ok() && timing == Timing::Realtime).collect();
        ended.sort_by_key(|op| op.end());
        let chain = txns * nodes_per_txn;
        let none = vec![None; chain + ended.len()];
        let mut graph =
            Self { txns, nodes_per_txn, edges: Vec::new(), last_out: none.clone(), last_in: none };
        for (at, op) in ended.iter().enumerate() {
            graph.link(graph.commit(op.index), chain + at, Kind::Realtime, 0, None);
            if at > 0 {
                graph.link(chain + at - 1, chain + at, Kind::Realtime, 0, None);
            }
        }
        let mut latest = HashMap::default();
        for op in ops {
            let begin = graph.begin(op.index);
            if has_snapshots {
                graph.link(begin, graph.commit(op.index), Kind::Inside, 0, None);
            }
            if let Some(at) = ended.partition_point(|other| other.end() < op.start()).checked_sub(1)
            {
                graph.link(chain + at, begin, Kind::Realtime, 0, None);
            }
            if let Some(&before) = latest.get(&op.process) {
                graph.link(graph.commit(before), begin, Kind::Process, 0, None);
            }
            if timing == Timing::Process && op.is_ok() {
                latest.insert(op.process, op.index);
            }
        }
        graph
    }

    pub(super) fn nodes(&self) -> usize {
        self.last_in.len()
    }

    pub(super) fn begin(&self, txn: usize) -> usize {
        txn * self.nodes_per_txn
    }

    pub(super) fn commit(&self, txn: usize) -> usize {
        (txn + 1) * self.nodes_per_txn - 1
    }

    pub(super) fn txn(&self, node: u32) -> Option<usize> {
        Some(node as usize / self.nodes_per_txn).filter(|&txn| txn < self.txns)
    }

    /// The nodes that a dependency joins.
    pub(super) fn ends(&self, Dependency { from, to, kind, .. }: Dependency) -> (usize, usize) {
        match kind {
            Kind::ReadWrite => (self.begin(from), self.commit(to)),
            _ => (self.commit(from), self.begin(to)),
        }
    }

    /// Returns the number of the edge.
    pub(super) fn add(&mut self, dependency: Dependency, choice: Option<usize>) -> usize {
        let (from, to) = self.ends(dependency);
        self.link(from, to, dependency.kind, dependency.write, choice);
        self.edges.len() - 1
    }

    fn link(&mut self, from: usize, to: usize, kind: Kind, write: usize, choice: Option<usize>) {
        let at = self.edges.len() as u32;
        let (next_out, next_in) = (self.last_out[from].replace(at), self.last_in[to].replace(at));
        let (from, to, write, choice) =
            (from as u32, to as u32, write as u32, choice.map(|n| n as u32));
        self.edges.push(Edge { from, to, kind, write, choice, next_out, next_in });
    }

    /// Hides an edge from [`path`](Self::path). The graph cannot be sorted afterwards.
    pub(super) fn remove(&mut self, edge: usize) {
        let (Edge { to, next_in, .. }, edge) = (&self.edges[edge], Some(edge as u32));
        let (to, next_in) = (*to as usize, *next_in);
        let mut into = successors(self.last_in[to], |&at| self.edges[at as usize].next_in);
        match into.find(|&at| self.edges[at as usize].next_in == edge) {
            Some(later) => self.edges[later as usize].next_in = next_in,
            None => self.last_in[to] = next_in,
        }
    }

    fn incoming(&self, node: usize, strongest: Kind) -> impl Iterator<Item = &Edge> {
        let edge = |at: Option<u32>| at.map(|at| &self.edges[at as usize]);
        successors(edge(self.last_in[node]), move |last| edge(last.next_in))
            .filter(move |edge| edge.kind <= strongest)
    }

    /// The nodes in an order that agrees with the edges up to a kind, lowest rank first where
    /// that is free. Those on a cycle, and after one, are left out.
    pub(super) fn sorted(&self, strongest: Kind, ranks: &[usize]) -> Vec<usize> {
        let mut waiting = vec![0_u32; self.nodes()];
        let edges = self.edges.iter().filter(|edge| edge.kind <= strongest);
        edges.for_each(|edge| waiting[edge.to as usize] += 1);
        let ready = (0..self.nodes()).filter(|&node| waiting[node] == 0);
        let mut ready: BinaryHeap<_> = ready.map(|node| Reverse((ranks[node], node))).collect();
        let mut order = Vec::with_capacity(self.nodes());
        while let Some(Reverse((_, node))) = ready.pop() {
            order.push(node);
            let edge = |at: Option<u32>| at.map(|at| &self.edges[at as usize]);
            let outgoing = successors(edge(self.last_out[node]), |last| edge(last.next_out));
            for to in outgoing.filter(|edge| edge.kind <= strongest).map(|edge| edge.to as usize) {
                waiting[to] -= 1;
                if waiting[to] == 0 {
                    ready.push(Reverse((ranks[to], to)));
                }
            }
        }
        order
    }

    /// A short cycle of the edges up to a kind.
    pub(super) fn cycle(&self, strongest: Kind, ranks: &[usize]) -> Option<Cycle> {
        let mut is_left = vec![true; self.nodes()];
        self.sorted(strongest, ranks).into_iter().for_each(|node| is_left[node] = false);
        // Each node that is left has an edge from another, so a walk backwards must come round.
        let back = |&node: &usize| {
            self.incoming(node, strongest)
                .map(|edge| edge.from as usize)
                .find(|&from| is_left[from])
        };
        let mut walked = HashSet::default();
        let mut round = successors(is_left.iter().position(|&is| is), back)
            .skip_while(|&node| walked.insert(node))
            .filter(|&node| self.txn(node as u32).is_some());
        let through = |node| self.path(node, node, strongest, |node| is_left[node], &mut 0).ok();
        let first = through(round.next()?)?;
        let others = first.iter().take(8).filter_map(|&(step, _)| through(self.ends(step).0));
        others.min_by_key(Vec::len)
    }

    /// The path of the fewest dependencies from one node to another through allowed nodes, or
    /// else the allowed nodes that lead to the second.
    pub(super) fn path(
        &self,
        from: usize,
        to: usize,
        strongest: Kind,
        is_allowed: impl Fn(usize) -> bool,
        steps: &mut usize,
    ) -> Result<Cycle, HashSet<usize>> {
        let mut onwards = HashMap::<usize, &Edge>::default();
        let mut queue: VecDeque<_> = self.incoming(to, strongest).collect();
        while let Some(edge) = queue.pop_front() {
            *steps += 1;
            let node = edge.from as usize;
            if !is_allowed(node) || onwards.contains_key(&node) {
                continue;
            }
            onwards.insert(node, edge);
            if node == from {
                let next =
                    |edge: &&Edge| (edge.to as usize != to).then(|| onwards[&(edge.to as usize)]);
                return Ok(self.dependencies(successors(Some(edge), next)));
            }
            for edge in self.incoming(node, strongest) {
                // A stretch of real time counts once, where it ends.
                match edge.kind == Kind::Inside || self.txn(edge.to).is_none() {
                    true => queue.push_front(edge),
                    false => queue.push_back(edge),
                }
            }
        }
        Err(onwards.into_keys().collect())
    }

    fn dependencies<'a>(&self, path: impl Iterator<Item = &'a Edge>) -> Cycle {
        let mut from = 0;
        let dependency = |edge: &Edge| {
            from = self.txn(edge.from).unwrap_or(from);
            let (to, kind, write) = (self.txn(edge.to)?, edge.kind, edge.write as usize);
            Some((Dependency { from, to, kind, write }, edge.choice.map(|n| n as usize)))
        };
        path.filter(|edge| edge.kind != Kind::Inside).filter_map(dependency).collect()
    }
}
