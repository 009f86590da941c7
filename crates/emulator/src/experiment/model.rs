//! The fault model: what a protocol claims to survive.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use hustings_topology::NodeIndex;

use crate::fault::Course;
use crate::{Link, Network, Placed, Scope, Verb};

/// The faults that a protocol claims to survive. Chaos draws from it, and a report names the
/// faults that lie outside it. Those are allowed too, and every check is judged all the same.
///
/// ```
/// # use hustings_emulator::{Allowance, Model, Verb};
/// let model = Model::new()
///     .survives(Allowance::new([Verb::Hold, Verb::Delay]).temporary())
///     .survives(Allowance::new([Verb::Cut, Verb::Lose]).at_most(1))
///     .assumes([Verb::Cut, Verb::Lose], "at most one link loses messages");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Model {
    pub(crate) allowances: Vec<Allowance>,
    assumptions: Vec<(Vec<Verb>, String)>,
    pub(crate) time_scale: Option<Duration>,
}

/// A family of faults that a protocol survives.
#[derive(Clone, Debug)]
pub struct Allowance {
    pub(crate) verbs: Vec<Verb>,
    pub(crate) span: Span,
    pub(crate) both_ways: bool,
    pub(crate) at_most: Option<usize>,
    pub(crate) nodes: Option<Vec<NodeIndex>>,
    pub(crate) is_drawn: bool,
    pub(crate) excused: Vec<String>,
    reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Span {
    Any,
    Temporary,
    ForGood,
    Constant,
}

/// How the faults of a run stand against the model.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    /// For each fault outside the model, the assumption that it breaks.
    pub outside: Vec<String>,
    /// The checks that are not judged, each with the reason.
    pub excused: Vec<(String, String)>,
}

impl Standing {
    /// Why a check is not judged, if it is not. Outside the model every check is judged.
    #[inline]
    pub fn excuse(&self, check: &str) -> Option<&str> {
        let (_, reason) = self.excused.iter().find(|(name, _)| name == check)?;
        self.outside.is_empty().then_some(reason)
    }
}

impl Model {
    /// A model in which nothing fails.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a family of faults. A fault is charged to the first family that has room for it, and
    /// those that excuse no check are tried first.
    pub fn survives(mut self, allowance: Allowance) -> Self {
        self.allowances.push(allowance);
        self.allowances.sort_by_key(|allowance| !allowance.excused.is_empty());
        self
    }

    /// Words the assumption that a fault with one of these verbs breaks if no family has room
    /// for it.
    pub fn assumes(mut self, verbs: impl IntoIterator<Item = Verb>, assumption: &str) -> Self {
        self.assumptions.push((verbs.into_iter().collect(), assumption.to_owned()));
        self
    }

    /// Tells chaos over how long a time to spread its faults. By default that follows from the
    /// latency and the size of the network, which suits a protocol without long timers. A run
    /// with an `until` needs twice this time, since it gets its second half to recover in.
    pub fn time_scale(self, time_scale: Duration) -> Self {
        Self { time_scale: Some(time_scale), ..self }
    }
}

impl Allowance {
    /// Faults with these verbs, anywhere, at any time and for any length of time. `Cut` takes in
    /// `lose 100%`.
    pub fn new(verbs: impl IntoIterator<Item = Verb>) -> Self {
        Self {
            verbs: verbs.into_iter().collect(),
            span: Span::Any,
            both_ways: false,
            at_most: None,
            nodes: None,
            is_drawn: true,
            excused: Vec::new(),
            reason: String::new(),
        }
    }

    /// Only those that end.
    pub fn temporary(self) -> Self {
        Self { span: Span::Temporary, ..self }
    }

    /// Only those that never end, whenever they begin.
    pub fn for_good(self) -> Self {
        Self { span: Span::ForGood, ..self }
    }

    /// Only those that hold from the start and never end.
    pub fn constant(self) -> Self {
        Self { span: Span::Constant, ..self }
    }

    /// Only those that take both directions of their links.
    pub fn both_ways(self) -> Self {
        Self { both_ways: true, ..self }
    }

    /// On at most this many different links and crashed nodes together, over the whole run.
    pub fn at_most(self, places: usize) -> Self {
        Self { at_most: Some(places), ..self }
    }

    /// Crashes of these nodes only.
    pub fn on_nodes(self, nodes: impl IntoIterator<Item = NodeIndex>) -> Self {
        Self { nodes: Some(nodes.into_iter().collect()), ..self }
    }

    /// A scenario may have them, but chaos does not draw them: they would test nothing, or cost
    /// too much.
    pub fn never_drawn(self) -> Self {
        Self { is_drawn: false, ..self }
    }

