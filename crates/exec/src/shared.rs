//! What all the programs of a run share, and the requests that set each of them up.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64};

use hustings_emulator::Network;
use hustings_topology::NodeIndex;
use serde_json::{Map, Value, json};

use crate::body::Message;
use crate::budget::Budget;
use crate::client::Client;
use crate::command::Command;
use crate::kinds::Kinds;

/// As JSON, the client that sends `init` and `topology`. It is not `c0`, so that a late answer to
/// those is no output.
const SETUP_CLIENT: &str = r#""c1""#;

pub(crate) struct Shared {
    pub(crate) command: Command,
    pub(crate) network: Network,
    pub(crate) client: Client,
    pub(crate) budget: Arc<Budget>,
    pub(crate) kinds: Kinds,
    /// `None` if the setting `topology` is off.
    pub(crate) topology: Option<Message>,
    /// The nodes that did not answer `topology`, so that a restart does not wait for them again.
    pub(crate) ignores_topology: Vec<AtomicBool>,
    /// Messages printed for a neighbour, less those delivered. After a run without faults, these
    /// are the ones that its end cut off.
    pub(crate) undelivered: AtomicI64,
    /// Whether any program has been crashed or paused.
    pub(crate) was_stopped: AtomicBool,
}

/// A node's name to the programs.
pub(crate) fn alias(node: NodeIndex) -> String {
    format!("n{}", node.0)
}

impl Shared {
    pub(crate) fn new(command: Command, network: &Network, sends_topology: bool) -> Self {
        Self {
            command,
            network: network.clone(),
            client: Client::default(),
            budget: Budget::new(network.node_count()),
            kinds: Kinds::default(),
            topology: sends_topology.then(|| topology_request(network)),
            ignores_topology: network.nodes().map(|_| AtomicBool::new(false)).collect(),
            undelivered: AtomicI64::new(0),
            was_stopped: AtomicBool::new(false),
        }
    }

    pub(crate) fn init_request(&self, node: NodeIndex) -> Message {
        let all: Vec<_> = self.network.nodes().map(alias).collect();
        let body = json!({ "type": "init", "msg_id": 1, "node_id": alias(node), "node_ids": all });
        Message::from_client(SETUP_CLIENT, &body)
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
