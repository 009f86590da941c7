//! A hustings protocol as a stateright model, with the same handlers on the same network.
//!
//! Links are FIFO and lose nothing. Stateright starts every actor before the search begins, so here
//! a start is a timer, which can fire at any moment as a start can in `explore`.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::Debug;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use hustings::tools::Plan;
use hustings::{Context, Effect, Event, NodeId, Port, Protocol, Result};
use stateright::Expectation;
use stateright::actor::{Actor, ActorModel, Id, Network, Out, model_timeout};

/// What both checkers need of a protocol.
pub trait Comparable:
    Protocol<Message: Eq + Hash, Output: Eq + Hash> + Clone + Debug + Eq + Hash + Sync
{
}

impl<P> Comparable for P where
    P: Protocol<Message: Eq + Hash, Output: Eq + Hash> + Clone + Debug + Eq + Hash + Sync
{
}

pub fn model<P: Comparable>(plan: &Plan<P>) -> Result<ActorModel<Node<P>>> {
    let setup = plan.setup(plan.scenario().seed)?;
    let network = &setup.network;
    let nodes = network.nodes().map(|node| Node {
        fresh: plan.experiment().build_node(network, node),
        id: network.id(node),
        neighbours: network.links_from(node).map(|l| network.target(l).index().into()).collect(),
        starts: setup.starts.iter().any(|&(starter, _)| starter == node),
    });
    // Stateright stops when no property is left to decide, so it gets one that costs nothing.
    Ok(ActorModel::new((), ()).actors(nodes).init_network(Network::new_ordered([])).property(
        Expectation::Always,
        "true",
        |_, _| true,
    ))
}

pub struct Node<P> {
    fresh: P,
    id: NodeId,
    /// By port.
    neighbours: Vec<Id>,
    starts: bool,
}

/// A node, its last output and whether it was started: all that `finally` checks can see.
///
/// The last is needed although the timers tell it too. Stateright hashes the nodes' sets of timers
/// with nothing between them, and would take two states for one if only a timer's owner differed.
type State<P> = (P, Option<<P as Protocol>::Output>, bool);

impl<P: Comparable> Node<P> {
    fn handle(&self, state: &mut State<P>, event: Event<P>, out: &mut Out<Self>) {
        let mut cx = Context::new(self.id, self.neighbours.len() as u32);
        state.2 |= matches!(event, Event::Start);
        state.0.handle(event, &mut cx);
        for effect in cx.drain() {
            match effect {
                Effect::Send(port, message) => {
                    out.send(self.neighbours[port.0 as usize], Sorted(message));
                }
                Effect::Output(output) => state.1 = Some(output),
                Effect::SetTimer(_, timer) => out.set_timer(Some(Sorted(timer)), model_timeout()),
                Effect::CancelTimer(timer) => out.cancel_timer(Some(Sorted(timer))),
                _ => {}
            }
        }
    }
}

impl<P: Comparable> Actor for Node<P> {
    type Msg = Sorted<P::Message>;
    /// `None` is the start.
    type Timer = Option<Sorted<P::Timer>>;
    type State = State<P>;
    type Storage = ();
    type Random = ();

    fn on_start(&self, _: Id, _: &Option<()>, out: &mut Out<Self>) -> State<P> {
        if self.starts {
            out.set_timer(None, model_timeout());
        }
        (self.fresh.clone(), None, false)
    }

    fn on_msg(
        &self,
        _: Id,
        state: &mut Cow<State<P>>,
        from: Id,
        m: Self::Msg,
        out: &mut Out<Self>,
    ) {
        let port = self.neighbours.iter().position(|&id| id == from).expect("it is a neighbour");
        self.handle(state.to_mut(), Event::Message(Port(port as u32), m.0), out);
    }

    fn on_timeout(
        &self,
        _: Id,
        state: &mut Cow<State<P>>,
        timer: &Self::Timer,
        out: &mut Out<Self>,
    ) {
        let event = timer.clone().map_or(Event::Start, |timer| Event::Timer(timer.0));
        self.handle(state.to_mut(), event, out);
    }
}

/// Stateright sorts its actions. It compares two values only if they are timers of one node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sorted<T>(T);

impl<T: Eq + Hash> Ord for Sorted<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        let hash = |value| BuildHasherDefault::<DefaultHasher>::new().hash_one(value);
        hash(self).cmp(&hash(other))
    }
}

impl<T: Eq + Hash> PartialOrd for Sorted<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
