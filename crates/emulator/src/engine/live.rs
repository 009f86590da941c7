//! The `live` engine: a task for each node on tokio's multi-threaded runtime, on the real clock.
//!
//! Handlers run side by side, outside the lock. All else is the same world as on the virtual clock,
//! under one lock. The run is quiet when the schedule is empty and the count of released items is
//! zero. Time passes only while the run is being driven.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use hustings_protocol::{Context, Protocol};
use hustings_topology::NodeIndex;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Notify;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Span;

use super::channels::{Call, Channels};
use super::{Home, blank_context};
use crate::time::Micros;
use crate::world::{Look, Pace, World};
use crate::{Error, Goal, Pause, Result};

/// No more items than this are out with the nodes at once, which bounds the channels on loan.
const MOST_RELEASED: usize = 1024;
/// The clock wakes at least this often, to flush the trace of a run that may be killed.
const LONGEST_NAP: Duration = Duration::from_millis(200);

pub(crate) struct Live<P: Protocol> {
    /// `None` only while it is being shut down.
    runtime: Option<Runtime>,
    tasks: TaskTracker,
    shutdown: CancellationToken,
    shared: Arc<Shared<P>>,
}

struct Shared<P: Protocol> {
    floor: Mutex<Floor<P>>,
    alarm_moved: Notify,
    paused: Condvar,
}

struct Floor<P: Protocol> {
    world: Home<P>,
    /// A moment, and the run's time at that moment.
    origin: (Instant, Micros),
    channels: Channels<P>,
    inboxes: Vec<UnboundedSender<Call<P>>>,
    /// Items that have left the schedule and whose handlers have not ended.
    released: usize,
    alarm: Option<Micros>,
    pause: Option<Pause>,
    caller: Option<Waker>,
}

impl<P: Protocol> Live<P> {
    pub(super) fn new() -> Result<Self> {
        let runtime =
            Builder::new_multi_thread().thread_name("hustings-live").enable_time().build();
        let runtime = runtime.map_err(Error::io("start the live engine's threads"))?;
        let floor = Floor {
            world: None,
            origin: (Instant::now(), 0),
            channels: Channels::default(),
            inboxes: Vec::new(),
            released: 0,
            alarm: None,
            pause: Some(Pause::Stepped),
            caller: None,
        };
        let shared =
            Shared { floor: Mutex::new(floor), alarm_moved: Notify::new(), paused: Condvar::new() };
        let live = Self {
            runtime: Some(runtime),
            tasks: TaskTracker::new(),
            shutdown: CancellationToken::new(),
            shared: Arc::new(shared),
        };
        live.spawn(clock_task(live.shared.clone()));
        Ok(live)
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let runtime = self.runtime.as_ref().expect("the engine is running");
        self.tasks
            .spawn_on(self.shutdown.clone().run_until_cancelled_owned(task), runtime.handle());
    }

