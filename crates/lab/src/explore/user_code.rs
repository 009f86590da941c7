//! The experiment under search, seen through numbers. Nothing else here is compiled for
//! each protocol.

use std::hash::Hasher;
use std::time::Duration;

use hustings_emulator::{
    Action, CheckKind, CheckMemory, Compare, Cue, FinalState, Identity, Link, Network, Observed,
    Outcome, Plan, Report, Result, Script, Setup, Steered, Step, Unsearchable,
};
use hustings_protocol::{Effect, Event, Files, NodeRng, Port, Protocol};
use hustings_topology::NodeIndex;
use hustings_trace::Trace;
use rand::Rng;

use super::ids::{ActionId, CueId, EventId, LocalState, Request, StepId, Transition};
use super::intern::{Id, Interner};
use super::quiet::{Findings, QuietState};
use super::report::SHOWN_EVENTS;

/// Every call into the user's code goes through here, and any of them may panic.
pub(super) trait UserCode {
    /// A new node.
    fn build(&mut self, node: NodeIndex) -> Id;
    /// The node after its handler, and the effects.
    fn handle(&mut self, local: &LocalState, event: EventId) -> (Id, Vec<Effect<Id, Id, Id>>);
    /// What the `always` checks remember after an output, unless one fails. At first that is 0.
    fn observe(&mut self, memory: Id, node: NodeIndex, output: Id, inputs: u64) -> Option<Id>;
    /// What the script remembers after a cue, and what it asks for. At first it remembers 0.
    fn cue(&mut self, script: Id, cue: CueId) -> (Id, Vec<(Duration, Request)>);
    /// Whether every `finally` check holds.
    fn judge_end(&self, end: &QuietState<'_>, findings: &mut Findings) -> bool;
    /// Takes a path on the emulator itself. `None` if that refuses a step.
    fn replay(&self, path: &[Transition], keeps_trace: bool) -> Result<Option<Replayed>>;
    /// Whether any handler has drawn a random number.
    fn has_drawn(&self) -> bool;
    /// About how much memory it has taken.
    fn bytes(&self) -> usize;
}

pub(super) type Replayed = (Report, Option<Trace>);

pub(super) struct Interned<'a, P: Protocol> {
    plan: &'a Plan<P>,
    setup: &'a Setup,
    identity: Identity<P>,
    nodes: Interner<P>,
    rngs: Interner<NodeRng>,
    disks: Interner<Option<Box<Files>>>,
    /// Each node's state with its random numbers and its disk.
    wholes: Interner<(Id, Id, Id)>,
    messages: Interner<P::Message>,
    outputs: Interner<P::Output>,
    timers: Interner<P::Timer>,
    /// Inputs cannot be compared, so each has its own id. The scenario's come first.
    inputs: Vec<P::Input>,
    memories: Interner<CheckMemory>,
    scripts: Interner<Option<Script<P>>>,
    has_drawn: bool,
}

impl<'a, P: Protocol> Interned<'a, P> {
    pub(super) fn new(plan: &'a Plan<P>, setup: &'a Setup, identity: Identity<P>) -> Self {
        let mut interned = Self {
            plan,
            setup,
            identity,
            nodes: Interner::new(identity.node),
            rngs: Interner::new(Compare { equal: NodeRng::eq, hash: hash_rng }),
            disks: Interner::default(),
            wholes: Interner::default(),
            messages: Interner::new(identity.message),
            outputs: Interner::new(identity.output),
            timers: Interner::default(),
            inputs: plan.inputs().to_vec(),
            memories: Interner::default(),
            scripts: Interner::default(),
            has_drawn: false,
        };
        interned.memories.id(plan.checks().fresh_memory());
        interned.scripts.id(plan.script());
        interned
    }

    fn whole(&mut self, node: P, rng: NodeRng, disk: Option<Box<Files>>) -> Id {
        self.wholes.id((self.nodes.id(node), self.rngs.id(rng), self.disks.id(disk)))
    }

