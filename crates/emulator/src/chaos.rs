//! Chaos: the seed draws the latency, the starters and a mix of faults from the model.

use std::num::NonZeroU64;
use std::time::Duration;

use hustings_kernel::draw::{Key, below};
use hustings_kernel::fault::{SYNC, Verb};
use hustings_kernel::time::{Micros, micros};
use hustings_kernel::wiring::Link;
use hustings_protocol::NodeRng;
use hustings_topology::{NodeIndex, Topology};
use rand::Rng;

use crate::experiment::{Allowance, Model, Span};
use crate::fault::{Begins, Delay, Fault, Links, Nodes, What};
use crate::network::Network;
use crate::scenario::{Latency, Rate, Starts};

const PERCENTAGES: [f64; 7] = [2.0, 10.0, 25.0, 50.0, 50.0, 75.0, 90.0];
const DRIFTS: [f64; 6] = [-50.0, -10.0, -1.0, 1.0, 10.0, 100.0];
/// Chaos names no more places than this in one run, however large the allowance.
const MOST_PLACES: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Chaos {
    seed: u64,
    until: Option<Duration>,
}

impl Chaos {
    pub(crate) fn new(seed: u64, until: Option<Duration>) -> Self {
        Self { seed, until }
    }

    /// `None` leaves the default. Latencies that the topology's file gives are never replaced.
    pub(crate) fn latency(self, topology: &Topology) -> Option<Latency> {
        if topology.link_latencies().is_some() {
            return None;
        }
        let ms = Duration::from_millis;
        *self.dice("chaos latency").pick(&[
            None,
            None,
            Some(Latency::Fixed(ms(1))),
            Some(Latency::Uniform(ms(0), ms(2))),
            Some(Latency::Uniform(ms(0), ms(20))),
            Some(Latency::Exponential(ms(5))),
            Some(Latency::Exponential(ms(5))),
            Some(Latency::Pareto(ms(1))),
        ])
    }

    /// `None` leaves the experiment's own starters.
    pub(crate) fn starts(
        self,
        network: &Network,
        mut candidates: Vec<NodeIndex>,
    ) -> Option<Starts> {
        let mut dice = self.dice("chaos starts");
        match dice.below(6) {
            _ if candidates.len() < 2 => None,
            0 => None,
            1 => Some(Starts::All),
            2 => Some(Starts::Random),
            few => {
                let count = if few == 3 { 1 } else { 2 + dice.below(candidates.len().min(6) - 1) };
                let horizon = self.horizon(network);
                let starts = (0..count).map(|at| {
                    let node = candidates.swap_remove(dice.below(candidates.len()));
                    let time = if at == 0 { Duration::ZERO } else { dice.time(horizon) };
                    (network.reference(node).into_owned(), time)
                });
                Some(Starts::List(starts.collect()))
            }
        }
    }

    /// Candidates only: the caller drops any for which the scenario's own faults leave no room.
    pub(crate) fn faults(
        self,
        model: &Model,
        network: &Network,
        starts: &[(NodeIndex, Duration)],
    ) -> Vec<Fault> {
        let horizon = model.time_scale.map_or_else(|| self.horizon(network), micros);
        let (dice, calm) = (self.dice("chaos faults"), self.calm());
        let mut draw = FaultDraw { dice, network, horizon: horizon.min(calm), calm };
        let is_savage = draw.dice.one_in(3);
        let mut faults = Vec::new();
        for allowance in model.allowances.iter().filter(|allowance| allowance.is_drawn) {
            // Each run leaves some families out, since one kind of fault can hide the bugs
            // of another.
            let is_in = if allowance.excused.is_empty() {
                !draw.dice.one_in(4)
            } else {
                draw.dice.one_in(4)
            };
            if is_in {
                let family = draw.family(allowance, is_savage);
                let crashes = family.iter().filter(|it| it.what.verb() == Verb::Crash);
                let twins = crashes.filter(|_| allowance.span != Span::Constant);
                let twins =
                    Vec::from_iter(twins.filter_map(|it| draw.within_a_handler(it, self.until)));
                faults.extend(family.into_iter().chain(twins));
            }
        }
        if let Some(&(starter, time)) = starts.get(draw.dice.below(starts.len())) {
            spare(&network.reference(starter).into_owned().into(), time, &mut faults);
        }
        faults
    }

    /// The time over which faults and starts are spread, unless the model says otherwise.
    fn horizon(self, network: &Network) -> Micros {
        let hops = 8 * (network.node_count() as u64).isqrt() + 16;
        network.typical_latency().max(100).saturating_mul(hops).min(self.calm() / 2)
    }

