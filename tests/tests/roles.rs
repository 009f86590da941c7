//! Nodes of different types in one cluster.

use std::time::Duration;

use hustings::{
    AsyncContext, AsyncNode, Cluster, Context, Event, Experiment, Foreign, Kind, Never,
};
use hustings::{Protocol, Result, Role2, Role3, Scenario};

/// Answers each message with how many it has had, and remembers that through a crash.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Server(u32);

impl Protocol for Server {
    type Message = u32;
    type Input = Never;
    type Output = u32;
    type Timer = Never;

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        if let Event::Message(from, _) = event {
            self.0 += 1;
            cx.send(from, self.0);
        }
    }

    fn kind(_: &u32) -> Kind<'_> {
        Kind::Fixed("Ticket")
    }

    fn recover(&mut self, crashed: Self) {
        *self = crashed;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Client(Option<u32>);

impl Protocol for Client {
    type Message = u32;
    type Input = Never;
    type Output = u32;
    type Timer = Never;

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Start => cx.broadcast(0),
            Event::Message(_, ticket) => self.0 = Some(ticket),
        }
    }
}

/// Asks after 20 ms, with a timer that is not `Hash`.
struct LateClient;

impl Protocol for LateClient {
    type Message = u32;
    type Input = Never;
    type Output = u32;
    type Timer = Foreign<f32>;

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Start => cx.set_timer(Duration::from_millis(20), Foreign(0.25)),
            Event::Timer(_) => cx.broadcast(0),
            Event::Message(_, ticket) => cx.output(ticket),
        }
    }
}

#[test]
fn handlers_and_an_async_node_share_a_cluster_and_each_recovers_in_its_own_way() -> Result<()> {
    let client = |cx: AsyncContext<u32, Never, u32>| async move {
        cx.output(cx.request(cx.neighbours()[0], 0, Some).await);
    };
    let scenario = Scenario::on("star:3")?.latency("1ms")?.fault("crash 0 at 10ms for 1ms")?;
    let cluster = Cluster::new(&scenario, move |site| match site.node.index() {
        0 => Role3::A(Server::default()),
        1 => Role3::B(AsyncNode::new(client)),
        _ => Role3::C(LateClient),
    })?;
    let mut cluster = cluster.with_trace()?.blocking();
    cluster.run_until_quiet()?;
    assert_eq!([cluster.outputs_of(1), cluster.outputs_of(2)], [[1], [2]]);
    assert_eq!([0, 2].map(|node| cluster.node(node).get()), [Some(&Server(2)), None]);
    assert_eq!(cluster.messages().by_kind["Ticket"], 4);
    let text = cluster.trace().transcript();
    assert!(text.contains("timer 0.25"), "{text}");
    Ok(())
}

#[test]
fn roles_can_be_explored() -> Result<()> {
    const { assert!(!Context::<Role2<Server, Client>>::USES_TIME) };
    let scenario = Scenario::on("star:4")?;
    let tickets = Experiment::new("tickets", |site| match site.node.index() {
        0 => Role2::A(Server::default()),
        _ => Role2::B(Client::default()),
    })
    .explorable();
    let check = |holds: fn(&[u32]) -> bool| {
        let tickets = tickets.clone().finally("tickets", move |outcome| {
            let all: Vec<_> = outcome.nodes().filter_map(|(_, it)| it.get::<Client>()?.0).collect();
            if holds(&all) { Ok(()) } else { Err(format!("they are {all:?}")) }
        });
        hustings::explore(&tickets, &scenario)
    };
    check(|all| all.iter().sum::<u32>() == 6)?;
    assert!(check(|all| all != [3, 1, 2]).unwrap_err().to_string().contains("[3, 1, 2]"));
    Ok(())
}

#[test]
#[should_panic(expected = "is no role of")]
fn asking_for_a_role_that_no_node_can_have_is_a_mistake() {
    let nested: Role2<Client, Role2<Server, Client>> = Role2::B(Role2::A(Server::default()));
    nested.get::<Server>();
}

#[test]
#[should_panic(expected = "leaves fields out")]
fn foreign_values_that_hide_fields_are_not_taken_for_equal() {
    let hidden = || std::fmt::from_fn(|f| f.debug_struct("Key").finish_non_exhaustive());
    _ = hustings::Foreign(hidden()) == hustings::Foreign(hidden());
}
