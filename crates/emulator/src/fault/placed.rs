//! A fault on a particular network: its names looked up and its random links drawn.

use std::collections::{BTreeMap, BTreeSet};

use hustings_topology::NodeIndex;

use super::{Fault, Links, Verb, What};
use crate::draw::{Key, sample};
use crate::error::refuse;
use crate::{Link, Network, Result};

/// A fault, and what it comes to on one network.
#[derive(Clone, Debug)]
pub struct Placed {
    /// The fault as it was given.
    pub fault: Fault,
    /// Its links or its node.
    pub scope: Scope,
    /// The stream that it draws from; see [`Fault::draw`].
    pub draw: u32,
    /// Whether it is a link's own loss in the topology's file, and so no part of the scenario.
    pub from_topology: bool,
    pub(crate) key: Key,
    /// What the model is asked about. `None` for a script's fault.
    pub(crate) course: Option<Course>,
}

/// A fault's timing as it turns out. Its line may say otherwise, if it is injected or healed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Course {
    pub(crate) begins_late: bool,
    pub(crate) ends: bool,
}

/// What a fault comes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Every link, both ways.
    All,
    /// Each of these links and its reverse.
    BothWays(Vec<Link>),
    /// One direction of one link.
    OneWay(Link),
    /// A node.
    Node(NodeIndex),
}

impl Placed {
    /// `earlier` counts the faults placed so far by what they do, so that equal ones
    /// draw differently.
    pub(crate) fn new(
        fault: Fault,
        network: &Network,
        earlier: &mut BTreeMap<String, u32>,
    ) -> Result<Self> {
        let what = stream_name(&fault.what, network);
        let key = Key::new(network.seed(), &what);
        let repeats = earlier.entry(what).or_default();
        let draw = fault.draw.unwrap_or(*repeats);
        let key = key.narrow(draw.into());
        let scope = fault.validate().and_then(|()| scope(&fault.what, network, key));
        let scope = scope.map_err(|error| error.within(format_args!("fault `{fault}`")))?;
        *repeats += 1;
        let course =
            Course { begins_late: !fault.is_from_the_start(), ends: fault.lasts.is_some() };
        Ok(Self { fault, scope, draw, from_topology: false, key, course: Some(course) })
    }

    /// The fault's first word.
    pub fn verb(&self) -> Verb {
        self.fault.what.verb()
    }
}

impl Scope {
    /// Each direction of each link that it covers; for a node, the links that lead away from it.
    pub fn links(&self, network: &Network) -> Vec<Link> {
        match self {
            Self::All => network.links().collect(),
            Self::BothWays(links) => links.iter().flat_map(|&l| [l, network.reverse(l)]).collect(),
            Self::OneWay(link) => vec![*link],
            Self::Node(node) => network.links_from(*node).collect(),
        }
    }
}

/// What a fault's draws follow from. `id:1` draws as `1` does, since saved scenarios spell it so.
fn stream_name(what: &What, network: &Network) -> String {
    let (topology, mut what) = (network.topology(), what.clone());
    for name in what.names_mut().into_iter().filter(|name| name.starts_with("id:")) {
        if let Ok(node) = topology.find(name) {
            *name = topology.name(node).into_owned();
        }
    }
    what.to_string()
}

fn scope(what: &What, network: &Network, key: Key) -> Result<Scope> {
    let topology = network.topology();
    let link = |from: &str, to: &str| match network.link(topology.find(from)?, topology.find(to)?) {
        Some(link) => Ok(link),
        None => refuse!("there is no link between `{from}` and `{to}`"),
    };
    Ok(match (what, what.links()) {
        (What::Crash(node), _) => Scope::Node(topology.find(node)?),
        (What::Partition(names), _) => {
            let side: BTreeSet<_> =
                names.iter().map(|name| topology.find(name)).collect::<Result<_, _>>()?;
            let leaving = side.iter().flat_map(|&node| network.links_from(node));
            Scope::BothWays(leaving.filter(|&link| !side.contains(&network.target(link))).collect())
        }
        (_, Some(Links::Between(a, b))) => Scope::BothWays(vec![link(a, b)?]),
        (_, Some(Links::OneWay(from, to))) => Scope::OneWay(link(from, to)?),
        (_, Some(&Links::Random(count))) => {
            let links = topology.links();
            if count > links.len() {
                refuse!("the topology has {} links, not {count}", links.len());
            }
            let drawn = sample(count, links.len(), key.narrow(u64::MAX)).map(|at| links[at]);
            Scope::BothWays(drawn.filter_map(|[a, b]| network.link(a, b)).collect())
        }
        (_, Some(Links::All) | None) => Scope::All,
    })
}
