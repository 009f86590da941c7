//! One node on its own: a message goes in, and the effects are compared.

use hustings_gst_election::Message::{self, *};
use hustings_gst_election::{Elected, Election, Level, Mode, Name, marks};
use hustings_protocol::Effect::{Mark, Output, Send};
use hustings_protocol::{Context, EffectOf, Event, NodeId, Port, Protocol};

const LEFT: Port = Port(0);
const RIGHT: Port = Port(1);

fn name(level: u8, root: u32) -> Name {
    Name { level: Level(level), root: NodeId(root) }
}

/// The node with id 5, in a network of nine.
struct Node(Election);

impl Node {
    /// Woken by its left neighbour, which it is now testing.
    fn testing() -> Self {
        let mut node = Self(Election::new(9, Mode::Majority));
        let woken = [Send(LEFT, Hello), Send(RIGHT, Hello), Send(LEFT, Test(name(0, 5)))];
        assert_eq!(node.tell(LEFT, Hello), woken);
        node
    }

    /// Waiting for the name of the tree on its left.
    fn hooking() -> Self {
        let mut node = Self::testing();
        assert_eq!(node.tell(LEFT, Accept(name(0, 8))), [Send(LEFT, Connect { level: Level(0) })]);
        node
    }

    fn tell(&mut self, from: Port, message: Message) -> Vec<EffectOf<Election>> {
        let mut cx = Context::new(NodeId(5), 2);
        self.0.handle(Event::Message(from, message), &mut cx);
        cx.drain().collect()
    }
}

#[test]
fn a_test_is_answered_by_comparing_names() {
    let mut node = Node::testing();
    assert_eq!(node.tell(RIGHT, Test(name(0, 4))), [Send(RIGHT, Accept(name(0, 5)))]);
    assert_eq!(node.tell(RIGHT, Test(name(0, 5))), [Send(RIGHT, Reject)]);
    assert_eq!(node.tell(RIGHT, Test(name(1, 2))), []);
}

#[test]
fn a_deferred_test_is_answered_after_a_rename() {
    let mut node = Node::hooking();
    node.tell(RIGHT, Test(name(1, 8)));
    let size = Act { level: Level(1), message: hustings_act::Message::Size { size: 1 } };
    assert_eq!(
        node.tell(LEFT, Rename { name: name(1, 8), head: true }),
        [Send(LEFT, size), Send(RIGHT, Reject), Mark(marks::DEFERRED_TEST_ANSWERED)]
    );
}

#[test]
fn a_core_raises_the_level_and_makes_an_accept_stale() {
    let mut node = Node::testing();
    let rename = Rename { name: name(1, 5), head: false };
    assert_eq!(node.tell(RIGHT, Connect { level: Level(0) }), [Send(RIGHT, rename)]);
    assert_eq!(
        node.tell(LEFT, Accept(name(0, 8))),
        [Mark(marks::STALE_ACCEPT), Send(LEFT, Test(name(1, 5)))]
    );
}

#[test]
fn a_root_wins_with_a_strict_majority_unless_it_has_decided_to_hook() {
    let hooked = |size| Act { level: Level(0), message: hustings_act::Message::Size { size } };
    let wins = |mut node: Node, size| {
        node.tell(RIGHT, hooked(size)).contains(&Output(Elected { leader: NodeId(5) }))
    };
    assert!(wins(Node::testing(), 4));
    assert!(!wins(Node::testing(), 3));
    assert!(!wins(Node::hooking(), 4));
}

#[test]
fn a_node_that_learns_the_leader_passes_it_on_and_halts() {
    let (mut node, leader) = (Node::testing(), NodeId(8));
    assert_eq!(
        node.tell(LEFT, Leader { leader }),
        [Output(Elected { leader }), Send(RIGHT, Leader { leader })]
    );
    assert_eq!(node.tell(RIGHT, Leader { leader }), []);
    assert_eq!(node.tell(RIGHT, Test(name(0, 1))), []);
}

#[test]
fn a_message_from_an_old_level_is_dropped() {
    let mut node = Node::hooking();
    node.tell(LEFT, Rename { name: name(2, 8), head: true });
    let freeze = hustings_act::Message::Freeze { absorb: true };
    let level = Level(0);
    for old in [Act { level, message: freeze }, ReportEdge { level, core: true }] {
        assert_eq!(node.tell(LEFT, old), [Mark(marks::OLD_LEVEL)]);
    }
}

#[test]
fn a_second_copy_of_a_rename_does_not_count_the_node_again() {
    let (mut node, rename) = (Node::hooking(), Rename { name: name(1, 8), head: true });
    node.tell(LEFT, rename.clone());
    assert_eq!(node.tell(LEFT, rename), [Mark(marks::RULED_OUT)]);
}

#[test]
fn the_counts_messages_have_kinds_of_their_own() {
    let count = Act { level: Level(0), message: hustings_act::Message::Count };
    assert_eq!([&count, &Reject].map(|m| Election::kind(m).as_str()), ["Act.Count", "Reject"]);
}

#[test]
fn messages_and_nodes_stay_small() {
    assert!(size_of::<Message>() <= 32 && size_of::<Election>() <= 280);
}
