//! The tokio programs on turmoil, with its default tick of 1 ms and its own latency from 1 to 10 ms.

#[path = "../../../workload/programs.rs"]
mod programs;

use std::net::SocketAddr;
use std::time::Duration;

use programs::{Work, address};
use tokio::spawn;
use tokio::time::{interval, sleep};
use turmoil::net::{TcpListener, TcpStream, UdpSocket};

async fn send_to(socket: &UdpSocket, bytes: &[u8], to: SocketAddr) -> std::io::Result<usize> {
    socket.send_to(bytes, to).await
}

fn simulate(work: Work, seed: u64) -> bool {
    let mut sim = turmoil::Builder::new()
        .rng_seed(seed)
        .simulation_duration(Duration::from_secs(3600))
        .min_message_latency(Duration::from_millis(1))
        .max_message_latency(Duration::from_millis(10))
        .build();
    for id in 0..work.hosts() {
        sim.client(address(id).ip(), async move { Ok(work.host(id, seed).await?) });
    }
    // Idle ticks are not free, so stop at the last piece of work.
    while !work.is_done() && !sim.step().unwrap() {}
    work.is_done()
}

fn main() {
    programs::main(simulate);
}
