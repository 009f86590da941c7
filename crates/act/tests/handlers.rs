//! One node on its own: an event goes in, and the effects are compared.

use hustings_act::Message::{self, *};
use hustings_act::{Act, Alpha, Estimate, Join, marks};
use hustings_protocol::Effect::{Mark, Output, Send};
use hustings_protocol::{Context, EffectOf, Event, NodeId, Port, Protocol};

const UP: Port = Port(0);
const DOWN: Port = Port(1);
const JOIN: Event<Act> = Event::Input(Join { parent: UP });

fn feed(node: &mut Act, event: Event<Act>) -> Vec<EffectOf<Act>> {
    let mut cx = Context::new(NodeId(1), 3);
    node.handle(event, &mut cx);
    cx.drain().collect()
}

fn tell(node: &mut Act, from: Port, message: Message) -> Vec<EffectOf<Act>> {
    feed(node, Event::Message(from, message))
}

fn leaf() -> Act {
    let mut leaf = Act::leaf(Alpha::QUARTER);
    assert_eq!(feed(&mut leaf, JOIN), [Send(UP, Size { size: 1 })]);
    leaf
}

fn root() -> Act {
    let mut root = Act::root(Alpha::QUARTER);
    assert_eq!(feed(&mut root, Event::Start), [Output(Estimate { estimate: 1 })]);
    root
}

fn echo_of_a_leaf() -> Message {
    let mut leaf = leaf();
    tell(&mut leaf, UP, Freeze { absorb: false });
    match tell(&mut leaf, UP, Count).pop() {
        Some(Send(UP, echo @ CountEcho(_))) => echo,
        other => panic!("a leaf answered Count with {other:?}"),
    }
}

/// A node whose Freeze is out to its one child.
fn merging(mut head: Act) -> Act {
    let effects = tell(&mut head, DOWN, Size { size: 1 });
    assert!(effects.contains(&Send(DOWN, Freeze { absorb: false })), "{effects:?}");
    head
}

/// A root that has absorbed its one child.
fn pair() -> Act {
    let mut root = merging(root());
    assert_eq!(tell(&mut root, DOWN, FreezeEcho), [Send(DOWN, Count)]);
    let defreeze = Defreeze { size: 2, alpha: Alpha::QUARTER };
    assert_eq!(tell(&mut root, DOWN, echo_of_a_leaf()), [Send(DOWN, defreeze)]);
    root
}

#[test]
fn an_event_that_makes_no_sense_changes_nothing() {
    let (outside, unstarted) = (Act::leaf(Alpha::QUARTER), Act::root(Alpha::QUARTER));
    for (node, event) in [
        (leaf(), Event::Input(Join { parent: DOWN })),
        (leaf(), Event::Start),
        (root(), JOIN),
        (root(), Event::Start),
        (unstarted, JOIN),
        (outside.clone(), Event::Start),
        (outside, Event::Input(Join { parent: Port(3) })),
    ] {
        let mut after = node.clone();
        assert_eq!(feed(&mut after, event), []);
        assert_eq!(after, node);
    }
}

#[test]
fn a_child_that_joins_before_its_parent_is_not_lost() {
    let (mut late, mut punctual) = (Act::leaf(Alpha::QUARTER), leaf());
    assert_eq!(tell(&mut late, DOWN, Size { size: 1 }), []);
    feed(&mut late, JOIN);
    tell(&mut punctual, DOWN, Size { size: 1 });
    assert_eq!(late, punctual);
}

#[test]
fn a_hooked_head_merges_only_under_its_limit() {
    let mut head = leaf();
    assert_eq!(tell(&mut head, DOWN, Size { size: 1 }), []);
    assert_eq!(tell(&mut head, UP, Limit { limit: 1 }), []);
    assert_eq!(tell(&mut head, UP, Limit { limit: 2 }), [Send(DOWN, Freeze { absorb: false })]);
}

#[test]
fn a_head_finishes_its_own_merge_before_it_is_absorbed() {
    let mut head = leaf();
    tell(&mut head, UP, Limit { limit: 2 });
    let mut head = merging(head);
    assert_eq!(tell(&mut head, UP, Freeze { absorb: false }), [Mark(marks::FREEZE_MEETS_MERGE)]);
    tell(&mut head, DOWN, FreezeEcho);
    assert_eq!(
        tell(&mut head, DOWN, echo_of_a_leaf()),
        [
            Send(DOWN, Defreeze { size: 2, alpha: Alpha::QUARTER }),
            Send(DOWN, Freeze { absorb: false })
        ]
    );
}

#[test]
fn weight_that_meets_a_merge_is_left_to_the_count() {
    let mut root = merging(root());
    assert_eq!(tell(&mut root, DOWN, Size { size: 2 }), [Mark(marks::SIZE_CROSSES_FREEZE)]);
    let report = Report { passed: 1, size: 1 };
    assert_eq!(tell(&mut root, DOWN, report), [Mark(marks::REPORT_MEETS_MERGE)]);
}

#[test]
fn a_report_raises_the_estimate_and_may_start_a_merge() {
    assert_eq!(
        tell(&mut pair(), DOWN, Report { passed: 3, size: 2 }),
        [Send(DOWN, Freeze { absorb: true }), Output(Estimate { estimate: 5 })]
    );
}

#[test]
fn a_second_echo_from_one_child_does_not_stand_in_for_another() {
    let mut root = pair();
    tell(&mut root, Port(2), Size { size: 1 });
    assert_eq!(tell(&mut root, DOWN, FreezeEcho), []);
    assert_eq!(tell(&mut root, DOWN, FreezeEcho), [Mark(marks::RULED_OUT)]);
}

#[test]
fn a_report_from_before_the_last_merge_weighs_nothing() {
    assert_eq!(tell(&mut pair(), DOWN, Report { passed: 1, size: 1 }), [Mark(marks::RULED_OUT)]);
}

#[test]
fn messages_and_nodes_stay_small() {
    assert!(size_of::<Message>() <= 24 && size_of::<Act>() <= 192);
}
