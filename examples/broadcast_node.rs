//! A node for `hustings run exec`: a program that knows nothing of hustings and speaks
//! Maelstrom's protocol. It spreads each value that it is given, and keeps telling a neighbour
//! until that agrees.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{io, thread};

use serde_json::{Value, from_value, json};

const RETRY: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Node {
    name: Value,
    values: BTreeSet<u64>,
    /// For each neighbour, the values that it has not confirmed.
    unconfirmed: BTreeMap<String, BTreeSet<u64>>,
}

impl Node {
    fn handle(&mut self, from: &str, body: &Value) -> serde_json::Result<()> {
        let values = || from_value::<BTreeSet<u64>>(body["values"].clone());
        let mut reply = match body["type"].as_str().unwrap_or_default() {
            "init" => {
                self.name = body["node_id"].clone();
                json!({ "type": "init_ok" })
            }
            "topology" => {
                let own = &body["topology"][self.name.as_str().unwrap_or_default()];
                let neighbours: Vec<String> = from_value(own.clone())?;
                self.unconfirmed = neighbours.into_iter().map(|n| (n, BTreeSet::new())).collect();
                json!({ "type": "topology_ok" })
            }
            "broadcast" => {
                self.learn([from_value(body["message"].clone())?].into(), from);
                json!({ "type": "broadcast_ok" })
            }
            "read" => json!({ "type": "read_ok", "messages": self.values }),
            "gossip" => {
                self.learn(values()?, from);
                json!({ "type": "gossip_ok", "values": body["values"] })
            }
            "gossip_ok" => {
                let (confirmed, open) = (values()?, self.unconfirmed.get_mut(from));
                open.into_iter().for_each(|open| open.retain(|value| !confirmed.contains(value)));
                return Ok(());
            }
            _ => json!({ "type": "error", "code": 10, "text": "not supported" }),
        };
        if let Some(id) = body.get("msg_id") {
            reply["in_reply_to"] = id.clone();
        }
        send(&self.name, from, reply);
        Ok(())
    }

    fn learn(&mut self, values: BTreeSet<u64>, from: &str) {
        let news = &values - &self.values;
        if news.is_empty() {
            return;
        }
        eprintln!("learned {news:?} from {from}");
        for (neighbour, open) in self.unconfirmed.iter_mut().filter(|(name, _)| *name != from) {
            open.extend(&news);
            send(&self.name, neighbour, json!({ "type": "gossip", "values": news }));
        }
        self.values.extend(news);
    }

    fn retry(&self) {
        for (neighbour, open) in self.unconfirmed.iter().filter(|(_, open)| !open.is_empty()) {
            send(&self.name, neighbour, json!({ "type": "gossip", "values": open }));
        }
    }
}

fn send(from: &Value, to: &str, body: Value) {
    println!("{}", json!({ "src": from, "dest": to, "body": body }));
}

fn main() -> io::Result<()> {
    let node = Arc::new(Mutex::new(Node::default()));
    let retrying = node.clone();
    thread::spawn(move || {
        loop {
            thread::sleep(RETRY);
            retrying.lock().unwrap().retry();
        }
    });
    for line in io::stdin().lines() {
        let message: Value = serde_json::from_str(&line?)?;
        node.lock()
            .unwrap()
            .handle(message["src"].as_str().unwrap_or_default(), &message["body"])?;
    }
    Ok(())
}
