//! The leader election of Ongaro and Ousterhout's Raft, with the whole command line.
//!
//!     cargo run --release --example raft -- run --fault 'partition 0,1 at 1s for 1s' --trace raft.html
//!     cargo run --release --example raft -- sweep --chaos --runs 10000

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use hustings::{Allowance, Context, Event, Experiment, Model, Never, Port, Protocol, RngExt, Verb};
use serde::Serialize;

fn main() {
    hustings::main(experiment())
}

const HEARTBEAT: Duration = Duration::from_millis(50);

type Term = u64;

#[derive(Default)]
struct Server {
    term: Term,
    vote: Option<Vote>,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Vote {
    Myself,
    Peer(Port),
}

#[derive(Default, PartialEq)]
enum Role {
    #[default]
    Follower,
    Candidate {
        voters: BTreeSet<Port>,
    },
    Leader,
}

#[derive(Clone, Copy, Debug, Serialize)]
enum Message {
    RequestVote { term: Term },
    Granted { term: Term },
    Heartbeat { term: Term },
    Outdated { term: Term },
}

#[derive(Clone, Debug, Serialize)]
struct Leads {
    term: Term,
}

/// A leader's next heartbeat, or anyone else's next election.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Tick;

impl Protocol for Server {
    type Message = Message;
    type Input = Never;
    type Output = Leads;
    type Timer = Tick;

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Start => wait_for_a_leader(cx),
            Event::Timer(Tick) if self.role == Role::Leader => self.beat(cx),
            Event::Timer(Tick) => self.stand(cx),
            Event::Message(from, message) => self.receive(from, message, cx),
        }
    }

    /// Raft keeps these two on disk.
    fn recover(&mut self, crashed: Self) {
        (self.term, self.vote) = (crashed.term, crashed.vote);
    }
}

impl Server {
    fn receive(&mut self, from: Port, message: Message, cx: &mut Context<Self>) {
        use Message::{Granted, Heartbeat, Outdated, RequestVote};
        let (RequestVote { term } | Granted { term } | Heartbeat { term } | Outdated { term }) =
            message;
        if term > self.term {
            if self.role == Role::Leader {
                cx.mark("a leader is deposed");
                wait_for_a_leader(cx);
            }
            *self = Self { term, ..Self::default() };
        }
        match (message, &mut self.role) {
            (RequestVote { .. } | Heartbeat { .. }, _) if term < self.term => {
                cx.send(from, Outdated { term: self.term });
            }
            (RequestVote { .. }, _)
                if *self.vote.get_or_insert(Vote::Peer(from)) == Vote::Peer(from) =>
            {
                cx.send(from, Granted { term });
                wait_for_a_leader(cx);
            }
            (Granted { .. }, Role::Candidate { voters }) if term == self.term => {
                voters.insert(from);
                self.count_votes(cx);
            }
            (Heartbeat { .. }, role) => {
                *role = Role::Follower;
                wait_for_a_leader(cx);
            }
            _ => {}
        }
    }

    fn stand(&mut self, cx: &mut Context<Self>) {
        let role = Role::Candidate { voters: BTreeSet::new() };
        *self = Self { term: self.term + 1, vote: Some(Vote::Myself), role };
        cx.broadcast(Message::RequestVote { term: self.term });
        wait_for_a_leader(cx);
        self.count_votes(cx);
    }

    fn count_votes(&mut self, cx: &mut Context<Self>) {
        let servers = cx.degree() as usize + 1;
        if matches!(&self.role, Role::Candidate { voters } if 2 * (voters.len() + 1) > servers) {
            self.role = Role::Leader;
            cx.output(Leads { term: self.term });
            self.beat(cx);
        }
    }

    fn beat(&self, cx: &mut Context<Self>) {
        cx.broadcast(Message::Heartbeat { term: self.term });
        cx.set_timer(HEARTBEAT, Tick);
    }
}

/// A random wait keeps two candidates from splitting the vote for ever.
fn wait_for_a_leader(cx: &mut Context<Server>) {
    let patience = Duration::from_millis(cx.rng().random_range(150..300));
    cx.set_timer(patience, Tick);
}

fn experiment() -> Experiment<Server> {
    Experiment::new("raft", |_| Server::default())
        .summary("Raft's leader election")
        .until(Duration::from_secs(4))
        .accepts(|network| {
            let is_complete =
                network.nodes().all(|n| network.degree(n) as usize + 1 == network.node_count());
            is_complete.then_some(()).ok_or("every server needs a link to every other".to_owned())
        })
        .model(|_| {
            Model::new().survives(Allowance::new(Verb::ALL)).time_scale(Duration::from_secs(1))
        })
        .always("one leader a term", BTreeMap::new(), |leaders, seen| {
            match leaders.insert(seen.output.term, seen.name()) {
                Some(other) => {
                    Err(format!("{other} and {} both lead term {}", seen.name(), seen.output.term))
                }
                None => Ok(()),
            }
        })
        .sometimes_marked("a leader is deposed")
}

#[cfg(test)]
mod tests {
    use hustings::{Cluster, Fault, Result, Scenario};

    use super::*;

    fn leaders(cluster: &Cluster<Server>) -> Vec<String> {
        cluster
            .nodes()
            .filter(|(_, server)| server.role == Role::Leader)
            .map(|(name, _)| name)
            .collect()
    }

    #[test]
    fn a_leader_that_is_cut_off_is_replaced_and_then_steps_down() -> Result<()> {
        let mut cluster = experiment().cluster(&Scenario::default())?.blocking();
        cluster.run_until(|cluster| leaders(cluster).len() == 1)?;
        let first = leaders(&cluster);

        let partition = cluster.inject(Fault::partition(&first))?;
        cluster.run_until(|cluster| leaders(cluster).len() == 2)?;
        cluster.heal(partition);
        cluster.run_until(|cluster| leaders(cluster).len() == 1)?;
        assert_ne!(leaders(&cluster), first);
        Ok(())
    }

    #[test]
    fn a_restarted_server_remembers_its_term_but_not_that_it_led() -> Result<()> {
        let mut cluster = experiment().cluster(&Scenario::default())?.blocking();
        cluster.run_until(|cluster| leaders(cluster).len() == 1)?;
        let leader = leaders(&cluster).remove(0);
        let term = cluster.node(&leader).term;

        let crash = cluster.inject(Fault::crash(&leader))?;
        cluster.heal(crash);
        assert!(cluster.node(&leader).role == Role::Follower && cluster.node(&leader).term == term);
        Ok(())
    }

    #[test]
    fn there_is_one_leader_a_term_under_partitions_and_restarts() -> Result<()> {
        let (mut crashes, mut partitions) = (0, 0);
        for seed in 0..150 {
            for fault in experiment().run(&Scenario::default().seed(seed).chaos())?.faults {
                crashes += u32::from(fault.hit > 0 && fault.fault.starts_with("crash"));
                partitions += u32::from(fault.hit > 0 && fault.fault.starts_with("partition"));
            }
        }
        assert!(
            crashes > 10 && partitions > 10,
            "{crashes} crashes and {partitions} partitions hit"
        );
        Ok(())
    }
}
