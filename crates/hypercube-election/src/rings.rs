//! A variant that sends half the paper's messages, and survives `d - 1` faulty links.
//!
//! 1. **Wake** climbs from whoever starts to the root.
//! 2. **Ask** descends the tree of heads. Each head sends a **Scan** round its ring to collect its
//!    members' ids, and sends a **Report** to its parent when it has those and its children's.
//! 3. **Leader** descends the tree, and each head sends a **Tour** round its ring with the result.
//!
//! Nothing is repeated in advance. Whoever gets no answer *sprays* a copy along all `d` disjoint
//! paths, of which one is sound; a head whose ring is broken sprays each member.

use std::mem;

use crate::cube::{Cube, Link, Links, Position};
use crate::group::{Members, Place};
use crate::timer::Phase;
use crate::turn::Turn;
use crate::{marks, message};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// The leader has failed; tell the root.
    Wake,
    /// Report to me.
    Ask,
    /// The best id of the ring so far.
    Scan,
    /// The best id of my subtree.
    Report,
    /// The result.
    Leader,
    /// The result, on its way round a ring.
    Tour,
    /// Wake or Leader was received.
    Ack(Phase),
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Wake => "Wake",
            Self::Ask => "Ask",
            Self::Scan => "Scan",
            Self::Report => "Report",
            Self::Leader => "Leader",
            Self::Tour => "Tour",
            Self::Ack(_) => "Ack",
        }
    }

    /// What a phase sends to a parent or a child, and sprays when it has to.
    pub(crate) fn carrying(phase: Phase) -> Self {
        match phase {
            Phase::Waking => Self::Wake,
            Phase::Gathering => Self::Ask,
            Phase::Announcing => Self::Leader,
        }
    }
}

/// What a message of this variant says, beside its epoch and the best id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Note {
    pub(crate) kind: Kind,
    pub(crate) from: Position,
    pub(crate) sprayed: bool,
}

/// How a Report is asked for or sent. One that is asked for by a spray goes by a spray.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Way {
    Link,
    Spray,
}

/// Something that is done at most once in an election.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Once(bool);

impl Once {
    fn is_first_time(&mut self) -> bool {
        !mem::replace(&mut self.0, true)
    }
}

/// How far a position has come in one election.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Rings {
    /// The children and the members whose ids have yet to come.
    waiting_children: Links,
    waiting_members: Members,
    asked: Option<Way>,
    reported: Option<Way>,
    wake: Once,
    scan: Once,
    tour: Once,
}

impl Rings {
    pub(crate) fn new(position: Position, cube: Cube) -> Self {
        let place = Place::new(position, cube);
        let waiting_members = place.members().collect();
        Self { waiting_children: place.children(), waiting_members, ..Self::default() }
    }

    /// Phase 1: passes the news on towards the root, which begins phase 2.
    pub(crate) fn wake(&mut self, turn: &mut Turn) {
        if self.wake.is_first_time() {
            match place(turn).parent() {
                Some(parent) => call(parent, Kind::Wake, Phase::Waking, turn),
                None => fan_out(Phase::Gathering, Kind::Scan, turn),
            }
        }
    }

