//! What the faults on a link do to a packet as it is sent.

use super::{Fault, FaultId, Impairment, Verb};
use crate::time::Micros;

/// What becomes of a packet as it is sent. A `hold` acts later, when the packet falls due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Dropped by a fault with this verb.
    Dropped(Verb),
    /// On its way.
    Sent {
        /// How many copies follow it.
        copies: u32,
        /// What is added to its latency.
        delay: Micros,
        /// Whether it may pass earlier packets on its link.
        may_overtake: bool,
    },
}

impl Fate {
    /// Judges one packet by the faults in force on its link.
    ///
    /// `strikes` decides each chance, in percent, that is neither 0 nor 100: a run draws, and a
    /// search tries both answers. `hit` is told of each fault that drops, copies or delays it.
    #[inline]
    pub fn of<'a>(
        faults: impl Iterator<Item = (FaultId, &'a Fault)> + Clone,
        mut strikes: impl FnMut(&Fault, f64) -> bool,
        mut hit: impl FnMut(FaultId),
    ) -> Self {
        let mut strikes =
            |fault, percent| percent >= 100.0 || (percent > 0.0 && strikes(fault, percent));
        let mut dropped = None;
        for (id, fault) in faults.clone() {
            match fault.impairment {
                Impairment::Cut | Impairment::Partition => {}
                Impairment::Lose(percent) if strikes(fault, percent) => {}
                _ => continue,
            }
            hit(id);
            dropped.get_or_insert(fault.impairment.verb());
        }
        if let Some(verb) = dropped {
            return Self::Dropped(verb);
        }
        let (mut copies, mut delay, mut may_overtake) = (0, 0, false);
        for (id, fault) in faults {
            match fault.impairment {
                Impairment::Duplicate(percent) if strikes(fault, percent) => copies += 1,
                Impairment::Delay(by @ 1..) => delay = by.saturating_add(delay),
                other => {
                    may_overtake |= other == Impairment::Reorder;
                    continue;
                }
            }
            hit(id);
        }
        Self::Sent { copies, delay, may_overtake }
    }
}