    /// No fault begins or ends after this time: a run that is judged at a fixed time gets its
    /// second half to recover in.
    pub(crate) fn calm(self) -> Micros {
        micros(self.until.unwrap_or(Duration::from_secs(1 << 30))) / 2
    }

    fn dice(self, purpose: &str) -> Dice {
        Dice(Key::new(self.seed, purpose).rng())
    }
}

/// Lets one starter handle its start, since a run in which nobody does tests nothing.
fn spare(starter: &Nodes, start: Duration, faults: &mut Vec<Fault>) {
    let may_delay_it = |fault: &Fault| {
        let is_on_it =
            fault.what.nodes().is_some_and(|it| it == starter || !matches!(it, Nodes::One(_)));
        is_on_it
            && (fault.begins == Begins::AtOnce
                || matches!(fault.begins, Begins::At(at) if at <= start))
    };
    if faults.iter().any(may_delay_it) {
        faults.retain(|it| {
            it.lasts.is_some() || !matches!(&it.what, What::Crash(node) if node == starter)
        });
    }
}

struct FaultDraw<'a> {
    dice: Dice,
    network: &'a Network,
    /// Faults begin before this time, and last no longer than it.
    horizon: Micros,
    calm: Micros,
}

impl FaultDraw<'_> {
    fn family(&mut self, allowance: &Allowance, is_savage: bool) -> Vec<Fault> {
        let Some(at_most) = allowance.at_most else {
            let count = if is_savage { 2 + self.dice.below(4) } else { 1 + self.dice.below(2) };
            // More verbs must not make each of them rare.
            let count = (count * allowance.verbs.len()).div_ceil(8).max(count);
            return (0..count).filter_map(|_| self.fault(allowance, None, is_savage)).collect();
        };
        let most = at_most.min(MOST_PLACES);
        let places =
            if is_savage || self.dice.one_in(2) { most } else { self.dice.below(most + 1) };
        // Links that share a node come closest to cutting it off.
        let hub = self.dice.one_in(2).then(|| self.node());
        let mut spokes: Vec<_> = hub.iter().flat_map(|&hub| self.network.links_from(hub)).collect();
        let mut faults = Vec::new();
        for _ in 0..places {
            let link = match spokes.len() {
                0 => self.link(),
                left => Some(spokes.swap_remove(self.dice.below(left))),
            };
            for _ in 0..1 + usize::from(self.dice.one_in(4)) {
                faults.extend(link.and_then(|link| self.fault(allowance, Some(link), is_savage)));
            }
        }
        faults
    }

    /// The same crash again, just before a sync or just after a send: no time falls between two
    /// effects of one handler.
    fn within_a_handler(&mut self, crash: &Fault, until: Option<Duration>) -> Option<Fault> {
        let most = 1 << self.dice.below(7);
        let nth = 1 + self.dice.below(most) as u64;
        let latest =
            Duration::from_micros(self.calm).saturating_sub(crash.lasts.unwrap_or_default());
        let crash = Fault { before: until.and(Some(latest)), ..crash.clone() };
        match self.dice.below(4) {
            0 | 1 => Some(crash.on(SYNC, nth)),
            2 => Some(crash.after("*", nth)),
            _ => None,
        }
    }

    fn fault(
        &mut self,
        allowance: &Allowance,
        link: Option<Link>,
        is_savage: bool,
    ) -> Option<Fault> {
        let verb = *allowance.verbs.get(self.dice.below(allowance.verbs.len()))?;
        let percent = *self.dice.pick(&PERCENTAGES);
        let (is_late, ends) = match allowance.span {
            // A pause that never ends would only be a crash.
            Span::Any => (self.dice.one_in(2), verb == Verb::Pause || self.dice.one_in(2)),
            Span::Temporary => (!self.dice.one_in(4), true),
            Span::ForGood => (!self.dice.one_in(8), false),
            Span::Constant => (false, false),
        };
        let fault = match verb {
            Verb::Cut => Fault::cut(self.links(allowance, link, is_savage, false)?),
            Verb::Hold => Fault::hold(self.links(allowance, link, is_savage, false)?),
            Verb::Lose => Fault::lose(percent, self.links(allowance, link, is_savage, true)?),
            Verb::Duplicate => {
                Fault::duplicate(percent, self.links(allowance, link, is_savage, true)?)
            }
            Verb::Delay => {
                let most = self.length();
                let by = match self.dice.below(4) {
                    0 => Delay { least: Duration::ZERO, most, percent: 100.0 },
                    1 => Delay { least: most, most, percent },
                    _ => most.into(),
                };
                Fault::delay(by, self.links(allowance, link, is_savage, false)?)
            }
            Verb::Throttle => {
                let rate = Rate(NonZeroU64::new(10_u64.pow(5 + self.dice.below(3) as u32))?);
                What::Throttle(rate, self.links(allowance, link, is_savage, true)?).into()
            }
            Verb::Reorder => Fault::reorder(self.links(allowance, link, is_savage, true)?),
            Verb::Partition => What::Partition(self.sides()).into(),
            Verb::Crash => What::Crash(self.victim(allowance, ends)?).into(),
            Verb::Pause => What::Pause(self.victim(allowance, ends)?).into(),
            Verb::Drift => {
                What::Drift(*self.dice.pick(&DRIFTS), self.victim(allowance, ends)?).into()
            }
            Verb::Skew => {
                let by = [micros(self.length()) as i64, 1_000_000, 3_600_000_000];
                let by = self.dice.pick(&by) * self.dice.pick(&[-1, 1]);
                What::Skew(by, self.victim(allowance, ends)?).into()
            }
        };
        let at = is_late.then(|| self.dice.time(self.horizon));
        let left = Duration::from_micros(self.calm).saturating_sub(at.unwrap_or_default());
        let lasts = ends.then(|| self.length().min(left));
        Some(Fault { begins: at.map_or(Begins::AtOnce, Begins::At), lasts, ..fault })
    }

    fn links(
        &mut self,
        allowance: &Allowance,
        link: Option<Link>,
        is_savage: bool,
        suits_all: bool,
    ) -> Option<Links> {
        let count = self.network.topology().links().len();
        let link = match link {
            Some(link) => link,
            None if count == 0 => return None,
            None if suits_all && self.dice.one_in(2) => return Some(Links::All),
            None if self.dice.one_in(2) => {
                let most = if is_savage { count.div_ceil(2) } else { count.div_ceil(6) };
                return Some(Links::Random(1 + self.dice.below(most)));
            }
            None => self.link()?,
        };
        let [from, to] = [self.network.source(link), self.network.target(link)]
            .map(|n| self.network.reference(n));
        let is_one_way = !allowance.both_ways && self.dice.one_in(2);
        Some(match is_one_way {
            true if self.dice.one_in(2) => Links::one_way(from, to),
            true => Links::one_way(to, from),
            false => Links::between(from, to),
        })
    }

    fn sides(&mut self) -> Vec<Vec<String>> {
        let first = self.side();
        let mut second = if self.dice.one_in(4) { self.side() } else { Vec::new() };
        second.retain(|node| !first.contains(node));
        let named =
            |side: Vec<_>| side.into_iter().map(|it| self.network.reference(it).into()).collect();
        [first, second].into_iter().filter(|side| !side.is_empty()).map(named).collect()
    }

    /// A connected group of nodes, often close to half of them, where majorities are decided.
    fn side(&mut self) -> Vec<NodeIndex> {
        let half = self.network.node_count().div_ceil(2).min(MOST_PLACES);
        let size = if self.dice.one_in(2) { half } else { 1 + self.dice.below(half) };
        let mut side = vec![self.node()];
        for _ in 0..8 * size {
            let member = *self.dice.pick(&side);
            let link = self
                .network
                .links_from(member)
                .nth(self.dice.below(self.network.degree(member) as usize));
            let neighbour = link.map(|link| self.network.target(link));
            if side.len() < size {
                side.extend(neighbour.filter(|neighbour| !side.contains(neighbour)));
            }
        }
        side
    }

    fn victim(&mut self, allowance: &Allowance, ends: bool) -> Option<Nodes> {
        let node = match &allowance.nodes {
            Some(nodes) => *nodes.get(self.dice.below(nodes.len()))?,
            None if ends && allowance.at_most.is_none() && self.dice.one_in(8) => {
                let count = 1 + self.dice.below(self.network.node_count());
                return Some(if self.dice.one_in(2) { Nodes::All } else { Nodes::Random(count) });
            }
            None => self.node(),
        };
        Some(self.network.reference(node).into_owned().into())
    }

    fn node(&mut self) -> NodeIndex {
        NodeIndex(self.dice.below(self.network.node_count()) as u32)
    }

    fn link(&mut self) -> Option<Link> {
        let count = self.network.links().len();
        (count > 0).then(|| Link(self.dice.below(count) as u32))
    }

    fn length(&mut self) -> Duration {
        self.dice.time(self.horizon.min(self.calm / 2)).max(Duration::from_micros(1))
    }
}

struct Dice(NodeRng);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        below(self.0.next_u64(), bound as u64) as usize
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }

    /// A time before `horizon` that is as often early as late by order of magnitude, in two digits.
    fn time(&mut self, horizon: Micros) -> Duration {
        let scale = horizon >> self.below(6);
        let time = below(self.0.next_u64(), scale);
        let unit = 10_u64.pow(time.max(1).ilog10().saturating_sub(1));
        Duration::from_micros(time / unit * unit)
    }
}
