//! A fault on a particular network: its names looked up and its random links drawn.

use std::collections::BTreeSet;

use hustings_kernel::draw::{Key, sample};
use hustings_kernel::fault::{self as kernel, Onset, Scope, Verb};
use hustings_kernel::time::{Micros, micros};
use hustings_kernel::wiring::Link;

use super::stream::Streams;
use super::{Begins, Fault, Links, What};
use crate::error::{Result, refuse};
use crate::network::Network;

/// A fault, and what it comes to on one network.
#[derive(Clone, Debug)]
pub struct Placed {
    /// The fault as it was given.
    pub fault: Fault,
    /// Its links or its node.
    pub scope: Scope,
    /// The stream that it draws from; see [`Fault::draw`].
    pub draw: u32,
    /// Who asked for it.
    pub origin: Origin,
    pub(crate) key: Key,
    /// Its timing as it turns out, which is what the model is asked about. Its line may say
    /// otherwise, if it is injected late or healed.
    pub(crate) begins_late: bool,
    pub(crate) ends: bool,
}

/// Who asked for a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The scenario.
    Scenario,
    /// Chaos drew it.
    Chaos,
    /// It is a link's own loss in the topology's file.
    Topology,
    /// The experiment's script. Such a fault is not held against the model.
    Script,
    /// A test or the console, while the run was going.
    Injected,
}

impl Placed {
    pub(crate) fn new(
        fault: Fault,
        origin: Origin,
        network: &Network,
        streams: &mut Streams,
    ) -> Result<Self> {
        let (draw, key) = streams.next(&fault, network);
        let scope = fault.validate().and_then(|()| scope(&fault.what, network, key));
        let scope = scope.map_err(|error| error.within(format_args!("fault `{fault}`")))?;
        let (begins_late, ends) = (!fault.is_from_the_start(), fault.lasts.is_some());
        Ok(Self { fault, scope, draw, origin, key, begins_late, ends })
    }

    /// The fault's first word.
    pub fn verb(&self) -> Verb {
        self.fault.what.verb()
    }

    /// Each direction of each link that it covers; for a node, the links that lead away from it.
    pub fn links(&self, network: &Network) -> Vec<Link> {
        self.scope.links(&network.wiring)
    }

    /// The fault for the kernel, if it is added at this time.
    pub fn for_kernel(&self, now: Micros) -> kernel::Fault {
        let onset = match &self.fault.begins {
            Begins::AtOnce => Onset::At(now),
            Begins::At(time) => Onset::At(micros(*time)),
            Begins::On { kind, nth } => Onset::On(kind.clone(), *nth),
        };
        let (impairment, lasts) = (self.fault.what.impairment(), self.fault.lasts.map(micros));
        kernel::Fault { impairment, scope: self.scope.clone(), onset, lasts, key: self.key }
    }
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
