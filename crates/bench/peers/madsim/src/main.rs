//! madsim: one node and one datagram endpoint each, unserialised payloads, and
//! madsim's own seeded uniform latency. Addresses exist only in the simulation.

use madsim::{Config, net::Endpoint, runtime::Runtime, time::sleep};
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;
use workload::{FOREVER, Msg, Node, Workload};

fn address(id: u32) -> SocketAddr {
    (Ipv4Addr::from(10 << 24 | id), 1).into()
}

async fn serve(mut node: Node, id: u32) {
    let endpoint = Endpoint::bind(address(id)).await.unwrap();
    let mut outbox = node.start();
    if !outbox.is_empty() {
        sleep(Duration::from_secs(10)).await; // until every node has bound
    }
    loop {
        for msg in outbox {
            endpoint.send_to_raw(address(node.destination(msg)), 0, Box::new(msg)).await.unwrap();
        }
        let (payload, _) = endpoint.recv_from_raw(0).await.unwrap();
        outbox = node.receive(*payload.downcast::<Msg>().unwrap());
    }
}

fn simulate(work: Workload, seed: u64) {
    let mut config = Config::default();
    config.net.send_latency = Duration::from_millis(1)..Duration::from_millis(10);
    let runtime = Runtime::with_seed_and_config(seed, config);
    let spawn = |id| {
        runtime
            .create_node()
            .ip(address(id).ip())
            .build()
            .spawn(serve(Node::new(work, id, seed), id))
    };
    let tasks: Vec<_> = (0..work.nodes()).map(spawn).collect();
    runtime.block_on(async {
        sleep(FOREVER).await;
        // Tasks left waiting would outlive the runtime and leak the network.
        tasks.iter().for_each(|task| task.abort());
    });
}

fn main() {
    workload::main("madsim", simulate);
}
