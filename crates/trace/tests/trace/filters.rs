//! What each filter keeps, and what it refuses.

use std::time::Duration;

use hustings_trace::{Filter, Format, Trace};
use proptest::prelude::*;

use crate::runs::{precedes, rally, runs};
use crate::{FIXTURE, config, open, strings};

fn ms(millis: u64) -> Option<Duration> {
    Some(Duration::from_millis(millis))
}

fn past(msg: u64) -> Filter {
    Filter { past: Some(msg), ..Filter::default() }
}

/// The messages whose delivery a filter keeps, in order of number.
fn received(trace: &Trace, filter: &Filter) -> Vec<u64> {
    let text = trace.transcript_of(filter).unwrap();
    let receipts = text.lines().filter(|line| line.contains(" receives "));
    let number = |line: &str| line[line.rfind('#').unwrap() + 1..line.len() - 1].parse().unwrap();
    let mut numbers: Vec<_> = receipts.map(number).collect();
    numbers.sort();
    numbers
}

#[test]
fn nodes_kinds_and_times_each_narrow_the_transcript() {
    let (trace, all) = (open(FIXTURE), Filter::default);
    assert_eq!(received(&trace, &all()), [0, 1, 2, 4, 6]);
    assert_eq!(received(&trace, &Filter { nodes: strings(&["Athens"]), ..all() }), [2]);
    assert_eq!(received(&trace, &Filter { kinds: strings(&["Vote", "Commit"]), ..all() }), [4, 6]);
    assert_eq!(received(&trace, &Filter { since: ms(5), until: ms(7), ..all() }), [2, 4]);
    let both = Filter { nodes: strings(&["b"]), kinds: strings(&["Prepare"]), ..all() };
    assert_eq!(received(&trace, &both), [0, 1]);
}

#[test]
fn an_id_that_is_another_nodes_label_needs_a_prefix() {
    let trace = open(&FIXTURE.replace("Athens", "b"));
    let of = |node| Filter { nodes: strings(&[node]), ..Filter::default() };
    let error = trace.transcript_of(&of("b")).unwrap_err().to_string();
    assert!(error.contains("write `id:b` or `label:b`"), "{error}");
    for (text, name) in [("id:b", "Lisbon"), ("label:b", "c"), ("label:d", "d")] {
        assert_eq!(received(&trace, &of(text)), received(&trace, &of(name)), "{text}");
    }
    assert!(trace.transcript_of(&of("label:a")).is_err());
}

#[test]
fn outputs_and_faults_can_be_shown_alone() {
    let filter = Filter { outputs: true, ..Filter::default() };
    let text = open(FIXTURE).transcript_of(&filter).unwrap();
    let count = |word| text.lines().filter(|line| line.contains(word)).count();
    assert_eq!([" outputs ", " fault ", "the run fails", "ms  "].map(count), [2, 4, 1, 7]);
}

#[test]
fn a_past_holds_only_what_could_have_led_to_its_message() {
    insta::assert_snapshot!(open(FIXTURE).transcript_of(&past(6)).unwrap());
}

#[test]
fn a_past_is_followed_through_a_long_trace() {
    assert!(received(&rally(40_000, "null"), &past(35_000)).into_iter().eq(0..=35_000));
}

#[test]
fn what_the_trace_lacks_is_named_and_nothing_is_written() {
    let trace = open(&FIXTURE.replace("Athens", "Oslo"));
    let all = Filter::default;
    for (filter, message) in [
        (Filter { nodes: strings(&["a", "Rome"]), ..all() }, r#"name or label "Rome""#),
        (Filter { nodes: strings(&["Oslo"]), ..all() }, "one of their names: a, c"),
        (
            Filter { kinds: strings(&["Commit", "Ack"]), ..all() },
            r#""Ack"; its kinds are: Commit, Prepare, Vote.No, Vote.Yes"#,
        ),
        (Filter { since: ms(2), until: ms(1), ..all() }, "ends at 1ms, before it begins at 2ms"),
        (past(7), "no message #7"),
    ] {
        let mut out = Vec::new();
        let error = trace.export(Format::Text, &filter, &mut out).unwrap_err().to_string();
        assert!(error.contains(message) && out.is_empty(), "{error}");
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_past_agrees_with_vector_clocks(run in runs()) {
        let trace = run.trace();
        for (&msg, &(sent, _)) in &run.clocks {
            let expected = run.clocks.iter().filter(|&(&other, &(_, delivered))| {
                delivered.is_some_and(|delivered| other == msg || precedes(delivered, sent))
            });
            prop_assert_eq!(
                received(&trace, &past(msg)),
                Vec::from_iter(expected.map(|(&n, _)| n))
            );
        }
    }
}