    pub(crate) fn receive(&mut self, note: Note, turn: &mut Turn) {
        let place = place(turn);
        // Meaningful if the sender is a neighbour, as it is unless it is a member that reports.
        let link = turn.seat.links_to(note.from).highest().expect("nobody writes to itself");
        if !matches!(note.kind, Kind::Wake | Kind::Ack(_)) {
            // The root is awake already.
            self.wake = Once(true);
        }
        match note.kind {
            Kind::Wake => {
                acknowledge(note, Phase::Waking, link, turn);
                self.wake(turn);
            }
            Kind::Ask => {
                if place.is_head() && self.asked.is_none() {
                    fan_out(Phase::Gathering, Kind::Scan, turn);
                }
                self.asked =
                    self.asked.max(Some(if note.sprayed { Way::Spray } else { Way::Link }));
                self.report(turn);
            }
            Kind::Scan if place.is_head() => {
                turn.answered(Phase::Gathering, place.next());
                self.waiting_members = Members::default();
                self.report(turn);
            }
            Kind::Scan => pass_on(Kind::Scan, &mut self.scan, turn),
            Kind::Report => {
                if place.children().contains(link) {
                    turn.answered(Phase::Gathering, link);
                    self.waiting_children.remove(link);
                } else {
                    self.waiting_members.remove(note.from);
                }
                self.report(turn);
            }
            Kind::Leader => {
                acknowledge(note, Phase::Announcing, link, turn);
                learn(turn);
            }
            Kind::Tour if place.is_head() => _ = turn.answered(Phase::Announcing, place.next()),
            Kind::Tour => {
                learn(turn);
                pass_on(Kind::Tour, &mut self.tour, turn);
            }
            Kind::Ack(phase) => _ = turn.answered(phase, link),
        }
    }

    /// No new timer is needed: fewer than `d` faults cannot block `d` disjoint paths.
    pub(crate) fn time_out(phase: Phase, link: Link, turn: &mut Turn) {
        let (place, kind) = (place(turn), Kind::carrying(phase));
        if place.is_head() && link == place.next() {
            turn.mark(marks::BROKEN_RING);
            place.members().for_each(|member| spray(member, kind, turn));
        } else {
            turn.mark(marks::SPRAY);
            spray(turn.seat.across(link), kind, turn);
        }
    }

    /// Phase 2: once every id below has come, hands the best upwards, at most once in each way.
    fn report(&mut self, turn: &mut Turn) {
        if !self.waiting_children.is_empty() || !self.waiting_members.is_empty() {
            return;
        }
        let place = place(turn);
        let Some(parent) = place.parent() else { return learn(turn) };
        if mem::replace(&mut self.reported, self.asked) == self.asked {
            return;
        }
        if !place.is_head() {
            debug_assert_eq!(self.asked, Some(Way::Spray), "only a broken ring asks a member");
            spray(place.head(), Kind::Report, turn);
        } else if self.asked == Some(Way::Spray) {
            spray(turn.seat.across(parent), Kind::Report, turn);
        } else {
            tell(parent, Kind::Report, turn);
        }
    }
}

/// Phase 3: decides, and as a head tells the children and the ring.
fn learn(turn: &mut Turn) {
    if turn.decide() && place(turn).is_head() {
        fan_out(Phase::Announcing, Kind::Tour, turn);
    }
}

/// A head's part in a phase: calls each child, and sends a message round its ring.
fn fan_out(phase: Phase, round_the_ring: Kind, turn: &mut Turn) {
    let place = place(turn);
    for child in place.children() {
        call(child, Kind::carrying(phase), phase, turn);
    }
    call(place.next(), round_the_ring, phase, turn);
}

/// A member's part in a Scan or a Tour.
fn pass_on(kind: Kind, once: &mut Once, turn: &mut Turn) {
    if once.is_first_time() {
        tell(place(turn).next(), kind, turn);
    }
}

/// Answers a call, unless it was sprayed: no timer awaits the answer to a spray.
fn acknowledge(note: Note, phase: Phase, link: Link, turn: &mut Turn) {
    if !note.sprayed {
        tell(link, Kind::Ack(phase), turn);
    }
}

fn call(link: Link, kind: Kind, phase: Phase, turn: &mut Turn) {
    tell(link, kind, turn);
    turn.await_answer(phase, link);
}

fn tell(link: Link, kind: Kind, turn: &mut Turn) {
    turn.send(link, message::Note::Rings(Note { kind, from: turn.seat, sprayed: false }));
}

fn spray(to: Position, kind: Kind, turn: &mut Turn) {
    turn.spray(to, message::Note::Rings(Note { kind, from: turn.seat, sprayed: true }));
}

fn place(turn: &Turn) -> Place {
    Place::new(turn.seat, turn.cube())
}
