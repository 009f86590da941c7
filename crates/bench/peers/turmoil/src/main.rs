//! Turmoil: one host and one simulated UDP socket per node. Its own latency is
//! exponential, so that is set to zero and the sender sleeps the uniform delay.
//! Every 1 ms tick visits every host and every pair of hosts: keep sizes tiny.

use std::net::{IpAddr, Ipv4Addr};
use std::{rc::Rc, time::Duration};
use turmoil::net::UdpSocket;
use workload::{FOREVER, Msg, Node, Workload, delivered};

const PORT: u16 = 1;

/// An address that exists only in the simulation.
fn address(id: u32) -> IpAddr {
    Ipv4Addr::from(10 << 24 | id).into()
}

async fn serve(mut node: Node) -> turmoil::Result {
    let socket = Rc::new(UdpSocket::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?);
    let mut outbox = node.start();
    loop {
        for msg in outbox {
            let (socket, to, delay) =
                (socket.clone(), address(node.destination(msg)), node.rng.delay());
            let bytes = (u64::from(msg.port) << 32 | u64::from(msg.hops)).to_le_bytes();
            tokio::task::spawn_local(async move {
                tokio::time::sleep(delay).await;
                socket.send_to(&bytes, (to, PORT)).await.unwrap();
            });
        }
        let mut bytes = [0; 8];
        socket.recv_from(&mut bytes).await?;
        let word = u64::from_le_bytes(bytes);
        outbox = node.receive(Msg { port: (word >> 32) as u32, hops: word as u32 });
    }
}

fn simulate(work: Workload, seed: u64) {
    let mut sim = turmoil::Builder::new()
        .rng_seed(seed)
        .simulation_duration(FOREVER)
        .min_message_latency(Duration::ZERO)
        .max_message_latency(Duration::ZERO)
        .build();
    for id in 0..work.nodes() {
        sim.client(address(id), serve(Node::new(work, id, seed)));
    }
    // Idle ticks are not free, so stop at the last delivery (or on a stall).
    let mut idle = 0;
    while delivered() < work.expected() && idle < 100 {
        let before = delivered();
        sim.step().unwrap();
        idle = if delivered() == before { idle + 1 } else { 0 };
    }
}

fn main() {
    workload::main("turmoil", simulate);
}
