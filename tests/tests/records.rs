//! Routes, disks and faults on several nodes, from a run to its trace and its last events.

use hustings::{Context, Event, Experiment, NodeId, Protocol, Result, Scenario};
use serde::Serialize;

/// Has its last peer keep each value that it is told. That one acknowledges before it syncs.
struct Store;

#[derive(Clone, Debug, Serialize)]
enum Message {
    Put(String),
    Ack,
}

impl Protocol for Store {
    type Message = Message;
    type Input = String;
    type Output = &'static str;
    type Timer = ();

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Input(value) => {
                let keeper: NodeId = cx.peers().max().unwrap_or(cx.id());
                cx.send_to(keeper, Message::Put(value));
            }
            Event::Message(_, Message::Put(value)) => {
                cx.disk().store("last", &[&value]).append("log", value + "\n");
                cx.send_to(cx.sender(), Message::Ack);
                cx.disk().sync();
            }
            Event::Message(_, Message::Ack) => cx.output("stored"),
            Event::Start | Event::Timer(()) => {}
        }
    }
}

fn store() -> Experiment<Store> {
    Experiment::new("store", |_| Store).finally("what is acknowledged is kept", |end| {
        let logs = end.nodes().filter_map(|(node, _)| end.disk(node).read("log"));
        let kept = logs.flatten().filter(|&&byte| byte == b'\n').count();
        if kept < end.outputs().len() { Err(format!("the log has {kept} entry")) } else { Ok(()) }
    })
}

/// The seed puts the keeper at the far end, and has the crash tear the second entry.
fn lost_write() -> Result<Scenario> {
    let scenario = Scenario::on("path:3")?.seed(3).latency("1ms")?;
    scenario
        .input(r#"0 at 1ms: "x=1""#)?
        .input(r#"0 at 6ms: "x=2""#)?
        .fault("crash 2 on disk.sync#2 for 5ms")
}

fn transcript(scenario: &Scenario) -> Result<String> {
    let mut cluster = store().cluster(scenario)?.with_trace()?.blocking();
    _ = cluster.run();
    Ok(cluster.trace().transcript())
}

#[test]
fn a_lost_write_is_in_the_transcript_and_among_the_last_events() -> Result<()> {
    let failure = store().run(&lost_write()?).unwrap_err().to_string();
    for text in [transcript(&lost_write()?)?, failure] {
        for words in [
            r#"sends Put "x=2" to 2 via 1 (#2)"#,
            r#"replaces last with ["x=2"] (7 bytes)"#,
            r#"writes "x=2\n" to log (4 bytes at 4)"#,
            "2 crashes with writes not synced: 1 kept, 1 torn\n",
        ] {
            assert!(text.contains(words), "no {words:?} in\n{text}");
        }
    }
    Ok(())
}

#[test]
fn a_node_sends_to_itself() -> Result<()> {
    let text = transcript(&Scenario::on("path:1")?.input(r#"0: "x=1""#)?)?;
    assert!(
        text.contains("0 receives Ack from 0 (#1)") && text.contains("syncs its disk"),
        "{text}"
    );
    Ok(())
}

#[test]
fn a_fault_names_every_node_that_it_drew() -> Result<()> {
    let text = transcript(&lost_write()?.fault("pause random 3 at 2ms for 1ms")?)?;
    assert!(text.contains("pause random 3 at 2ms for 1ms (2, 0, 1)"), "{text}");
    Ok(())
}
