//! Exact message counts for 100 nodes, of which node 0 wakes. They come from a separate
//! implementation, so any change to the handlers' logic shows here.

use std::collections::VecDeque;

use hustings_gst_election::{Election, Mode};
use hustings_protocol::{Context, Effect, Event, NodeId, Port, Protocol};

const NODES: u32 = 100;

/// Delivers from one queue in order of sending. A node's id is its number, and its ports follow its
/// neighbours' numbers. Returns the number of messages.
fn elect(mode: Mode, linked: impl Fn(u32, u32) -> bool) -> u32 {
    let neighbours = |a| Vec::from_iter((0..NODES).filter(|&b| a != b && linked(a, b)));
    let neighbours = Vec::from_iter((0..NODES).map(neighbours));
    let mut nodes = vec![Election::new(NODES, mode); NODES as usize];
    let (mut queue, mut sent) = (VecDeque::from([(0, Event::Start)]), 0);
    while let Some((node, event)) = queue.pop_front() {
        let ports = &neighbours[node as usize];
        let mut cx = Context::new(NodeId(node), ports.len() as u32);
        nodes[node as usize].handle(event, &mut cx);
        for effect in cx.drain() {
            if let Effect::Send(Port(port), message) = effect {
                let to = ports[port as usize];
                let back = neighbours[to as usize].binary_search(&node).unwrap();
                queue.push_back((to, Event::Message(Port(back as u32), message)));
                sent += 1;
            }
        }
    }
    assert!(nodes.iter().all(|node| node.leader() == Some(NodeId(1))), "node 1 must win");
    sent
}

#[test]
fn a_complete_graph() {
    assert_eq!([Mode::Paper, Mode::Majority].map(|mode| elect(mode, |_, _| true)), [21_763; 2]);
}

#[test]
fn a_path() {
    let on_a_path = |mode| elect(mode, |a, b| a.abs_diff(b) == 1);
    assert_eq!([Mode::Paper, Mode::Majority].map(on_a_path), [3110, 2585]);
}
