//! One node at a time: an event goes in, and the effects are compared.

use std::time::Duration;

use hustings_hypercube_election::{
    Epoch, ExLeader, HypercubeElection, Message, Position, Settings, Suspect, Timeout, Variant,
    marks,
};
use hustings_protocol::{Context, Effect, EffectOf, Event, NodeId, Port, Protocol};
use serde_json::json;

/// A node whose id is 100 more than its position.
struct Node(HypercubeElection, Context<HypercubeElection>);

struct Effects(Vec<EffectOf<HypercubeElection>>);

/// The nodes of a cube whose first leader is node 0.
fn cube<const N: usize>(variant: Variant, ex_leader: ExLeader) -> [Node; N] {
    let settings = Settings { variant, ex_leader, timeout: Duration::from_millis(5) };
    std::array::from_fn(|label| {
        let node = HypercubeElection::new(Position(label as u32), settings, Position(0));
        Node(node, Context::new(NodeId(100 + label as u32), N.ilog2()))
    })
}

impl Node {
    fn handle(&mut self, event: Event<HypercubeElection>) -> Effects {
        self.0.handle(event, &mut self.1);
        Effects(self.1.drain().collect())
    }

    /// Receives the first message that a neighbour sent on a port.
    fn hear(&mut self, neighbour: &Effects, port: u32) -> Effects {
        self.handle(Event::Message(Port(port), neighbour.on(port).clone()))
    }

    fn suspect(&mut self, epoch: u32) -> Effects {
        self.handle(Event::Input(Suspect { epoch: Epoch(epoch) }))
    }
}

impl Effects {
    fn messages(&self) -> impl Iterator<Item = (u32, &Message)> {
        self.0.iter().filter_map(|effect| match effect {
            Effect::Send(port, message) => Some((port.0, message)),
            _ => None,
        })
    }

    fn sent(&self) -> Vec<(u32, &str)> {
        self.messages().map(|(port, m)| (port, HypercubeElection::kind(m).as_str())).collect()
    }

    fn on(&self, port: u32) -> &Message {
        self.messages().find(|&(on, _)| on == port).expect("nothing was sent there").1
    }

    fn timers(&self) -> Vec<Timeout> {
        let set =
            |effect: &_| if let Effect::SetTimer(_, timer) = *effect { Some(timer) } else { None };
        self.0.iter().filter_map(set).collect()
    }

    fn marked(&self, path: &'static str) -> bool {
        self.0.contains(&Effect::Mark(path))
    }
}

#[test]
fn a_million_nodes_and_their_messages_stay_small() {
    assert!(size_of::<HypercubeElection>() <= 112, "{}", size_of::<HypercubeElection>());
    assert!(size_of::<Message>() <= 32, "{}", size_of::<Message>());
}

#[test]
fn only_the_first_and_the_last_step_are_guarded_and_the_others_are_repeated() {
    let [_, mut one, _, mut three, ..] = cube::<8>(Variant::Paper, ExLeader::Relay);
    let start = one.handle(Event::Start);
    assert_eq!((start.sent().len(), start.timers().len()), (3, 2));
    assert_eq!(three.hear(&start, 1).sent(), [(2, "Election"), (0, "Auth")]);
    assert_eq!(three.hear(&start, 1).sent(), [], "a duplicate");
}

#[test]
fn auth_wakes_a_node_that_missed_its_election() {
    let [_, mut one, mut two, mut three, ..] = cube::<8>(Variant::Paper, ExLeader::Relay);
    let woken = two.hear(&three.hear(&one.handle(Event::Start), 1), 0);
    assert_eq!(woken.sent(), [(2, "Election")]);
    assert!(woken.marked(marks::AUTH_STANDS_IN));
}

#[test]
fn an_ack_cancels_its_timer_and_brings_the_partners_id() {
    let [_, mut one, _, mut three] = cube(Variant::Paper, ExLeader::Relay);
    let start = one.handle(Event::Start);
    let acked = one.hear(&three.hear(&start, 1), 1);
    assert_eq!(acked.0[0], Effect::CancelTimer(start.timers()[1]));
    assert_eq!(acked.sent(), [(0, "Exchange")]);
    assert_eq!(
        json!(acked.on(0)),
        json!({"step": 1, "epoch": 1, "best": {"id": 103, "position": 3}})
    );
}

