//! What the tasks of a run share: the simulation, and an inbox for each node.
//!
//! When a message falls due the dispatcher puts it into its link's channel, and tells the
//! receiver's inbox which link to await next. That keeps one order over all of a node's links.
//! There is no task for this: whichever task ends a turn dispatches what is due next.

use std::collections::VecDeque;
use std::task::{self, Poll, Waker};
use std::time::Instant;

use derive_where::derive_where;
use hustings_kernel::event::Due;
use hustings_kernel::time::Micros;
use hustings_protocol::{Context, Event, Protocol};
use hustings_topology::NodeIndex;
use tracing::Span;

use crate::observe::Values;
use crate::panic::Panic;
use crate::simulation::next::{Clock, Next, between_batches, catch_up};
use crate::simulation::{Halt, Node, Simulation, Stop};

/// On the real clock, no more than this many turns are given out at once.
const MOST_BUSY: usize = 1024;

/// A handle on a dispatcher: a cell on one thread, or a lock on many.
pub(super) trait Shared<P: Protocol> {
    fn with<T>(&self, work: impl FnOnce(&mut Dispatcher<P>) -> T) -> T;
}

#[derive_where(Default)]
pub(super) struct Dispatcher<P: Protocol> {
    /// `None` while the run is stopped, and its owner has it.
    simulation: Option<Box<Simulation<P>>>,
    inboxes: Vec<Inbox<P>>,
    /// The turns that are given out and have not ended, and how many there may be.
    busy: usize,
    most_busy: usize,
    /// The nodes that are with their tasks, and how many of those have yet to be given back.
    lent: Vec<NodeIndex>,
    missing: usize,
    /// Why the run stops, once it does.
    stop: Option<Stop>,
    owner: Option<Waker>,
    contexts: Vec<Box<Context<P>>>,
    /// On the real clock, a moment and the run's time at that moment.
    pub(super) origin: Option<(Instant, Micros)>,
    /// On the real clock, when to dispatch again if no turn has ended by then.
    pub(super) alarm: Option<Micros>,
}

struct Inbox<P: Protocol> {
    /// `None` asks the node to restart.
    turns: VecDeque<Option<Due<Values<P>>>>,
    task: Option<Waker>,
}

/// An event, and what its handler needs.
pub(super) struct Turn<P: Protocol> {
    pub(super) event: Event<P>,
    pub(super) cx: Box<Context<P>>,
    pub(super) span: Option<Span>,
}

/// For the run's owner.
impl<P: Protocol> Dispatcher<P> {
    pub(super) fn new() -> Self {
        Self { stop: Some(Stop::Stepped), ..Self::default() }
    }

    /// Sets the run going, and gives the nodes that do not have a task yet.
    pub(super) fn start(
        &mut self,
        simulation: Box<Simulation<P>>,
    ) -> impl Iterator<Item = NodeIndex> + use<P> {
        let (had, count) = (self.inboxes.len(), simulation.nodes.len());
        self.inboxes.resize_with(had.max(count), || Inbox { turns: VecDeque::new(), task: None });
        // One seed must give one run, so on the virtual clock the tasks take turns. So do those of
        // a host, which must hear of events in order, and whose handlers only pass them on.
        let takes_turns = self.origin.is_none() || simulation.observers.host.is_some();
        self.most_busy = if takes_turns { 1 } else { MOST_BUSY };
        let directory = simulation.setup.network.directory();
        self.contexts
            .iter_mut()
            .for_each(|cx| cx.surroundings().directory = Some(directory.clone()));
        (self.simulation, self.stop) = (Some(simulation), None);
        self.dispatch();
        (had as u32..count as u32).map(NodeIndex)
    }

    /// Is ready when the run has stopped and every node is back.
    pub(super) fn poll_stop(&mut self, task: &mut task::Context<'_>) -> Poll<Stop> {
        let stop = self.stop.filter(|_| self.missing == 0);
        self.owner = stop.is_none().then(|| task.waker().clone());
        stop.map_or(Poll::Pending, Poll::Ready)
    }

    /// Stops the run as soon as the turns that are given out have ended.
    pub(super) fn interrupt(&mut self) {
        self.running().into_iter().for_each(|simulation| simulation.control.interrupt());
        self.dispatch();
    }

