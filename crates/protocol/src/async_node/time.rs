//! Clocks, sleeps and timeouts. Each sleep is one of the handler's timers.

use std::collections::BTreeMap;
use std::fmt;
use std::future::poll_fn;
use std::task::Poll;
use std::time::{Duration, Instant, SystemTime};

use serde::de::DeserializeOwned;

use super::channel::Channel;
use super::combinators::{Either, select};
use super::context::AsyncContext;
use super::{Data, OnDrop, lock};

/// The timer of one sleep or timeout. A trace shows it as `sleep 3 (10ms)`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AsyncTimer {
    number: u64,
    purpose: &'static str,
    duration: Duration,
}

impl fmt::Debug for AsyncTimer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ({:?})", self.purpose, self.number, self.duration)
    }
}

#[derive(Default)]
pub(super) struct Sleepers {
    count: u64,
    /// Those whose timers are running, by number.
    waiting: BTreeMap<u64, Channel<()>>,
}

impl<M: Data, I: Data + DeserializeOwned, O: Data> AsyncContext<M, I, O> {
    /// What the node's monotonic clock reads. See [`Context::now`](crate::Context::now).
    pub fn now(&self) -> Duration {
        self.context().now()
    }

    /// The monotonic clock as an [`Instant`]. See [`Context::instant`](crate::Context::instant).
    pub fn instant(&self) -> Instant {
        self.context().instant()
    }

    /// What the node's wall clock reads. See [`Context::wall_clock`](crate::Context::wall_clock).
    pub fn wall_clock(&self) -> SystemTime {
        self.context().wall_clock()
    }

    /// Waits for this long, counted from the call. Dropping the future cancels its timer.
    pub fn sleep(&self, duration: Duration) -> impl Future<Output = ()> + Unpin + use<M, I, O> {
        self.set_timer("sleep", duration)
    }

    /// Waits for a future, but gives `None` and drops it if that takes longer than this.
    pub fn timeout<F: Future>(
        &self,
        duration: Duration,
        future: F,
    ) -> impl Future<Output = Option<F::Output>> + use<M, I, O, F> {
        let timer = self.set_timer("timeout", duration);
        async move {
            match select(future, timer).await {
                Either::Left(result) => Some(result),
                Either::Right(()) => None,
            }
        }
    }

    fn set_timer(
        &self,
        purpose: &'static str,
        duration: Duration,
    ) -> impl Future<Output = ()> + Unpin + use<M, I, O> {
        let (cx, wake_up, mut sleepers) = (self.clone(), self.channel(), lock(&self.0.sleepers));
        sleepers.count += 1;
        let timer = AsyncTimer { number: sleepers.count, purpose, duration };
        sleepers.waiting.insert(timer.number, wake_up.clone());
        self.context().set_timer(duration, timer);
        let cancel = OnDrop(move || {
            if lock(&cx.0.sleepers).waiting.remove(&timer.number).is_some() {
                cx.context().cancel_timer(timer);
            }
        });
        // A deadline that has passed stays ready, so that a loop can select on it again.
        let mut is_over = false;
        poll_fn(move |poll| {
            let _owned_by_the_future = &cancel;
            is_over = is_over || wake_up.poll_recv(poll).is_ready();
            if is_over { Poll::Ready(()) } else { Poll::Pending }
        })
    }

    pub(super) fn wake_sleeper(&self, timer: AsyncTimer) {
        if let Some(wake_up) = lock(&self.0.sleepers).waiting.remove(&timer.number) {
            wake_up.send(());
        }
    }
}
