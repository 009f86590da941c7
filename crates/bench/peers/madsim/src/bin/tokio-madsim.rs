//! The tokio programs on madsim, with a uniform latency of 1 to 10 ms.

#[path = "../../../workload/programs.rs"]
mod programs;

use std::net::SocketAddr;
use std::time::Duration;

use madsim::net::{TcpListener, TcpStream, UdpSocket};
use madsim::task::spawn;
use madsim::time::{interval, sleep};
use madsim::{Config, runtime::Runtime};
use programs::{Work, address};

async fn send_to(socket: &UdpSocket, bytes: &[u8], to: SocketAddr) -> std::io::Result<()> {
    socket.send_to(to, bytes).await
}

fn simulate(work: Work, seed: u64) -> bool {
    let mut config = Config::default();
    config.net.send_latency = Duration::from_millis(1)..Duration::from_millis(10);
    let runtime = Runtime::with_seed_and_config(seed, config);
    let start = |id| runtime.create_node().ip(address(id).ip()).build().spawn(work.host(id, seed));
    let tasks: Vec<_> = (0..work.hosts()).map(start).collect();
    runtime.block_on(async {
        sleep(workload::FOREVER).await;
        // Tasks left waiting would outlive the runtime and leak the network.
        tasks.iter().for_each(|task| task.abort());
    });
    work.is_done()
}

fn main() {
    programs::main(simulate);
}
