//! NeXosim on one thread. Its ports have no delay, so a port per link would cost
//! a scheduled event plus a send. Here the sender schedules the message straight
//! into the receiver's mailbox, and no link has to be built.

use nexosim::model::Model;
use nexosim::ports::EventSource;
use nexosim::simulation::{EventId, Mailbox, Scheduler, SimInit};
use nexosim::time::MonotonicTime;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use workload::{Msg, Node, Workload};

struct Network {
    scheduler: Scheduler,
    inputs: Vec<EventId<Msg>>,
}

impl Network {
    fn send(&self, to: u32, msg: Msg, delay: Duration) {
        self.scheduler.schedule_event(delay, &self.inputs[to as usize], msg).unwrap();
    }
}

#[derive(Serialize, Deserialize)]
struct Host {
    node: Node,
    /// Set once the simulation, and so its scheduler, exists.
    #[serde(skip)]
    network: Arc<OnceLock<Network>>,
}

impl Model for Host {
    type Env = ();
}

impl Host {
    fn receive(&mut self, msg: Msg) {
        for msg in self.node.receive(msg) {
            self.network.get().unwrap().send(
                self.node.destination(msg),
                msg,
                self.node.rng.delay(),
            );
        }
    }
}

fn simulate(work: Workload, seed: u64) {
    let shared = Arc::new(OnceLock::new());
    let mut bench = SimInit::with_num_threads(1);
    let (mut inputs, mut first) = (Vec::new(), Vec::new());
    for id in 0..work.nodes() {
        let mut node = Node::new(work, id, seed);
        first.extend(node.start().map(|msg| (node.destination(msg), msg, node.rng.delay())));
        let mailbox = Mailbox::with_capacity(1);
        inputs.push(EventSource::new().connect(Host::receive, &mailbox).register(&mut bench));
        bench = bench.add_model(Host { node, network: shared.clone() }, mailbox, &id.to_string());
    }
    let mut sim = bench.init(MonotonicTime::EPOCH).unwrap();
    let network = shared.get_or_init(|| Network { scheduler: sim.scheduler(), inputs });
    for (to, msg, delay) in first {
        network.send(to, msg, delay);
    }
    sim.run().unwrap();
}

fn main() {
    workload::main("nexosim", simulate);
}
