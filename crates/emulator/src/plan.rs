//! A plan: an experiment and a scenario that have been found to fit, ready for any seed.

use std::sync::Arc;
use std::time::Duration;

use derive_where::derive_where;
use hustings_protocol::Protocol;
use hustings_topology::{NodeIndex, Spec, Topology};

use crate::chaos::Chaos;
use crate::draw::{Key, below};
use crate::error::refuse;
use crate::{Bounds, Error, Experiment, Input, Network, Result, Scenario, Setup, Starts};

/// An experiment with its settings applied, and a scenario with its topology read.
///
/// It is cheap to clone, and one plan serves every seed of a sweep.
#[derive_where(Clone, Debug)]
pub struct Plan<P: Protocol>(Arc<Parts<P>>);

#[derive_where(Debug)]
struct Parts<P: Protocol> {
    experiment: Experiment<P>,
    scenario: Scenario,
    spec: Spec,
    /// `None` if each seed draws its own.
    topology: Option<Arc<Topology>>,
    inputs: Vec<P::Input>,
}

impl<P: Protocol> Plan<P> {
    /// Applies the settings, reads the topology and the inputs, and refuses what does not fit.
    pub fn new(experiment: &Experiment<P>, scenario: &Scenario) -> Result<Self> {
        let experiment = experiment.configured(&scenario.settings)?;
        let about = &experiment.about;
        if scenario.chaos && experiment.model.is_none() {
            refuse!(
                "chaos draws from a fault model, and {} has none: declare one with \
                 `Experiment::model`",
                about.name
            );
        }
        let spec = match &scenario.topology {
            Some(spec) => spec.clone(),
            None => about.topology.parse()?,
        };
        let topology =
            (!spec.depends_on_seed()).then(|| spec.build(0, &scenario.table)).transpose()?;
        let inputs = scenario.inputs.iter().map(typed_input::<P>).collect::<Result<_>>()?;
        let scenario = Scenario {
            protocol: Some(about.name.clone()),
            topology: Some(spec.clone()),
            until: scenario.until.or(about.until),
            ..scenario.clone()
        };
        Ok(Self(Arc::new(Parts {
            experiment,
            scenario,
            spec,
            topology: topology.map(Arc::new),
            inputs,
        })))
    }

    /// The experiment, with its settings applied.
    #[inline]
    pub fn experiment(&self) -> &Experiment<P> {
        &self.0.experiment
    }

    /// The scenario, with the experiment's name and defaults filled in.
    #[inline]
    pub fn scenario(&self) -> &Scenario {
        &self.0.scenario
    }

    /// The scenario's inputs, as the protocol's own type.
    pub fn inputs(&self) -> &[P::Input] {
        &self.0.inputs
    }

    /// Wires the network, picks the starters and places the faults, as a run with this seed does.
    pub fn setup(&self, seed: u64) -> Result<Setup> {
        let mut setup = Setup::bare(Network::new(self.topology(seed)?, seed));
        self.furnish(&mut setup)?;
        Ok(setup)
    }

    /// Like [`setup`](Self::setup), in the memory of an earlier one.
    pub(crate) fn setup_again(&self, setup: &mut Setup, seed: u64) -> Result<()> {
        match self.0.topology {
            Some(_) => setup.network.reseed(seed),
            None => setup.network = Network::new(self.topology(seed)?, seed),
        }
        self.furnish(setup)
    }

    /// The scenario of one run, with all that chaos drew written out. It replays that run.
    pub fn scenario_of(&self, setup: &Setup) -> Scenario {
        let scenario = self.scenario();
        let faults = setup.faults.iter().filter(|placed| !placed.from_topology);
        Scenario {
            seed: setup.network.seed(),
            latency: setup.latency,
            start: scenario.start.clone().or_else(|| setup.drawn_starts.clone()),
            faults: faults.map(|placed| placed.fault.clone()).collect(),
            chaos: false,
            ..scenario.clone()
        }
    }

    /// What the experiment claims that a run costs at most. It claims nothing outside its model.
    pub fn bounds(&self, setup: &Setup) -> Bounds {
        let bounds =
            self.experiment().bounds.as_ref().filter(|_| setup.standing.outside.is_empty());
        bounds.map(|bounds| bounds(setup)).unwrap_or_default()
    }

