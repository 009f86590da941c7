//! The three phases of Refai and Ajlouni, repaired to hold under any delays and any timeout.
//!
//! 1. **Election** spreads along a binomial tree, step `r` on link `r`. In the last step the two
//!    halves of the cube meet, and each node of the lower half learns its partner's id.
//! 2. **Exchange** carries the best id of each subtree of the lower half to the root.
//! 3. **Leader** spreads the result from the root as Election did.
//!
//! A lost message is made up for in one of two ways, neither of which uses its link. Whoever hears
//! step `r` repeats it on link `r - 1` (Auth, Check) to a neighbour that is due the same step.
//! Where that cannot work, the message is *guarded*: without an Ack, a copy takes a detour round
//! the link.

use serde::Serialize;

use crate::cube::{Cube, Link, Links, Position};
use crate::marks;
use crate::message::{self, Message};
use crate::timer::Phase;
use crate::turn::Turn;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// Wake up; and in the last step, here is my id.
    Election,
    /// In case you missed this step of Election.
    Auth,
    /// The best id of my subtree.
    Exchange,
    /// The result.
    Leader,
    /// In case you missed this step of Leader.
    Check,
    /// Received; and for the last step of Election, here is my id.
    Ack(Phase),
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Election => "Election",
            Self::Auth => "Auth",
            Self::Exchange => "Exchange",
            Self::Leader => "Leader",
            Self::Check => "Check",
            Self::Ack(_) => "Ack",
        }
    }

    pub(crate) fn carrying(phase: Phase) -> Self {
        match phase {
            Phase::Waking => Self::Election,
            Phase::Gathering => Self::Exchange,
            Phase::Announcing => Self::Leader,
        }
    }

    /// The phase in which this step is guarded: step 1 has no link below it for Auth or Check, and
    /// no neighbour can repeat an id that it has not seen.
    fn guard(self, step: Link, cube: Cube) -> Option<Phase> {
        match self {
            Self::Election if step == Link::FIRST || step == cube.last_link() => {
                Some(Phase::Waking)
            }
            Self::Exchange => Some(Phase::Gathering),
            Self::Leader if step == Link::FIRST => Some(Phase::Announcing),
            _ => None,
        }
    }
}

/// What a message of this variant says, beside its epoch and the best id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Note {
    pub(crate) kind: Kind,
    /// The link that it stands for, which is not the one it comes by if it is repeated or detoured.
    pub(crate) step: Link,
    pub(crate) detour: Option<Leg>,
}

/// The three sides of a square whose fourth side is the link in doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Leg {
    Out,
    Across,
    Back,
}

/// The lowest step of phase 1 that a position has heard of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Level {
    Initiator,
    Step(Link),
    Asleep,
}

/// How far a position has come in one election.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Paper {
    level: Level,
    /// The links whose ids have yet to come. One leaves only when every id behind it has been seen.
    waiting: Links,
}

impl Paper {
    pub(crate) fn new(position: Position, cube: Cube) -> Self {
        Self { level: Level::Asleep, waiting: cube.links().above(link_to_parent(position)) }
    }

    pub(crate) fn initiate(&mut self, turn: &mut Turn) {
        self.spread(Level::Initiator, turn);
    }

    pub(crate) fn receive(&mut self, note: Note, turn: &mut Turn) {
        let Note { kind, step, detour } = note;
        let is_last_step = step == turn.cube().last_link();
        acknowledge(note, turn);
        match kind {
            Kind::Election => {
                let is_news = self.spread(Level::Step(step), turn);
                if is_last_step {
                    self.hear_ids(step, turn);
                } else if is_news {
                    repeat(Kind::Auth, step, turn);
                }
            }
            Kind::Auth => {
                if self.spread(Level::Step(step), turn) {
                    turn.mark(marks::AUTH_STANDS_IN);
                }
            }
            Kind::Ack(phase) => {
                let in_time = turn.answered(phase, step);
                // A late Ack counts too: it may be the only message that brings the partner's id.
                if phase == Phase::Waking && is_last_step && self.hear_ids(step, turn) && !in_time {
                    turn.mark(if detour.is_some() { marks::DETOUR_ACK } else { marks::LATE_ACK });
                }
            }
            Kind::Exchange => {
                self.hear_ids(step, turn);
            }
            Kind::Leader => {
                if announce(Some(step), turn) {
                    repeat(Kind::Check, step, turn);
                }
            }
            Kind::Check => {
                if announce(Some(step), turn) {
                    turn.mark(marks::CHECK_STANDS_IN);
                }
            }
        }
    }

