//! The experiment under search, seen through numbers. Nothing else here is compiled for
//! each protocol.

use std::hash::Hasher;
use std::time::Duration;

use hustings_emulator::{
    Action, Compare, Cue, Ending, Fate, Identity, Judge, Link, Network, Observed, Outcome, Plan,
    Report, Result, Script, Setup, Steered, Step, What,
};
use hustings_protocol::{Context, Effect, Event, NodeRng, Protocol};
use hustings_topology::NodeIndex;
use hustings_trace::Trace;
use rand::Rng;

use super::SHOWN_EVENTS;
use super::agenda::Errand;
use super::intern::{Id, Interner};
use super::quiet::{Findings, QuietState};
use super::seat::{Seat, Stimulus};

/// Every call into the user's code goes through here, and any of them may panic.
pub(super) trait Subject {
    /// A new node.
    fn build(&mut self, node: NodeIndex) -> Id;
    /// The node after its handler, and the effects.
    fn handle(&mut self, seat: &Seat, stimulus: Stimulus) -> (Id, Vec<Effect<Id, Id, Id>>);
    /// What the `always` checks remember after an output, unless one fails. At first that is 0.
    fn observe(&mut self, judge: Id, node: NodeIndex, output: Id, inputs: u64) -> Option<Id>;
    /// What the script remembers after a cue, and what it asks for. At first it remembers 0.
    fn cue(&mut self, script: Id, prompt: Prompt) -> (Id, Vec<(Duration, Request)>);
    /// Whether every `finally` check holds.
    fn judge_end(&self, end: &QuietState<'_>, findings: &mut Findings) -> bool;
    /// Takes a path on the emulator itself. `None` if that refuses a step.
    fn replay(&self, path: &[Stride], keeps_trace: bool) -> Result<Option<Replayed>>;
    /// Whether any handler has drawn a random number.
    fn has_drawn(&self) -> bool;
    /// About how much memory it has taken.
    fn bytes(&self) -> usize;
}

pub(super) type Replayed = (Report, Option<Trace>);

/// A [`Cue`] in numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Prompt {
    Begin,
    Output(NodeIndex, Id),
    Quiet,
}

/// An [`Action`] in numbers.
pub(super) enum Request {
    Errand(NodeIndex, Errand),
    Fault(What, Option<Duration>),
}

/// One step of a path, with the fates that were chosen in it.
pub(super) struct Stride {
    pub(super) deed: Deed,
    pub(super) fates: Vec<(Link, Fate)>,
}

/// A [`Step`] in numbers.
#[derive(Clone, Copy)]
pub(super) enum Deed {
    Turn(NodeIndex, Stimulus),
    Crash(NodeIndex),
    Quiet,
}

pub(super) struct Typed<'a, P: Protocol> {
    plan: &'a Plan<P>,
    setup: &'a Setup,
    identity: Identity<P>,
    nodes: Interner<P>,
    rngs: Interner<NodeRng>,
    /// Each node's state with its random numbers.
    pairs: Interner<(Id, Id)>,
    messages: Interner<P::Message>,
    outputs: Interner<P::Output>,
    timers: Interner<P::Timer>,
    /// Inputs cannot be compared, so each has its own id. The scenario's come first.
    inputs: Vec<P::Input>,
    judges: Interner<Judge>,
    scripts: Interner<Option<Script<P>>>,
    has_drawn: bool,
}

impl<'a, P: Protocol> Typed<'a, P> {
    pub(super) fn new(plan: &'a Plan<P>, setup: &'a Setup, identity: Identity<P>) -> Self {
        let mut typed = Self {
            plan,
            setup,
            identity,
            nodes: Interner::new(identity.node),
            rngs: Interner::new(Compare { equal: NodeRng::eq, hash: hash_rng }),
            pairs: Interner::default(),
            messages: Interner::new(identity.message),
            outputs: Interner::new(identity.output),
            timers: Interner::default(),
            inputs: plan.inputs().to_vec(),
            judges: Interner::default(),
            scripts: Interner::default(),
            has_drawn: false,
        };
        typed.judges.id(Judge::new(plan.experiment()));
        typed.scripts.id(plan.experiment().fresh_script());
        typed
    }

    fn pair(&mut self, node: P, rng: NodeRng) -> Id {
        self.pairs.id((self.nodes.id(node), self.rngs.id(rng)))
    }

    fn is_excused(&self, check: &str) -> bool {
        self.plan.experiment().excuse(check, &self.setup.standing).is_some()
    }

    fn take(&self, run: &mut Steered<P>, Stride { deed, fates }: &Stride) -> bool {
        let network = &self.setup.network;
        let step = match *deed {
            Deed::Turn(node, Stimulus::Start) => Step::Start(node),
            Deed::Turn(node, Stimulus::Input(id)) => Step::Input(node, &self.inputs[id as usize]),
            Deed::Turn(node, Stimulus::Timer(id)) => Step::Timer(node, &self.timers[id]),
            Deed::Turn(node, Stimulus::Message(port, id)) => {
                Step::Deliver(network.reverse(network.link_at(node, port)), &move |message| {
                    (self.identity.message.equal)(message, &self.messages[id])
                })
            }
            Deed::Crash(node) => Step::Crash(node),
            Deed::Quiet => Step::Quiet,
        };
        run.take(step, fates)
    }
}

fn hash_rng(rng: &NodeRng, hasher: &mut dyn Hasher) {
    hasher.write_u64(rng.clone().next_u64());
}

