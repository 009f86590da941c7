//! Which faults are in force, what each has hit, and when that next changes.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::lanes::Lanes;
use super::{Begins, Chooser, Fate, Placed, Scope, Verb, What};
use crate::draw::fraction;
use crate::time::{Micros, micros};
use crate::{Link, Network};

/// The handle of a fault in one run, by which it can be ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FaultId(pub(crate) usize);

/// At one instant faults end before others begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    End,
    Begin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Scheduled,
    /// Waiting for this many more messages of its kind.
    Armed(u64),
    Active,
    Over,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Layer {
    pub(crate) phase: Phase,
    pub(crate) has_begun: bool,
    pub(crate) hit: u64,
    /// Whether its lanes list what is in flight, because it was known before anything was sent.
    pub(crate) is_foreseen: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Injector {
    faults: Vec<Placed>,
    layers: Vec<Layer>,
    agenda: BinaryHeap<Reverse<(Micros, Change, FaultId)>>,
    pub(crate) lanes: Lanes,
    /// Fates that a steered run has chosen for the next messages on these links.
    pub(crate) dictated: VecDeque<(Link, Fate)>,
    armed: usize,
    gates: usize,
}

impl Injector {
    pub(crate) fn reset(&mut self) {
        self.faults.clear();
        self.layers.clear();
        self.agenda.clear();
        self.lanes.clear();
        (self.armed, self.gates) = (0, 0);
    }

    /// Takes on a fault. It comes into force only when the caller acts on [`due`](Self::due) or
    /// [`set_off`](Self::set_off).
    pub(crate) fn add(
        &mut self,
        fault: Placed,
        now: Micros,
        is_foreseen: bool,
        network: &Network,
    ) -> FaultId {
        let id = FaultId(self.faults.len());
        let is_foreseen = is_foreseen && fault.verb().severs() && fault.scope != Scope::All;
        if is_foreseen {
            self.lanes.expect_cut(&fault.scope, network);
        }
        let (phase, begins) = match fault.fault.begins {
            _ if fault.fault.lasts.is_some_and(|lasts| lasts.is_zero()) => (Phase::Over, None),
            Begins::AtOnce => (Phase::Scheduled, Some(now)),
            Begins::At(time) => (Phase::Scheduled, Some(micros(time))),
            Begins::On { nth, .. } => (Phase::Armed(nth), None),
        };
        self.faults.push(fault);
        self.layers.push(Layer { phase, has_begun: false, hit: 0, is_foreseen });
        self.agenda.extend(begins.map(|time| Reverse((time, Change::Begin, id))));
        if let Phase::Armed(_) = phase {
            self.armed += 1;
            self.lanes.attach(id.0, &self.faults[id.0].scope, network);
        }
        id
    }

    pub(crate) fn faults(&self) -> &[Placed] {
        &self.faults
    }

    pub(crate) fn layer(&self, id: FaultId) -> &Layer {
        &self.layers[id.0]
    }

    pub(crate) fn count_hits(&mut self, id: FaultId, messages: u64) {
        self.layers[id.0].hit += messages;
    }

    /// The time of the next timed change.
    pub(crate) fn next_change(&mut self) -> Option<Micros> {
        while let Some(&Reverse((time, _, id))) = self.agenda.peek() {
            if self.layers[id.0].phase != Phase::Over {
                return Some(time);
            }
            self.agenda.pop();
        }
        None
    }

    /// Takes a timed change that is due by `now`.
    pub(crate) fn due(&mut self, now: Micros) -> Option<(Micros, Change, FaultId)> {
        self.next_change().filter(|&time| time <= now)?;
        self.agenda.pop().map(|Reverse(change)| change)
    }

    /// Counts a message towards the faults that wait for its kind, and gives those that it
    /// sets off.
    pub(crate) fn set_off(&mut self, link: Link, kind: &str) -> Vec<FaultId> {
        let mut set_off = Vec::new();
        for at in self.lanes.covering(link) {
            if let Phase::Armed(left) = &mut self.layers[at].phase
                && let Begins::On { kind: awaited, .. } = &self.faults[at].fault.begins
                && hustings_trace::covers(awaited, kind)
            {
                *left -= 1;
                set_off.extend((*left == 0).then_some(FaultId(at)));
            }
        }
        set_off
    }

    pub(crate) fn begin(&mut self, id: FaultId, time: Micros, network: &Network) {
        self.leave_phase(id, Phase::Active, network);
        self.layers[id.0].has_begun = true;
        if self.faults[id.0].verb() != Verb::Crash {
            self.lanes.attach(id.0, &self.faults[id.0].scope, network);
        }
        self.gates += usize::from(is_gate(&self.faults[id.0]));
        let ends = self.faults[id.0].fault.lasts.map(|lasts| time + micros(lasts));
        self.agenda.extend(ends.map(|time| Reverse((time, Change::End, id))));
    }

    /// Ends a fault, or calls off one that has not begun. Says whether it was in force.
    pub(crate) fn end(&mut self, id: FaultId, network: &Network) -> bool {
        self.leave_phase(id, Phase::Over, network) == Phase::Active
    }

    /// Notes that a fault is about to be ended from outside.
    pub(crate) fn cut_short(&mut self, id: FaultId) {
        if self.layers[id.0].phase == Phase::Active {
            self.faults[id.0].course.iter_mut().for_each(|course| course.ends = true);
        }
    }

    fn leave_phase(&mut self, id: FaultId, next: Phase, network: &Network) -> Phase {
        let phase = std::mem::replace(&mut self.layers[id.0].phase, next);
        match phase {
            Phase::Scheduled | Phase::Over => return phase,
            Phase::Armed(_) => self.armed -= 1,
            Phase::Active => self.gates -= usize::from(is_gate(&self.faults[id.0])),
        }
        self.lanes.detach(id.0, &self.faults[id.0].scope, network);
        phase
    }

    #[inline(always)]
    pub(crate) fn is_armed(&self) -> bool {
        self.armed > 0
    }

    /// Whether a message that is due may yet be stopped by a fault on its link.
    #[inline(always)]
    pub(crate) fn has_gates(&self) -> bool {
        self.gates > 0
    }

    /// What becomes of the message at `place` in the link's stream of draws.
    pub(crate) fn fate(&mut self, link: Link, place: u64) -> Fate {
        if let Some((_, fate)) = self.dictated.pop_front_if(|(on, _)| *on == link) {
            return fate;
        }
        let layers = Cell::from_mut(&mut self.layers[..]).as_slice_of_cells();
        let active =
            self.lanes.covering(link).filter(|&at| layers[at].get().phase == Phase::Active);
        Fate::of(&self.faults, active, &mut Seeded(place), |at| {
            layers[at].update(|layer| Layer { hit: layer.hit + 1, ..layer });
        })
    }

    /// Whether a fault is in force on a link whose verb passes the test.
    pub(crate) fn is_in_force(&self, link: Link, test: impl Fn(&What) -> bool) -> bool {
        self.lanes
            .covering(link)
            .filter(|&at| self.layers[at].phase == Phase::Active)
            .any(|at| test(&self.faults[at].fault.what))
    }

    /// Counts a hit for each fault in force on a link with this verb, and says whether there
    /// is one.
    pub(crate) fn touch(&mut self, link: Link, verb: Verb) -> bool {
        let mut touched = false;
        for at in self.lanes.covering(link) {
            if self.layers[at].phase == Phase::Active && self.faults[at].verb() == verb {
                self.layers[at].hit += 1;
                touched = true;
            }
        }
        touched
    }
}

fn is_gate(placed: &Placed) -> bool {
    let is_set_off = matches!(placed.fault.begins, Begins::On { .. });
    placed.verb() == Verb::Hold || (placed.verb().severs() && is_set_off)
}

/// Draws each chance from the fault's own stream, at the message's place on its link.
struct Seeded(u64);

impl Chooser for Seeded {
    #[inline]
    fn strikes(&mut self, fault: &Placed, percent: f64) -> bool {
        fraction(fault.key.at(self.0)) * 100.0 <= percent
    }
}
