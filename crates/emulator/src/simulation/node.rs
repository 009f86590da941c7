//! A node: a protocol's state, and what its handler needs to run.

use std::hint::cold_path;

use hustings_protocol::{Context, Event, Files, NodeId, NodeRng, Protocol};
use hustings_topology::NodeIndex;
use tracing::Span;

use crate::network::Network;

pub(crate) struct Node<P> {
    pub(crate) state: P,
    id: NodeId,
    degree: u32,
    rng: NodeRng,
    /// Its files as it sees them, with all its writes.
    pub(super) files: Option<Box<Files>>,
    /// Whether it has handled a start, in this life or an earlier one.
    pub(crate) has_started: bool,
}

impl<P: Protocol> Node<P> {
    pub(super) fn new(state: P, node: NodeIndex, network: &Network) -> Self {
        let (id, degree, rng) = (network.id(node), network.degree(node), network.node_rng(node));
        Self { state, id, degree, rng, files: None, has_started: false }
    }

    /// Runs the handler, which leaves its effects in `cx`.
    #[inline(always)]
    pub(crate) fn handle(&mut self, event: Event<P>, cx: &mut Context<P>, span: Option<Span>) {
        cx.surroundings().arrival = match event {
            Event::Message(port, _) => Some(port),
            _ => {
                self.has_started |= matches!(event, Event::Start);
                None
            }
        };
        match span {
            None => self.act(cx, |state, cx| state.handle(event, cx)),
            Some(span) => self.handle_in(span, event, cx),
        }
    }

    #[cold]
    #[inline(never)]
    fn handle_in(&mut self, span: Span, event: Event<P>, cx: &mut Context<P>) {
        span.in_scope(|| self.act(cx, |state, cx| state.handle(event, cx)));
    }

    /// Makes `cx` this node's context for as long as `act` runs.
    #[inline(always)]
    pub(crate) fn act(&mut self, cx: &mut Context<P>, act: impl FnOnce(&mut P, &mut Context<P>)) {
        let node = cx.surroundings();
        (node.id, node.degree, node.rng) = (self.id, self.degree, self.rng.clone());
        if self.files.is_some() {
            cold_path();
            node.files = self.files.take();
        }
        act(&mut self.state, cx);
        self.rng = cx.rng().clone();
        if cx.surroundings().files.is_some() {
            cold_path();
            self.files = cx.surroundings().files.take();
        }
    }
}
