//! Several tasks on one node.

use std::fmt;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};

use serde::de::DeserializeOwned;

use super::Data;
use super::channel::Channel;
use super::context::AsyncContext;
use super::scheduler::{Scheduler, TaskId};

/// A task that was [spawned](AsyncContext::spawn). Await it for its result. If this is dropped, the
/// task goes on.
pub struct Task<T> {
    id: TaskId,
    scheduler: Arc<Scheduler>,
    result: Channel<T>,
}

impl<T> Task<T> {
    /// Ends the task, and drops whatever it was waiting for.
    pub fn abort(self) {
        self.scheduler.abort(self.id);
    }
}

impl<T> Future for Task<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, poll: &mut Context<'_>) -> Poll<T> {
        self.result.poll_recv(poll)
    }
}

impl<T> fmt::Debug for Task<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

impl<M: Data, I: Data + DeserializeOwned, O: Data> AsyncContext<M, I, O> {
    /// Runs a future as another task of this node. Tasks run one at a time, in the order they were
    /// spawned or woken. A panic in any of them fails the run.
    pub fn spawn<F: Future<Output: Send> + Send + 'static>(&self, future: F) -> Task<F::Output> {
        let (scheduler, result) = (self.0.scheduler.clone(), self.channel());
        let sender = result.clone();
        let id = scheduler.spawn(Box::pin(async move { sender.send(future.await) }));
        Task { id, scheduler, result }
    }

    /// A new queue between this node's tasks.
    pub fn channel<T>(&self) -> Channel<T> {
        Channel::new(&self.0.scheduler)
    }

    /// Lets a task await another crate's future that only this node's own tasks wake, such as a
    /// `FuturesUnordered` or an async lock. Without this, such a future fails the run.
    ///
    /// If something else wakes it after all, the run fails at the node's next event, if it has one.
    pub fn trust<F: Future>(&self, future: F) -> impl Future<Output = F::Output> + use<M, I, O, F> {
        let scheduler = self.0.scheduler.clone();
        async move {
            let mut future = pin!(future);
            poll_fn(|poll| {
                future.as_mut().poll(&mut Context::from_waker(&scheduler.real_waker(poll.waker())))
            })
            .await
        }
    }
}
