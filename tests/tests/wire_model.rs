//! The wire against a slow, obvious model of it, over random mixes of faults.
//!
//! The model walks through every millisecond and looks at every message and every fault each time.

use std::collections::BTreeMap;
use std::time::Duration;

use hustings::{Begins, Cluster, Context, Event, Fault, Links, Port, Protocol, Scenario, What};
use proptest::prelude::*;

const END: u64 = 200;

/// Sends what it is told to, and outputs what it receives.
struct Probe;

#[derive(Clone, Debug, serde::Serialize)]
struct Note(usize);

impl Protocol for Probe {
    type Message = Note;
    type Input = (Port, usize);
    type Output = (Port, usize);
    type Timer = hustings::Never;

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Start => {}
            Event::Input((port, n)) => cx.send(port, Note(n)),
            Event::Message(port, Note(n)) => cx.output((port, n)),
        }
    }
}

/// A direction of a link of the square, whose ports are in dimension order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Hop {
    from: u32,
    port: u32,
}

impl Hop {
    fn to(self) -> u32 {
        self.from ^ 1 << self.port
    }
}

/// For each hop, what arrived and when; then how many were dropped, and how many are left.
type Seen = (BTreeMap<Hop, Vec<(usize, u64)>>, u64, u64);

#[derive(Default)]
struct Model {
    faults: Vec<Fault>,
    /// For each fault, when it began and how many messages it has counted.
    began: Vec<(Option<u64>, u64)>,
    /// Hop, number and the time it is due, in order of sending.
    pending: Vec<(Hop, usize, u64)>,
    seen: Seen,
}

fn ms(duration: Duration) -> u64 {
    duration.as_millis() as u64
}

fn covers(what: &What, hop: Hop) -> bool {
    let (from, to) = (hop.from.to_string(), hop.to().to_string());
    match (what, what.links()) {
        (What::Crash(node), _) => *node == from.as_str().into(),
        (What::Partition(side), _) => side[0].contains(&from) != side[0].contains(&to),
        (_, Some(Links::Between(a, b))) => [a, b] == [&from, &to] || [b, a] == [&from, &to],
        (_, Some(Links::OneWay(a, b))) => [a, b] == [&from, &to],
        _ => true,
    }
}

impl Model {
    fn in_force(&self, now: u64, hop: Hop) -> Vec<What> {
        let is_on =
            |fault: &Fault, began: u64| fault.lasts.is_none_or(|lasts| now < began + ms(lasts));
        let faults = self.faults.iter().zip(&self.began);
        let active =
            faults.filter(|(fault, (began, _))| began.is_some_and(|began| is_on(fault, began)));
        active.map(|(fault, _)| fault.what.clone()).filter(|what| covers(what, hop)).collect()
    }

    fn is_crashed(&self, now: u64, node: u32) -> bool {
        self.in_force(now, Hop { from: node, port: 0 })
            .iter()
            .any(|what| matches!(what, What::Crash(_)))
    }

    fn drop_what_is_cut(&mut self, now: u64) {
        let is_cut = |hop| self.in_force(now, hop).iter().any(|what| what.verb().severs());
        let kept: Vec<_> = self.pending.iter().copied().filter(|&(hop, ..)| !is_cut(hop)).collect();
        self.seen.1 += (self.pending.len() - kept.len()) as u64;
        self.pending = kept;
    }

    fn deliver(&mut self, now: u64, due_before: u64) {
        self.pending.sort_by_key(|&(.., due)| due);
        for (hop, n, due) in std::mem::take(&mut self.pending) {
            if due >= due_before
                || self.in_force(now, hop).iter().any(|what| matches!(what, What::Hold(_)))
            {
                self.pending.push((hop, n, due));
            } else if self.is_crashed(now, hop.to()) {
                self.seen.1 += 1;
            } else {
                self.seen.0.entry(hop).or_default().push((n, now));
            }
        }
    }

    fn send(&mut self, now: u64, hop: Hop, n: usize, latency: u64) {
        if self.is_crashed(now, hop.from) {
            return;
        }
        for (fault, (began, counted)) in self.faults.iter().zip(&mut self.began) {
            *counted += u64::from(covers(&fault.what, hop));
            if matches!(fault.begins, Begins::On { nth, .. } if nth == *counted) {
                began.get_or_insert(now);
            }
        }
        self.drop_what_is_cut(now);
        if self.is_crashed(now, hop.from) {
            return;
        }
        let (mut due, mut count, mut is_fifo) = (now + latency, 1, true);
        for what in self.in_force(now, hop) {
            match what {
                What::Cut(_) | What::Partition(_) | What::Lose(100.0, _) => {
                    return self.seen.1 += 1;
                }
                What::Duplicate(100.0, _) => count += 1,
                What::Delay(by, _) => due += ms(&by.most),
                What::Reorder(_) => is_fifo = false,
                _ => {}
            }
        }
        let ahead = self.pending.iter().filter(|&&(other, ..)| is_fifo && other == hop);
        let due = ahead.map(|&(.., due)| due).fold(due, u64::max);
        self.pending.extend(vec![(hop, n, due); count]);
    }

