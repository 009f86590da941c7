//! Made-up runs, with vector clocks worked out along the way as a second opinion on causality.

use std::collections::BTreeMap;

use hustings_trace::{Event, FaultTarget, Header, NodeInfo, Record, Trace, Writer};
use proptest::prelude::*;

const NODES: usize = 4;

type Clock = [u32; NODES];

#[derive(Debug)]
pub(crate) struct Run {
    pub header: Header,
    pub records: Vec<Record<'static>>,
    /// The clock of each message's send, and of its delivery.
    pub clocks: BTreeMap<u64, (Clock, Option<Clock>)>,
}

impl Run {
    pub(crate) fn jsonl(&self) -> Vec<u8> {
        let mut writer = Writer::new(Vec::new(), &self.header).unwrap();
        self.records.iter().for_each(|record| writer.write(record).unwrap());
        writer.into_inner()
    }

    pub(crate) fn trace(&self) -> Trace {
        Trace::read(&self.jsonl()[..]).unwrap()
    }
}

pub(crate) fn precedes(a: Clock, b: Clock) -> bool {
    a != b && a.iter().zip(b).all(|(&a, b)| a <= b)
}

pub(crate) fn header(names: impl IntoIterator<Item = String>) -> Header {
    let node = |(name, id)| NodeInfo { name, id, label: None, position: None };
    let nodes = names.into_iter().zip(0..).map(node).collect();
    Header { protocol: "made-up".into(), seed: u64::MAX, nodes, links: vec![[0, 1]] }
}

/// Runs in which every name, kind and body is awkward text.
pub(crate) fn runs() -> impl Strategy<Value = Run> {
    let text = || "[a-c \n\t\"\\\\#;:%<>{}é\u{1b}\u{2028}]{0,5}";
    let names = prop::collection::btree_set(text(), NODES);
    let moves = prop::collection::vec((0..10u8, 0..64usize, 0..3u64), 0..80);
    (names, text(), moves).prop_map(|(names, text, moves)| play(header(names), &text, &moves))
}

fn play(header: Header, text: &str, moves: &[(u8, usize, u64)]) -> Run {
    let mut run = Run { header, records: Vec::new(), clocks: BTreeMap::new() };
    let mut now = [Clock::default(); NODES];
    let mut flying: Vec<(u64, usize)> = Vec::new();
    let (mut t, json) = (0, serde_json::json!({ text: [text] }).to_string());
    for &(what, pick, wait) in moves {
        let (node, msg) = (pick % NODES, run.clocks.len() as u64);
        let event = match (what, pick.checked_rem(flying.len())) {
            (0..3, Some(index)) => {
                let (msg, to) = flying.swap_remove(index);
                let (sent, delivered) = run.clocks.get_mut(&msg).unwrap();
                now[to] = std::array::from_fn(|i| now[to][i].max(sent[i]) + u32::from(i == to));
                *delivered = Some(now[to]);
                Event::Deliver { msg }
            }
            (3, Some(index)) => {
                Event::Drop { msg: flying.swap_remove(index).0, why: "lose".into() }
            }
            (4, Some(index)) => {
                let (of, to) = flying[index];
                flying.push((msg, to));
                run.clocks.insert(msg, (run.clocks[&of].0, None));
                Event::Duplicate { msg, of }
            }
            (5, _) => Event::Output { node: node as u32, value: json.clone().into() },
            (6, _) => {
                let (fault, target) = (text.to_owned().into(), FaultTarget::Node(node as u32));
                Event::Fault { fault, active: wait > 0, verb: "crash".into(), target }
            }
            _ => {
                let to = pick / NODES % NODES;
                now[node][node] += 1;
                flying.push((msg, to));
                run.clocks.insert(msg, (now[node], None));
                let (kind, body) = (text.to_owned().into(), json.clone().into());
                let (from, to) = (node as u32, to as u32);
                match (0..NODES as u32).find(|&other| other != from && other != to) {
                    Some(other) if wait % 2 == 1 => {
                        Event::Routed { msg, from, to, via: vec![other], kind, body }
                    }
                    _ => Event::Send { msg, from, to, kind, body },
                }
            }
        };
        t += wait;
        run.records.push(Record { t, event });
    }
    run.records.push(Record { t, event: Event::End { end: "until".into(), checks: Vec::new() } });
    run
}

/// Two nodes that pass one message back and forth.
pub(crate) fn rally(messages: u64, body: &str) -> Trace {
    let mut writer = Writer::new(Vec::new(), &header(["a".into(), "b".into()])).unwrap();
    for msg in 0..messages {
        let (from, to) = if msg % 2 == 0 { (0, 1) } else { (1, 0) };
        let event = Event::Send { msg, from, to, kind: "Ball".into(), body: body.into() };
        writer.write(&Record { t: msg, event }).unwrap();
        writer.write(&Record { t: msg + 1, event: Event::Deliver { msg } }).unwrap();
    }
    Trace::read(&writer.into_inner()[..]).unwrap()
}
