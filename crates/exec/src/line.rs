//! A line that a program printed, parsed as a message and addressed.

use std::borrow::Cow;

use hustings_protocol::Port;
use hustings_topology::NodeIndex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::body::{Body, Message};
use crate::budget::MOST_BYTES;
use crate::client::MOST_UNSOLICITED;
use crate::shared::{SETUP_CLIENT, Shared};

const SERVICES: [&str; 4] = ["lin-kv", "seq-kv", "lww-kv", "lin-tso"];

pub(crate) struct Outgoing {
    pub(crate) destination: Destination,
    pub(crate) message: Message,
}

pub(crate) enum Destination {
    Link(Port),
    Itself,
    Client { in_reply_to: Option<u64> },
    SetupClient,
    Outside(String),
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

/// The envelope as Maelstrom demands it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `src`, `dest` and `body`")]
struct StrictEnvelope<'a> {
    #[serde(borrow)]
    src: &'a RawValue,
    #[serde(borrow)]
    dest: Cow<'a, str>,
    #[serde(borrow)]
    body: &'a RawValue,
    #[serde(rename = "id")]
    _id: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Head {
    r#type: Option<Value>,
    in_reply_to: Option<Value>,
}

/// Whether a line is only the beginning of a JSON value, as a killed program may leave it.
pub(crate) fn is_unfinished(line: &[u8]) -> bool {
    // Not `IgnoredAny`, with which a number that stops at its `-`, `.` or `e` counts as malformed.
    serde_json::from_slice::<Value>(line).is_err_and(|error| error.is_eof())
}

/// The error says what the program did, to follow its name.
pub(crate) fn read(line: &[u8], from: NodeIndex, shared: &Shared) -> Result<Outgoing, String> {
    let (Envelope { src, dest, body }, head) = parse(line, shared.outside.is_some())?;
    let kind =
        shared.kinds.learn(head.r#type.as_ref().and_then(Value::as_str).unwrap_or("Message"))?;
    let own_name = || Value::from(&*shared.names[from.index()]).to_string().into();
    let src = src.map_or_else(own_name, |src| Cow::from(src.get()));
    // A copy, because a slice of the line would keep the whole buffer that it was read into.
    let text = [src.as_bytes(), body.get().as_bytes()].concat();
    let mut json = shared.budget.charge(from, text).ok_or_else(|| {
        format!("floods: over {} MiB of messages are in flight, held or unread", MOST_BYTES >> 20)
    })?;
    let src = json.split_to(src.len());
    let message = Message { src, body: Body { kind, json } };
    let destination = match (&*dest, &shared.outside) {
        (SETUP_CLIENT, _) => Destination::SetupClient,
        (_, Some(outside)) => match outside.admit(from, &dest, &message)? {
            Some(to) => Destination::Link(Port::of(shared.network.id(to))),
            None => Destination::Outside(dest.into_owned()),
        },
        ("c0", None) if shared.client.is_flooded() => {
            return Err(format!(
                "floods: c0 got over {MOST_UNSOLICITED} messages that answer nothing"
            ));
        }
        ("c0", None) => {
            Destination::Client { in_reply_to: head.in_reply_to.as_ref().and_then(Value::as_u64) }
        }
        (node, None) => node_destination(node, from, shared)?,
    };
    Ok(Outgoing { destination, message })
}

fn parse(line: &[u8], is_strict: bool) -> Result<(Envelope<'_>, Head), String> {
    let no_message = |cause: &dyn std::fmt::Display| {
        format!("printed a line that is no message ({cause}); its log belongs on standard error")
    };
    let envelope = match is_strict {
        true => serde_json::from_slice(line)
            .map(|StrictEnvelope { src, dest, body, .. }| Envelope { src: Some(src), dest, body }),
        false => serde_json::from_slice(line),
    };
    let envelope = envelope.map_err(|error| {
        if error.is_data() { no_message(&error) } else { no_message(&"it is not JSON") }
    })?;
    if !envelope.body.get().starts_with('{') {
        return Err(no_message(&"its `body` is not an object"));
    }
    let head = serde_json::from_str(envelope.body.get()).map_err(|error| no_message(&error))?;
    Ok((envelope, head))
}

fn node_destination(dest: &str, from: NodeIndex, shared: &Shared) -> Result<Destination, String> {
    let network = &shared.network;
    let number = dest.strip_prefix('n').and_then(|number| number.parse().ok());
    match number.map(NodeIndex).filter(|to| to.index() < network.node_count()) {
        Some(to) if to == from => Ok(Destination::Itself),
        Some(to) => match network.link(to, from) {
            Some(back) => Ok(Destination::Link(network.far_end(back).1)),
            None => Err(format!(
                "sent to {}, which is not its neighbour; follow `topology`, or run on complete:{}",
                shared.describe(to),
                network.node_count()
            )),
        },
        None if SERVICES.contains(&dest) => {
            Err(format!("sent to `{dest}`, but only `maelstrom test` has storage services"))
        }
        None => Err(format!(
            "sent to `{:.80}`, but there are only n0 to n{} and the client c0",
            dest.escape_debug().to_string(),
            network.node_count() - 1
        )),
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
        ] {
            let error = parse(line, false).err().unwrap();
            assert!(error.contains(cause), "{error}");
        }
        assert!(parse(b"{\"id\": 4, \"dest\": \"n1\", \"body\": {}}\r", false).is_ok());
    }

    #[test]
    fn every_beginning_of_a_message_counts_as_unfinished() {
        let line =
            r#"{"dest":"n1","body":{"type":"é\u00e9","n":-1.5e3,"ok":[true,null]}}"#.as_bytes();
        assert!((0..line.len()).all(|length| is_unfinished(&line[..length])));
        assert!(!is_unfinished(line) && !is_unfinished(b"hello"));
    }
}