    fn topology(&self, seed: u64) -> Result<Arc<Topology>> {
        match &self.0.topology {
            Some(topology) => Ok(topology.clone()),
            None => Ok(Arc::new(self.0.spec.build(seed, &self.scenario().table)?)),
        }
    }

    fn furnish(&self, setup: &mut Setup) -> Result<()> {
        let (experiment, scenario) = (self.experiment(), self.scenario());
        let chaos = scenario.chaos.then(|| Chaos::new(setup.network.seed(), scenario.until));
        setup.latency = scenario.latency.or_else(|| chaos?.latency(&setup.network));
        setup.network.set_latency(setup.latency)?;
        if let Some(Err(why)) = experiment.accepts.as_ref().map(|accepts| accepts(&setup.network)) {
            refuse!("{} cannot run on {}: {why}", experiment.about.name, self.0.spec);
        }

        let chaos_picks_starts = chaos.filter(|_| scenario.start.is_none());
        setup.drawn_starts = chaos_picks_starts.and_then(|chaos| {
            chaos.starts(&setup.network, self.candidates(&setup.network).collect())
        });
        setup.starts.clear();
        let starts = scenario.start.as_ref().or(setup.drawn_starts.as_ref());
        self.pick_starters(starts, &setup.network, &mut setup.starts)?;

        setup.inputs.clear();
        for input in &scenario.inputs {
            let node = setup.network.topology().find(&input.node);
            let node =
                node.map_err(|error| Error::from(error).within(format_args!("input `{input}`")))?;
            setup.inputs.push((node, input.at.unwrap_or_default()));
        }

        setup.place_all(&scenario.faults, chaos, experiment)
    }

    fn candidates(&self, network: &Network) -> impl Iterator<Item = NodeIndex> {
        network.nodes().filter(|&node| self.may_start(network, node))
    }

    #[inline]
    pub(crate) fn may_start(&self, network: &Network, node: NodeIndex) -> bool {
        self.experiment().may_start.as_ref().is_none_or(|test| test(network, node))
    }

    fn pick_starters(
        &self,
        starts: Option<&Starts>,
        network: &Network,
        picked: &mut Vec<(NodeIndex, Duration)>,
    ) -> Result<()> {
        let at_once = |node| (node, Duration::ZERO);
        match (starts, &self.experiment().starts) {
            (None, Some(by_default)) => {
                picked.extend(
                    self.candidates(network).filter(|&node| by_default(network, node)).map(at_once),
                );
            }
            (None | Some(Starts::All), _) => picked.extend(self.candidates(network).map(at_once)),
            (Some(Starts::Random), _) => {
                // The share is drawn too, so that both a lone starter and a crowd are common.
                let key = Key::new(network.seed(), "starts");
                let candidates: Vec<_> = self.candidates(network).collect();
                let (share, sure) = (key.at(0), below(key.at(1), candidates.len() as u64));
                let chosen =
                    (0..).zip(candidates).filter(|&(at, _)| at == sure || key.at(at + 2) < share);
                picked.extend(chosen.map(|(_, node)| at_once(node)));
            }
            (Some(Starts::List(list)), _) => {
                for (name, time) in list {
                    picked.push((self.starter(network, name)?, *time));
                }
                let mut nodes: Vec<_> = picked.iter().map(|&(node, _)| node).collect();
                nodes.sort_unstable();
                if let Some(twice) = nodes.windows(2).find(|pair| pair[0] == pair[1]) {
                    refuse!("start: node {} is listed twice", network.describe(twice[0]));
                }
            }
        }
        Ok(())
    }

    /// The node with this name, if it may start.
    pub(crate) fn starter(&self, network: &Network, name: &str) -> Result<NodeIndex> {
        let node =
            network.topology().find(name).map_err(|error| Error::from(error).within("start"))?;
        if !self.may_start(network, node) {
            refuse!("start: {} does not let node {name} start", self.experiment().about.name);
        }
        Ok(node)
    }
}

pub(crate) fn typed_input<P: Protocol>(input: &Input) -> Result<P::Input> {
    serde::Deserialize::deserialize(&input.value).map_err(|error| {
        let takes_none = std::any::TypeId::of::<P::Input>()
            == std::any::TypeId::of::<hustings_protocol::Never>();
        let cause =
            if takes_none { "this protocol takes no inputs".to_owned() } else { error.to_string() };
        Error::invalid(format_args!("input `{input}`: {cause}"))
    })
}
