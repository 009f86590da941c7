//! What one seed makes of a plan, and how its faults stand against the model.

use std::collections::BTreeMap;
use std::time::Duration;

use hustings_protocol::Protocol;
use hustings_topology::NodeIndex;

use crate::chaos::Chaos;
use crate::experiment::Ledger;
use crate::fault::link_losses;
use crate::{Experiment, Fault, Latency, Network, Placed, Result, Standing, Starts};

/// What one seed makes of a plan.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The network.
    pub network: Network,
    /// The latency model that was given or drawn.
    pub latency: Option<Latency>,
    /// Who starts, and when.
    pub starts: Vec<(NodeIndex, Duration)>,
    /// For each of the scenario's inputs, its node and time.
    pub inputs: Vec<(NodeIndex, Duration)>,
    /// The scenario's faults, then those that chaos drew, and then the links' own losses.
    pub faults: Vec<Placed>,
    /// How the faults would stand against the model if all of them began.
    pub standing: Standing,
    pub(crate) drawn_starts: Option<Starts>,
    ledger: Option<Ledger>,
    /// How many faults that do the same have been placed, so that equal ones draw differently.
    repeats: BTreeMap<String, u32>,
}

impl Setup {
    /// A network on which nothing is yet to happen.
    pub(crate) fn bare(network: Network) -> Self {
        Self {
            network,
            latency: None,
            starts: Vec::new(),
            inputs: Vec::new(),
            faults: Vec::new(),
            standing: Standing::default(),
            drawn_starts: None,
            ledger: None,
            repeats: BTreeMap::new(),
        }
    }

    /// Places a scenario's faults and then those of chaos, instead of any that were there.
    pub(crate) fn place_all<P: Protocol>(
        &mut self,
        faults: &[Fault],
        chaos: Option<Chaos>,
        experiment: &Experiment<P>,
    ) -> Result<()> {
        self.faults.clear();
        self.repeats.clear();
        (self.standing, self.ledger) = (Standing::default(), None);
        for fault in faults {
            let placed = self.enter(fault.clone(), false, experiment)?;
            self.faults.push(placed);
        }
        // They count against the model before chaos spends what is left of it.
        let losses = link_losses(&self.network);
        losses.iter().for_each(|placed| self.hold_against_model(placed, experiment));
        chaos.map_or(Ok(()), |chaos| self.add_chaos(chaos, experiment))?;
        self.faults.extend(losses);
        Ok(())
    }

    /// Places a fault that is not held against the model.
    pub fn place(&mut self, fault: Fault) -> Result<Placed> {
        Ok(Placed { course: None, ..Placed::new(fault, &self.network, &mut self.repeats)? })
    }

    /// Places a fault and holds it against the model. It `is_late` if the run is under way.
    pub(crate) fn enter<P: Protocol>(
        &mut self,
        fault: Fault,
        is_late: bool,
        experiment: &Experiment<P>,
    ) -> Result<Placed> {
        let mut placed = Placed::new(fault, &self.network, &mut self.repeats)?;
        placed.course.iter_mut().for_each(|course| course.begins_late |= is_late);
        self.hold_against_model(&placed, experiment);
        Ok(placed)
    }

    fn hold_against_model<P: Protocol>(&mut self, placed: &Placed, experiment: &Experiment<P>) {
        self.open_ledger(experiment);
        if let Some(ledger) = &mut self.ledger {
            ledger.enter(placed, &self.network, &mut self.standing);
        }
    }

    /// How these faults alone stand against the model.
    pub(crate) fn standing_of<'a>(&self, faults: impl Iterator<Item = &'a Placed>) -> Standing {
        let standing = self.ledger.as_ref().map(|it| it.standing_of(faults, &self.network));
        standing.unwrap_or_default()
    }

    pub(crate) fn may_excuse(&self, check: &str) -> bool {
        self.ledger.as_ref().is_some_and(|ledger| ledger.may_excuse(check))
    }

    pub(crate) fn time_scale(&self) -> Option<Duration> {
        self.ledger.as_ref()?.model.time_scale
    }

    /// The model is built only for a run that has faults.
    fn open_ledger<P: Protocol>(&mut self, experiment: &Experiment<P>) {
        if self.ledger.is_none() {
            self.ledger = experiment.model.as_ref().map(|model| Ledger::new(model(&self.network)));
        }
    }

    fn add_chaos<P: Protocol>(&mut self, chaos: Chaos, experiment: &Experiment<P>) -> Result<()> {
        self.open_ledger(experiment);
        let Self { network, faults, standing, ledger: Some(ledger), repeats, .. } = self else {
            return Ok(());
        };
        for fault in chaos.faults(&ledger.model, network) {
            // A fault that finds no room is forgotten whole, so that the written-out scenario draws
            // the same.
            let mut with_this = repeats.clone();
            let placed = Placed::new(fault, network, &mut with_this)?;
            if ledger.admit(&placed, network, standing) {
                faults.push(placed);
                *repeats = with_this;
            }
        }
        Ok(())
    }
}
