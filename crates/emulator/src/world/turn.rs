//! A node's turn: an item becomes an event, the handler runs, and its effects are carried out.

use std::hint::cold_path;

use hustings_protocol::{Context, Effect, Event, Protocol};
use hustings_topology::NodeIndex;
use tracing::Span;

use super::{Halt, Item, Output, World};
use crate::observe::Happening;
use crate::time::micros;
use crate::{Cue, Link, Observed};

impl<P: Protocol> World<P> {
    /// A whole turn, for engines that run one handler at a time.
    #[inline(always)]
    pub(crate) fn perform(&mut self, item: Item<P>, cx: &mut Context<P>) {
        let node = item.node();
        if self.recorder.as_ref().is_some_and(|recorder| recorder.logs) {
            return self.perform_in_span(node, item, cx);
        }
        self.perform_plainly(node, item, cx);
    }

    #[cold]
    #[inline(never)]
    fn perform_in_span(&mut self, node: NodeIndex, item: Item<P>, cx: &mut Context<P>) {
        let _in_span = self.span(node).map(Span::entered);
        self.perform_plainly(node, item, cx);
    }

    #[inline(always)]
    fn perform_plainly(&mut self, node: NodeIndex, item: Item<P>, cx: &mut Context<P>) {
        if let Some(event) = self.admit(item) {
            self.enter(node, cx).as_mut().expect("the node is at home").handle(event, cx);
            self.apply(node, cx);
        }
    }

    /// Records an item's arrival and gives its event, unless a fault or a cancellation has
    /// stopped it.
    #[inline(always)]
    pub(crate) fn admit(&mut self, item: Item<P>) -> Option<Event<P>> {
        let node = item.node();
        self.acting = Some(node);
        Some(match item {
            Item::Message(flight) => {
                if let Some(verb) = self.gate(node, flight.port) {
                    self.stop_at_gate(flight, verb);
                    return None;
                }
                let seat = &mut self.seats[node.index()];
                seat.depth = seat.depth.max(flight.depth);
                self.counters.delivered += 1;
                self.note(|| Happening::Deliver(flight.clone()));
                Event::Message(flight.port, flight.message)
            }
            Item::Timer { serial, timer, .. } => {
                cold_path();
                self.timers.ring(node, &timer, serial).then_some(())?;
                self.note(|| Happening::Timer(node, timer.clone()));
                Event::Timer(timer)
            }
            Item::Start(_) => {
                cold_path();
                // A start that finds its node crashed is made up for when the node comes back.
                let seat = &mut self.seats[node.index()];
                seat.was_started = true;
                (!seat.is_crashed).then_some(())?;
                (seat.has_handled_start, self.has_handled) = (true, true);
                self.note(|| Happening::Start(node));
                Event::Start
            }
            Item::Input(_, input) => {
                cold_path();
                let (input, place) = *input;
                if self.is_stopped_by_crash(node) {
                    self.counters.missed_inputs += 1;
                    self.note(|| Happening::Missed(node, input));
                    return None;
                }
                self.counters.inputs += 1;
                self.has_handled = true;
                place.into_iter().for_each(|place| self.handled_inputs[place] = true);
                self.note(|| Happening::Input(node, input.clone()));
                Event::Input(input)
            }
        })
    }

    /// Makes `cx` the node's context, and gives the place of its state.
    #[inline(always)]
    pub(crate) fn enter(&mut self, node: NodeIndex, cx: &mut Context<P>) -> &mut Option<P> {
        let seat = &mut self.seats[node.index()];
        cx.switch_to(seat.id, seat.degree, seat.rng.clone());
        &mut seat.state
    }

    /// Puts back the state that the live engine took out, and says whether the run goes on.
    pub(crate) fn come_home(&mut self, node: NodeIndex, state: P) -> bool {
        self.seats[node.index()].state = Some(state);
        self.acting = Some(node);
        !self.is_halted()
    }

