//! What the world outside can do to a run and see of it: a script, a test or a console.

use std::time::Duration;

use derive_where::derive_where;
use hustings_protocol::{Context, Protocol};
use hustings_topology::NodeIndex;
use tracing::Span;

use super::{Flight, Halt, Item, World};
use crate::error::refuse;
use crate::time::{Micros, micros, show_micros};
use crate::{Action, Begins, Cue, Fault, FaultId, Network, Result};

/// Something that a node told the world outside.
#[derive_where(Clone, Debug)]
pub struct Output<P: Protocol> {
    /// The node's name.
    pub node: String,
    /// When, since the start of the run.
    pub time: Duration,
    /// What.
    pub value: P::Output,
}

impl<P: Protocol> Output<P> {
    pub(super) fn new(network: &Network, node: NodeIndex, time: Micros, value: P::Output) -> Self {
        Self { node: network.name(node).into_owned(), time: Duration::from_micros(time), value }
    }
}

/// A message that has been sent, and neither delivered nor dropped.
#[derive_where(Clone, Debug)]
pub struct InFlight<'a, P: Protocol> {
    /// Its number, as in the trace.
    pub number: u64,
    /// The sender's name.
    pub from: String,
    /// The receiver's name.
    pub to: String,
    /// The message.
    pub message: &'a P::Message,
}

impl<P: Protocol> World<P> {
    /// Cues the script for the first time, once the observers are in place.
    pub(super) fn begin(&mut self) {
        if !std::mem::replace(&mut self.has_begun, true) && !self.is_halted() {
            self.cue(Cue::Begin);
        }
    }

    /// Calls the script, and says whether it asked for anything.
    #[inline]
    pub(super) fn cue(&mut self, cue: Cue<'_, P>) -> bool {
        let Some(script) = &mut self.script else { return false };
        let actions = script.cue(cue, &self.setup.network);
        let has_asked = !actions.is_empty();
        for (after, action) in actions {
            self.enact(after, action);
        }
        has_asked
    }

    pub(crate) fn enact(&mut self, after: Duration, action: Action<P>) {
        let time = self.clock.now + micros(after);
        match action {
            Action::Start(node) => _ = self.schedule.push(time, Item::Start(node)),
            Action::Input(node, input) => {
                _ = self.schedule.push(time, Item::Input(node, Box::new((input, None))))
            }
            Action::Fault(what, lasts) => {
                let begins = if time == 0 {
                    Begins::AtOnce
                } else {
                    Begins::At(Duration::from_micros(time))
                };
                match self.setup.place(Fault { what, begins, lasts, draw: None }) {
                    Ok(placed) => _ = self.injector.add(placed, time, false, &self.setup.network),
                    Err(error) => self.stop(Halt::Broken(Some(error.within("the script")))),
                }
                self.clock.interrupt();
            }
        }
    }

    /// How long it is until a time, which must not have passed.
    pub(crate) fn time_left(&self, time: Duration) -> Result<Duration> {
        match micros(time).checked_sub(self.clock.now) {
            Some(left) => Ok(Duration::from_micros(left)),
            None => refuse!(
                "{} has passed: the time is {}",
                show_micros(micros(time)),
                show_micros(self.clock.now)
            ),
        }
    }

    pub(crate) fn inject(&mut self, fault: Fault) -> Result<FaultId> {
        if let Begins::At(time) = fault.begins {
            self.time_left(time).map_err(|error| error.within(format_args!("fault `{fault}`")))?;
        }
        let placed = self.setup.enter(fault, self.counters.sent() > 0, self.plan.experiment())?;
        let id = self.injector.add(placed, self.clock.now, false, &self.setup.network);
        self.intervene(Self::change_faults);
        Ok(id)
    }

    pub(crate) fn heal(&mut self, faults: impl IntoIterator<Item = FaultId>) {
        self.intervene(|world| {
            world.change_faults();
            for id in faults {
                world.injector.cut_short(id);
                world.end_fault(id);
            }
            world.standing.take();
        });
    }

    /// Hands a newly built node to the host, if there is one.
    pub(crate) fn connect(&mut self, node: NodeIndex) -> Result<()> {
        let _in_span = self.host.as_ref().and_then(|_| self.span(node)).map(Span::entered);
        let state = self.seats.get_mut(node.index()).and_then(|seat| seat.state.as_mut());
        self.host.as_mut().zip(state).map_or(Ok(()), |(host, state)| host.start(node, state))
    }

    /// Lets `act` stand in for a handler of a running node, and carries out its effects.
    pub(crate) fn act(
        &mut self,
        node: NodeIndex,
        act: impl FnOnce(Option<&mut P>, &mut Context<P>),
    ) {
        self.intervene(|world| {
            if !world.seats[node.index()].is_crashed {
                let mut cx = Context::new(world.setup.network.id(node), 0);
                world.acting = Some(node);
                world.clock.events += 1;
                world.has_handled = true;
                act(world.enter(node, &mut cx).as_mut(), &mut cx);
                world.apply(node, &mut cx);
            }
        });
    }

    fn intervene(&mut self, change: impl FnOnce(&mut Self)) {
        if !self.is_halted() {
            self.acting = None;
            self.guarded(|world| {
                world.begin();
                change(world);
            });
        }
    }

    pub(crate) fn in_flight(&self) -> Vec<InFlight<'_, P>> {
        self.list(self.schedule.iter().filter_map(|(_, item)| match item {
            Item::Message(flight) => Some(flight),
            _ => None,
        }))
    }

    pub(crate) fn held(&self) -> Vec<InFlight<'_, P>> {
        self.list(self.held.values().flatten())
    }

    fn list<'a>(
        &self,
        flights: impl Iterator<Item = &'a Flight<P::Message>>,
    ) -> Vec<InFlight<'a, P>> {
        let network = &self.setup.network;
        let mut list: Vec<_> = flights
            .map(|flight| InFlight {
                number: flight.number,
                from: network.name(flight.from(network)).into_owned(),
                to: network.name(flight.to).into_owned(),
                message: &flight.message,
            })
            .collect();
        list.sort_unstable_by_key(|message| message.number);
        list
    }
}
