//! What the faults on a link do to a message as it is sent. Every engine and `explore` ask here.

use std::time::Duration;

use super::{Placed, Verb, What};

/// Decides each chance of a `lose` or `duplicate` fault. A run draws; `explore` tries both answers.
pub trait Chooser {
    /// Whether the fault strikes this message. Never asked at 0% or 100%.
    fn strikes(&mut self, fault: &Placed, percent: f64) -> bool;
}

/// What becomes of a message as it is sent. A `hold` acts later, when the message falls due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Dropped by a fault with this verb.
    Dropped(Verb),
    /// On its way.
    Sent {
        /// How many copies follow it.
        copies: u32,
        /// What is added to its latency.
        delay: Duration,
        /// Whether it may pass earlier messages on its link.
        may_overtake: bool,
    },
}

impl Fate {
    /// Judges one message. `covering` gives the places in `faults` of those in force on its link,
    /// and `touched` is told each that dropped, copied or delayed it.
    #[inline]
    pub fn of(
        faults: &[Placed],
        covering: impl Iterator<Item = usize> + Clone,
        chooser: &mut impl Chooser,
        mut touched: impl FnMut(usize),
    ) -> Self {
        let mut strikes = |fault: &Placed, percent: f64| {
            percent >= 100.0 || (percent > 0.0 && chooser.strikes(fault, percent))
        };
        let mut dropped = None;
        for at in covering.clone() {
            let fault = &faults[at];
            let drops = match fault.fault.what {
                What::Cut(_) | What::Partition(_) => true,
                What::Lose(percent, _) => strikes(fault, percent),
                _ => false,
            };
            if drops {
                touched(at);
                dropped.get_or_insert(fault.verb());
            }
        }
        if let Some(verb) = dropped {
            return Self::Dropped(verb);
        }
        let (mut copies, mut delay, mut may_overtake) = (0, Duration::ZERO, false);
        for at in covering {
            match faults[at].fault.what {
                What::Duplicate(percent, _) if strikes(&faults[at], percent) => {
                    copies += 1;
                    touched(at);
                }
                What::Delay(by, _) if !by.is_zero() => {
                    delay = delay.saturating_add(by);
                    touched(at);
                }
                What::Reorder(_) => may_overtake = true,
                _ => {}
            }
        }
        Self::Sent { copies, delay, may_overtake }
    }
}
