//! What `Foreign` makes of a `Debug` text.

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Debug};
use std::net::SocketAddr;
use std::time::Duration;

use hustings_protocol::{Foreign, Kind};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::Serialize;
use serde_json::{Value, json};

/// Prints what it is told to, as a type with a `Debug` of its own does.
struct Printed(String);

impl Debug for Printed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn printed(text: &str) -> Printed {
    Printed(text.to_owned())
}

/// The kind, and the body that a trace shows.
fn read(value: impl Debug) -> (&'static str, Value) {
    let kind = Kind::of(&Foreign(&value)).as_str();
    (kind, serde_json::to_value(Foreign(&value)).unwrap()[kind].take())
}

fn encoded(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).unwrap()
}

#[derive(Clone, Debug, Serialize)]
enum Theirs {
    Hello,
    Put { key: String, version: u64, change: i32, bytes: Vec<u8>, is_last: bool },
}

#[test]
fn a_kind_is_a_variant_or_a_field_that_tells_the_type_or_else_the_types_name() {
    for (text, kind) in [
        ("Ping", "Ping"),
        ("Ping(3, 4)", "Ping"),
        ("Printed { to: 1 }", "Printed"),
        ("Printed { to: 1, msg_type: Append }", "Append"),
        ("Printed { payload: Some(Vote(Ballot { n: 1 })) }", "Vote"),
        ("Printed { payload: None, prototype: Big }", "Printed"),
        ("Paxos(Envelope { from: 1, msg: Prepare(Prepare { n: 2 }) })", "Paxos.Prepare"),
        ("msg_type: MsgAppend to: 2", "MsgAppend"),
        ("", "Printed"),
    ] {
        assert_eq!(Kind::of(&Foreign(printed(text))).as_str(), kind, "{text}");
    }
    assert_eq!(Kind::of(&Foreign(Box::new(Theirs::Hello))).as_str(), "Hello");
    assert_eq!(Kind::of(&Foreign(vec![1, 2])).as_str(), "Message");
}

#[test]
fn a_body_has_the_fields() {
    assert_eq!(read(Theirs::Hello).1, json!({}));
    let address: SocketAddr = ([10, 0, 0, 1], 80).into();
    let mixed = (address, Duration::from_millis(1500), Some('\''), None::<u8>, -2.5, u128::MAX);
    assert_eq!(
        read(mixed).1,
        json!(["10.0.0.1:80", "1.5s", "\\'", null, -2.5, u128::MAX.to_string()])
    );
    assert_eq!(read(BTreeMap::from([("a", [1]), ("b", [2])])).1, json!({"a": [1], "b": [2]}));
    assert_eq!(read(printed("Part { a: b\"x\", .. }")).1, json!({"a": "x"}));
    assert_eq!(read(printed("<a (broken> text")).1, json!("<a (broken> text"));
}

#[test]
fn protobufs_text_format_is_read_too() {
    let message = printed(r#"to: 2 entries {index: 1} entries {index: 2 data: "\001a"} last {}"#);
    let entries = json!([{"index": 1}, {"index": 2, "data": "\\001a"}]);
    assert_eq!(read(message).1, json!({"to": 2, "entries": entries, "last": {}}));
    assert_eq!(encoded(&Foreign(printed(r#"data: "\001\x02\n""#))).len(), 1 + 1 + 3);
}

#[test]
fn values_are_told_apart_by_their_text() {
    let timers = HashSet::from([Foreign(0.5), Foreign(0.5), Foreign(1.5)]);
    assert_eq!(timers.len(), 2);
    assert_ne!(encoded(&Foreign(printed("A(Up)"))), encoded(&Foreign(printed("A(Down)"))));
}

#[test]
fn deep_nesting_is_kept_as_text() {
    let text = "[".repeat(100_000) + &"]".repeat(100_000);
    assert_eq!(read(printed(&text)).1, json!(text));
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_derived_debug_gives_what_serde_would(
        key in "[ -~\n]{0,20}",
        (version, change, bytes, is_last) in any::<(u64, i32, Vec<u8>, bool)>(),
    ) {
        let put = Theirs::Put { key, version, change, bytes, is_last };
        prop_assert_eq!(json!(Foreign(&put)), json!(put));
        prop_assert!(encoded(&Foreign(&put)).len().abs_diff(encoded(&put).len()) <= 2);
    }

    #[test]
    fn any_text_can_be_written(text in r#"([\[\](){},:"'\\ ]|[aBx0é]|Some|\.\.){0,24}"#) {
        prop_assert!(!read(printed(&text)).0.is_empty());
        prop_assert!(!encoded(&Foreign(printed(&text))).is_empty());
    }
}
