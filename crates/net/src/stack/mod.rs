//! A host's network stack: which socket a packet is for, and which tasks that wakes.

pub(crate) mod ports;
pub(crate) mod tcp;
pub(crate) mod udp;

use std::collections::VecDeque;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;

use hustings_protocol::Write;

use crate::address::Addresses;
use crate::packet::{Body, Packet};

#[derive(Debug)]
pub(crate) struct Stack {
    pub(crate) tcp: tcp::Tcp,
    pub(crate) udp: udp::Udp,
    pub(crate) outbox: Outbox,
}

/// A stack, as its sockets hold it. They may be sent to a blocking task, so it has a lock. After a
/// crash nobody empties its outbox, so sockets that are dropped then send nothing.
#[derive(Clone, Debug)]
pub(crate) struct SharedStack(Arc<Mutex<Stack>>);

/// What a turn has led to.
#[derive(Debug)]
pub(crate) struct Outbox {
    pub(crate) addresses: Addresses,
    /// In the program's order, since a crash may come between any two.
    pub(crate) effects: Vec<Effect>,
    /// Packets for this host, which meet no faults.
    pub(crate) loopback: VecDeque<Packet>,
    pub(crate) woken: Vec<Waker>,
}

#[derive(Debug)]
pub(crate) enum Effect {
    Send(Packet),
    Output(serde_json::Value),
    Mark(&'static str),
    Write(Write),
    Sync,
}

/// The tasks that wait for one thing.
#[derive(Debug, Default)]
pub(crate) struct Waiters(Vec<Waker>);

impl Stack {
    pub(crate) fn receive(&mut self, Packet { source, destination, body }: Packet) {
        let (ends, outbox) = ((destination, source), &mut self.outbox);
        match body {
            Body::Segment(segment) => self.tcp.receive(ends, segment, outbox),
            Body::Datagram(data) => self.udp.receive(ends, data, outbox),
            Body::Unreachable => self.udp.refuse(ends, outbox),
        }
    }

    /// Does what the stack can do by itself, and says whether there are tasks to run. Some are known
    /// to be if the runtime `is_due`.
    pub(crate) fn settle(&mut self, is_due: bool) -> bool {
        loop {
            while let Some(packet) = self.outbox.loopback.pop_front() {
                self.receive(packet);
            }
            self.tcp.wake(&mut self.outbox);
            if is_due || !self.outbox.woken.is_empty() {
                return true;
            } else if self.flush().loopback.is_empty() {
                return false;
            }
        }
    }

    /// The outbox, once all that was written to streams before now is in it.
    pub(crate) fn flush(&mut self) -> &mut Outbox {
        self.tcp.flush(&mut self.outbox);
        &mut self.outbox
    }
}

impl SharedStack {
    pub(crate) fn new(addresses: Addresses, seed: u64) -> Self {
        let (effects, loopback, woken) = Default::default();
        let outbox = Outbox { addresses, effects, loopback, woken };
        let (tcp, udp) = (tcp::Tcp::new(seed), udp::Udp::new(seed));
        Self(Arc::new(Mutex::new(Stack { tcp, udp, outbox })))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Stack> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Outbox {
    pub(crate) fn send(&mut self, (source, destination): ports::Ends, body: Body) {
        let (ip, packet): (Ipv4Addr, _) = (*destination.ip(), Packet { source, destination, body });
        match self.addresses.is_own(ip) {
            true => self.loopback.push_back(packet),
            false => self.effects.push(Effect::Send(packet)),
        }
    }
}

impl Waiters {
    pub(crate) fn add(&mut self, waker: &Waker) {
        if !self.0.iter().any(|it| it.will_wake(waker)) {
            self.0.push(waker.clone());
        }
    }

    fn wake(&mut self, outbox: &mut Outbox) {
        outbox.woken.append(&mut self.0);
    }
}
