//! What travels on a link.

use std::fmt;
use std::ops::Not;

use serde::{Serialize, Serializer};

use crate::courier::Route;
use crate::cube::{Link, Position};
use crate::epoch::{Best, Candidate, FailedWinners};
use crate::{paper, rings};

/// A message of either variant.
///
/// Its kind is Election, Auth, Exchange, Leader, Check or Ack in the paper's variant, and Wake,
/// Ask, Scan, Report, Leader, Tour or Ack in the rings. It keeps its kind while it is relayed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Message {
    pub(crate) note: Note,
    pub(crate) failed_winners: FailedWinners,
    pub(crate) best: Best,
    /// Where it is going, unless that is the node at the other end of the link.
    pub(crate) route: Option<Route>,
}

/// The part of a message that depends on the variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Note {
    Paper(paper::Note),
    Rings(rings::Note),
}

impl Message {
    pub(crate) fn kind(&self) -> &'static str {
        match self.note {
            Note::Paper(note) => note.kind.name(),
            Note::Rings(note) => note.kind.name(),
        }
    }

    /// The kind that it answers, if it is an Ack.
    fn answers(&self) -> Option<&'static str> {
        match self.note {
            Note::Paper(paper::Note { kind: paper::Kind::Ack(phase), .. }) => {
                Some(paper::Kind::carrying(phase).name())
            }
            Note::Rings(rings::Note { kind: rings::Kind::Ack(phase), .. }) => {
                Some(rings::Kind::carrying(phase).name())
            }
            _ => None,
        }
    }
}

/// Short enough for a line of a failure's story.
impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct(self.kind());
        self.answers().map(|of| fields.field("of", &of));
        match self.note {
            Note::Paper(paper::Note { step, detour, .. }) => {
                fields.field("step", &step);
                detour.map(|leg| fields.field("detour", &leg));
            }
            Note::Rings(rings::Note { from, sprayed, .. }) => {
                fields.field("from", &from.0).field("sprayed", &sprayed);
            }
        }
        fields.field("epoch", &self.failed_winners.epoch().0).field("best", &self.best);
        self.route.map(|route| fields.field("route", &route));
        fields.finish()
    }
}

/// One flat record for a trace, without the kind and without what a message usually lacks.
impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Default, Serialize)]
        #[serde(rename = "Message")]
        struct Fields<'a> {
            #[serde(skip_serializing_if = "Option::is_none")]
            of: Option<&'static str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            step: Option<Link>,
            #[serde(skip_serializing_if = "Option::is_none")]
            from: Option<Position>,
            epoch: u32,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            failed_winners: &'a [Position],
            best: Option<Candidate>,
            #[serde(skip_serializing_if = "Option::is_none")]
            detour: Option<paper::Leg>,
            #[serde(skip_serializing_if = "Not::not")]
            sprayed: bool,
            #[serde(skip_serializing_if = "Option::is_none")]
            route: Option<Route>,
        }

        let shared = Fields {
            of: self.answers(),
            epoch: self.failed_winners.epoch().0,
            failed_winners: self.failed_winners.positions(),
            best: self.best.candidate(),
            route: self.route,
            ..Fields::default()
        };
        let fields = match self.note {
            Note::Paper(paper::Note { step, detour, .. }) => {
                Fields { step: Some(step), detour, ..shared }
            }
            Note::Rings(rings::Note { from, sprayed, .. }) => {
                Fields { from: Some(from), sprayed, ..shared }
            }
        };
        fields.serialize(serializer)
    }
}
