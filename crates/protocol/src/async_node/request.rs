//! Requests, and finding the reply to each.
//!
//! Nothing is added to a message. The caller says what the reply looks like, so the other side may
//! be a handler or another crate's code.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde::de::DeserializeOwned;

use super::context::AsyncContext;
use super::{Data, OnDrop, lock};
use crate::names::NodeId;

/// Takes a message if it is the reply, and says whether it was.
type Take<M> = Box<dyn FnMut(&M) -> bool + Send>;

/// The node that a request went to, and the request's number.
type Key = (NodeId, u64);

pub(super) struct Requests<M> {
    count: AtomicU64,
    unanswered: Mutex<BTreeMap<Key, Take<M>>>,
}

impl<M> Requests<M> {
    pub(super) fn new() -> Self {
        Self { count: AtomicU64::new(0), unanswered: Mutex::default() }
    }

    fn add(&self, to: NodeId, take: Take<M>) -> Key {
        let key = (to, self.count.fetch_add(1, Relaxed));
        lock(&self.unanswered).insert(key, take);
        key
    }

    fn remove(&self, key: Key) -> Option<Take<M>> {
        lock(&self.unanswered).remove(&key)
    }

    /// Offers a message to the requests that went to its sender, oldest first, until one takes it.
    pub(super) fn answer(&self, from: NodeId, message: &M) -> bool {
        let answered = lock(&self.unanswered)
            .range_mut((from, 0)..=(from, u64::MAX))
            .find_map(|(&key, take)| take(message).then_some(key));
        answered.and_then(|key| self.remove(key)).is_some()
    }
}

impl<M: Data, I: Data + DeserializeOwned, O: Data> AsyncContext<M, I, O> {
    /// Sends a message, and waits for the first later message from that node of which `reply` makes
    /// something. That message does not go to [`recv`](Self::recv).
    ///
    /// The message is sent once, so put a [`timeout`](Self::timeout) round the request if it may be
    /// lost. A reply that comes after the future was dropped is a message like any other.
    #[track_caller]
    pub fn request<T: Send + 'static, F: FnMut(M) -> Option<T> + Send + 'static>(
        &self,
        node: NodeId,
        message: M,
        mut reply: F,
    ) -> impl Future<Output = T> + Unpin + use<M, I, O, T, F> {
        self.send_to(node, message);
        let replies = self.channel();
        let (cx, sender) = (self.clone(), replies.clone());
        let take = move |message: &M| reply(message.clone()).map(|it| sender.send(it)).is_some();
        let key = self.0.requests.add(node, Box::new(take));
        let withdraw = OnDrop(move || drop(cx.0.requests.remove(key)));
        poll_fn(move |poll| {
            let _owned_by_the_future = &withdraw;
            replies.poll_recv(poll)
        })
    }
}
