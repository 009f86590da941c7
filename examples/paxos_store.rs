//! A key-value store on the `omnipaxos` crate, unchanged, with a server in each of the Abilene
//! backbone's 11 cities. Servers address each other by id, and the emulator routes their messages.
//!
//!     cargo run --example paxos_store -- run --latency geo --fault 'partition Seattle at 1s for 2s'

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use hustings::{Action, Allowance, Context, Cue, Event, Experiment, Foreign, Model, NodeId};
use hustings::{Protocol, Site, Verb};
use omnipaxos::storage::{Entry, NoSnapshot};
use omnipaxos::{ClusterConfig, OmniPaxos, ServerConfig, messages::Message, util::LogEntry};
use omnipaxos_storage::memory_storage::MemoryStorage;
use serde::{Deserialize, Serialize};

const ABILENE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/abilene.graphml");
/// Longer than a round trip from coast to coast, since each tick is a round of the election.
const TICK: Duration = Duration::from_millis(250);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Put {
    key: String,
    value: u32,
}

impl Entry for Put {
    type Snapshot = NoSnapshot;
}

#[derive(Clone, Debug, Serialize)]
struct Applied {
    slot: usize,
    put: Put,
}

struct Server {
    paxos: OmniPaxos<Put, MemoryStorage<Put>>,
    store: BTreeMap<String, u32>,
    applied: usize,
    is_ticking: bool,
    /// This server's puts that are not in the log yet. OmniPaxos may lose a proposal.
    pending: Vec<Put>,
}

impl Server {
    /// OmniPaxos keeps the id 0 for nobody, so its ids are one higher than the emulator's.
    fn new(site: Site<'_>) -> Self {
        let pid = |id: NodeId| u64::from(id.0) + 1;
        let nodes = site.network.nodes().map(|node| pid(site.network.id(node))).collect();
        let cluster = ClusterConfig { configuration_id: 1, nodes, flexible_quorum: None };
        let mut server = ServerConfig { pid: pid(site.id), buffer_size: 16, ..Default::default() };
        (server.election_tick_timeout, server.resend_message_tick_timeout) = (1, 2);
        let paxos =
            cluster.build_for_server(server, MemoryStorage::default()).expect("it is valid");
        Self { paxos, store: BTreeMap::new(), applied: 0, is_ticking: false, pending: Vec::new() }
    }
}

impl Protocol for Server {
    type Message = Foreign<Message<Put>>;
    type Input = Put;
    type Output = Applied;
    type Timer = ();

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        // Chaos starts only some of the nodes, so any first event sets the clock going.
        if !std::mem::replace(&mut self.is_ticking, true) {
            cx.set_timer(TICK, ());
        }
        match event {
            Event::Start => {}
            Event::Message(_, Foreign(message)) => self.paxos.handle_incoming(message),
            Event::Input(put) => self.pending.push(put),
            Event::Timer(()) => {
                self.paxos.tick();
                for put in &self.pending {
                    self.paxos.append(put.clone()).expect("nobody reconfigures");
                }
                cx.set_timer(TICK, ());
            }
        }
        let mut outgoing = Vec::new();
        self.paxos.take_outgoing_messages(&mut outgoing);
        for message in outgoing {
            cx.send_to(NodeId(message.get_receiver() as u32 - 1), Foreign(message));
        }
        while let Some(LogEntry::Decided(put)) = self.paxos.read(self.applied) {
            self.pending.retain(|pending| *pending != put);
            self.store.insert(put.key.clone(), put.value);
            cx.output(Applied { slot: self.applied, put });
            self.applied += 1;
        }
    }
}

fn experiment() -> Experiment<Server> {
    let faults = Allowance::new([Verb::Cut, Verb::Partition]).temporary();
    Experiment::new("paxos-store", Server::new)
        .topology(ABILENE)
        .until(Duration::from_secs(8))
        .model(move |_| Model::new().survives(faults.clone()).time_scale(Duration::from_secs(3)))
        .script((), |_, cue, stage| {
            for node in stage.network.nodes().filter(|_| matches!(cue, Cue::Begin)) {
                let put = Put { key: stage.network.name(node).into_owned(), value: node.0 };
                stage.after(TICK * node.0, Action::Input(node, put));
            }
        })
        .always("one put a slot", BTreeMap::new(), |log, seen| {
            let Applied { slot, put } = seen.output;
            match log.entry(*slot).or_insert(put.clone()) {
                first if first == put => Ok(()),
                first => Err(format!("{} has {put:?} in slot {slot}, not {first:?}", seen.name())),
            }
        })
        .finally("every store has every key", |outcome| {
            let network = outcome.network();
            match outcome.nodes().find(|(_, it)| it.store.len() < network.node_count()) {
                Some((node, it)) => Err(format!("{} has {:?}", network.name(node), it.store)),
                None => Ok(()),
            }
        })
}

fn main() -> ExitCode {
    hustings::main(experiment())
}

#[test]
fn the_stores_agree_across_the_continent_while_links_fail() -> hustings::Result<()> {
    let scenario = hustings::Scenario::default().latency("geo")?;
    let report = experiment().run(&scenario.clone().fault("partition Seattle at 1s for 2s")?)?;
    assert!(report.messages.by_kind.contains_key("SequencePaxos.AcceptSync"));
    hustings::sweep(&experiment(), &scenario.chaos(), 6).map(drop)
}