    /// Takes a handler's effects to the wire and the observers. Every engine comes through here.
    #[inline(always)]
    pub(crate) fn apply(&mut self, node: NodeIndex, cx: &mut Context<P>) {
        let seat = &mut self.seats[node.index()];
        seat.rng = cx.rng().clone();
        let (first_link, depth) = (seat.first_link, seat.depth.saturating_add(1));
        for effect in cx.drain() {
            let goes_on = match effect {
                Effect::Send(port, message) => {
                    self.send(node, Link(first_link + port.0), depth, message)
                }
                Effect::Output(output) => self.output(node, output),
                Effect::SetTimer(after, timer) => {
                    cold_path();
                    self.timers.set(
                        node,
                        timer,
                        self.clock.now + micros(after),
                        &mut self.schedule,
                    );
                    true
                }
                Effect::CancelTimer(timer) => {
                    cold_path();
                    self.timers.cancel(node, &timer, &mut self.schedule);
                    true
                }
                Effect::Mark(path) => {
                    cold_path();
                    self.mark(path);
                    true
                }
            };
            if !goes_on {
                break;
            }
        }
    }

    /// Says whether every `always` check still holds.
    #[inline]
    fn output(&mut self, node: NodeIndex, output: P::Output) -> bool {
        self.note(|| Happening::Output(node, output.clone()));
        self.clock.note_output();
        let network = &self.setup.network;
        if let Some(outputs) = &mut self.outputs {
            outputs.push(Output::new(network, node, self.clock.now, output.clone()));
        }
        let observed = Observed { network, node, output: &output, inputs: self.counters.inputs };
        self.counters.outputs += 1;
        let is_excused = |check: &str| {
            let standing = || super::verdict::standing(&self.standing, &self.setup, &self.injector);
            let excuse = self.setup.may_excuse(check).then(|| standing().excuse(check)).flatten();
            if let Some(excuse) = excuse.filter(|_| !self.skipped.contains_key(check)) {
                self.skipped.insert(check.to_owned(), excuse.to_owned());
            }
            // Its memory has a hole from here on.
            self.skipped.contains_key(check)
        };
        self.acting = None;
        let verdict = self.judge.observe(self.plan.experiment(), &observed, is_excused);
        match verdict.map_err(|(check, why)| Halt::Failed {
            check: check.to_owned(),
            why,
            node: Some(node),
        }) {
            Ok(()) => _ = self.cue(Cue::Output(node, &output)),
            Err(halt) => self.stop(halt),
        }
        self.acting = Some(node);
        self.last_outputs[node.index()] = Some(output);
        !self.is_halted()
    }

    fn mark(&mut self, path: &'static str) {
        if !self.marks.contains(&path) {
            self.marks.push(path);
        }
    }

    /// Something has happened. It is described only if anyone is listening.
    #[inline(always)]
    pub(super) fn note(&mut self, happening: impl FnOnce() -> Happening<P>) {
        self.clock.last_event = self.clock.now;
        if self.recorder.is_some() {
            self.record(happening());
        }
    }

    #[cold]
    fn record(&mut self, happening: Happening<P>) {
        let Some(recorder) = &mut self.recorder else { return };
        let noted =
            recorder.note(self.clock.now, happening, &self.setup.network, self.injector.faults());
        if let Err(error) = noted {
            self.stop(Halt::Broken(Some(error)));
        }
    }

    pub(crate) fn flush_trace(&mut self) {
        if let Some(Err(error)) = self.recorder.as_mut().map(|recorder| recorder.tracer.flush()) {
            self.stop(Halt::Broken(Some(error)));
        }
    }

    /// The node's `tracing` span, if anyone is logging.
    #[inline(always)]
    pub(crate) fn span(&self, node: NodeIndex) -> Option<Span> {
        self.recorder.as_ref()?.span(node, &self.setup.network)
    }
}