    /// No new timer is needed: if the link is the faulty one, the detour is sound.
    pub(crate) fn time_out(phase: Phase, step: Link, turn: &mut Turn) {
        turn.mark(marks::DETOUR);
        send_by_detour(Kind::carrying(phase), step, turn);
    }

    /// Phase 1: takes the steps after `heard` that are not yet taken. Says whether it was news.
    fn spread(&mut self, heard: Level, turn: &mut Turn) -> bool {
        if heard >= self.level {
            return false;
        }
        for step in turn.cube().links() {
            if heard < Level::Step(step) && Level::Step(step) <= self.level {
                post(Kind::Election, step, turn);
            }
        }
        self.level = heard;
        true
    }

    /// Phase 2: the ids behind a link have come. Says whether they were awaited.
    fn hear_ids(&mut self, link: Link, turn: &mut Turn) -> bool {
        let awaited = self.waiting.remove(link);
        if awaited && self.waiting.is_empty() {
            match link_to_parent(turn.seat) {
                Some(link) => post(Kind::Exchange, link, turn),
                None => _ = announce(None, turn),
            }
        }
        awaited
    }
}

/// Phase 3: decides, and takes the steps after `heard`. Says whether it was news.
fn announce(heard: Option<Link>, turn: &mut Turn) -> bool {
    let is_news = turn.decide();
    if is_news {
        for step in turn.cube().links().above(heard) {
            post(Kind::Leader, step, turn);
        }
    }
    is_news
}

/// The way to the root in the tree of phase 2: the last link, for all of the upper half.
fn link_to_parent(position: Position) -> Option<Link> {
    position.links_to(Position::ROOT).highest()
}

/// Sends a step on its own link, and awaits an Ack if it is guarded.
fn post(kind: Kind, step: Link, turn: &mut Turn) {
    send(step, Note { kind, step, detour: None }, turn);
    if let Some(phase) = kind.guard(step, turn.cube()) {
        turn.await_answer(phase, step);
    }
}

/// Tells the neighbour on the link below of a step that it should have heard from another sender.
fn repeat(kind: Kind, step: Link, turn: &mut Turn) {
    if let Some(link) = step.previous() {
        send(link, Note { kind, step, detour: None }, turn);
    }
}

/// Answers a guarded message, even a duplicate and even after deciding.
fn acknowledge(Note { kind, step, detour }: Note, turn: &mut Turn) {
    let Some(phase) = kind.guard(step, turn.cube()) else { return };
    if detour.is_none() {
        post(Kind::Ack(phase), step, turn);
    } else if kind == Kind::Election
        && step == turn.cube().last_link()
        && link_to_parent(turn.seat) == Some(step)
    {
        // No timer awaits this Ack, but the partner in the lower half awaits the id in it.
        send_by_detour(Kind::Ack(phase), step, turn);
    }
}

fn send_by_detour(kind: Kind, step: Link, turn: &mut Turn) {
    if let Some(aside) = turn.cube().link_after(step) {
        send(aside, Note { kind, step, detour: Some(Leg::Out) }, turn);
    }
}

/// Turns a message that is partway round a detour onto its next leg, and gives that leg's link.
pub(crate) fn next_leg(message: &mut Message, cube: Cube) -> Option<Link> {
    let message::Note::Paper(Note { step, detour: Some(leg), .. }) = &mut message.note else {
        return None;
    };
    let link;
    (*leg, link) = match leg {
        Leg::Out => (Leg::Across, *step),
        Leg::Across => (Leg::Back, cube.link_after(*step)?),
        Leg::Back => return None,
    };
    Some(link)
}

fn send(link: Link, note: Note, turn: &mut Turn) {
    turn.send(link, message::Note::Paper(note));
}
