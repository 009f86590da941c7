//! The `actors` engine: the nodes' tasks on one thread and the virtual clock.
//!
//! The tasks live in a [`LocalSet`], so they run under any runtime or none, and end with the run.

use std::cell::RefCell;
use std::future::poll_fn;
use std::rc::Rc;

use hustings_protocol::Protocol;
use tokio::task::{LocalSet, unconstrained};

use super::dispatcher::{Dispatcher, Loan, Shared};
use super::task::node_task;
use crate::simulation::{Simulation, Stop};

pub(crate) struct Actors<P: Protocol> {
    tasks: LocalSet,
    dispatcher: Rc<RefCell<Dispatcher<P>>>,
}

impl<P: Protocol> Shared<P> for Rc<RefCell<Dispatcher<P>>> {
    #[inline(always)]
    fn with<T>(&self, work: impl FnOnce(&mut Dispatcher<P>) -> T) -> T {
        work(&mut self.borrow_mut())
    }
}

impl<P: Protocol> Actors<P> {
    pub(super) fn new() -> Self {
        Self { tasks: LocalSet::new(), dispatcher: Rc::new(RefCell::new(Dispatcher::new())) }
    }

    pub(super) async fn run(&self, slot: &mut Option<Box<Simulation<P>>>) -> Stop {
        let Self { tasks, dispatcher } = self;
        for node in dispatcher.with(|it| it.start(slot.take().expect("nothing has taken it"))) {
            // Tokio would have a busy task yield to the caller's runtime, which may be blocked on us.
            tasks.spawn_local(unconstrained(node_task(node, dispatcher.clone())));
        }
        let stopped = || tasks.run_until(poll_fn(|task| dispatcher.with(|it| it.poll_stop(task))));
        let _loan = Loan { dispatcher, slot, wait: &|| _ = pollster::block_on(stopped()) };
        stopped().await
    }
}
