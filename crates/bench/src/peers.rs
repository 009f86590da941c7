//! The same five workloads on hustings and on its peers, turn and turn about.

use std::path::Path;

use anyhow::Result;

use crate::process::{Cost, build_hustings, build_peer, time};

const ROUNDS: usize = 3;

/// A peer's words for a workload, and ours.
const WORKLOADS: [(&str, &str); 5] = [
    ("token 1000 20000000", "run token --topology ring:1000 --set hops=20000000"),
    ("gossip 10 10000", "run gossip --topology hypercube:10 --set hops=10000"),
    ("gossip 14 500", "run gossip --topology hypercube:14 --set hops=500"),
    ("flood 16", "run flood --topology hypercube:16"),
    ("floods 4 100000", "sweep flood --topology hypercube:4 --runs 100000 --jobs 1"),
];

/// Turmoil visits every link on every tick, and does not finish the workloads above in minutes.
const TINY_WORKLOADS: [(&str, &str); 4] = [
    ("token 16 10000", "run token --topology ring:16 --set hops=10000"),
    ("gossip 6 400", "run gossip --topology hypercube:6 --set hops=400"),
    ("flood 8", "run flood --topology hypercube:8"),
    ("floods 4 1000", "sweep flood --topology hypercube:4 --runs 1000 --jobs 1"),
];

pub fn race(with_slow_peers: bool) -> Result<()> {
    let mut pairs = vec![("direct", "simcore"), ("actors", "nexosim")];
    if with_slow_peers {
        pairs.extend([("actors", "naive-tokio"), ("actors", "madsim"), ("actors", "turmoil")]);
    }
    let hustings = build_hustings()?;
    let peers = pairs.iter().map(|(_, peer)| build_peer(peer)).collect::<Result<Vec<_>>>()?;

    println!(
        "| engine | peer | workload | ours, s | theirs, s | times as fast | ours, MiB | theirs, MiB |"
    );
    println!("|---|---|---|--:|--:|--:|--:|--:|");
    for ((engine, name), peer) in pairs.into_iter().zip(peers) {
        let workloads = if name == "turmoil" { &TINY_WORKLOADS[..] } else { &WORKLOADS };
        for (workload, words) in workloads {
            let (mut ours, mut theirs, here) = (Cost::UNKNOWN, Cost::UNKNOWN, Path::new("."));
            for _ in 0..ROUNDS {
                theirs = theirs.or_faster(time(&peer, workload, here, 0)?);
                ours = ours.or_faster(time(
                    &hustings,
                    &format!("{words} --engine {engine}"),
                    here,
                    0,
                )?);
            }
            println!(
                "| `{engine}` | {name} | {workload} | {:.3} | {:.3} | {:.1} | {:.0} | {:.0} |",
                ours.seconds,
                theirs.seconds,
                theirs.seconds / ours.seconds,
                ours.mebibytes,
                theirs.mebibytes,
            );
        }
    }
    Ok(())
}
