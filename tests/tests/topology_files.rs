//! What a topology's file says of its links and nodes, as a run sees it.

use std::fs;

use hustings::{Report, Result, Scenario, catalog};
use hustings_tests::Scratch;
use tempfile::TempDir;

/// A path of three, in which the label of each node is the id of the next.
const SHIFTED: &str = "graph { 0 [label=1]; 1 [label=2]; 2 [label=\"New York\"]; 0 -- 1 -- 2 }";

fn on(file: &str, text: &str) -> (TempDir, Scenario) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(file);
    fs::write(&path, text).unwrap();
    (folder, Scenario::on(path.to_str().unwrap()).unwrap())
}

fn hits(report: &Report) -> Vec<(&str, u64)> {
    report.faults.iter().map(|fault| (&*fault.fault, fault.hit)).collect()
}

#[test]
fn a_links_loss_is_a_fault_that_a_replay_meets_once() -> Result<()> {
    let (_folder, scenario) = on("f.csv", "from,to,loss\na,b,100%\nb,a,0\nb,c,25%\n");
    let report = catalog::heartbeat().run(&scenario.set("count", 1000))?;
    let [("lose 100% a -> b", 1000), ("lose 25% b -- c", 440..560)] = hits(&report)[..] else {
        panic!("{report}")
    };
    assert_eq!(report.scenario.faults, []);
    assert_eq!(catalog::heartbeat().run(&report.scenario)?.faults, report.faults);
    Ok(())
}

#[test]
fn many_lossy_links_take_one_line_of_the_report() -> Result<()> {
    let rows: String = (1..=30).map(|leaf| format!("0,{leaf},100%\n")).collect();
    let (_folder, scenario) = on("f.csv", &format!("from,to,loss\n{rows}"));
    let report = catalog::heartbeat().run(&scenario.set("count", 1))?;
    assert_eq!(hits(&report), [("the 30 losses that the topology gives its links", 60)]);
    Ok(())
}

#[test]
fn an_id_that_is_another_nodes_label_needs_a_prefix() -> Result<()> {
    let (_folder, scenario) = on("f.dot", SHIFTED);
    let sent = |start| {
        let scenario = scenario.clone().set("count", 1).start(start)?;
        catalog::heartbeat().run(&scenario).map(|report| report.messages.sent)
    };
    assert!(sent("1").unwrap_err().to_string().contains("write `id:1` or `label:1`"));
    assert_eq!([sent("id:1")?, sent("label:1")?, sent("label:\"New York\"")?], [2, 1, 1]);
    for seed in 0..30 {
        let drawn = catalog::gst_election().run(&scenario.clone().seed(seed).chaos())?;
        assert_eq!(catalog::gst_election().run(&drawn.scenario)?.messages, drawn.messages);
    }
    Ok(())
}

#[test]
fn a_scenario_file_means_the_id_and_draws_as_if_there_were_no_labels() -> Result<()> {
    let run = |graph| {
        let (folder, _) = on("f.dot", graph);
        let path = folder.path().join("f.toml");
        let keys = "topology = 'f.dot'\nstart = '1'\nfault = 'lose 50% 1 -- 2'\nset = 'count=999'";
        fs::write(&path, keys).unwrap();
        catalog::heartbeat().run(&Scenario::load(path)?).map(|report| report.messages)
    };
    assert_eq!(run(SHIFTED)?, run("graph { 0 -- 1 -- 2 }")?);
    Ok(())
}

#[test]
fn a_scenarios_header_belongs_to_its_own_file() {
    let scratch = Scratch::default();
    scratch.write("f.toml", "protocol = 'flood'\ntopology = 'own.csv'\nheader = 'yes'");
    scratch.write("own.csv", "Oslo,Bergen\n0,1\n");
    scratch.write("other.csv", "0,1\n1,2\n");
    let nodes = |words| scratch.json(words, 0)["nodes"].clone();
    assert_eq!(nodes("run f.toml --topology other.csv"), 3);
    assert_eq!(nodes("run f.toml --topology ./own.csv"), 2);
}
