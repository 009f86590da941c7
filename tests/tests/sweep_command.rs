//! The `sweep` command: what it saves, its exit status and what it refuses.

use hustings_tests::Scratch;

const FRAGILE: &str = "sweep flood --topology ring:12 --fault 'cut random 2'";

#[test]
fn the_command_saves_only_failures_and_they_replay() {
    let scratch = Scratch::default();
    assert_eq!(scratch.json("sweep flood --chaos --runs 50", 0)["runs"], 50);
    assert!(!scratch.path("failures").exists());

    let failure = &scratch.json(FRAGILE, 1)["failures"][0];
    let [scenario, trace, replay] =
        ["scenario", "trace", "replay"].map(|key| failure[key].as_str().unwrap());
    assert!(replay.ends_with(&format!(" run {scenario}")));
    scratch.run(&format!("run {scenario} --trace again.jsonl"), 1);
    assert_eq!(scratch.read("again.jsonl"), scratch.read(trace));
    assert_eq!(scratch.json(FRAGILE, 1)["failures"][0]["scenario"], scenario);
}

#[test]
fn the_command_does_not_replace_the_scenario_that_it_reads() {
    let (scratch, name) = (Scratch::default(), "flood-every-node-is-reached-seed0");
    let text = "protocol = 'flood'\ntopology = 'path:9'\nfault = ['cut 4 -- 5']\n";
    scratch.write(&format!("{name}.toml"), text);
    let report = scratch.json(&format!("sweep {name}.toml --out ."), 1);
    assert_eq!(report["failures"][0]["scenario"], format!("./{name}-2.toml"));
    assert_eq!(scratch.read(&format!("{name}.toml")), text);
}

#[test]
fn the_command_s_exit_status_tells_unfinished_from_untested() {
    let scratch = Scratch::default();
    assert_eq!(scratch.json("sweep token --max-events 100", 3)["first_stopped"]["seed"], 0);
    scratch.run("sweep flood --runs 5 --fault 'cut all at 1h'", 0);
    scratch.run("sweep flood --runs 5 --fault 'cut all at 1h' --strict", 1);
}

#[test]
fn the_command_names_what_it_refuses() {
    let scratch = Scratch::default();
    scratch.write("file", "");
    for (words, cause) in [
        ("--runs 0", "at least 1"),
        ("--runs -1", "--runs"),
        ("--jobs 0", "jobs is from 1"),
        ("--shard 0/3", "count from 1"),
        ("--shard 4/3", "no shard 4/3"),
        ("--shard 2", "as in 1/4"),
        ("--runs 2 --shard 1/3", "3 shards need"),
        ("--seed 18446744073709551615 --runs 2", "the last seed"),
        ("--out file/inside", "file is not a folder"),
        ("--fault 'cut 0 -- 99'", "99"),
        ("--topology tree:5 --fault 'delay 1ms 0 -- 1' --fault 'delay 1ms 0 -- 2'", "no link"),
    ] {
        scratch.refuses(&format!("sweep flood {words}"), cause);
    }
}
