//! One life of a host, from its start to its crash: its runtime and its stack, and how a turn passes
//! between them.

use std::cell::RefCell;
use std::rc::Rc;
use std::task::Waker;
use std::time::Duration;

use hustings_emulator::{Network, show_duration};
use hustings_protocol::{Context, Event};
use hustings_topology::NodeIndex;
use rand::Rng;

use crate::address::{Addresses, ip_of, node_at};
use crate::current::Current;
use crate::fs::volume::Volume;
use crate::host::{Host, Timer};
use crate::packet::Packet;
use crate::runtime::Runtime;
use crate::stack::{Effect, SharedStack, Stack};

/// Computing takes no time, so a task that spins would stop the clock. After this many ticks at one
/// instant a host is busy, and from then on gets `BUSY_TICKS` for each millisecond.
const FREE_TICKS: u32 = 100_000;
const BUSY_TICKS: u32 = 100;
/// A host that is busy for this many milliseconds on end fails the run.
const LONGEST_BUSY: u32 = 10_000;

pub(crate) struct Life {
    /// `None` only while it is dropped.
    runtime: Option<Runtime>,
    current: Rc<Current>,
    /// When the runtime wants its next tick, and when the host's timer is set for.
    tick_at: Option<Duration>,
    timer_at: Option<Duration>,
    busy_turns: u32,
    woken: Vec<Waker>,
}

impl Life {
    pub(crate) fn new(
        network: &Rc<Network>,
        node: NodeIndex,
        cx: &mut Context<Host>,
        resets: Vec<Packet>,
        prepare: impl FnOnce(u64, Duration) -> Runtime,
    ) -> Self {
        let addresses = Addresses { own: ip_of(node), hosts: network.node_count() as u32 };
        let stack = SharedStack::new(addresses, cx.rng().next_u64());
        resets.into_iter().for_each(|reset| {
            stack.lock().outbox.send((reset.source, reset.destination), reset.body)
        });
        let volume = RefCell::new(Volume::new(cx.disk().clone()));
        Self {
            runtime: Some(prepare(cx.rng().next_u64(), cx.now())),
            current: Rc::new(Current { network: network.clone(), node, stack, volume }),
            tick_at: Some(Duration::ZERO),
            timer_at: None,
            busy_turns: 0,
            woken: Vec::new(),
        }
    }

    /// Ends it, and gives the resets that its peers get when the host is back.
    pub(crate) fn crash(self) -> Vec<Packet> {
        self.current.stack.lock().tcp.resets()
    }

    /// Handles an event, and runs the host's tasks until all of them wait.
    pub(crate) fn turn(
        &mut self,
        event: Event<Host>,
        cx: &mut Context<Host>,
        blocking_limit: Duration,
    ) -> Result<(), String> {
        let (now, _entered) = (cx.now(), self.current.enter());
        let _at =
            tracing::info_span!(target: "hustings", "at", time = %show_duration(now)).entered();
        let runtime = self.runtime.as_mut().expect("it is alive");
        let mut stack = self.current.stack.lock();
        stack.tcp.now = now.as_micros() as u64;
        match event {
            Event::Start => {}
            Event::Message(_, packet) => stack.receive(packet),
            Event::Timer(Timer::Woken) => self.tick_at = Some(now),
            Event::Timer(Timer::Due) => {
                self.timer_at = None;
                stack.tcp.expire();
            }
        }
        let mut ticks_left = if self.busy_turns == 0 { FREE_TICKS } else { BUSY_TICKS };
        loop {
            let is_due = self.tick_at.is_some_and(|time| time <= now);
            if !stack.settle(is_due) || ticks_left == 0 {
                break;
            }
            std::mem::swap(&mut stack.outbox.woken, &mut self.woken);
            drop(stack);
            let sleep = runtime.tick(now, &mut self.woken);
            self.tick_at = sleep.map(|sleep| now + sleep);
            ticks_left -= 1;
            let is_last = sleep != Some(Duration::ZERO) || ticks_left == 0;
            if is_last && runtime.run_blocking_tasks(blocking_limit)? {
                self.tick_at = Some(now);
            }
            stack = self.current.stack.lock();
        }
        self.busy_turns = if ticks_left == 0 { self.busy_turns + 1 } else { 0 };
        if self.busy_turns > LONGEST_BUSY {
            return Err("a task is spinning: the host's tasks have not all waited for 10s".into());
        } else if self.busy_turns > 0 {
            self.tick_at = Some(now + Duration::from_millis(1));
        }
        carry_out(&mut stack, &self.current.network, cx);
        // A timer that is too early costs one empty turn, which is less than moving it each time.
        let alarm = stack.tcp.next_alarm().map(Duration::from_micros);
        let next = alarm.into_iter().chain(self.tick_at).min();
        if let Some(time) = next.filter(|&time| self.timer_at.is_none_or(|set| time < set)) {
            self.timer_at = next;
            cx.set_timer(time.saturating_sub(now), Timer::Due);
        }
        Ok(())
    }
}

fn carry_out(stack: &mut Stack, network: &Network, cx: &mut Context<Host>) {
    for effect in stack.flush().effects.drain(..) {
        match effect {
            Effect::Send(packet) => {
                cx.send_to(network.id(node_at(*packet.destination.ip())), packet)
            }
            Effect::Output(value) => cx.output(value),
            Effect::Mark(path) => cx.mark(path),
            Effect::Write(write) => _ = cx.disk().write(write),
            Effect::Sync => cx.disk().sync(),
        }
    }
}

impl Drop for Life {
    fn drop(&mut self) {
        // The tasks' destructors may use the host, though nothing comes of it.
        let _entered = self.current.enter();
        self.runtime = None;
    }
}