    /// Fails a run that has not stopped, without waiting for its handlers any longer.
    pub(super) fn give_up(&mut self) {
        if let Some(simulation) = self.running() {
            let why = "a handler was still running when the run was given up".to_owned();
            let check = simulation.failed_check("handlers return", why, None);
            simulation.control.halt(Halt::Failed(check));
            self.stop = Some(Stop::Halted);
        }
    }

    pub(super) fn is_stuck(&self) -> bool {
        self.missing > 0
    }

    /// The simulation with its clock set, unless the run has stopped.
    #[inline(always)]
    pub(super) fn running(&mut self) -> Option<&mut Simulation<P>> {
        let time = self.real_time();
        let simulation = self.simulation.as_deref_mut().filter(|_| self.stop.is_none())?;
        time.into_iter().for_each(|time| _ = catch_up(simulation, time));
        Some(simulation)
    }

    #[inline(always)]
    pub(super) fn real_time(&self) -> Option<Micros> {
        self.origin.map(|(moment, time)| time + moment.elapsed().as_micros() as Micros)
    }

    /// Gives out the turns that are due, or else stops the run or sets the alarm.
    #[inline(always)]
    pub(super) fn dispatch(&mut self) {
        while self.stop.is_none() && self.busy < self.most_busy {
            let simulation = self.simulation.as_mut().expect("a run that has not stopped is here");
            match simulation.pop() {
                Some(Due::Packet(packet)) => {
                    let link = packet.to;
                    simulation.kernel.wire.queues.push(link, packet);
                    self.post(link.node, Some(Due::Queued(link)));
                }
                Some(due) => self.post(due.node(), Some(due)),
                None if self.between_batches() => {}
                None => return,
            }
        }
    }

    /// Says whether there may be more to dispatch at once.
    fn between_batches(&mut self) -> bool {
        let is_busy = self.busy > 0;
        let clock = self.real_time().map_or(Clock::Virtual, |time| Clock::Real { time, is_busy });
        let simulation = self.simulation.as_mut().expect("a run that has not stopped is here");
        match simulation.guarded(|it| between_batches(it, clock, Some(&self.inboxes))) {
            None | Some(Next::Continue) => {}
            Some(Next::Restart(nodes)) => nodes.into_iter().for_each(|node| self.post(node, None)),
            Some(Next::Wait(time)) => {
                self.alarm = time;
                return false;
            }
            Some(Next::Stop(stop)) => {
                self.stop = Some(stop);
                self.lent.drain(..).for_each(|node| self.inboxes[node.index()].wake());
                self.tell_owner();
            }
        }
        true
    }

    #[inline(always)]
    fn post(&mut self, node: NodeIndex, turn: Option<Due<Values<P>>>) {
        self.busy += 1;
        let inbox = &mut self.inboxes[node.index()];
        inbox.turns.push_back(turn);
        inbox.wake();
    }

    fn tell_owner(&mut self) {
        self.owner.take_if(|_| self.missing == 0).into_iter().for_each(Waker::wake);
    }
}

/// For a node's task.
impl<P: Protocol> Dispatcher<P> {
    /// Hands a task its node, once there is something in its inbox.
    pub(super) fn poll_node(
        &mut self,
        me: NodeIndex,
        task: &mut task::Context<'_>,
    ) -> Poll<Node<P>> {
        let inbox = &mut self.inboxes[me.index()];
        let Some(simulation) = self.simulation.as_mut().filter(|_| !inbox.turns.is_empty()) else {
            return inbox.wait(task);
        };
        self.lent.push(me);
        self.missing += 1;
        Poll::Ready(simulation.nodes[me.index()].take().expect("only its own task takes a node"))
    }

