//! The client `c0`, whose requests are the run's inputs.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hustings_emulator::Error;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Message;

/// How many more messages than it asked for the client puts up with.
pub(crate) const MOST_UNASKED: u64 = 10_000;

/// An input: a JSON object with a `type`. It is given a `msg_id` unless it has one.
///
/// ```
/// # use hustings_exec::Request;
/// assert!(r#"{"type": "read"}"#.parse::<Request>().is_ok());
/// assert!(Request::try_from(serde_json::json!({"message": 7})).is_err());
/// ```
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Request(Value);

impl TryFrom<Value> for Request {
    type Error = Error;

    fn try_from(body: Value) -> Result<Self, Error> {
        if !body["type"].is_string() {
            Err(Error::invalid(r#"a request is an object with a type, such as {"type": "read"}"#))
        } else if body.get("msg_id").is_some_and(|id| !id.is_u64()) {
            Err(Error::invalid("a `msg_id` is a whole number; leave it out to be given one"))
        } else {
            Ok(Self(body))
        }
    }
}

impl FromStr for Request {
    type Err = Error;

    fn from_str(json: &str) -> Result<Self, Error> {
        serde_json::from_str(json).map_err(Error::invalid)
    }
}

impl std::fmt::Debug for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.0)
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) requests: u64,
    pub(crate) answered: u64,
    unasked: u64,
}

#[derive(Default)]
pub(crate) struct Client(Mutex<Books>);

#[derive(Default)]
struct Books {
    tally: Tally,
    /// How many requests with each `msg_id` wait for an answer.
    open: BTreeMap<u64, u32>,
}

impl Client {
    pub(crate) fn ask(&self, Request(mut body): Request) -> Message {
        let mut books = self.books();
        books.tally.requests += 1;
        let id = body["msg_id"].as_u64().unwrap_or(books.tally.requests);
        *books.open.entry(id).or_default() += 1;
        body["msg_id"] = id.into();
        Message::from_client(r#""c0""#, &body)
    }

    pub(crate) fn hear(&self, in_reply_to: Option<u64>) {
        let Books { tally, open } = &mut *self.books();
        match in_reply_to.and_then(|id| open.remove_entry(&id)) {
            Some((id, waiting)) => {
                tally.answered += 1;
                open.extend((waiting > 1).then_some((id, waiting - 1)));
            }
            None => tally.unasked += 1,
        }
    }

    pub(crate) fn is_flooded(&self) -> bool {
        let Tally { requests, unasked, .. } = self.tally();
        unasked > requests + MOST_UNASKED
    }

    pub(crate) fn tally(&self) -> Tally {
        self.books().tally
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
