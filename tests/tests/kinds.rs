//! The kind of a message, in each of serde's representations.

use std::collections::BTreeMap;

use hustings::{Context, Event, Experiment, Kind, Never, Protocol, Result, Scenario, json};
use serde::Serialize;

fn kind(message: impl Serialize) -> &'static str {
    Kind::of(&message).as_str()
}

#[derive(Clone, Debug, Serialize)]
struct Ballot {
    name: String,
}

fn ballot() -> Ballot {
    Ballot { name: "text".to_owned() }
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type")]
enum Internal {
    Ping,
    Vote {
        term: u8,
    },
    #[serde(rename = "nay")]
    Refuse {
        term: u8,
    },
    Wraps(Ballot),
    Table(BTreeMap<u8, u8>),
    Flat {
        #[serde(flatten)]
        ballot: Ballot,
    },
}

#[derive(Serialize)]
#[serde(tag = "t", content = "c", rename_all = "snake_case")]
enum Adjacent {
    PingAll,
    Pair(u8, u8),
    Vote { term: u8 },
}

#[derive(Serialize)]
enum Plain {
    Hello,
}

#[derive(Serialize)]
struct Envelope<T> {
    first: T,
}

#[derive(Serialize)]
struct Flattened<T> {
    from: &'static str,
    #[serde(flatten)]
    rest: T,
}

#[test]
fn a_tag_is_the_kind() {
    let internal = [
        Internal::Ping,
        Internal::Vote { term: 1 },
        Internal::Refuse { term: 1 },
        Internal::Wraps(ballot()),
        Internal::Table([(1, 2)].into()),
        Internal::Flat { ballot: ballot() },
    ];
    assert_eq!(internal.map(kind), ["Ping", "Vote", "nay", "Wraps", "Table", "Flat"]);
    let adjacent = [Adjacent::PingAll, Adjacent::Pair(1, 2), Adjacent::Vote { term: 1 }];
    assert_eq!(adjacent.map(kind), ["ping_all", "pair", "vote"]);
}

#[test]
fn a_flattened_tag_is_the_kind_and_without_one_the_struct_is() {
    assert_eq!(kind(Flattened { from: "a", rest: Internal::Ping }), "Ping");
    assert_eq!(kind(Flattened { from: "a", rest: Adjacent::Pair(1, 2) }), "pair");
    assert_eq!(kind(Flattened { from: "a", rest: ballot() }), "Flattened");
    assert_eq!(kind(Box::new(Flattened { from: "a", rest: json!({"k": "v"}) })), "Flattened");
}

#[test]
fn an_untagged_or_transparent_wrapper_has_the_kind_of_what_it_wraps() {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Untagged {
        Peer(Internal),
        Client(Ballot),
    }
    #[derive(Serialize)]
    #[serde(transparent)]
    struct Transparent(Internal);

    assert_eq!(
        [Untagged::Peer(Internal::Ping), Untagged::Client(ballot())].map(kind),
        ["Ping", "Ballot"]
    );
    assert_eq!(kind(Transparent(Internal::Ping)), "Ping");
}

#[test]
fn a_field_is_not_taken_for_a_tag() {
    assert_eq!(kind(ballot()), "Ballot");
    assert_eq!(kind(Envelope { first: "text" }), "Envelope");
    assert_eq!(kind(Envelope { first: Box::<str>::from("text") }), "Envelope");
    assert_eq!(kind(Envelope { first: Plain::Hello }), "Envelope");
    assert_eq!(kind(Envelope { first: Internal::Ping }), "Envelope");
    assert_eq!(kind(BTreeMap::from([("type", "text")])), "Message");
    assert_eq!(kind(json!({ "type": "text" })), "Message");
}

#[test]
fn a_trigger_fires_on_a_tag() -> Result<()> {
    struct Voter;

    impl Protocol for Voter {
        type Message = Internal;
        type Input = Never;
        type Output = Never;
        type Timer = Never;

        fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
            if let Event::Start = event {
                cx.broadcast(Internal::Vote { term: 1 });
            }
        }
    }

    let scenario = Scenario::on("path:2")?.fault("cut all on Vote")?;
    let report = Experiment::new("voter", |_| Voter).run(&scenario)?;
    assert!(report.faults[0].hit > 0 && report.messages.by_kind.contains_key("Vote"), "{report}");
    Ok(())
}