    /// The port of the link that a message takes.
    fn own_port(&self, node: NodeIndex, port: Port) -> Port {
        let (network, Some(id)) = (&self.setup.network, port.node()) else { return port };
        let link = network.node_with_id(id).and_then(|to| network.link(to, node));
        let routed = Unsearchable("a handler sends to a node that is not its neighbour");
        network.far_end(link.unwrap_or_else(|| routed.raise())).1
    }

    fn take(&self, run: &mut Steered<P>, Transition { step, fates }: &Transition) -> bool {
        let network = &self.setup.network;
        let step = match *step {
            StepId::Turn(node, EventId::Start) => Step::Start(node),
            StepId::Turn(node, EventId::Input(id)) => Step::Input(node, &self.inputs[id as usize]),
            StepId::Turn(node, EventId::Timer(id)) => Step::Timer(node, &self.timers[id]),
            StepId::Turn(node, EventId::Message(port, id)) => {
                Step::Deliver(network.reverse(network.link_at(node, port)), &move |message| {
                    (self.identity.message.equal)(message, &self.messages[id])
                })
            }
            StepId::Crash(node) => Step::Crash(node),
            StepId::Quiet => Step::Quiet,
        };
        run.take(step, fates)
    }
}

fn hash_rng(rng: &NodeRng, hasher: &mut dyn Hasher) {
    hasher.write_u64(rng.clone().next_u64());
}

impl<P: Protocol> UserCode for Interned<'_, P> {
    fn build(&mut self, node: NodeIndex) -> Id {
        let network = &self.setup.network;
        self.whole(self.plan.experiment().build_node(network, node), network.node_rng(node), None)
    }

    fn handle(&mut self, local: &LocalState, event: EventId) -> (Id, Vec<Effect<Id, Id, Id>>) {
        let (network, (state, rng, disk)) = (&self.setup.network, self.wholes[local.state]);
        let mut state = (self.identity.clone_node)(&self.nodes[state]);
        let mut cx = network.context(local.node);
        cx.surroundings().files.clone_from(&self.disks[disk]);
        cx.surroundings().arrival =
            if let EventId::Message(port, _) = event { Some(port) } else { None };
        *cx.rng() = self.rngs[rng].clone();
        let event = match event {
            EventId::Start => Event::Start,
            EventId::Message(port, id) => Event::Message(port, self.messages[id].clone()),
            EventId::Input(id) => Event::Input(self.inputs[id as usize].clone()),
            EventId::Timer(id) => Event::Timer(self.timers[id].clone()),
        };
        state.handle(event, &mut cx);
        self.has_drawn |= *cx.rng() != self.rngs[rng];
        if *cx.surroundings().has_read_clock.get_mut() {
            Unsearchable("a handler reads a clock, and a state has no time").raise();
        }
        let mut effects = Vec::new();
        for mut effect in cx.drain() {
            if let Effect::Send(port, _) = &mut effect {
                *port = self.own_port(local.node, *port);
            }
            let Self { messages, outputs, timers, .. } = self;
            effects.push(effect.map(|it| messages.id(it), |it| outputs.id(it), |it| timers.id(it)));
        }
        (self.whole(state, cx.rng().clone(), cx.surroundings().files.take()), effects)
    }

    fn observe(&mut self, memory: Id, node: NodeIndex, output: Id, inputs: u64) -> Option<Id> {
        let observed = Observed::new(&self.setup.network, node, &self.outputs[output], inputs);
        let (checks, mut memory) = (self.plan.checks(), self.memories[memory].clone());
        let is_asked = |at: usize| checks.judged[at].excuse(&self.setup.conformance).is_none();
        checks.observe(&mut memory, &observed, is_asked).ok()?;
        Some(self.memories.id(memory))
    }

    fn cue(&mut self, script: Id, cue: CueId) -> (Id, Vec<(Duration, Request)>) {
        let Some(mut script) = self.scripts[script].clone() else { return (script, Vec::new()) };
        let cue = match cue {
            CueId::Begin => Cue::Begin,
            CueId::Output(node, output) => Cue::Output(node, &self.outputs[output]),
            CueId::Quiet => Cue::Quiet,
        };
        let mut requests = Vec::new();
        for (delay, action) in script.cue(cue, &self.setup.network) {
            let request = match action {
                Action::Start(node) => Request::ActionId(node, ActionId::Start),
                Action::Input(node, input) => {
                    self.inputs.push(input);
                    Request::ActionId(node, ActionId::Input(self.inputs.len() as Id - 1))
                }
                Action::Fault(what, lasts) => Request::Fault(what, lasts),
            };
            requests.push((delay, request));
        }
        (self.scripts.id(Some(script)), requests)
    }

    fn judge_end(&self, end: &QuietState<'_>, findings: &mut Findings) -> bool {
        let (checks, ending) = (self.plan.checks(), InternedEnd(self, end));
        let outcome = Outcome::new(&ending);
        for (at, is_met) in checks.met(&outcome).enumerate() {
            match checks.sometimes[at].kind {
                // Whether any handler has marked a path is known without tracking it.
                CheckKind::Marked(_) => _ = end.asked.paths.borrow_mut().pop(),
                _ => findings.met.extend(is_met.then_some(at)),
            }
        }
        end.asked.sent.set(false);
        (0..checks.judged.len()).all(|at| {
            let verdict = checks.judge_end(at, &outcome, &self.setup.conformance).unwrap_or(Ok(()));
            findings.unanswered.extend(end.asked.sent.take().then_some(at));
            verdict.is_ok()
        })
    }

    fn replay(&self, path: &[Transition], keeps_trace: bool) -> Result<Option<Replayed>> {
        let mut run = Steered::new(self.plan, SHOWN_EVENTS, keeps_trace)?;
        let is_possible = path.iter().all(|transition| self.take(&mut run, transition));
        is_possible.then(|| run.finish()).transpose()
    }

    fn has_drawn(&self) -> bool {
        self.has_drawn
    }

    fn bytes(&self) -> usize {
        let of_nodes =
            self.nodes.bytes() + self.rngs.bytes() + self.disks.bytes() + self.wholes.bytes();
        let of_effects = self.messages.bytes() + self.outputs.bytes() + self.timers.bytes();
        let environment =
            size_of_val(&self.inputs[..]) + self.memories.bytes() + self.scripts.bytes();
        of_nodes + of_effects + environment
    }
}

