//! Everything else that a user waits for.

use anyhow::Result;

use crate::process::{Cost, build_hustings, time};

const GOSSIP: &str = "run gossip --topology torus:40x50 --set hops=2500 --engine direct";

/// What is timed, the command's words, and its exit status. `GOSSIP` is five million messages.
const JOBS: &[(&str, &str, i32)] = &[
    ("start-up", "run gst-election --topology ring:5", 0),
    (
        "million nodes",
        "run hypercube-election --topology hypercube:20 --fault 'cut random 1' --engine direct",
        0,
    ),
    ("million nodes", "run hypercube-election --topology hypercube:20 --fault 'cut random 1'", 0),
    ("protocols", "run gst-election --topology random:10000 --engine direct", 0),
    ("protocols", "run gst-election --topology random:100000 --engine direct", 0),
    ("protocols", "run act --topology path:100000 --engine direct", 0),
    ("high degree", "run act --topology star:1000000 --engine direct", 0),
    ("high degree", "run gst-election --topology star:1000000 --engine direct", 0),
    ("timers", "run heartbeat --topology ring:2500 --set count=1000 --engine direct", 0),
    (
        "timers",
        "run heartbeat --topology ring:2500 --set count=1000 --set every=1h --engine direct",
        0,
    ),
    ("latency", "GOSSIP", 0),
    ("latency", "GOSSIP --latency 1us..10us", 0),
    ("latency", "GOSSIP --latency exp:5ms", 0),
    ("latency", "GOSSIP --latency pareto:1ms", 0),
    ("latency", "GOSSIP --latency 100ms..1s", 0),
    ("latency", "GOSSIP --latency 1h..10h", 0),
    ("faults", "GOSSIP --fault 'lose 0.001% all'", 0),
    ("faults", "GOSSIP --fault 'duplicate 0.001% all'", 0),
    ("faults", "GOSSIP --fault 'delay 3ms random 2000'", 0),
    ("faults", "GOSSIP --fault 'reorder all'", 0),
    ("faults", "GOSSIP --fault 'hold random 2000 at 1s for 1s'", 0),
    ("faults", "GOSSIP --fault 'cut random 2000 at 1h'", 0),
    ("faults", "GOSSIP --fault 'crash 0 on Rumour#1000000'", 0),
    ("trace", "GOSSIP --trace /dev/null", 0),
    ("sweep", "sweep gst-election --topology random:12:24 --chaos --runs 50000 --jobs 1", 0),
    ("sweep", "sweep gst-election --topology random:12:24 --chaos --runs 50000 --jobs 2", 0),
    ("shrink", "sweep flood --topology torus:30x30 --fault 'lose 25% all' --runs 1000", 1),
];

/// Times the jobs whose name or words hold `word`.
pub fn survey(word: &str) -> Result<()> {
    let (hustings, scratch) = (build_hustings()?, tempfile::tempdir()?);
    println!("| what | `hustings ...` | s | MiB |\n|---|---|--:|--:|");
    for &(name, words, status) in
        JOBS.iter().filter(|job| job.0.contains(word) || job.1.contains(word))
    {
        let (mut best, mut spent) = (Cost::UNKNOWN, 0.0);
        for _ in 0..3 {
            // A long job varies little, and is not repeated.
            if spent < 3.0 {
                let cost =
                    time(&hustings, &words.replace("GOSSIP", GOSSIP), scratch.path(), status)?;
                (best, spent) = (best.or_faster(cost), spent + cost.seconds);
            }
        }
        println!("| {name} | `{words}` | {:.3} | {:.0} |", best.seconds, best.mebibytes);
    }
    Ok(())
}
