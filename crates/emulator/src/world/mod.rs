//! The state of one run, and every rule about what happens in it. An engine only carries it out.
//!
//! A message's way through: a handler's effects are applied in `turn`; `wire` gives the message its
//! fate and latency and puts it in the schedule; `clock` takes it out when it is due; and `turn`
//! hands it to the next handler. `faults` begins and ends faults, `halt` stops a run early, and
//! `verdict` judges the end.

mod clock;
mod ending;
mod faults;
mod halt;
mod lookahead;
mod outside;
mod steered;
mod timers;
mod turn;
mod verdict;
mod wire;

use std::collections::{BTreeMap, VecDeque};

use derive_where::derive_where;
use hustings_protocol::{NodeId, NodeRng, Port, Protocol};
use hustings_topology::NodeIndex;

pub use clock::{Goal, Pause};
pub(crate) use clock::{Look, Pace};
pub(crate) use lookahead::fetch;
pub use outside::{InFlight, Output};
pub use steered::{Steered, Step};

use crate::fault::Injector;
use crate::observe::{Counters, Recorder};
use crate::schedule::Schedule;
use crate::time::Micros;
use crate::{FaultId, Host, Judge, Link, Plan, Result, Script, Setup};
use clock::Clock;
use halt::Halt;
use lookahead::Lookahead;
use timers::Timers;
use verdict::Conclusion;

/// Something that waits in the schedule for a node.
#[derive_where(Debug)]
pub(crate) enum Item<P: Protocol> {
    Message(Flight<P::Message>),
    Timer {
        node: NodeIndex,
        serial: u64,
        timer: P::Timer,
    },
    Start(NodeIndex),
    /// With its place among the scenario's inputs, if it is one of them.
    Input(NodeIndex, Box<(P::Input, Option<usize>)>),
}

/// A message on its way.
#[derive(Clone, Debug)]
pub(crate) struct Flight<M> {
    pub(crate) to: NodeIndex,
    pub(crate) port: Port,
    /// The length of the longest chain of messages that ends with this one.
    depth: u32,
    pub(crate) number: u64,
    pub(crate) message: M,
    _padding: Padding,
}

/// Spells out a [`Flight`]'s padding, so that an [`Item`] can keep its tag there and be smaller.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
enum Padding {
    Zero,
}

/// What a link has carried. It is packed, since a large network is mostly made of these.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct Traffic {
    last_due: Micros,
    carried: u32,
}

/// A node's state, beside all that the emulator touches whenever the node runs.
struct Seat<P> {
    /// `None` only while the live engine runs its handler.
    state: Option<P>,
    id: NodeId,
    first_link: u32,
    degree: u32,
    depth: u32,
    rng: NodeRng,
    is_crashed: bool,
    was_started: bool,
    has_handled_start: bool,
}

pub(crate) struct World<P: Protocol> {
    pub(crate) plan: Plan<P>,
    pub(crate) setup: Setup,
    seats: Vec<Seat<P>>,
    last_outputs: Vec<Option<P::Output>>,
    schedule: Schedule<Item<P>>,
    timers: Timers<P::Timer>,
    clock: Clock,
    lookahead: Lookahead,

    traffic: Vec<Traffic>,
    held: BTreeMap<Link, VecDeque<Flight<P::Message>>>,
    pub(crate) injector: Injector,
    crashes: BTreeMap<NodeIndex, Vec<FaultId>>,

    pub(crate) host: Option<Box<dyn Host<P>>>,
    script: Option<Script<P>>,
    judge: Judge,
    marks: Vec<&'static str>,
    pub(crate) counters: Counters,
    pub(crate) recorder: Option<Box<Recorder<P>>>,
    pub(crate) outputs: Option<Vec<Output<P>>>,

    /// The node whose handler or effects are running, to name if something panics.
    acting: Option<NodeIndex>,
    has_begun: bool,
    halt: Option<Halt>,
    conclusion: Conclusion,
    /// How the faults that have begun stand against the model, worked out when it is needed.
    standing: std::cell::OnceCell<crate::Standing>,
    /// The `always` checks that were not shown some output, each with the excuse.
    skipped: BTreeMap<String, String>,
    handled_inputs: Vec<bool>,
    has_handled: bool,
    panic: Option<String>,
}

