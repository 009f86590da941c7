//! Faults as values: what they do, to which links or node, and when.

mod line;
mod lossy;
mod placed;
mod stream;

use std::fmt;
use std::time::Duration;

use hustings_kernel::fault::{Impairment, Verb};
use hustings_kernel::time::micros;
pub(crate) use lossy::link_losses;
pub use placed::{Origin, Placed};
pub(crate) use stream::Streams;

/// One fault: `WHAT [at TIME | on KIND[#N]] [for DURATION]`.
///
/// Faults are independent layers: the end of one never ends another. No node is told of one.
///
/// ```
/// # use std::time::Duration;
/// # use hustings_emulator::{Fault, Links};
/// let typed = Fault::cut(Links::between("a", "b")).at(Duration::from_millis(20));
/// assert_eq!(typed, "cut a -- b at 20ms".parse()?);
/// # Ok::<(), hustings_emulator::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// What it does while it lasts.
    pub what: What,
    /// When it begins.
    pub begins: Begins,
    /// How long it lasts; `None` is for good.
    pub lasts: Option<Duration>,
    /// Which stream its random links and chances come from. By default the first of several faults
    /// with the same [`What`] takes stream 0, the next 1, and so on. A line sets it with `draw N`.
    pub draw: Option<u32>,
}

/// What a fault does while it lasts.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum What {
    /// Drops what is sent, and what is in flight or held when it begins.
    Cut(Links),
    /// Blocks. At its end, what fell due is delivered in order.
    Hold(Links),
    /// Drops each message sent with this chance, in percent.
    Lose(f64, Links),
    /// Delivers a second copy with this chance, in percent.
    Duplicate(f64, Links),
    /// Adds to the latency of what is sent.
    Delay(Duration, Links),
    /// Lets what is sent overtake.
    Reorder(Links),
    /// Cuts every link between these nodes and the rest.
    Partition(Vec<String>),
    /// Takes the node's timers and state, and drops what reaches it. At the end it is built anew.
    Crash(String),
}

/// The links that a fault comes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Links {
    /// `A -- B`: both ways.
    Between(String, String),
    /// `A -> B`: one way.
    OneWay(String, String),
    /// Every link.
    All,
    /// This many links, both ways, drawn from the seed.
    Random(usize),
}

/// When a fault begins.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Begins {
    /// At the start of the run, or at the moment it is injected.
    #[default]
    AtOnce,
    /// At this time since the start of the run.
    At(Duration),
    /// Just before a message is sent over the fault's links, or by its node.
    On {
        /// The message's kind.
        kind: String,
        /// Which message of that kind, from 1.
        nth: u64,
    },
}

impl Fault {
    /// `cut LINKS`
    pub fn cut(links: Links) -> Self {
        What::Cut(links).into()
    }

    /// `hold LINKS`
    pub fn hold(links: Links) -> Self {
        What::Hold(links).into()
    }

    /// `lose P% LINKS`
    pub fn lose(percent: f64, links: Links) -> Self {
        What::Lose(percent, links).into()
    }

    /// `duplicate P% LINKS`
    pub fn duplicate(percent: f64, links: Links) -> Self {
        What::Duplicate(percent, links).into()
    }

    /// `delay DURATION LINKS`
    pub fn delay(by: Duration, links: Links) -> Self {
        What::Delay(by, links).into()
    }

    /// `reorder LINKS`
    pub fn reorder(links: Links) -> Self {
        What::Reorder(links).into()
    }

    /// `partition A,B,C`
    pub fn partition(nodes: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        What::Partition(nodes.into_iter().map(|node| node.to_string()).collect()).into()
    }

    /// `crash NODE`
    pub fn crash(node: impl fmt::Display) -> Self {
        What::Crash(node.to_string()).into()
    }

    /// `at TIME`
    pub fn at(self, time: Duration) -> Self {
        Self { begins: Begins::At(time), ..self }
    }

    /// `on KIND#N`
    pub fn on(self, kind: impl Into<String>, nth: u64) -> Self {
        Self { begins: Begins::On { kind: kind.into(), nth }, ..self }
    }

    /// `for DURATION`
    pub fn lasting(self, duration: Duration) -> Self {
        Self { lasts: Some(duration), ..self }
    }

    /// Whether it holds from the start of the run and never ends.
    pub fn is_constant(&self) -> bool {
        self.is_from_the_start() && self.lasts.is_none()
    }

    fn is_from_the_start(&self) -> bool {
        matches!(self.begins, Begins::AtOnce | Begins::At(Duration::ZERO))
    }
}

impl From<What> for Fault {
    fn from(what: What) -> Self {
        Self { what, begins: Begins::AtOnce, lasts: None, draw: None }
    }
}

impl What {
    /// Its first word.
    pub fn verb(&self) -> Verb {
        self.impairment().verb()
    }

    /// Whether nothing that is sent on its links arrives while it lasts.
    pub fn blocks(&self) -> bool {
        self.impairment().blocks()
    }

    fn impairment(&self) -> Impairment {
        match *self {
            Self::Cut(_) => Impairment::Cut,
            Self::Hold(_) => Impairment::Hold,
            Self::Lose(percent, _) => Impairment::Lose(percent),
            Self::Duplicate(percent, _) => Impairment::Duplicate(percent),
            Self::Delay(by, _) => Impairment::Delay(micros(by)),
            Self::Reorder(_) => Impairment::Reorder,
            Self::Partition(_) => Impairment::Partition,
            Self::Crash(_) => Impairment::Crash,
        }
    }

    /// The names of the nodes that it mentions.
    pub fn names_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Partition(nodes) => nodes.iter_mut().collect(),
            Self::Crash(node) => vec![node],
            _ => match self.links_mut() {
                Some(Links::Between(a, b) | Links::OneWay(a, b)) => vec![a, b],
                _ => Vec::new(),
            },
        }
    }

    /// Its links, for changing them.
    pub fn links_mut(&mut self) -> Option<&mut Links> {
        match self {
            Self::Cut(links)
            | Self::Hold(links)
            | Self::Lose(_, links)
            | Self::Duplicate(_, links)
            | Self::Delay(_, links)
            | Self::Reorder(links) => Some(links),
            Self::Partition(_) | Self::Crash(_) => None,
        }
    }

    /// Its links, unless it names nodes.
    pub fn links(&self) -> Option<&Links> {
        match self {
            Self::Cut(links)
            | Self::Hold(links)
            | Self::Lose(_, links)
            | Self::Duplicate(_, links)
            | Self::Delay(_, links)
            | Self::Reorder(links) => Some(links),
            Self::Partition(_) | Self::Crash(_) => None,
        }
    }
}

impl Links {
    /// `A -- B`
    pub fn between(a: impl fmt::Display, b: impl fmt::Display) -> Self {
        Self::Between(a.to_string(), b.to_string())
    }

    /// `A -> B`
    pub fn one_way(from: impl fmt::Display, to: impl fmt::Display) -> Self {
        Self::OneWay(from.to_string(), to.to_string())
    }
}
