//! Exact message counts for trees that grow one leaf at a time, with α = 1/4. They come from a
//! separate implementation, so any change to the handlers' logic shows here.

use std::collections::VecDeque;

use hustings_act::{Alpha, Counter, Host, Message, PortSet, Settings};
use hustings_protocol::Port;

/// One queue for the whole tree. A port is the number of the node behind it.
#[derive(Default)]
struct Queue {
    running: u32,
    pending: VecDeque<(Port, Port, Message)>,
    sent: u32,
}

impl Host for Queue {
    fn send(&mut self, to: Port, message: Message) {
        self.pending.push_back((Port(self.running), to, message));
        self.sent += 1;
    }

    fn mark(&mut self, _: &'static str) {}
}

/// The number of messages, and the final estimate.
fn grow(size: u32, goal: u32, parent_of: impl Fn(u32) -> u32) -> (u32, u32) {
    let settings = Settings { alpha: Alpha::QUARTER, goal };
    let (mut nodes, mut queue) = (Vec::new(), Queue::default());
    for leaf in 0..size {
        queue.running = leaf;
        let parent = (leaf > 0).then(|| Port(parent_of(leaf)));
        nodes.push(Counter::start(settings, parent, true, PortSet::default(), &mut queue));
        while let Some((from, Port(to), message)) = queue.pending.pop_front() {
            queue.running = to;
            nodes[to as usize].receive(from, message, &mut queue);
        }
    }
    (queue.sent, nodes[0].estimate())
}

#[test]
fn paths() {
    assert_eq!(grow(100, 0, |leaf| leaf - 1), (5999, 99));
    assert_eq!(grow(1000, 0, |leaf| leaf - 1), (109_004, 951));
}

#[test]
fn a_star() {
    assert_eq!(grow(1000, 0, |_| 0), (23_871, 1000));
}

#[test]
fn a_broom() {
    assert_eq!(grow(1000, 0, |leaf| (leaf - 1).min(500)), (133_665, 995));
}

#[test]
fn the_root_never_misses_its_goal() {
    for goal in (2..200).step_by(7) {
        assert_eq!(grow(goal, goal, |leaf| leaf - 1).1, goal);
    }
}
