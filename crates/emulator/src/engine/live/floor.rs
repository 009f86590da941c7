//! What the tasks of the live engine share, and what each does with it.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use hustings_protocol::{Context, Protocol};
use hustings_topology::NodeIndex;
use tokio::sync::Notify;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tracing::Span;

use crate::Pause;
use crate::engine::channels::{Call, Channels};
use crate::engine::{Home, blank_context};
use crate::time::Micros;
use crate::world::{Look, Pace, World};

/// No more items than this are out with the nodes at once, which bounds the channels on loan.
const MOST_RELEASED: usize = 1024;
/// The clock wakes at least this often, to flush the trace of a run that may be killed.
const LONGEST_NAP: Duration = Duration::from_millis(200);

pub(super) struct Shared<P: Protocol> {
    floor: Mutex<Floor<P>>,
    alarm_moved: Notify,
    paused: Condvar,
    pub(super) resumed: Notify,
}

pub(super) struct Floor<P: Protocol> {
    world: Home<P>,
    /// A moment, and the run's time at that moment.
    origin: Option<(Instant, Micros)>,
    /// Whether the origin outlasts a pause.
    pub(super) keeps_time: bool,
    channels: Channels<P>,
    pub(super) inboxes: Vec<UnboundedSender<Call<P>>>,
    /// Items that have left the schedule and whose handlers have not ended.
    released: usize,
    alarm: Option<Micros>,
    pause: Option<Pause>,
    caller: Option<Waker>,
    /// The first failure that a host reported, until the world hears of it.
    pub(super) failure: Option<Failure>,
}

pub(super) struct Failure {
    pub(super) check: &'static str,
    pub(super) why: String,
    pub(super) node: NodeIndex,
}

impl Failure {
    pub(super) fn tell<P: Protocol>(self, world: &mut World<P>) {
        world.fail(self.check, self.why, Some(self.node));
    }
}

pub(super) async fn node_task<P: Protocol>(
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

pub(super) async fn clock_task<P: Protocol>(shared: Arc<Shared<P>>) {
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
    pub(super) fn new() -> Self {
        let floor = Floor {
            world: None,
            origin: None,
            keeps_time: false,
            channels: Channels::default(),
            inboxes: Vec::new(),
            released: 0,
            alarm: None,
            pause: Some(Pause::Stepped),
            caller: None,
            failure: None,
        };
        Self {
            floor: Mutex::new(floor),
            alarm_moved: Notify::new(),
            paused: Condvar::new(),
            resumed: Notify::new(),
        }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Floor<P>> {
        // Users' code runs under the lock only inside `guarded`, which leaves no panic to
        // poison it.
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
        let item = floor.channels.receive(call);
        let world = floor.world_now();
        let event = (!world.is_halted()).then(|| world.guarded(|world| world.admit(item)));
        let Some(event) = event.flatten().flatten() else { return floor };
        let span = world.span(me).unwrap_or_else(Span::none);
        let mut state = world.enter(me, cx).take().expect("only a node's own task takes its state");
        drop(floor);

        let _in_span = span.enter();
        let handled = crate::panic::catch(|| state.handle(event, cx));

        let mut floor = self.lock();
        let world = floor.world_now();
        match (world.come_home(me, state), handled) {
            (true, Ok(())) => _ = world.guarded(|world| world.apply(me, cx)),
            (_, Err(panic)) => world.fail_by_panic(&panic),
            (false, Ok(())) => {}
        }
        cx.drain();
        floor
    }

    pub(super) fn release_and_set_alarm(&self, floor: &mut Floor<P>) {
        let time = self.release_due(floor);
        if time.is_some_and(|time| floor.alarm.is_none_or(|alarm| time < alarm)) {
            floor.alarm = time;
            self.alarm_moved.notify_one();
        }
    }

    /// Sends each item that is due to its node, and then pauses the run or says when to look again.
    fn release_due(&self, floor: &mut Floor<P>) -> Option<Micros> {
        if floor.is_paused() {
            return None;
        }
        let (failure, world) = (floor.failure.take(), floor.world_now());
        if let Some(failure) = failure {
            failure.tell(world);
        }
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
    pub(super) fn is_paused(&self) -> bool {
        self.pause.is_some()
    }

    fn time(&self) -> Micros {
        self.origin.map_or(0, |(moment, time)| time + moment.elapsed().as_micros() as Micros)
    }

    /// The world, with its clock set.
    pub(super) fn world_now(&mut self) -> &mut World<P> {
        let time = self.time();
        let world = self.world.as_mut().expect("the world is on loan until the run pauses");
        world.catch_up(time);
        world
    }
}

/// The world is with the tasks for as long as this lives.
pub(super) struct Loan<'a, P: Protocol> {
    shared: &'a Shared<P>,
    home: &'a mut Home<P>,
}

impl<'a, P: Protocol> Loan<'a, P> {
    /// Sets the run going.
    pub(super) fn new(shared: &'a Shared<P>, home: &'a mut Home<P>) -> Self {
        let world = home.take().expect("the world is home between runs");
        let mut floor = shared.lock();
        if !floor.keeps_time || floor.origin.is_none() || !world.has_begun() {
            floor.origin = Some((Instant::now(), world.now()));
        }
        (floor.world, floor.pause, floor.alarm) = (Some(world), None, None);
        shared.release_and_set_alarm(&mut floor);
        shared.resumed.notify_waiters();
        Self { shared, home }
    }

    pub(super) fn poll_pause(&self, caller: &Waker) -> Poll<Pause> {
        let mut floor = self.shared.lock();
        floor.caller = Some(caller.clone());
        floor.pause.map_or(Poll::Pending, Poll::Ready)
    }
}

impl<P: Protocol> Drop for Loan<'_, P> {
    fn drop(&mut self) {
        let mut floor = self.shared.lock();
        // If the caller gave up waiting, the handlers that are under way end first.
        if floor.pause.is_none() {
            floor.world_now().ask_to_pause();
            self.shared.release_due(&mut floor);
        }
        let paused = self.shared.paused.wait_while(floor, |floor| floor.pause.is_none());
        *self.home = paused.unwrap_or_else(PoisonError::into_inner).world.take();
    }
}