impl<P: Protocol> Subject for Typed<'_, P> {
    fn build(&mut self, node: NodeIndex) -> Id {
        let network = &self.setup.network;
        self.pair(self.plan.experiment().build_node(network, node), network.node_rng(node))
    }

    fn handle(&mut self, seat: &Seat, stimulus: Stimulus) -> (Id, Vec<Effect<Id, Id, Id>>) {
        let (network, (state, rng)) = (&self.setup.network, self.pairs[seat.state]);
        let mut state = (self.identity.clone_node)(&self.nodes[state]);
        let mut cx = Context::new(network.id(seat.node), network.degree(seat.node));
        *cx.rng() = self.rngs[rng].clone();
        let event = match stimulus {
            Stimulus::Start => Event::Start,
            Stimulus::Message(port, id) => Event::Message(port, self.messages[id].clone()),
            Stimulus::Input(id) => Event::Input(self.inputs[id as usize].clone()),
            Stimulus::Timer(id) => Event::Timer(self.timers[id].clone()),
        };
        state.handle(event, &mut cx);
        self.has_drawn |= *cx.rng() != self.rngs[rng];
        let mut effects = Vec::new();
        for effect in cx.drain() {
            effects.push(match effect {
                Effect::Send(port, message) => Effect::Send(port, self.messages.id(message)),
                Effect::Output(output) => Effect::Output(self.outputs.id(output)),
                Effect::SetTimer(after, timer) => Effect::SetTimer(after, self.timers.id(timer)),
                Effect::CancelTimer(timer) => Effect::CancelTimer(self.timers.id(timer)),
                Effect::Mark(path) => Effect::Mark(path),
            });
        }
        (self.pair(state, cx.rng().clone()), effects)
    }

    fn observe(&mut self, judge: Id, node: NodeIndex, output: Id, inputs: u64) -> Option<Id> {
        let (network, output) = (&self.setup.network, &self.outputs[output]);
        let (mut judge, observed) =
            (self.judges[judge].clone(), Observed { network, node, output, inputs });
        judge.observe(self.plan.experiment(), &observed, |check| self.is_excused(check)).ok()?;
        Some(self.judges.id(judge))
    }

    fn cue(&mut self, script: Id, prompt: Prompt) -> (Id, Vec<(Duration, Request)>) {
        let Some(mut script) = self.scripts[script].clone() else { return (script, Vec::new()) };
        let cue = match prompt {
            Prompt::Begin => Cue::Begin,
            Prompt::Output(node, output) => Cue::Output(node, &self.outputs[output]),
            Prompt::Quiet => Cue::Quiet,
        };
        let mut requests = Vec::new();
        for (delay, action) in script.cue(cue, &self.setup.network) {
            let request = match action {
                Action::Start(node) => Request::Errand(node, Errand::Start),
                Action::Input(node, input) => {
                    self.inputs.push(input);
                    Request::Errand(node, Errand::Input(self.inputs.len() as Id - 1))
                }
                Action::Fault(what, lasts) => Request::Fault(what, lasts),
            };
            requests.push((delay, request));
        }
        (self.scripts.id(Some(script)), requests)
    }

    fn judge_end(&self, end: &QuietState<'_>, findings: &mut Findings) -> bool {
        let (experiment, ending) = (self.plan.experiment(), TypedEnd(self, end));
        let outcome = Outcome::new(&ending);
        for (at, is_met) in experiment.sometimes_met(&outcome).enumerate() {
            findings.note_rare(at, is_met, &end.asked);
        }
        experiment.judge_end(&outcome, |check| self.is_excused(check)).all(|(check, verdict)| {
            findings.note_judged(check, &end.asked);
            verdict.is_ok()
        })
    }

    fn replay(&self, path: &[Stride], keeps_trace: bool) -> Result<Option<Replayed>> {
        let mut run = Steered::new(self.plan, SHOWN_EVENTS, keeps_trace)?;
        let is_possible = path.iter().all(|stride| self.take(&mut run, stride));
        is_possible.then(|| run.finish()).transpose()
    }

    fn has_drawn(&self) -> bool {
        self.has_drawn
    }

    fn bytes(&self) -> usize {
        let of_nodes = self.nodes.bytes() + self.rngs.bytes() + self.pairs.bytes();
        let of_effects = self.messages.bytes() + self.outputs.bytes() + self.timers.bytes();
        let outside = size_of_val(&self.inputs[..]) + self.judges.bytes() + self.scripts.bytes();
        of_nodes + of_effects + outside
    }
}

struct TypedEnd<'a, P: Protocol>(&'a Typed<'a, P>, &'a QuietState<'a>);

impl<P: Protocol> Ending<P> for TypedEnd<'_, P> {
    fn network(&self) -> &Network {
        &self.0.setup.network
    }

    fn node(&self, node: NodeIndex) -> &P {
        &self.0.nodes[self.0.pairs[self.1.seats[node.index()].state].0]
    }

    fn last_output(&self, node: NodeIndex) -> Option<&P::Output> {
        self.1.seats[node.index()].last_output.map(|id| &self.0.outputs[id])
    }

    fn was_started(&self, node: NodeIndex) -> bool {
        self.1.seats[node.index()].was_started
    }

    fn is_crashed(&self, node: NodeIndex) -> bool {
        self.1.seats[node.index()].is_crashed
    }

    fn is_blocked(&self, link: Link) -> bool {
        self.1.lanes[link.index()].is_blocked
    }

    fn inputs(&self) -> u64 {
        self.1.inputs
    }

    fn had_faults(&self) -> bool {
        !self.0.setup.faults.is_empty() || self.1.seats.iter().any(|seat| seat.is_crashed)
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
