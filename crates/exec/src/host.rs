//! The processes of one run.

use std::sync::{Arc, OnceLock, mpsc};

use futures::future::BoxFuture;
use hustings_emulator::{Door, Host, Network, Result};
use hustings_topology::NodeIndex;
use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use crate::budget::Budget;
use crate::client::Client;
use crate::command::Command;
use crate::life::Life;
use crate::line::{Kinds, SETUP_CLIENT, alias};
use crate::talk::Talk;
use crate::{Message, Program};

/// The name of the check that fails when a program breaks the protocol.
const CHECK: &str = "programs keep to the protocol";

pub(crate) struct Processes {
    common: Arc<Common>,
    door: Door<Program>,
    /// Each node's latest life.
    lives: Vec<Option<Arc<Life>>>,
    /// Counts the programs that are not yet ready.
    starting: TaskTracker,
    running: TaskTracker,
    failed: CancellationToken,
}

/// What all the programs of a run share.
pub(crate) struct Common {
    pub(crate) command: Command,
    pub(crate) network: Network,
    pub(crate) client: Client,
    pub(crate) budget: Arc<Budget>,
    pub(crate) kinds: Kinds,
    pub(crate) topology: Message,
    /// What each node's first process did with `topology`, so that a restart need not find out.
    pub(crate) reactions: Vec<OnceLock<Reaction>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reaction {
    Answers,
    Ignores,
    Exits,
}

impl Processes {
    pub(crate) fn new(command: Command, network: &Network, door: Door<Program>) -> Self {
        let common = Common {
            command,
            network: network.clone(),
            client: Client::default(),
            budget: Budget::new(network.node_count()),
            kinds: Kinds::default(),
            topology: topology_request(network),
            reactions: vec![OnceLock::new(); network.node_count()],
        };
        let (starting, running) = (TaskTracker::new(), TaskTracker::new());
        // A closed tracker still takes tasks, and can be waited for.
        starting.close();
        running.close();
        let (lives, failed) = (vec![None; network.node_count()], CancellationToken::new());
        Self { common: Arc::new(common), door, lives, starting, running, failed }
    }
}

impl Host<Program> for Processes {
    fn start(&mut self, node: NodeIndex, state: &mut Program) -> Result<()> {
        let _in_runtime = self.door.runtime().enter();
        let talk = Talk::new(node, self.common.clone())?;
        let life = talk.life.clone();
        (state.life, self.lives[node.index()]) = (Some(life.clone()), Some(life));

        let (door, failed, starting) =
            (self.door.clone(), self.failed.clone(), self.starting.token());
        let task = async move {
            // Kept until a failure is told, so that the clock does not start in between.
            let mut starting = Some(starting);
            if let Err(why) = talk.run(&door, || starting = None).await {
                door.fail(node, CHECK, why);
                failed.cancel();
            }
        };
        self.running.spawn(task.in_current_span());
        Ok(())
    }

    fn kill(&mut self, node: NodeIndex) {
        self.lives[node.index()].iter().for_each(|life| life.kill());
    }

    fn ready(&self) -> BoxFuture<'static, ()> {
        let (starting, failed) = (self.starting.clone(), self.failed.clone());
        Box::pin(async move { _ = failed.run_until_cancelled(starting.wait()).await })
    }

    fn close(&mut self, is_judged: bool) {
        for life in self.lives.drain(..).flatten() {
            if is_judged { life.wind_down() } else { life.kill() }
        }
        // The caller may be inside another runtime, where only a plain wait is allowed.
        let ((ended, wait), running) = (mpsc::channel::<()>(), self.running.clone());
        self.door.runtime().spawn(async move {
            running.wait().await;
            drop(ended);
        });
        _ = wait.recv();
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        self.close(false);
    }
}

impl Common {
    pub(crate) fn init_request(&self, node: NodeIndex) -> Message {
        let all: Vec<_> = self.network.nodes().map(alias).collect();
        let body = json!({ "type": "init", "msg_id": 1, "node_id": alias(node), "node_ids": all });
        Message::from_client(SETUP_CLIENT, &body)
    }

    pub(crate) fn nodes_without_topology(&self) -> usize {
        self.reactions.iter().filter(|reaction| reaction.get() == Some(&Reaction::Exits)).count()
    }

    /// A node by both of its names.
    pub(crate) fn describe(&self, node: NodeIndex) -> String {
        format!("node {} ({})", self.network.describe(node), alias(node))
    }
}

fn topology_request(network: &Network) -> Message {
    let neighbours = |node| -> Value {
        let mut nodes: Vec<_> = network.links_from(node).map(|link| network.target(link)).collect();
        nodes.sort_unstable();
        nodes.into_iter().map(alias).collect()
    };
    let topology: Map<_, _> = network.nodes().map(|node| (alias(node), neighbours(node))).collect();
    let body = json!({ "type": "topology", "msg_id": 2, "topology": topology });
    Message::from_client(SETUP_CLIENT, &body)
}
