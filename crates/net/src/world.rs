//! The hosts of one run. Their programs and runtimes are not `Send`, so they live on the run's own
//! thread, and a [`Host`] only names its place here.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use hustings_emulator::{Network, Request, Sandbox};
use hustings_protocol::{Context, Event};
use hustings_topology::NodeIndex;

use crate::experiment::{Hosts, Program};
use crate::host::{Host, Timer};
use crate::life::Life;
use crate::packet::Packet;
use crate::panic;
use crate::runtime::Runtime;

struct World {
    network: Rc<Network>,
    lives: Vec<Option<Life>>,
    /// For each host that has crashed, what it sends when it is back.
    resets: Vec<Vec<Packet>>,
    programs: Vec<Vec<Rc<Program>>>,
    blocking_limit: Duration,
    progress: Rc<Progress>,
    wake: Sender<NodeIndex>,
}

/// What has come of the programs.
#[derive(Default)]
struct Progress {
    finished_clients: Cell<usize>,
    failure: Cell<Option<Box<(NodeIndex, String)>>>,
}

thread_local! {
    static WORLD: RefCell<Option<World>> = const { RefCell::new(None) };
}

/// The emulator's handle on this thread's world, which ends when this is dropped.
pub(crate) struct Handle {
    clients: usize,
    progress: Rc<Progress>,
    woken: Receiver<NodeIndex>,
}

pub(crate) fn open(hosts: Hosts) -> Handle {
    panic::note_messages();
    let Hosts { network, programs, blocking_limit, .. } = hosts;
    let clients = programs.iter().flatten().filter(|program| program.is_client).count();
    let (lives, (wake, woken)) = (programs.iter().map(|_| None).collect(), channel());
    let (network, progress) = (Rc::new(network), Rc::<Progress>::default());
    let resets = vec![Vec::new(); programs.len()];
    let handle = Handle { clients, progress: progress.clone(), woken };
    WORLD.set(Some(World { network, lives, resets, programs, blocking_limit, progress, wake }));
    handle
}

fn with<T>(work: impl FnOnce(&mut World) -> T) -> T {
    WORLD.with_borrow_mut(|world| work(world.as_mut().expect("a host lives only in its run")))
}

/// Ends a host's life, if it has one. Says whether it has an unfinished client.
pub(crate) fn reset(node: NodeIndex) -> bool {
    with(|world| {
        let life = world.lives[node.index()].take();
        world.resets[node.index()].extend(life.into_iter().flat_map(Life::crash));
        world.has_unfinished_client(node)
    })
}

/// Says whether the host has an unfinished client afterwards.
pub(crate) fn turn(node: NodeIndex, event: Event<Host>, cx: &mut Context<Host>) -> bool {
    with(|world| {
        if matches!(event, Event::Start) && world.lives[node.index()].is_none() {
            let resets = std::mem::take(&mut world.resets[node.index()]);
            let prepare = |seed, now| world.runtime(node, seed, now);
            world.lives[node.index()] = Some(Life::new(&world.network, node, cx, resets, prepare));
        }
        if let Some(life) = &mut world.lives[node.index()]
            && let Err(why) = life.turn(event, cx, world.blocking_limit)
        {
            world.progress.fail(node, why);
        }
        world.has_unfinished_client(node)
    })
}

impl World {
    fn has_unfinished_client(&self, node: NodeIndex) -> bool {
        self.programs[node.index()].iter().any(|it| it.is_client && !it.is_finished.get())
    }

    /// A runtime with the host's programs in it, but for the clients that have finished.
    fn runtime(&self, node: NodeIndex, seed: u64, now: Duration) -> Runtime {
        let wake = self.wake.clone();
        let mut runtime = Runtime::new(seed, now, move || _ = wake.send(node));
        for program in self.programs[node.index()].iter().filter(|it| !it.is_finished.get()) {
            let (program, progress) = (program.clone(), self.progress.clone());
            runtime.spawn(async move {
                let future = program.start.borrow_mut()();
                match future.await {
                    Ok(()) if program.is_client => {
                        program.is_finished.set(true);
                        progress.finished_clients.update(|count| count + 1);
                    }
                    Ok(()) => {}
                    Err(error) => {
                        let causes = std::iter::successors(Some(&*error), |it| it.source());
                        let mut causes: Vec<_> = causes.map(ToString::to_string).collect();
                        causes.dedup();
                        progress.fail(node, causes.join(": "));
                    }
                }
            });
        }
        runtime
    }
}

impl Progress {
    /// The first failure stands.
    fn fail(&self, node: NodeIndex, why: String) {
        self.failure.set(self.failure.take().or_else(|| Some(Box::new((node, why)))));
    }
}

impl Sandbox<Host> for Handle {
    fn crashed(&mut self, node: NodeIndex) {
        reset(node);
    }

    fn request(&mut self) -> Option<Request<Host>> {
        match self.progress.failure.take().map(|failure| *failure) {
            Some((node, why)) => Some(Request::Fail { check: "no host fails", node, why }),
            None => self.woken.try_recv().ok().map(|node| Request::Timer(node, Timer::Woken)),
        }
    }

    fn is_done(&self) -> bool {
        self.clients > 0 && self.progress.finished_clients.get() == self.clients
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        WORLD.take();
    }
}
