//! What each direction of each link does to the packets that it carries: latency, and order.

use crate::latency::Latencies;
use crate::time::{END_OF_TIME, Micros};
use crate::wiring::Link;

/// Sets the latencies of copies apart from those of the link's own packets.
const COPY_STREAM: u64 = 0xd1b5_4a32_d192_ed03;

/// It is packed, since a large network is mostly made of these.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
pub(crate) struct LinkState {
    /// When the last of its packets is due.
    last_due: Micros,
    carried: u32,
}

pub(crate) struct Links {
    pub(crate) latencies: Latencies,
    pub(crate) states: Vec<LinkState>,
}

impl Links {
    pub(crate) fn new(count: usize, latencies: Latencies) -> Self {
        Self { latencies, states: vec![LinkState::default(); count] }
    }

    /// The place of the link's next packet in each stream of draws. It depends on nothing that
    /// happens on other links.
    #[inline(always)]
    pub(crate) fn next_place(&mut self, link: Link) -> u64 {
        let state = &mut self.states[link.index()];
        let place = u64::from(link.0) << 36 | u64::from(state.carried);
        state.carried = state.carried.wrapping_add(1);
        place
    }

    /// The latency of the packet at this place, or with `copy` from 1 that of one of its copies.
    #[inline(always)]
    pub(crate) fn latency(&self, link: Link, place: u64, copy: u64) -> Micros {
        self.latencies.draw(link, place ^ copy.wrapping_mul(COPY_STREAM))
    }

    /// When a packet is due that would take until `due` by itself. A link is FIFO: a packet waits
    /// for those ahead of it, but is not slowed by them beyond that.
    #[inline(always)]
    pub(crate) fn in_order(&mut self, link: Link, due: Micros) -> Micros {
        let state = &mut self.states[link.index()];
        state.last_due = due.max(state.last_due);
        state.last_due
    }

    /// Like [`in_order`](Self::in_order), for a delay that may be past the end of time.
    pub(crate) fn in_order_after(&mut self, link: Link, due: Micros, delay: Micros) -> Micros {
        self.in_order(link, due.saturating_add(delay).min(2 * END_OF_TIME))
    }

    /// The link's packets are gone, and must not hold back what is sent later.
    pub(crate) fn clear(&mut self, link: Link) {
        self.states[link.index()].last_due = 0;
    }
}
