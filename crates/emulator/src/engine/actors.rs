//! The `actors` engine: a tokio task for each node, on the virtual clock.
//!
//! One seed must give one run, so the tasks take turns in the schedule's order. The node that ends
//! a turn releases the next item itself, which saves waking a coordinator for each message. The
//! tasks live in a [`LocalSet`], so they run under any runtime or none, and end with the run.

use std::cell::RefCell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use hustings_protocol::{Context, Protocol};
use hustings_topology::NodeIndex;
use tokio::task::LocalSet;

use super::channels::{Call, Channels};
use super::{Home, blank_context};
use crate::Pause;
use crate::world::{Look, Pace, fetch};

pub(crate) struct Actors<P: Protocol> {
    tasks: LocalSet,
    stage: Rc<RefCell<Stage<P>>>,
}

struct Stage<P: Protocol> {
    world: Home<P>,
    cx: Context<P>,
    channels: Channels<P>,
    /// Whose turn it is, and what for.
    turn: Option<(NodeIndex, Call<P>)>,
    /// How to wake each node's task, once it has first run.
    bells: Vec<Option<Waker>>,
    pause: Option<Pause>,
    caller: Option<Waker>,
}

impl<P: Protocol> Actors<P> {
    pub(super) fn new() -> Self {
        let stage = Stage {
            world: None,
            cx: blank_context(),
            channels: Channels::default(),
            turn: None,
            bells: Vec::new(),
            pause: None,
            caller: None,
        };
        Self { tasks: LocalSet::new(), stage: Rc::new(RefCell::new(stage)) }
    }

    pub(super) async fn run(&mut self, home: &mut Home<P>) -> Pause {
        self.spawn_nodes(home.as_ref().map_or(0, |world| world.setup.network.node_count()));
        let loan = Loan::new(&self.stage, home);
        let paused = poll_fn(|task| {
            let mut stage = loan.stage.borrow_mut();
            stage.caller = Some(task.waker().clone());
            stage.pause.map_or(Poll::Pending, Poll::Ready)
        });
        self.tasks.run_until(paused).await
    }

    /// Tasks hold nothing of a run between its turns, so the next seed of a sweep keeps them.
    fn spawn_nodes(&mut self, count: usize) {
        let bells = &mut self.stage.borrow_mut().bells;
        for node in bells.len()..count {
            self.tasks.spawn_local(node_task(NodeIndex(node as u32), self.stage.clone()));
            bells.push(None);
        }
    }
}

async fn node_task<P: Protocol>(me: NodeIndex, stage: Rc<RefCell<Stage<P>>>) {
    loop {
        let call = poll_fn(|task| stage.borrow_mut().poll_turn(me, task.waker())).await;
        let mut stage = stage.borrow_mut();
        stage.take_turn(call);
        stage.release_next();
    }
}

impl<P: Protocol> Stage<P> {
    #[inline]
    fn poll_turn(&mut self, me: NodeIndex, waker: &Waker) -> Poll<Call<P>> {
        if let Some((_, call)) = self.turn.take_if(|(node, _)| *node == me) {
            return Poll::Ready(call);
        }
        let bell = &mut self.bells[me.index()];
        if !bell.as_ref().is_some_and(|bell| bell.will_wake(waker)) {
            *bell = Some(waker.clone());
        }
        Poll::Pending
    }

    #[inline]
    fn take_turn(&mut self, call: Call<P>) {
        let world = self.world.as_mut().expect("turns are given only while the world is on loan");
        if world.guarded(|world| world.perform(self.channels.receive(call), &mut self.cx)).is_none()
        {
            self.cx.drain();
        }
    }

    /// Gives the next node its turn, or else tells the caller that the run has paused.
    #[inline]
    fn release_next(&mut self) {
        let world = self.world.as_mut().expect("turns are given only while the world is on loan");
        let pause = loop {
            if let Some(item) = world.take_due() {
                let node = item.node();
                self.turn = Some((node, self.channels.release(item)));
                return self.bells[node.index()].iter().for_each(Waker::wake_by_ref);
            }
            if let Some(Look::Pause(pause)) = world.guarded(|world| world.look_up(Pace::Virtual)) {
                break pause;
            }
            let bells = world.coming_nodes().iter().map(|node| &self.bells[node.index()]);
            // A waker points at its task, whose first two cache lines a turn needs.
            bells.flatten().for_each(|bell| fetch(bell.data().cast::<[u128; 6]>()));
        };
        self.pause = Some(pause);
        self.caller.take().into_iter().for_each(Waker::wake);
    }
}

/// The world is with the tasks for as long as this lives.
struct Loan<'a, P: Protocol> {
    stage: &'a RefCell<Stage<P>>,
    home: &'a mut Home<P>,
}

impl<'a, P: Protocol> Loan<'a, P> {
    fn new(stage: &'a RefCell<Stage<P>>, home: &'a mut Home<P>) -> Self {
        let mut borrowed = stage.borrow_mut();
        (borrowed.world, borrowed.pause) = (home.take(), None);
        borrowed.release_next();
        Self { stage, home }
    }
}

impl<P: Protocol> Drop for Loan<'_, P> {
    fn drop(&mut self) {
        let mut stage = self.stage.borrow_mut();
        // The caller gave up waiting. An item that has left the schedule must not be lost.
        if let Some((_, call)) = stage.turn.take() {
            stage.take_turn(call);
        }
        *self.home = stage.world.take();
    }
}
