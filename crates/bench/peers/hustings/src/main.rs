//! The tokio programs on hustings, sealed, with its default latency of 1 to 10 ms.

#[path = "../../workload/programs.rs"]
mod programs;

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hustings_emulator::{Engine, Plan, Run, Scenario};
use hustings_net::{TcpListener, TcpStream, UdpSocket};
use programs::Work;
use tokio::spawn;
use tokio::time::{interval, sleep};
use workload::{FOREVER, Workload};

static WAS_DONE: AtomicBool = AtomicBool::new(false);

/// The count of work is on the run's own thread, where this is dropped with the programs.
struct Witness(Work);

impl Drop for Witness {
    fn drop(&mut self) {
        WAS_DONE.store(self.0.is_done(), Relaxed);
    }
}

async fn send_to(socket: &UdpSocket, bytes: &[u8], to: SocketAddr) -> std::io::Result<usize> {
    socket.send_to(bytes, to).await
}

fn simulate(work: Work, seed: u64) -> bool {
    let experiment = hustings_net::experiment("bench", move |hosts| {
        let witness = std::rc::Rc::new(Witness(work));
        for id in 0..work.hosts() {
            let witness = witness.clone();
            hosts.server(id, move || {
                let program = witness.0.host(id, seed);
                async { Ok(program.await?) }
            });
        }
    });
    let topology = match work {
        Work::Udp(Workload::Gossip { dim, .. }) => format!("hypercube:{dim}"),
        Work::Beats | Work::Bulk(_) => format!("complete:{}", work.hosts()),
        _ => format!("ring:{}", work.hosts()),
    };
    let plan = Plan::new(&experiment.until(FOREVER), &Scenario::on(&topology).unwrap()).unwrap();
    let end = Run::new(&plan, seed, Engine::Direct).unwrap().complete().unwrap();
    end.is_pass() && WAS_DONE.swap(false, Relaxed)
}

fn main() {
    programs::main(simulate);
}