struct InternedEnd<'a, P: Protocol>(&'a Interned<'a, P>, &'a QuietState<'a>);

impl<P: Protocol> FinalState<P> for InternedEnd<'_, P> {
    fn network(&self) -> &Network {
        &self.0.setup.network
    }

    fn node(&self, node: NodeIndex) -> &P {
        &self.0.nodes[self.0.wholes[self.1.locals[node.index()].state].0]
    }

    fn last_output(&self, node: NodeIndex) -> Option<&P::Output> {
        self.1.locals[node.index()].last_output.map(|id| &self.0.outputs[id])
    }

    fn was_started(&self, node: NodeIndex) -> bool {
        self.1.locals[node.index()].machine.was_started()
    }

    fn is_crashed(&self, node: NodeIndex) -> bool {
        self.1.locals[node.index()].machine.is_down()
    }

    fn is_blocked(&self, link: Link) -> bool {
        self.1.link_models[link.index()].is_blocked
    }

    fn inputs(&self) -> u64 {
        self.1.inputs
    }

    fn had_faults(&self) -> bool {
        !self.0.setup.faults.is_empty() || self.1.locals.iter().any(|local| local.machine.is_down())
    }

    fn missed_inputs(&self) -> u64 {
        0
    }

    fn sent(&self) -> Option<u64> {
        self.1.asked.sent.set(true);
        None
    }

    fn is_marked(&self, path: &str) -> bool {
        self.1.asked.paths.borrow_mut().push(path.to_owned());
        self.1.marks.contains(&path)
    }
}
