//! Questions that a test asks of a trace.

use std::time::Duration;

use hustings_trace::Message;
use proptest::prelude::*;

use crate::runs::{precedes, runs};
use crate::{FIXTURE, config, open};

fn numbers<'a>(messages: impl Iterator<Item = &'a Message>) -> Vec<u64> {
    messages.map(|message| message.number).collect()
}

#[test]
fn sends_leave_out_copies_and_receipts_count_them() {
    let trace = open(FIXTURE);
    assert_eq!(numbers(trace.sends("Prepare")), [0, 2, 3]);
    assert_eq!(numbers(trace.sends("Vote")), [4, 5]);
    assert_eq!(trace.sends("Vo").count(), 0);
    assert_eq!(numbers(trace.sent_by("Oslo")), [0, 2, 3, 6]);
    assert_eq!(numbers(trace.received_by("b")), [0, 1, 6]);
}

#[test]
fn a_message_knows_its_body_and_its_fate() {
    let trace = open(FIXTURE);
    let [.., lost, _, held, commit] = trace.messages() else { panic!() };
    assert_eq!((lost.delivered, lost.dropped.as_deref()), (None, Some("crash")));
    assert_eq!((held.delivered, held.dropped.as_deref()), (None, None));
    assert_eq!(commit.body()["votes"][0], 17);
    assert_eq!((&*commit.from, &*commit.to), ("a", "b"));
    assert_eq!(commit.delivered.unwrap().time(), Duration::from_millis(14));
    assert_eq!(trace.checks().unwrap()[0].node.as_deref(), Some("b"));
}

#[test]
fn only_a_delivered_message_leads_anywhere() {
    let trace = open(FIXTURE);
    let commit = trace.outputs_of("b").next().unwrap();
    assert_eq!(commit.value()["decision"], "commit");
    assert!(trace.led_to(trace.sends("Vote.Yes").next().unwrap().sent, commit.at));
    assert!(!trace.led_to(trace.sends("Vote.No").next().unwrap().sent, commit.at));
}

#[test]
#[should_panic = r#"no node with the name or label "e""#]
fn a_mistyped_node_cannot_pass_a_test() {
    let _ = open(FIXTURE).received_by("e");
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn led_to_agrees_with_vector_clocks(run in runs()) {
        let trace = run.trace();
        let moments: Vec<_> = trace.messages().iter().flat_map(|message| {
            let (sent, delivered) = run.clocks[&message.number];
            message.delivered.zip(delivered).into_iter().chain([(message.sent, sent)])
        }).collect();
        for &(a, clock_a) in &moments {
            for &(b, clock_b) in &moments {
                prop_assert_eq!(trace.led_to(a, b), precedes(clock_a, clock_b));
            }
        }
    }
}