    /// Once such a fault has begun these checks are not judged, for this reason.
    pub fn excusing<'a>(self, checks: impl IntoIterator<Item = &'a str>, reason: &str) -> Self {
        Self {
            excused: checks.into_iter().map(str::to_owned).collect(),
            reason: reason.to_owned(),
            ..self
        }
    }

    fn describes(&self, placed: &Placed) -> bool {
        let Some(Course { begins_late, ends }) = placed.course else { return false };
        let is_timed_so = match self.span {
            Span::Any => true,
            Span::Temporary => ends,
            Span::ForGood => !ends,
            Span::Constant => !begins_late && !ends,
        };
        let is_placed_so = match (&placed.scope, &self.nodes) {
            (Scope::OneWay(_), _) => !self.both_ways,
            (Scope::Node(node), Some(nodes)) => nodes.contains(node),
            _ => true,
        };
        let is_as_good_as_cut = placed.fault.what.loses_all() && self.verbs.contains(&Verb::Cut);
        (self.verbs.contains(&placed.verb()) || is_as_good_as_cut) && is_timed_so && is_placed_so
    }
}

/// What counts towards [`Allowance::at_most`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Link(Link),
    Node(NodeIndex),
}

/// Charges the faults of a run to the model's allowances, one at a time.
#[derive(Clone, Debug)]
pub(crate) struct Ledger {
    pub(crate) model: Arc<Model>,
    used: Vec<BTreeSet<Place>>,
}

/// A report names this many of the faults outside the model, and no more.
const NAMED_OUTSIDERS: usize = 20;

impl Ledger {
    pub(crate) fn new(model: Model) -> Self {
        Self { used: vec![BTreeSet::new(); model.allowances.len()], model: Arc::new(model) }
    }

    /// The standing of these faults alone, whatever has been entered.
    pub(crate) fn standing_of<'a>(
        &self,
        faults: impl Iterator<Item = &'a Placed>,
        network: &Network,
    ) -> Standing {
        let used = vec![BTreeSet::new(); self.used.len()];
        let mut ledger = Self { model: self.model.clone(), used };
        let mut standing = Standing::default();
        for placed in faults.filter(|placed| placed.course.is_some()) {
            ledger.enter(placed, network, &mut standing);
        }
        standing
    }

    /// Whether any fault at all could excuse this check.
    pub(crate) fn may_excuse(&self, check: &str) -> bool {
        self.model.allowances.iter().flat_map(|it| &it.excused).any(|name| name == check)
    }

    /// Charges a fault to an allowance and notes what that excuses, if one has room for it.
    pub(crate) fn admit(
        &mut self,
        placed: &Placed,
        network: &Network,
        standing: &mut Standing,
    ) -> bool {
        for (allowance, used) in self.model.allowances.iter().zip(&mut self.used) {
            if !allowance.describes(placed) {
                continue;
            }
            if let Some(at_most) = allowance.at_most {
                let new = places(&placed.scope, network).filter(|place| !used.contains(place));
                let new: Vec<_> = new.take(at_most.saturating_add(1)).collect();
                if used.len() + new.len() > at_most {
                    continue;
                }
                used.extend(new);
            }
            for check in &allowance.excused {
                if standing.excused.iter().all(|(name, _)| name != check) {
                    standing.excused.push((check.clone(), allowance.reason.clone()));
                }
            }
            return true;
        }
        false
    }

    /// Admits a fault, or notes the assumption that it breaks.
    pub(crate) fn enter(&mut self, placed: &Placed, network: &Network, standing: &mut Standing) {
        if self.admit(placed, network, standing) || standing.outside.len() == NAMED_OUTSIDERS {
            return;
        }
        let verb = placed.verb();
        let worded = self.model.assumptions.iter().find(|(verbs, _)| verbs.contains(&verb));
        standing.outside.push(match worded {
            Some((_, assumption)) => {
                format!("`{}` breaks an assumption: {assumption}", placed.fault)
            }
            None => format!("`{}` is not among the faults that it claims to survive", placed.fault),
        });
    }
}

fn places<'a>(scope: &'a Scope, network: &'a Network) -> Box<dyn Iterator<Item = Place> + 'a> {
    let undirected = move |link: &Link| Place::Link(network.reverse(*link).min(*link));
    match scope {
        Scope::All => {
            Box::new(network.links().filter(|&l| l < network.reverse(l)).map(Place::Link))
        }
        Scope::BothWays(links) => Box::new(links.iter().map(undirected)),
        Scope::OneWay(link) => Box::new([undirected(link)].into_iter()),
        Scope::Node(node) => Box::new([Place::Node(*node)].into_iter()),
    }
}