    fn run(faults: &[Fault], sends: &[(u64, Hop)], latency: u64) -> Seen {
        let mut model = Self {
            faults: faults.to_vec(),
            began: vec![(None, 0); faults.len()],
            ..Self::default()
        };
        for now in 0..=END {
            for (fault, (began, _)) in faults.iter().zip(&mut model.began) {
                if fault.begins == Begins::At(Duration::from_millis(now)) {
                    *began = Some(now);
                }
            }
            model.drop_what_is_cut(now);
            model.deliver(now, now);
            for (n, &(_, hop)) in sends.iter().enumerate().filter(|(_, (time, _))| *time == now) {
                model.send(now, hop, n, latency);
            }
            model.deliver(now, now + 1);
        }
        model.seen.2 = model.pending.len() as u64;
        model.seen
    }
}

/// Faults that are injected are found by another route than those that the scenario foresees.
fn emulate(
    faults: &[Fault],
    foreseen: usize,
    sends: &[(u64, Hop)],
    latency: u64,
) -> hustings::Result<Seen> {
    let mut scenario = Scenario::on("hypercube:2")?.latency(format!("{latency}ms"))?;
    let (foreseen, injected) = faults.split_at(foreseen.min(faults.len()));
    scenario.faults = foreseen.to_vec();
    for (n, (time, hop)) in sends.iter().enumerate() {
        scenario = scenario.input(format!("{} at {time}ms: [{}, {n}]", hop.from, hop.port))?;
    }
    let mut cluster = Cluster::new(&scenario, |_| Probe)?.blocking();
    injected.iter().try_for_each(|fault| cluster.inject(fault.clone()).map(drop))?;
    cluster.run_for(Duration::from_millis(END))?;

    let mut arrivals = BTreeMap::<_, Vec<_>>::new();
    for output in cluster.outputs() {
        let (Port(port), n) = output.value;
        let hop = Hop { from: output.node.parse::<u32>().unwrap() ^ 1 << port, port };
        arrivals.entry(hop).or_default().push((n, ms(output.time)));
    }
    let messages = cluster.messages();
    assert_eq!(
        (cluster.held().len() as u64, cluster.in_flight().len() as u64),
        (messages.held, messages.in_flight)
    );
    Ok((arrivals, messages.dropped, messages.held + messages.in_flight))
}

fn hop() -> impl Strategy<Value = Hop> {
    // Mostly one link, so that faults meet each other.
    prop_oneof![3 => (0..2_u32, 0..1_u32), 1 => (0..4_u32, 0..2_u32)]
        .prop_map(|(from, port)| Hop { from, port })
}

fn fault() -> impl Strategy<Value = Fault> {
    let timing =
        (0..40_u64, prop::option::weighted(0.25, 1..6_u64), prop::option::weighted(0.8, 1..25_u64));
    (0..11, 0..3, hop(), 1..20_u64, timing).prop_map(|(verb, reach, hop, by, (at, nth, lasts))| {
        let links = match reach {
            0 => Links::All,
            1 => Links::between(hop.from, hop.to()),
            _ => Links::one_way(hop.from, hop.to()),
        };
        let percent = if by > 4 { 100.0 } else { 0.0 };
        let fault = match verb {
            0 | 1 => Fault::cut(links),
            2 | 3 => Fault::hold(links),
            4 => Fault::lose(percent, links),
            5 => Fault::duplicate(percent, links),
            6 | 7 => Fault::delay(Duration::from_millis(3 * by), links),
            8 => Fault::reorder(links),
            9 => Fault::partition([hop.from, hop.from ^ 2]),
            _ => Fault::crash(hop.from),
        };
        let fault = Fault { lasts: lasts.map(Duration::from_millis), ..fault };
        match nth {
            Some(nth) => fault.on("Note", nth),
            None => fault.at(Duration::from_millis(at)),
        }
    })
}

proptest! {
    #![proptest_config(hustings_tests::seeded(1500))]

    #[test]
    fn the_wire_agrees_with_the_model(
        faults in prop::collection::vec(fault(), 0..7),
        foreseen in 0..10_usize,
        sends in prop::collection::vec((0..50_u64, hop()), 1..40),
        latency in 1..9_u64,
    ) {
        prop_assert_eq!(
            emulate(&faults, foreseen, &sends, latency).unwrap(),
            Model::run(&faults, &sends, latency)
        );
    }
}
