//! Chang and Roberts's election: ids travel round a ring, and only the highest gets all the way.
//!
//!     cargo run --example ring_election

use hustings::{Cluster, Context, Event, Never, NodeId, Port, Protocol, Scenario};

#[derive(Default)]
struct Node {
    leader: Option<NodeId>,
}

#[derive(Clone, Debug, serde::Serialize)]
enum Message {
    Candidate(NodeId),
    Elected(NodeId),
}

impl Protocol for Node {
    type Message = Message;
    type Input = Never;
    type Output = NodeId;
    type Timer = Never;

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        // Nodes do not agree on which way is clockwise, so a message keeps the way it was going.
        let onward = |from: Port| Port(1 - from.0);
        match event {
            Event::Start => cx.send(Port(0), Message::Candidate(cx.id())),
            Event::Message(from, Message::Candidate(id)) if id > cx.id() => {
                cx.send(onward(from), Message::Candidate(id));
            }
            Event::Message(_, Message::Candidate(id)) if id < cx.id() => {}
            Event::Message(from, Message::Candidate(id) | Message::Elected(id)) => {
                if self.leader.replace(id).is_none() {
                    cx.output(id);
                    cx.send(onward(from), Message::Elected(id));
                }
            }
        }
    }
}

fn main() -> hustings::Result<()> {
    let mut cluster =
        Cluster::new(&Scenario::on("ring:5")?, |_| Node::default())?.with_trace()?.blocking();
    cluster.run()?;
    print!("{}", cluster.trace().transcript());
    Ok(())
}

#[test]
fn the_example_runs() -> hustings::Result<()> {
    main()
}

#[test]
fn a_blocked_link_only_delays_the_highest_id() -> hustings::Result<()> {
    let mut cluster = Cluster::new(&Scenario::on("ring:5")?, |_| Node::default())?.blocking();
    let hold = cluster.inject("hold 2 -- 3")?;
    cluster.run_until_quiet()?;
    assert!(cluster.outputs().is_empty());

    cluster.heal(hold);
    cluster.run_until_quiet()?;
    let highest = (0..5).map(|node| cluster.id(node)).max();
    assert!(cluster.nodes().all(|(_, node)| node.leader == highest));
    Ok(())
}