impl<P: Protocol> World<P> {
    pub(crate) fn new(plan: &Plan<P>, seed: u64) -> Result<Box<Self>> {
        let mut world = Box::new(Self {
            plan: plan.clone(),
            setup: plan.setup(seed)?,
            seats: Vec::new(),
            last_outputs: Vec::new(),
            schedule: Schedule::new(),
            timers: Timers::default(),
            clock: Clock::default(),
            lookahead: Lookahead::default(),
            traffic: Vec::new(),
            held: BTreeMap::new(),
            injector: Injector::default(),
            crashes: BTreeMap::new(),
            host: None,
            script: None,
            judge: Judge::default(),
            marks: Vec::new(),
            counters: Counters::default(),
            recorder: None,
            outputs: None,
            acting: None,
            has_begun: false,
            halt: None,
            conclusion: Conclusion::default(),
            standing: Default::default(),
            skipped: BTreeMap::new(),
            handled_inputs: Vec::new(),
            has_handled: false,
            panic: None,
        });
        world.populate();
        Ok(world)
    }

    /// Becomes a new run of the same plan, in the memory of the last. Observers are turned off.
    pub(crate) fn restart(&mut self, seed: u64) -> Result<()> {
        self.plan.setup_again(&mut self.setup, seed)?;
        self.seats.clear();
        self.last_outputs.clear();
        self.schedule.reset();
        self.timers.clear();
        self.lookahead = Lookahead::default();
        self.traffic.clear();
        self.held.clear();
        self.injector.reset();
        self.crashes.clear();
        self.marks.clear();
        self.counters = Counters::default();
        self.conclusion.clear();
        (self.recorder, self.outputs) = (None, None);
        (self.has_begun, self.halt) = (false, None);
        self.populate();
        Ok(())
    }

    fn populate(&mut self) {
        let (experiment, network) = (self.plan.experiment(), &self.setup.network);
        self.clock = Clock::new(self.plan.scenario().max_events, network);
        crate::panic::note_locations();
        self.standing.take();
        self.skipped.clear();
        self.handled_inputs = vec![false; self.setup.inputs.len()];
        (self.has_handled, self.panic) = (experiment.is_hosted(), None);
        self.script = experiment.fresh_script();
        self.judge = Judge::new(experiment);
        self.traffic.resize(network.links().len(), Traffic::default());
        self.last_outputs.resize_with(network.node_count(), || None);
        self.seats.reserve_exact(network.node_count());
        for placed in &self.setup.faults {
            self.injector.add(placed.clone(), 0, true, network);
        }
        for &(node, time) in &self.setup.starts {
            self.schedule.push(crate::time::micros(time), Item::Start(node));
        }
        for at in 0..self.setup.inputs.len() {
            let (node, time) = self.setup.inputs[at];
            let input = Box::new((self.plan.inputs()[at].clone(), Some(at)));
            self.schedule.push(crate::time::micros(time), Item::Input(node, input));
        }
        self.guarded(|world| {
            let network = &world.setup.network;
            for node in network.nodes() {
                world.acting = Some(node);
                world.seats.push(Seat {
                    state: Some(world.plan.experiment().build_node(network, node)),
                    id: network.id(node),
                    first_link: network.link_at(node, Port(0)).0,
                    degree: network.degree(node),
                    depth: 0,
                    rng: network.node_rng(node),
                    is_crashed: false,
                    was_started: false,
                    has_handled_start: false,
                });
            }
        });
        self.acting = None;
    }

    /// Whether anything has happened yet, after which a trace would lack its beginning.
    pub(crate) fn has_begun(&self) -> bool {
        self.has_begun
    }
}

impl<P: Protocol> Item<P> {
    /// The node that it is for.
    #[inline]
    pub(crate) fn node(&self) -> NodeIndex {
        match *self {
            Self::Message(Flight { to: node, .. })
            | Self::Timer { node, .. }
            | Self::Start(node)
            | Self::Input(node, _) => node,
        }
    }
}
