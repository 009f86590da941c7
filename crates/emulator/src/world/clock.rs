//! What happens next, and when a run pauses or is stopped at a limit.

use std::time::Duration;

use hustings_protocol::Protocol;

use super::{Halt, Item, World};
use crate::time::{END_OF_TIME, Micros, micros, show_micros};
use crate::{Cue, Error, Network};

const MAX_EVENTS: u64 = 500_000_000;
/// Limits on messages in flight and on events at one instant, before the network's size is added.
const MAX_WAITING: usize = 20_000_000;
const MAX_STANDSTILL: u64 = 5_000_000;
/// The limits are looked at once in this many events.
const STRETCH: u64 = 1 << 14;

/// How far to run. The default is until quiet.
#[derive(Clone, Copy, Debug, Default)]
pub struct Goal {
    /// Pause after the events of this time, counted from the start of the run.
    pub until: Option<Duration>,
    /// Pause after this many more events.
    pub events: Option<u64>,
    /// Pause after a handler that gives an output.
    pub output: bool,
    /// Do not pause when quiet, because more may come from outside. On the virtual clock this
    /// needs `until`.
    pub outlast_quiet: bool,
}

/// Why a run is not going on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// Nothing is pending, and every message left is held.
    Quiet,
    /// The goal's time has come.
    Until,
    /// The goal's events have happened, or its output.
    Stepped,
    /// It cannot go on: a check failed, a handler panicked, a limit was reached or it is finished.
    Halted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pace {
    /// Time leaps to the next event.
    Virtual,
    /// Time is what the engine says. `is_busy` while released items are yet to be handled.
    Real { is_busy: bool },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Look {
    Go,
    /// On the real clock: nothing to do before this time, or before a handler ends.
    Wait(Option<Micros>),
    Pause(Pause),
}

#[derive(Debug, Default)]
pub(super) struct Clock {
    pub(super) now: Micros,
    pub(super) last_event: Micros,
    pub(super) events: u64,
    /// What the real clock says. `now` waits behind it, just short of a fault that is yet
    /// to change.
    real: Micros,
    /// Items are taken without a second thought before this time, up to this count of events, and
    /// while no more than `max_waiting` wait. That keeps the common path to three comparisons.
    horizon: Micros,
    checkpoint: u64,
    max_waiting: usize,

    goal: Goal,
    goal_events: u64,
    max_events: u64,
    max_standstill: u64,
    /// A time, and the count of events when it was first seen.
    standing_since: (Micros, u64),
}

impl Clock {
    pub(super) fn new(max_events: Option<u64>, network: &Network) -> Self {
        let size = network.node_count() + network.links().len();
        Self {
            max_events: max_events.unwrap_or(MAX_EVENTS),
            max_waiting: MAX_WAITING + 2 * size,
            max_standstill: max_events.unwrap_or(MAX_STANDSTILL + 1000 * size as u64),
            ..Self::default()
        }
    }

    /// Makes the run look up before it takes another item.
    #[inline]
    pub(super) fn interrupt(&mut self) {
        self.checkpoint = 0;
    }

    #[inline]
    pub(super) fn note_output(&mut self) {
        if self.goal.output {
            (self.goal_events, self.checkpoint) = (0, 0);
        }
    }
}

impl<P: Protocol> World<P> {
    pub(crate) fn now(&self) -> Micros {
        self.clock.now
    }

    pub(crate) fn events(&self) -> u64 {
        self.clock.events
    }

    pub(crate) fn aim(&mut self, goal: Goal) {
        let clock = &mut self.clock;
        clock.goal_events = goal.events.map_or(u64::MAX, |more| clock.events.saturating_add(more));
        (clock.goal, clock.checkpoint) = (goal, 0);
        if self.host.is_some() && !std::mem::replace(&mut clock.goal.outlast_quiet, true) {
            let Goal { until: None, events: None, output: false, .. } = goal else { return };
            let cause = "an outside program is never known to be quiet, so give the run an `until`";
            self.stop(Halt::Broken(Some(Error::invalid(cause))));
        }
    }

    /// Makes the run pause as soon as no handler is running.
    pub(crate) fn ask_to_pause(&mut self) {
        (self.clock.goal_events, self.clock.checkpoint) = (0, 0);
    }

    /// Sets the time from the real clock.
    pub(crate) fn catch_up(&mut self, time: Micros) {
        let until = self.clock.goal.until.map_or(END_OF_TIME, micros);
        let before_change = self.injector.next_change().map_or(until, |t| t.saturating_sub(1));
        self.clock.real = time.min(until);
        self.clock.now = self.clock.now.max(self.clock.real.min(before_change));
        self.clock.interrupt();
    }

    /// On the real clock, what fell due before a change of a fault or before the goal's time comes
    /// first, however late the machine is. The clock stands meanwhile, so no more can fall due.
    fn clear_backlog(&mut self, is_busy: bool) -> Option<Look> {
        self.catch_up(self.clock.real);
        let Clock { now, real, goal, events, goal_events, .. } = self.clock;
        let change = self.injector.next_change().filter(|&time| time <= real);
        let is_at_goal = goal.until.is_some_and(|until| micros(until) <= now);
        if (change.is_none() && !is_at_goal) || self.halt.is_some() || events >= goal_events {
            return None;
        } else if self.schedule.has_due(now) {
            self.clock.horizon = now;
            self.keep_limits();
            return Some(Look::Go);
        } else if is_busy {
            return Some(Look::Wait(None));
        }
        self.clock.now = now.max(change?);
        self.change_faults();
        self.clock.events += 1;
        Some(Look::Go)
    }

    /// The next item for a node, or what to do in its absence.
    #[inline(always)]
    pub(crate) fn next(&mut self, pace: Pace) -> Result<Item<P>, Look> {
        loop {
            if let Some(item) = self.take_due() {
                return Ok(item);
            }
            match self.look_up(pace) {
                Look::Go => {}
                other => return Err(other),
            }
        }
    }

    /// The next item, unless it is time to [`look_up`](Self::look_up).
    #[inline(always)]
    pub(crate) fn take_due(&mut self) -> Option<Item<P>> {
        let clock = &mut self.clock;
        if clock.events >= clock.checkpoint || self.schedule.len() > clock.max_waiting {
            return None;
        }
        let item = self.schedule.pop(clock.horizon)?;
        clock.events += 1;
        clock.now = clock.now.max(self.schedule.cursor());
        Some(item)
    }

    /// Does whatever is not taking an item: faults change, the script is cued, limits are kept.
    #[inline(never)]
    pub(crate) fn look_up(&mut self, pace: Pace) -> Look {
        (self.acting, self.clock.checkpoint) = (None, 0);
        self.begin();
        if let Pace::Real { is_busy } = pace
            && let Some(look) = self.clear_backlog(is_busy)
        {
            return look;
        }
        let (now, until) = (self.clock.now, self.clock.goal.until.map(micros));
        let (is_real, is_busy) = (pace != Pace::Virtual, pace == Pace::Real { is_busy: true });
        let pause = match () {
            () if self.halt.is_some() => Some(Pause::Halted),
            () if self.clock.events >= self.clock.goal_events => Some(Pause::Stepped),
            () if is_real && until.is_some_and(|until| now >= until) => Some(Pause::Until),
            () => None,
        };
        let change = self.injector.next_change();
        let is_change_due = change.is_some_and(|time| time <= now);
        // Faults change, and runs pause, only while no handler is running.
        if is_busy && (pause.is_some() || is_change_due) {
            return Look::Wait(None);
        } else if let Some(pause) = pause {
            return Look::Pause(pause);
        } else if is_change_due {
            self.change_faults();
            self.clock.events += 1;
            return Look::Go;
        }

        let reach = if is_real { now } else { until.unwrap_or(END_OF_TIME).min(END_OF_TIME) };
        self.clock.horizon = change.unwrap_or(Micros::MAX).min(reach + 1);
        if self.schedule.has_due(self.clock.horizon) {
            self.keep_limits();
            self.clock.horizon = self.clock.horizon.min(self.look_ahead());
            return Look::Go;
        }
        if self.schedule.len() == 0
            && !is_busy
            && let Some(look) = self.run_dry(change.is_some())
        {
            return look;
        }
        if is_real {
            let times = [self.schedule.earliest(), change, until];
            return Look::Wait(times.into_iter().flatten().min());
        }
        self.leap(change.filter(|&time| time <= reach), until.filter(|&time| time <= reach))
    }

    /// With nothing scheduled, the script may ask for more, or else the run may be quiet.
    fn run_dry(&mut self, will_faults_change: bool) -> Option<Look> {
        if (!will_faults_change || self.held.is_empty()) && self.cue(Cue::Quiet) {
            self.clock.events += 1;
            self.keep_limits();
            self.clock.interrupt();
            return Some(Look::Go);
        }
        let is_quiet = !will_faults_change && !self.clock.goal.outlast_quiet;
        is_quiet.then_some(Look::Pause(Pause::Quiet))
    }

    /// Moves the virtual clock on to the next change of a fault, or else to the goal.
    fn leap(&mut self, change: Option<Micros>, until: Option<Micros>) -> Look {
        match change.or(until) {
            Some(time) => self.clock.now = self.clock.now.max(time),
            None => self.stop(Halt::Limit("the clock ends after 285 years".to_owned())),
        }
        if change.is_none() && until.is_some() { Look::Pause(Pause::Until) } else { Look::Go }
    }

    /// Sets the next checkpoint, or stops the run.
    fn keep_limits(&mut self) {
        let clock = &mut self.clock;
        if clock.standing_since.0 != clock.now {
            clock.standing_since = (clock.now, clock.events);
        }
        let standstill = clock.events - clock.standing_since.1;
        let waiting = self.schedule.len() + self.counters.held as usize;
        let limit = if clock.events >= clock.max_events {
            format!(
                "it was not quiet after {} events; give `until`, or raise `max-events`",
                clock.events
            )
        } else if waiting > clock.max_waiting {
            format!("a storm: more than {} messages and timers are waiting", clock.max_waiting)
        } else if standstill > clock.max_standstill {
            format!(
                "time stood still at {} for {standstill} events; if that is meant, set \
                 `max-events`",
                show_micros(clock.now)
            )
        } else {
            clock.checkpoint =
                (clock.events + STRETCH).min(clock.max_events).min(clock.goal_events);
            return;
        };
        self.stop(Halt::Limit(limit));
    }
}
