//! The services that nodes may build on: three key-value stores and a source of timestamps.

use std::collections::{HashMap, VecDeque};

use hustings_protocol::NodeRng;
use rand::RngExt;
use serde_json::{Value, json};

/// How many states `seq-kv` keeps.
const STATES: u64 = 32;
const NOT_SUPPORTED: u64 = 10;
pub(crate) const KEY_DOES_NOT_EXIST: u64 = 20;
const PRECONDITION_FAILED: u64 = 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Service {
    LinKv,
    SeqKv,
    LwwKv,
    LinTso,
}

impl Service {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "lin-kv" => Self::LinKv,
            "seq-kv" => Self::SeqKv,
            "lww-kv" => Self::LwwKv,
            "lin-tso" => Self::LinTso,
            _ => return None,
        })
    }
}

#[derive(Debug)]
pub(crate) struct Services {
    rng: NodeRng,
    linearizable: HashMap<Value, Value>,
    sequential: Sequential,
    /// Maelstrom's two replicas never learn of each other's writes, so neither do these.
    replicas: [HashMap<Value, Value>; 2],
    timestamps: u64,
    /// Whether a store has been used whose answers may be stale.
    pub(crate) may_be_stale: bool,
}

#[derive(Debug, Default)]
struct Sequential {
    /// For each key its values, each with the first state that has it.
    versions: HashMap<Value, VecDeque<(u64, Value)>>,
    newest: u64,
    /// The last state that each sender has seen.
    seen: HashMap<String, u64>,
}

impl Services {
    pub(crate) fn new(rng: NodeRng) -> Self {
        let (linearizable, sequential, replicas, timestamps, may_be_stale) = Default::default();
        Self { rng, linearizable, sequential, replicas, timestamps, may_be_stale }
    }

    pub(crate) fn answer(&mut self, service: Service, sender: &str, request: &Value) -> Value {
        self.may_be_stale |= matches!(service, Service::SeqKv | Service::LwwKv);
        let mut reply = match service {
            Service::LinKv => apply(&mut self.linearizable, request, true),
            Service::SeqKv => self.sequential.answer(sender, request, &mut self.rng),
            Service::LwwKv => {
                apply(&mut self.replicas[self.rng.random_range(0..2)], request, false)
            }
            Service::LinTso if request["type"] == "ts" => {
                self.timestamps += 1;
                json!({ "type": "ts_ok", "ts": self.timestamps - 1 })
            }
            Service::LinTso => error(NOT_SUPPORTED, "this service knows only `ts`"),
        };
        reply["in_reply_to"] = request["msg_id"].clone();
        reply
    }
}

impl Sequential {
    fn answer(&mut self, sender: &str, request: &Value, rng: &mut NodeRng) -> Value {
        let seen = self.seen.entry(sender.to_owned()).or_default();
        let oldest = self.newest.saturating_sub(STATES - 1);
        *seen = rng.random_range(oldest.max(*seen)..=self.newest);
        let versions = self.versions.entry(request["key"].clone()).or_default();
        let then = versions.iter().rfind(|(since, _)| since <= seen).map(|(_, value)| value);
        let (reply, written) = step(then, request, true);
        if written.is_none() || written == then {
            return reply;
        }
        let (reply, written) = step(versions.back().map(|(_, value)| value), request, true);
        self.newest += 1;
        *seen = self.newest;
        versions.extend(written.map(|value| (self.newest, value.clone())));
        while versions.get(1).is_some_and(|(since, _)| *since <= oldest) {
            versions.pop_front();
        }
        reply
    }
}

fn apply(map: &mut HashMap<Value, Value>, request: &Value, may_create: bool) -> Value {
    let (reply, written) = step(map.get(&request["key"]), request, may_create);
    map.extend(written.map(|value| (request["key"].clone(), value.clone())));
    reply
}

/// The reply to a request whose key has this value, and what the request writes.
fn step<'a>(
    value: Option<&Value>,
    request: &'a Value,
    may_create: bool,
) -> (Value, Option<&'a Value>) {
    let swapped = || (json!({ "type": "cas_ok" }), Some(&request["to"]));
    match (request["type"].as_str().unwrap_or_default(), value) {
        ("read", Some(value)) => (json!({ "type": "read_ok", "value": value }), None),
        ("write", _) => (json!({ "type": "write_ok" }), Some(&request["value"])),
        ("cas", None) if may_create && request["create_if_not_exists"] == true => swapped(),
        ("cas", Some(value)) if *value == request["from"] => swapped(),
        ("cas", Some(value)) => {
            let text = format!("current value {value} is not {}", request["from"]);
            (error(PRECONDITION_FAILED, &text), None)
        }
        ("read" | "cas", None) => (error(KEY_DOES_NOT_EXIST, "key does not exist"), None),
        _ => (error(NOT_SUPPORTED, "this service knows `read`, `write` and `cas`"), None),
    }
}

fn error(code: u64, text: &str) -> Value {
    json!({ "type": "error", "code": code, "text": text })
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    fn services() -> Services {
        Services::new(NodeRng::seed_from_u64(0))
    }

    fn write(value: u64) -> Value {
        json!({ "type": "write", "key": [1], "value": value })
    }

    fn read(services: &mut Services, service: Service, sender: &str) -> Option<u64> {
        services.answer(service, sender, &json!({ "type": "read", "key": [1] }))["value"].as_u64()
    }

    #[test]
    fn cas_creates_only_when_asked_and_swaps_only_what_it_expects() {
        for service in [Service::LinKv, Service::SeqKv] {
            let mut services = services();
            let mut cas = |from: u64, creates: bool| {
                let mut request =
                    json!({ "type": "cas", "key": [1], "from": from, "to": from + 1 });
                request["create_if_not_exists"] = creates.into();
                services.answer(service, "n0", &request)["code"].as_u64()
            };
            let codes = [cas(0, false), cas(0, true), cas(0, true), cas(1, false)];
            assert_eq!(codes, [Some(20), None, Some(22), None]);
            assert_eq!(read(&mut services, service, "n0"), Some(2));
        }
    }

    #[test]
    fn seq_kv_is_stale_for_others_but_never_goes_back() {
        let (mut services, mut last, mut stale) = (services(), None, 0);
        for value in 0..500 {
            services.answer(Service::SeqKv, "n0", &write(value));
            assert_eq!(read(&mut services, Service::SeqKv, "n0"), Some(value));
            let seen = read(&mut services, Service::SeqKv, "n1");
            assert!(seen >= last);
            (last, stale) = (seen, stale + u32::from(seen < Some(value)));
            let first = read(&mut services, Service::SeqKv, &format!("stranger {value}"));
            assert!(first >= value.checked_sub(STATES - 1));
        }
        assert!(stale > 100);
    }

    #[test]
    fn lww_kv_may_miss_a_write_and_timestamps_rise() {
        let mut services = services();
        services.answer(Service::LwwKv, "n0", &write(7));
        let reads = [(); 30].map(|()| read(&mut services, Service::LwwKv, "n0"));
        assert!(reads.contains(&None) && reads.contains(&Some(7)));
        for ts in 0..3 {
            let reply =
                services.answer(Service::LinTso, "n0", &json!({ "type": "ts", "msg_id": 9 }));
            assert_eq!(reply, json!({ "type": "ts_ok", "ts": ts, "in_reply_to": 9 }));
        }
    }
}
