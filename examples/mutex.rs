//! Ricart and Agrawala's mutual exclusion, with a bug that a single run does not show.
//!
//!     cargo run --example mutex -- run
//!     cargo run --example mutex -- sweep --chaos
//!     cargo run --example mutex -- sweep --chaos --set fixed=true
//!
//! A node that wants the lock takes a ticket and asks all the others. Each grants at once, unless
//! it holds the lock or waits with a lower ticket: then it grants when it is done.

use std::time::Duration;

use hustings::{
    Allowance, Context, Event, Experiment, Model, Never, NodeId, Observed, Outcome, Port, Protocol,
    Verb, Verdict,
};

const WORK: Duration = Duration::from_millis(2);

#[derive(Default)]
struct Node {
    is_fixed: bool,
    highest_number: u64,
    /// From asking until leaving.
    ticket: Option<Ticket>,
    missing_grants: u32,
    deferred: Vec<Port>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
struct Ticket {
    number: u64,
    id: NodeId,
}

#[derive(Clone, Debug, serde::Serialize)]
enum Message {
    Request(Ticket),
    Grant,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
enum Lock {
    Taken,
    Released,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Done;

impl Protocol for Node {
    type Message = Message;
    type Input = Never;
    type Output = Lock;
    type Timer = Done;

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Start => {
                let ticket = Ticket { number: self.highest_number + 1, id: cx.id() };
                (self.ticket, self.missing_grants) = (Some(ticket), cx.degree());
                cx.broadcast(Message::Request(ticket));
                self.enter_if_granted(cx);
            }
            Event::Message(port, Message::Request(theirs)) => self.answer(port, theirs, cx),
            Event::Message(_, Message::Grant) => {
                self.missing_grants -= 1;
                self.enter_if_granted(cx);
            }
            Event::Timer(Done) => {
                self.ticket = None;
                cx.output(Lock::Released);
                self.deferred.drain(..).for_each(|port| cx.send(port, Message::Grant));
            }
        }
    }
}

impl Node {
    fn answer(&mut self, port: Port, theirs: Ticket, cx: &mut Context<Self>) {
        // The bug: a node that does not want the lock sees no reason to note the number. Its own
        // ticket may then be lower than one that it has already granted.
        if self.ticket.is_some() || self.is_fixed {
            self.highest_number = self.highest_number.max(theirs.number);
        }
        match self.ticket {
            Some(mine) if self.missing_grants == 0 || mine < theirs => {
                cx.mark("a request is deferred");
                self.deferred.push(port);
            }
            _ => cx.send(port, Message::Grant),
        }
    }

    fn enter_if_granted(&self, cx: &mut Context<Self>) {
        if self.missing_grants == 0 {
            cx.output(Lock::Taken);
            cx.set_timer(WORK, Done);
        }
    }
}

fn mutex() -> Experiment<Node> {
    Experiment::with_settings(|settings| {
        let is_fixed = settings.get("fixed", false, "whether the bug is fixed")?;
        Ok(Experiment::new("mutex", move |_| Node { is_fixed, ..Node::default() })
            .summary("mutual exclusion by tickets, with a bug")
            .topology("complete:6")
            .model(|_| {
                Model::new()
                    .survives(Allowance::new([Verb::Hold]).temporary())
                    .survives(Allowance::new([Verb::Delay, Verb::Reorder]))
            })
            .always("one holder at a time", None, one_holder)
            .finally("every request is served", all_served)
            .sometimes_marked("a request is deferred"))
    })
}

fn one_holder(holder: &mut Option<String>, seen: &Observed<'_, Node>) -> Verdict {
    let next = (*seen.output == Lock::Taken).then(|| seen.name());
    match (std::mem::replace(holder, next), holder) {
        (Some(first), Some(second)) => Err(format!("{second} took the lock while {first} held it")),
        _ => Ok(()),
    }
}

fn all_served(outcome: &Outcome<'_, Node>) -> Verdict {
    match outcome.nodes().find(|(_, node)| node.ticket.is_some()) {
        Some((node, _)) => Err(format!("{} still waits", outcome.network().name(node))),
        None => Ok(()),
    }
}

fn main() {
    hustings::main(mutex())
}

#[cfg(test)]
mod tests {
    use hustings::{Result, Scenario, Sweep};

    use super::*;

    #[test]
    fn a_single_run_passes() -> Result<()> {
        mutex().run(&Scenario::default()).map(drop)
    }

    #[test]
    fn a_sweep_finds_the_bug_and_shrinks_it_to_two_rivals() -> Result<()> {
        let report = Sweep::new(&mutex(), &Scenario::default().chaos(), 1000).report()?;
        let [failure] = &report.failures[..] else { panic!("{report}") };
        assert_eq!(failure.check, "one holder at a time");
        let smallest = &failure.smallest;
        assert!(smallest.nodes <= 3 && smallest.faults.len() <= 1, "{failure}");
        assert!(mutex().run(&smallest.scenario).is_err());
        mutex().run(&smallest.scenario.clone().set("fixed", true)).map(drop)
    }

    #[test]
    fn the_fixed_version_passes() -> Result<()> {
        let scenario = Scenario::default().chaos().set("fixed", true);
        Sweep::new(&mutex(), &scenario, 3000).strict().run().map(drop)
    }
}