    /// The node's next event, or `None` when the run stops.
    #[inline(always)]
    pub(super) fn poll_inbox(
        &mut self,
        me: NodeIndex,
        node: &mut Node<P>,
        task: &mut task::Context<'_>,
    ) -> Poll<Option<Turn<P>>> {
        while self.stop.is_none() {
            let inbox = &mut self.inboxes[me.index()];
            let Some(turn) = inbox.turns.pop_front() else { return inbox.wait(task) };
            let simulation = self.running().expect("the run has not stopped");
            match poll_event(simulation, me, node, turn, task) {
                Ok(Some(event)) => {
                    let span = simulation.observers.span(me, &simulation.setup);
                    let simulation = self.simulation.as_ref().expect("the run has not stopped");
                    let new = || Box::new(simulation.setup.network.context(me));
                    let mut cx = self.contexts.pop().unwrap_or_else(new);
                    simulation.set_clocks(me, &mut cx);
                    return Poll::Ready(Some(Turn { event, cx, span }));
                }
                Ok(None) => self.next_turn(),
                Err(turn) => {
                    self.inboxes[me.index()].turns.push_front(Some(turn));
                    return Poll::Pending;
                }
            }
        }
        Poll::Ready(None)
    }

    /// Carries out what a handler asked for, unless it panicked.
    #[inline(always)]
    pub(super) fn end_turn(
        &mut self,
        me: NodeIndex,
        mut cx: Box<Context<P>>,
        handled: Result<(), Box<Panic>>,
    ) {
        if let Some(simulation) = self.running().filter(|it| it.control.halted().is_none()) {
            simulation.control.acting = Some(me);
            match handled {
                // On the real clock, another node's send may have triggered a crash of both.
                Ok(()) if simulation.kernel.is_down(me) => {}
                Ok(()) => _ = simulation.guarded(|simulation| simulation.apply(me, &mut cx)),
                Err(panic) => {
                    cx.surroundings().files = None;
                    simulation.fail_by_panic(&panic);
                }
            }
        }
        cx.drain();
        self.contexts.push(cx);
        self.next_turn();
    }

    #[inline]
    fn next_turn(&mut self) {
        self.busy -= 1;
        self.dispatch();
    }

    pub(super) fn give_back(&mut self, me: NodeIndex, node: Node<P>) {
        if let Some(simulation) = &mut self.simulation {
            simulation.nodes[me.index()] = Some(node);
        }
        self.missing -= 1;
        self.tell_owner();
    }
}

/// The event of a turn, if faults let it happen. The error gives the turn back: its channel asks
/// the task to yield first.
#[inline(always)]
fn poll_event<P: Protocol>(
    simulation: &mut Simulation<P>,
    me: NodeIndex,
    node: &mut Node<P>,
    turn: Option<Due<Values<P>>>,
    task: &mut task::Context<'_>,
) -> Result<Option<Event<P>>, Due<Values<P>>> {
    let Some(due) = turn else {
        simulation.restart(me, node);
        return Ok(None);
    };
    if simulation.control.halted().is_some() {
        return Ok(None);
    }
    simulation.control.acting = Some(me);
    let admitted = simulation.guarded(|Simulation { kernel, observers, setup, .. }| match due {
        Due::Queued(link) => match kernel.poll_link(link, task, &mut observers.of(setup)) {
            Poll::Ready(wakeup) => Ok(wakeup),
            Poll::Pending => Err(due),
        },
        other => Ok(kernel.admit(other, &mut observers.of(setup))),
    });
    Ok(admitted.transpose()?.flatten().map(|wakeup| simulation.event(me, wakeup)))
}

impl<P: Protocol> Inbox<P> {
    #[inline(always)]
    fn wake(&self) {
        self.task.iter().for_each(Waker::wake_by_ref);
    }

    #[inline(always)]
    fn wait<T>(&mut self, task: &task::Context<'_>) -> Poll<T> {
        if !self.task.as_ref().is_some_and(|known| known.will_wake(task.waker())) {
            self.task = Some(task.waker().clone());
        }
        Poll::Pending
    }
}

/// Puts the simulation back into its slot when it is dropped. If the run's future is dropped early,
/// `wait` must first let the turns that are given out end.
pub(super) struct Loan<'a, P: Protocol, S: Shared<P>> {
    pub(super) dispatcher: &'a S,
    pub(super) slot: &'a mut Option<Box<Simulation<P>>>,
    pub(super) wait: &'a (dyn Fn() + 'a),
}

impl<P: Protocol, S: Shared<P>> Drop for Loan<'_, P, S> {
    fn drop(&mut self) {
        self.dispatcher.with(Dispatcher::interrupt);
        (self.wait)();
        *self.slot = self.dispatcher.with(|dispatcher| dispatcher.simulation.take());
    }
}
