//! The `live` engine: a task for each node on tokio's multi-threaded runtime, on the real clock.
//!
//! Handlers run side by side, outside the lock. All else is the same world as on the virtual clock,
//! under one lock. The run is quiet when the schedule is empty and the count of released items is
//! zero. Time passes only while the run is being driven, unless it is told to keep time.

mod door;
mod floor;

use std::future::poll_fn;
use std::sync::Arc;

use hustings_protocol::Protocol;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::unbounded_channel;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::Home;
use crate::world::World;
use crate::{Error, Pause, Result};
pub use door::Door;
use floor::{Loan, Shared, clock_task, node_task};

pub(crate) struct Live<P: Protocol> {
    /// `None` only while it is being shut down.
    runtime: Option<Runtime>,
    tasks: TaskTracker,
    shutdown: CancellationToken,
    shared: Arc<Shared<P>>,
}

impl<P: Protocol> Live<P> {
    pub(super) fn new() -> Result<Self> {
        // Two threads even on one core, so that handlers can always overlap.
        let threads = std::thread::available_parallelism().map_or(1, usize::from).max(2);
        let runtime = Builder::new_multi_thread()
            .worker_threads(threads)
            .thread_name("hustings-live")
            .enable_all()
            .build()
            .map_err(Error::io("start the live engine's threads"))?;
        let live = Self {
            runtime: Some(runtime),
            tasks: TaskTracker::new(),
            shutdown: CancellationToken::new(),
            shared: Arc::new(Shared::new()),
        };
        live.spawn(clock_task(live.shared.clone()));
        Ok(live)
    }

    fn runtime(&self) -> &Runtime {
        self.runtime.as_ref().expect("the engine is running")
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let task = self.shutdown.clone().run_until_cancelled_owned(task);
        self.tasks.spawn_on(task, self.runtime().handle());
    }

    pub(super) async fn run(&mut self, home: &mut Home<P>) -> Pause {
        let world = home.as_ref().expect("the world is home between runs");
        self.spawn_nodes(world);
        if let Some(host) = world.host.as_ref().filter(|_| world.now() == 0 && !world.is_halted()) {
            host.ready().await;
        }
        let loan = Loan::new(&self.shared, home);
        poll_fn(|task| loan.poll_pause(task.waker())).await
    }

    fn spawn_nodes(&self, world: &World<P>) {
        let inboxes = &mut self.shared.lock().inboxes;
        for node in world.setup.network.nodes().skip(inboxes.len()) {
            let (inbox, calls) = unbounded_channel();
            inboxes.push(inbox);
            self.spawn(node_task(node, calls, self.shared.clone()));
        }
    }

    pub(crate) fn keep_time(&self) {
        self.shared.lock().keeps_time = true;
    }

    pub(crate) fn door(&self) -> Door<P> {
        Door { shared: self.shared.clone(), runtime: self.runtime().handle().clone() }
    }

    /// Closes the world's host, and lets the world hear of any failure that has come to light.
    pub(crate) fn close_host(&self, world: &mut World<P>, is_judged: bool) {
        if let Some(mut host) = world.host.take() {
            host.close(is_judged);
        }
        if let Some(failure) = self.shared.lock().failure.take() {
            failure.tell(world);
        }
    }
}

impl<P: Protocol> Drop for Live<P> {
    fn drop(&mut self) {
        self.shutdown.cancel();
        self.tasks.close();
        let Some(runtime) = self.runtime.take() else { return };
        // A runtime may not be waited for inside another, where the caller may well be.
        std::thread::scope(|scope| {
            scope.spawn(|| {
                runtime.block_on(self.tasks.wait());
                drop(runtime);
            });
        });
    }
}
