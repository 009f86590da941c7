//! The world as checks and results see it.

use hustings_protocol::Protocol;
use hustings_topology::NodeIndex;

use super::World;
use crate::{Ending, Link, Network, What};

impl<P: Protocol> Ending<P> for World<P> {
    fn network(&self) -> &Network {
        &self.setup.network
    }

    fn node(&self, node: NodeIndex) -> &P {
        self.seats[node.index()].state.as_ref().expect("the run is paused")
    }

    fn last_output(&self, node: NodeIndex) -> Option<&P::Output> {
        self.last_outputs[node.index()].as_ref()
    }

    fn was_started(&self, node: NodeIndex) -> bool {
        self.seats[node.index()].was_started
    }

    fn is_crashed(&self, node: NodeIndex) -> bool {
        self.seats[node.index()].is_crashed
    }

    fn is_blocked(&self, link: Link) -> bool {
        self.injector.is_in_force(link, What::blocks)
    }

    fn inputs(&self) -> u64 {
        self.counters.inputs
    }

    fn missed_inputs(&self) -> u64 {
        self.counters.missed_inputs
    }

    fn had_faults(&self) -> bool {
        self.begun_faults().next().is_some()
    }

    fn sent(&self) -> Option<u64> {
        Some(self.counters.sent())
    }

    fn is_marked(&self, path: &str) -> bool {
        self.marks.contains(&path)
    }
}
