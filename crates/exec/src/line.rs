//! A line that a program printed, read as a message and given its way.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use hustings_protocol::Port;
use hustings_topology::NodeIndex;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::budget::MOST_BYTES;
use crate::client::MOST_UNASKED;
use crate::host::Common;
use crate::{Body, Message};

/// As JSON, the client that sends `init` and `topology`. It is not `c0`, so that a late answer to
/// those is no output.
pub(crate) const SETUP_CLIENT: &str = r#""c1""#;
const SERVICES: [&str; 4] = ["lin-kv", "seq-kv", "lww-kv", "lin-tso"];
/// The report counts each kind, so their number and length have limits.
const MOST_KINDS: usize = 1000;
const LONGEST_KIND: usize = 200;

/// A node's name to the programs.
pub(crate) fn alias(node: NodeIndex) -> String {
    format!("n{}", node.0)
}

pub(crate) struct Outgoing {
    pub(crate) way: Way,
    pub(crate) message: Message,
}

pub(crate) enum Way {
    Link(Port),
    Itself,
    Client { in_reply_to: Option<u64> },
    SetupClient,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `src`, `dest` and `body`")]
struct Envelope<'a> {
    #[serde(borrow)]
    src: Option<&'a RawValue>,
    #[serde(borrow)]
    dest: Cow<'a, str>,
    #[serde(borrow)]
    body: &'a RawValue,
}

#[derive(Deserialize)]
struct Head {
    r#type: Option<String>,
    in_reply_to: Option<Value>,
}

/// Whether a line is only the beginning of a JSON value, as a killed program may leave it.
pub(crate) fn is_unfinished(line: &[u8]) -> bool {
    // Not `IgnoredAny`, with which a number that stops at its `-`, `.` or `e` counts as malformed.
    serde_json::from_slice::<Value>(line).is_err_and(|error| error.is_eof())
}

/// The error says what the program did, to follow its name.
pub(crate) fn read(line: &[u8], from: NodeIndex, common: &Common) -> Result<Outgoing, String> {
    let (Envelope { src, dest, body }, head) = parse(line)?;
    let way = match &*dest {
        "c0" if common.client.is_flooded() => {
            return Err(format!("floods: c0 got over {MOST_UNASKED} messages that answer nothing"));
        }
        "c0" => Way::Client { in_reply_to: head.in_reply_to.as_ref().and_then(Value::as_u64) },
        "c1" => Way::SetupClient,
        node => way_to(node, from, common)?,
    };
    let kind = common.kinds.learn(head.r#type.as_deref().unwrap_or("Message"))?;
    let src = src.map_or_else(|| format!("\"{}\"", alias(from)).into(), |src| Cow::from(src.get()));
    // A copy, because a slice of the line would keep the whole buffer that it was read into.
    let text = [src.as_bytes(), body.get().as_bytes()].concat();
    let mut json = common.budget.charge(from, text).ok_or_else(|| {
        format!("floods: over {} MiB of messages are in flight, held or unread", MOST_BYTES >> 20)
    })?;
    let src = json.split_to(src.len());
    Ok(Outgoing { way, message: Message { src, body: Body { kind, json } } })
}

fn parse(line: &[u8]) -> Result<(Envelope<'_>, Head), String> {
    let no_message = |cause: &dyn std::fmt::Display| {
        format!("printed a line that is no message ({cause}); its log belongs on standard error")
    };
    let envelope: Envelope<'_> = serde_json::from_slice(line).map_err(|error| {
        if error.is_data() { no_message(&error) } else { no_message(&"it is not JSON") }
    })?;
    if !envelope.body.get().starts_with('{') {
        return Err(no_message(&"its `body` is not an object"));
    }
    let head = serde_json::from_str(envelope.body.get()).map_err(|error| no_message(&error))?;
    Ok((envelope, head))
}

fn way_to(dest: &str, from: NodeIndex, common: &Common) -> Result<Way, String> {
    let network = &common.network;
    let number = dest.strip_prefix('n').and_then(|number| number.parse().ok());
    match number.map(NodeIndex).filter(|to| to.index() < network.node_count()) {
        Some(to) if to == from => Ok(Way::Itself),
        Some(to) => match network.link(to, from) {
            Some(back) => Ok(Way::Link(network.far_end(back).1)),
            None => Err(format!(
                "sent to {}, which is not its neighbour; follow `topology`, or run on complete:{}",
                common.describe(to),
                network.node_count()
            )),
        },
        None if SERVICES.contains(&dest) => {
            Err(format!("sent to `{dest}`, but Maelstrom's storage services are not provided"))
        }
        None => Err(format!(
            "sent to `{:.80}`, but there are only n0 to n{} and the client c0",
            dest.escape_debug().to_string(),
            network.node_count() - 1
        )),
    }
}

/// The kinds that the programs have used.
#[derive(Default)]
pub(crate) struct Kinds(Mutex<BTreeSet<Arc<str>>>);

impl Kinds {
    fn learn(&self, name: &str) -> Result<Arc<str>, String> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(kind) = known.get(name) {
            return Ok(kind.clone());
        } else if name.len() > LONGEST_KIND {
            return Err(format!("used a `type` that is over {LONGEST_KIND} bytes long"));
        } else if known.len() == MOST_KINDS {
            return Err(format!(
                "used over {MOST_KINDS} values of `type`; put data in other fields"
            ));
        }
        let kind = Arc::<str>::from(name);
        known.insert(kind.clone());
        Ok(kind)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_is_no_message_is_refused_with_the_cause() {
        for (line, cause) in [
            (&b"hello"[..], "not JSON"),
            (b"", "not JSON"),
            (b"\xff\xfe", "not JSON"),
            (b"7", "an object with `src`, `dest` and `body`"),
            (br#"{"src": "n0", "body": {}}"#, "missing field `dest`"),
            (br#"{"dest": "n1", "body": [1, 2]}"#, "`body` is not an object"),
            (br#"{"dest": "n1", "body": {"type": 3}}"#, "expected a string"),
        ] {
            let error = parse(line).err().unwrap();
            assert!(error.contains(cause), "{error}");
        }
        assert!(parse(b"{\"id\": 4, \"dest\": \"n1\", \"body\": {}}\r").is_ok());
    }

    #[test]
    fn every_beginning_of_a_message_counts_as_unfinished() {
        let line =
            r#"{"dest":"n1","body":{"type":"é\u00e9","n":-1.5e3,"ok":[true,null]}}"#.as_bytes();
        assert!((0..line.len()).all(|length| is_unfinished(&line[..length])));
        assert!(!is_unfinished(line) && !is_unfinished(b"hello"));
    }
}