#[test]
fn a_timeout_sends_a_copy_round_the_link_and_a_late_ack_still_counts() {
    let [mut zero, mut one, mut two, mut three] = cube(Variant::Paper, ExLeader::Relay);
    let start = one.handle(Event::Start);
    let late_ack = three.hear(&start, 1);

    let out = one.handle(Event::Timer(start.timers()[1]));
    assert_eq!((out.sent(), out.timers()), (vec![(0, "Election")], vec![]));
    let asleep = zero.0.clone();
    let answer = three.hear(&two.hear(&zero.hear(&out, 0), 1), 0);
    assert_eq!(zero.0, asleep, "a relay does not look at the message");
    assert_eq!(json!(answer.on(0))["of"], "Election");
    assert_eq!(json!(answer.on(0))["detour"], "out");
    assert_eq!(
        format!("{:?}", answer.on(0)),
        r#"Ack { of: "Election", step: Link(2), detour: Out, epoch: 1, best: id 103 at 3 }"#
    );

    let counted = one.hear(&late_ack, 1);
    assert_eq!(counted.sent(), [(0, "Exchange")]);
    assert!(counted.marked(marks::LATE_ACK));
}

#[test]
fn an_ex_leader_starts_nothing_and_offers_no_id() {
    let [mut zero, mut one, ..] = cube::<4>(Variant::Paper, ExLeader::Relay);
    assert_eq!(zero.handle(Event::Start).0, []);
    zero.1 = Context::new(NodeId(999), 2);
    assert_eq!(json!(zero.hear(&one.handle(Event::Start), 0).on(0))["best"]["id"], 101);
}

#[test]
fn only_a_suspicion_of_the_leader_that_a_node_follows_starts_an_election() {
    let [_, mut one, ..] = cube::<4>(Variant::Paper, ExLeader::Relay);
    assert_eq!(one.suspect(1).0, [], "a leader that it has not heard of");
    assert_eq!(one.suspect(0).sent().len(), 2);
    assert_eq!(one.suspect(0).0, [], "a leader that it has given up already");
    assert_eq!(one.suspect(1).0, [], "a leader that is not elected yet");
}

#[test]
fn a_new_election_cancels_the_old_timers_and_ignores_the_old_messages() {
    let [mut zero, mut one, mut two, mut three] = cube(Variant::Rings, ExLeader::Relay);
    let woken = zero.hear(&one.handle(Event::Start), 0);
    let scan = Effects(woken.0[1..].to_vec());
    let scanned = two.hear(&three.hear(&one.hear(&scan, 0), 1), 0);
    let tour = zero.hear(&scanned, 1);
    let Effect::Output(elected) = one.hear(&tour, 0).0[0] else { panic!("no decision") };
    assert_eq!(json!(elected), json!({"leader": 103, "position": 3, "epoch": 1}));

    let again = one.suspect(1);
    assert_eq!(json!(again.on(0))["failed_winners"], json!([3]));
    assert_eq!(zero.hear(&again, 0).0[0], Effect::CancelTimer(tour.timers()[0]));
    assert_eq!(zero.hear(&scanned, 1).0, [Effect::Mark(marks::STALE_MESSAGE)]);
}

#[test]
fn a_head_whose_ring_is_broken_asks_each_member_along_every_path() {
    let [mut zero, mut one, ..] = cube::<8>(Variant::Rings, ExLeader::Relay);
    let woken = zero.hear(&one.handle(Event::Start), 0);
    assert_eq!(woken.sent(), [(0, "Ack"), (0, "Scan")]);
    let sprayed = zero.handle(Event::Timer(woken.timers()[0]));
    assert_eq!(sprayed.sent().iter().filter(|(_, kind)| *kind == "Ask").count(), 7 * 3);
    assert_eq!(one.hear(&sprayed, 0).sent(), [(0, "Report"), (1, "Report"), (2, "Report")]);
}

#[test]
fn a_message_for_a_crashed_ex_leader_goes_to_its_stand_in_by_two_paths() {
    let [_, mut one, mut two, mut three, ..] = cube::<8>(Variant::Paper, ExLeader::Silent);
    let start = two.handle(Event::Start);
    let routes: Vec<_> =
        start.messages().map(|(port, m)| (port, json!(m)["route"]["to"].clone())).collect();
    assert_eq!(routes, [(0, json!(null)), (0, json!(0)), (2, json!(0)), (2, json!(null))]);

    let relayed = three.hear(&Effects(start.0[2..].to_vec()), 0);
    assert_eq!(relayed.sent(), [(1, "Election")]);
    assert!(one.hear(&relayed, 1).marked(marks::STAND_IN));
}

#[test]
fn a_suspicion_is_written_with_its_epoch() {
    let read = serde_json::from_value::<Suspect>;
    assert_eq!(read(json!({"suspect": 2})).unwrap(), Suspect { epoch: Epoch(2) });
    assert!(read(json!({"epoch": 2})).is_err());
}
