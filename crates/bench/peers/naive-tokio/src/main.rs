//! What one writes without a simulator: a task per node, a task per directed
//! link that receives, sleeps and sends, and tokio's paused clock.

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::sleep;
use workload::{FOREVER, Msg, Node, Rng, Workload};

async fn link(mut input: UnboundedReceiver<Msg>, output: UnboundedSender<Msg>, mut rng: Rng) {
    while let Some(msg) = input.recv().await {
        sleep(rng.delay()).await;
        output.send(msg).unwrap();
    }
}

async fn serve(
    mut node: Node,
    mut inbox: UnboundedReceiver<Msg>,
    links: Vec<UnboundedSender<Msg>>,
) {
    let send = |msg: Msg| links[msg.port as usize].send(msg).unwrap();
    node.start().for_each(send);
    while let Some(msg) = inbox.recv().await {
        node.receive(msg).for_each(send);
    }
}

fn simulate(work: Workload, seed: u64) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap();
    runtime.block_on(async {
        let (senders, inboxes): (Vec<_>, Vec<_>) =
            (0..work.nodes()).map(|_| unbounded_channel()).unzip();
        for (id, inbox) in (0..).zip(inboxes) {
            let links = (0..work.ports()).map(|port| {
                let (sender, input) = unbounded_channel();
                let output = senders[work.neighbour(id, port) as usize].clone();
                tokio::spawn(link(input, output, Rng::new(seed, (port + 1) * work.nodes() + id)));
                sender
            });
            tokio::spawn(serve(Node::new(work, id, seed), inbox, links.collect()));
        }
        sleep(FOREVER).await;
    });
}

fn main() {
    workload::main("naive-tokio", simulate);
}
