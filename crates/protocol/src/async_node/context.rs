//! What a task can see and do.

use std::any::Any;
use std::convert::Infallible;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use rand::{Rng, TryRng};
use serde::de::DeserializeOwned;

use super::channel::Channel;
use super::request::Requests;
use super::scheduler::Scheduler;
use super::time::Sleepers;
use super::{AsyncNode, Data, lock};
use crate::context::Context;
use crate::names::{Never, NodeId};

/// A task's view of its [node](AsyncNode). A clone is cheap, and is the same node's.
///
/// Its futures do not borrow it, and take effect when they are made, not when they are first polled.
pub struct AsyncContext<M: Data, I: Data + DeserializeOwned = Never, O: Data = Never>(
    pub(super) Arc<Shared<M, I, O>>,
);

pub(super) struct Shared<M: Data, I: Data + DeserializeOwned, O: Data> {
    /// The handler's context during a turn, and between turns a spare one that nobody drains.
    pub(super) context: Mutex<Context<AsyncNode<M, I, O>>>,
    pub(super) scheduler: Arc<Scheduler>,
    pub(super) starts: Channel<()>,
    pub(super) messages: Channel<(NodeId, M)>,
    pub(super) inputs: Channel<I>,
    pub(super) requests: Requests<M>,
    pub(super) sleepers: Mutex<Sleepers>,
    pub(super) exposed: Mutex<Option<Box<dyn Any + Send>>>,
}

impl<M: Data, I: Data + DeserializeOwned, O: Data> AsyncContext<M, I, O> {
    pub(super) fn new() -> Self {
        let scheduler = Arc::default();
        Self(Arc::new(Shared {
            context: Mutex::new(Context::new(NodeId(0), 0)),
            starts: Channel::new(&scheduler),
            messages: Channel::new(&scheduler),
            inputs: Channel::new(&scheduler),
            scheduler,
            requests: Requests::new(),
            sleepers: Mutex::default(),
            exposed: Mutex::default(),
        }))
    }

    pub(super) fn context(&self) -> MutexGuard<'_, Context<AsyncNode<M, I, O>>> {
        lock(&self.0.context)
    }

    /// The node's id.
    pub fn id(&self) -> NodeId {
        self.context().id()
    }

    /// Every other node of the network, in rising order of id.
    #[track_caller]
    pub fn peers(&self) -> impl Iterator<Item = NodeId> + Clone + use<M, I, O> {
        self.context().peers()
    }

    /// The nodes that this one has a link to, in the order of its ports.
    pub fn neighbours(&self) -> Vec<NodeId> {
        let cx = self.context();
        cx.ports().map(|port| cx.peer(port)).collect()
    }

    /// Sends a message to any node. See [`Context::send_to`].
    #[track_caller]
    pub fn send_to(&self, node: NodeId, message: M) {
        self.context().send_to(node, message);
    }

    /// Sends a message to every neighbour.
    pub fn broadcast(&self, message: M) {
        self.context().broadcast(message);
    }

    /// Waits for the next message that is not the reply to a [request](Self::request), and gives
    /// its sender too. Messages wait until a task takes them, so dropping the future loses none.
    pub fn recv(&self) -> impl Future<Output = (NodeId, M)> + Unpin + use<M, I, O> {
        self.0.messages.recv()
    }

    /// Waits for the next input. Dropping the future loses none.
    pub fn input(&self) -> impl Future<Output = I> + Unpin + use<M, I, O> {
        self.0.inputs.recv()
    }

    /// Waits until the node has had its start, which only the scenario's starters get.
    pub fn started(&self) -> impl Future<Output = ()> + use<M, I, O> {
        let starts = self.0.starts.clone();
        async move {
            starts.recv().await;
            // It is put back for whoever else asks.
            starts.send(());
        }
    }

    /// Tells the world outside something: a decision, an estimate, a reply.
    pub fn output(&self, output: O) {
        self.context().output(output);
    }

    /// Notes that a rare path was taken. See [`Context::mark`].
    pub fn mark(&self, path: &'static str) {
        self.context().mark(path);
    }

    /// Shows a value to tests and checks, which cannot see a task's variables. It replaces the one
    /// before it, and [`AsyncNode::exposed`] reads it.
    pub fn expose(&self, value: impl Any + Send) {
        *lock(&self.0.exposed) = Some(Box::new(value));
    }

    /// Random numbers that the run's seed decides. Use it through [`rand::RngExt`].
    pub fn rng(&self) -> impl Rng + Clone + use<M, I, O> {
        SharedRng(self.clone())
    }
}

impl<M: Data, I: Data + DeserializeOwned, O: Data> Clone for AsyncContext<M, I, O> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<M: Data, I: Data + DeserializeOwned, O: Data> fmt::Debug for AsyncContext<M, I, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AsyncContext").finish_non_exhaustive()
    }
}

/// Takes the lock for each number, so that a task may keep it while it waits.
#[derive(Clone)]
struct SharedRng<C>(C);

impl<M: Data, I: Data + DeserializeOwned, O: Data> TryRng for SharedRng<AsyncContext<M, I, O>> {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.0.context().rng().try_next_u32()
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0.context().rng().try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.context().rng().try_fill_bytes(bytes)
    }
}
