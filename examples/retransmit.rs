//! Stop and wait: a sender repeats each line until it is acknowledged, so that a link which loses,
//! copies and reorders still delivers every line once and in order.
//!
//!     cargo run --example retransmit

use std::collections::VecDeque;
use std::time::Duration;

use hustings::{Blocking, Cluster, Context, Event, Port, Protocol, Scenario};

const PEER: Port = Port(0);
const PATIENCE: Duration = Duration::from_millis(25);

/// Either end of the link. An input is a line to send, and an output is a line received.
#[derive(Default)]
struct Endpoint {
    unacknowledged: VecDeque<String>,
    sending: u64,
    expecting: u64,
}

#[derive(Clone, Debug, serde::Serialize)]
enum Message {
    Data { number: u64, line: String },
    Ack { number: u64 },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Resend;

impl Protocol for Endpoint {
    type Message = Message;
    type Input = String;
    type Output = String;
    type Timer = Resend;

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Start => {}
            Event::Input(line) => {
                self.unacknowledged.push_back(line);
                if self.unacknowledged.len() == 1 {
                    self.transmit(cx);
                }
            }
            Event::Timer(Resend) => self.transmit(cx),
            Event::Message(_, Message::Data { number, line }) => {
                // A repeat is acknowledged too, since it may be the first Ack that was lost.
                cx.send(PEER, Message::Ack { number });
                if number == self.expecting {
                    self.expecting += 1;
                    cx.output(line);
                }
            }
            Event::Message(_, Message::Ack { number }) if number == self.sending => {
                cx.cancel_timer(Resend);
                self.unacknowledged.pop_front();
                self.sending += 1;
                self.transmit(cx);
            }
            Event::Message(_, Message::Ack { .. }) => {}
        }
    }
}

impl Endpoint {
    fn transmit(&self, cx: &mut Context<Self>) {
        if let Some(line) = self.unacknowledged.front() {
            cx.send(PEER, Message::Data { number: self.sending, line: line.clone() });
            cx.set_timer(PATIENCE, Resend);
        }
    }
}

const LINES: [&str; 3] = ["ready", "steady", "go"];

/// A link with these faults, and with alice told to send the lines.
fn link(seed: u64, faults: &[&str]) -> hustings::Result<Blocking<Endpoint>> {
    let scenario = Scenario::on("links:alice-bob")?.seed(seed);
    let mut cluster = Cluster::new(&scenario, |_| Endpoint::default())?.with_trace()?.blocking();
    for &fault in faults {
        cluster.inject(fault)?;
    }
    for line in LINES {
        cluster.input("alice", line.to_owned())?;
    }
    Ok(cluster)
}

fn main() -> hustings::Result<()> {
    let mut cluster = link(1, &["lose 40% all"])?;
    cluster.run()?;
    print!("{}", cluster.trace().transcript());
    Ok(())
}

#[test]
fn the_example_runs() -> hustings::Result<()> {
    main()
}

#[test]
fn every_line_arrives_once_and_in_order() -> hustings::Result<()> {
    for seed in 0..50 {
        let mut cluster = link(seed, &["lose 40% all", "duplicate 30% all", "reorder all"])?;
        cluster.run()?;
        assert_eq!(cluster.outputs_of("bob"), LINES, "seed {seed}");
    }
    Ok(())
}

#[test]
fn a_lost_ack_costs_one_repeat() -> hustings::Result<()> {
    let mut cluster = link(0, &["cut bob -> alice on Ack#2 for 1ms"])?;
    let report = cluster.run()?;
    assert_eq!(cluster.outputs_of("bob"), LINES);
    assert_eq!((report.faults[0].hit, report.messages.by_kind["Data"]), (1, 4));
    Ok(())
}
