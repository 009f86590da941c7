//! Requests, and finding the reply to each.
//!
//! Nothing is added to a message. The caller says what the reply looks like, so the other side may
//! be a handler or another crate's code.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::sync::Mutex;

use serde::de::DeserializeOwned;

use super::context::AsyncContext;
use super::{Data, OnDrop, lock};
use crate::names::NodeId;

/// Takes a message if it is the reply, and says whether it was.
type Take<M> = Box<dyn FnMut(&M) -> bool + Send>;

/// How many requests were made, and those without a reply, by whom they went to and their number.
pub(super) struct Requests<M>(Mutex<(u64, BTreeMap<(NodeId, u64), Take<M>>)>);

impl<M> Default for Requests<M> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<M> Requests<M> {
    fn add(&self, to: NodeId, take: Take<M>) -> (NodeId, u64) {
        let (count, open) = &mut *lock(&self.0);
        *count += 1;
        open.insert((to, *count), take);
        (to, *count)
    }

    fn remove(&self, key: (NodeId, u64)) -> Option<Take<M>> {
        lock(&self.0).1.remove(&key)
    }

    /// Offers a message to the requests that went to its sender, oldest first, until one takes it.
    pub(super) fn answer(&self, from: NodeId, message: &M) -> bool {
        let mut open = lock(&self.0);
        let mut to_sender = open.1.range_mut((from, 0)..=(from, u64::MAX));
        let answered = to_sender.find_map(|(&key, take)| take(message).then_some(key));
        drop(open);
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
