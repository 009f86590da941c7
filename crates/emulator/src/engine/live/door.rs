//! The way into a live run from outside its handlers.

use std::sync::Arc;

use derive_where::derive_where;
use hustings_protocol::{Context, Protocol};
use hustings_topology::NodeIndex;
use tokio::runtime::Handle;

use super::floor::{Failure, Shared};

/// How a [`Host`](crate::Host) reaches its run, from any task and without pausing it.
#[derive_where(Clone, Debug)]
#[derive_where(skip_inner(Debug))]
pub struct Door<P: Protocol> {
    pub(super) shared: Arc<Shared<P>>,
    pub(super) runtime: Handle,
}

impl<P: Protocol> Door<P> {
    /// The engine's runtime, for the host's own tasks. It outlives the host.
    pub fn runtime(&self) -> &Handle {
        &self.runtime
    }

    /// Carries out the effects that `act` asks for, as if the node's handler had. This waits while
    /// the run is paused, and does nothing if the node is crashed.
    pub async fn act(&self, node: NodeIndex, act: impl FnOnce(&mut Context<P>)) {
        loop {
            let resumed = self.shared.resumed.notified();
            {
                let mut floor = self.shared.lock();
                // A fault that is due begins first.
                self.shared.release_and_set_alarm(&mut floor);
                if !floor.is_paused() {
                    floor.world_now().act(node, |_, cx| act(cx));
                    return self.shared.release_and_set_alarm(&mut floor);
                }
            }
            resumed.await;
        }
    }

    /// Fails the run, as a check with this name would. The first failure stands.
    pub fn fail(&self, node: NodeIndex, check: &'static str, why: String) {
        let mut floor = self.shared.lock();
        floor.failure.get_or_insert(Failure { check, why, node });
        self.shared.release_and_set_alarm(&mut floor);
    }
}