    pub(super) async fn run(&mut self, home: &mut Home<P>) -> Pause {
        {
            let world = home.take().expect("the world is home between runs");
            let mut floor = self.shared.lock();
            for node in world.setup.network.nodes().skip(floor.inboxes.len()) {
                let (inbox, calls) = unbounded_channel();
                floor.inboxes.push(inbox);
                self.spawn(node_task(node, calls, self.shared.clone()));
            }
            floor.origin = (Instant::now(), world.now());
            (floor.world, floor.pause, floor.alarm) = (Some(world), None, None);
            self.shared.release_and_set_alarm(&mut floor);
        }
        let loan = Loan { shared: &self.shared, home };
        poll_fn(|task| {
            let mut floor = loan.shared.lock();
            floor.caller = Some(task.waker().clone());
            floor.pause.map_or(Poll::Pending, Poll::Ready)
        })
        .await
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

async fn node_task<P: Protocol>(
    me: NodeIndex,
    mut calls: UnboundedReceiver<Call<P>>,
    shared: Arc<Shared<P>>,
) {
    let mut cx = blank_context();
    while let Some(call) = calls.recv().await {
        let mut floor = shared.take_turn(me, call, &mut cx);
        floor.released -= 1;
        shared.release_and_set_alarm(&mut floor);
    }
}

async fn clock_task<P: Protocol>(shared: Arc<Shared<P>>) {
    loop {
        let nap = {
            let mut floor = shared.lock();
            floor.alarm = shared.release_due(&mut floor);
            floor.world.iter_mut().for_each(|world| world.flush_trace());
            let left =
                floor.alarm.map(|alarm| Duration::from_micros(alarm.saturating_sub(floor.time())));
            left.map_or(LONGEST_NAP, |left| left.min(LONGEST_NAP))
        };
        _ = tokio::time::timeout(nap, shared.alarm_moved.notified()).await;
    }
}

impl<P: Protocol> Shared<P> {
    fn lock(&self) -> MutexGuard<'_, Floor<P>> {
        // Users' code runs under the lock only inside `guarded`, which leaves no panic to poison it.
        self.floor.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs a handler outside the lock, and returns holding it.
    fn take_turn(
        &self,
        me: NodeIndex,
        call: Call<P>,
        cx: &mut Context<P>,
    ) -> MutexGuard<'_, Floor<P>> {
        let mut floor = self.lock();
        let item = floor.channels.receive(me, call);
        let world = floor.world_now();
        let event = (!world.is_halted()).then(|| world.guarded(|world| world.admit(item)));
        let Some(event) = event.flatten().flatten() else { return floor };
        let span = world.span(me).unwrap_or_else(Span::none);
        let mut state = world.enter(me, cx).take().expect("only a node's own task takes its state");
        drop(floor);

        let _in_span = span.enter();
        let handled = catch_unwind(AssertUnwindSafe(|| state.handle(event, cx)));

        let mut floor = self.lock();
        let world = floor.world_now();
        match (world.come_home(me, state), handled) {
            (true, Ok(())) => _ = world.guarded(|world| world.apply(me, cx)),
            (_, Err(panic)) => world.fail_by_panic(&*panic),
            (false, Ok(())) => {}
        }
        cx.drain();
        floor
    }

    fn release_and_set_alarm(&self, floor: &mut Floor<P>) {
        let time = self.release_due(floor);
        if time.is_some_and(|time| floor.alarm.is_none_or(|alarm| time < alarm)) {
            floor.alarm = time;
            self.alarm_moved.notify_one();
        }
    }

    /// Sends each item that is due to its node, and then pauses the run or says when to look again.
    fn release_due(&self, floor: &mut Floor<P>) -> Option<Micros> {
        if floor.pause.is_some() {
            return None;
        }
        floor.world_now();
        while floor.released < MOST_RELEASED {
            let pace = Pace::Real { is_busy: floor.released > 0 };
            let world = floor.world.as_mut().expect("the world is on loan until the run pauses");
            match world.guarded(|world| world.next(pace)).unwrap_or(Err(Look::Go)) {
                Ok(item) => {
                    floor.released += 1;
                    let inbox = &floor.inboxes[item.node().index()];
                    _ = inbox.send(floor.channels.release(item));
                }
                Err(Look::Go) => {}
                Err(Look::Wait(time)) => return time,
                Err(Look::Pause(pause)) => {
                    floor.pause = Some(pause);
                    floor.caller.take().into_iter().for_each(Waker::wake);
                    self.paused.notify_all();
                    break;
                }
            }
        }
        None
    }
}

impl<P: Protocol> Floor<P> {
    fn time(&self) -> Micros {
        self.origin.1 + self.origin.0.elapsed().as_micros() as Micros
    }

    /// The world, with its clock set.
    fn world_now(&mut self) -> &mut World<P> {
        let time = self.time();
        let world = self.world.as_mut().expect("the world is on loan until the run pauses");
        world.catch_up(time);
        world
    }
}

/// The world is with the tasks for as long as this lives.
struct Loan<'a, P: Protocol> {
    shared: &'a Shared<P>,
    home: &'a mut Home<P>,
}

impl<P: Protocol> Drop for Loan<'_, P> {
    fn drop(&mut self) {
        let mut floor = self.shared.lock();
        // If the caller gave up waiting, the handlers that are under way end first.
        if floor.pause.is_none() {
            floor.world_now().aim(Goal { events: Some(0), ..Goal::default() });
            self.shared.release_due(&mut floor);
        }
        let paused = self.shared.paused.wait_while(floor, |floor| floor.pause.is_none());
        *self.home = paused.unwrap_or_else(PoisonError::into_inner).world.take();
    }
}
