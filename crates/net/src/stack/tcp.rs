//! A host's listeners and connections.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, VecDeque};
use std::io::ErrorKind;
use std::mem::replace;
use std::net::SocketAddrV4;

use foldhash::fast::FixedState;
use slab::Slab;

use super::ports::{Ends, Ports};
use super::{Outbox, Waiters};
use crate::packet::{Body, Flag, Packet, Segment};
use crate::transport::{Connection, State};

/// What tokio asks of `listen`. While more connections than this wait, a `Syn` is ignored.
const BACKLOG: usize = 128;

#[derive(Debug)]
pub(crate) struct Tcp {
    /// The host's clock, in microseconds.
    pub(crate) now: u64,
    pub(crate) listeners: Ports<Listener>,
    sockets: Slab<Socket>,
    by_ends: HashMap<Ends, usize, FixedState>,
    /// The sockets that may have something to send, or someone to wake.
    touched: Vec<usize>,
    /// A deadline moves with each acknowledgement, so an entry is only a time to look at a socket.
    alarms: BinaryHeap<Reverse<(u64, usize)>>,
    last_number: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Listener {
    pub(crate) ready: VecDeque<usize>,
    pub(crate) waiters: Waiters,
}

#[derive(Debug)]
pub(crate) struct Socket {
    pub(crate) connection: Connection,
    pub(crate) ends: Ends,
    pub(crate) readers: Waiters,
    pub(crate) writers: Waiters,
    /// Whether a program or a listener has it.
    is_held: bool,
    is_touched: bool,
    alarm: Option<u64>,
}

impl Tcp {
    pub(super) fn new(seed: u64) -> Self {
        let (sockets, by_ends, touched, alarms) = Default::default();
        let (listeners, last_number) = (Ports::new(seed), (seed >> 32) as u32);
        Self { now: 0, listeners, sockets, by_ends, touched, alarms, last_number }
    }

    /// Gives the new socket's key. The port of `local` is chosen here.
    pub(crate) fn connect(&mut self, (mut local, remote): Ends) -> Result<usize, ErrorKind> {
        let ends = |port| (SocketAddrV4::new(*local.ip(), port), remote);
        let suits = |port| ends(port).0 != remote && !self.by_ends.contains_key(&ends(port));
        local.set_port(self.listeners.ephemeral(suits).ok_or(ErrorKind::AddrNotAvailable)?);
        let connection = Connection::connect(self.number());
        Ok(self.insert((local, remote), connection))
    }

    /// A socket that is about to be used.
    pub(crate) fn socket(&mut self, key: usize) -> &mut Socket {
        let socket = &mut self.sockets[key];
        if !replace(&mut socket.is_touched, true) {
            self.touched.push(key);
        }
        socket
    }

    pub(crate) fn close(&mut self, key: usize, is_abrupt: bool) {
        let socket = self.socket(key);
        if is_abrupt {
            socket.connection.abort();
        }
        socket.connection.close();
        socket.is_held = false;
    }

    pub(super) fn receive(&mut self, ends: Ends, segment: Segment, outbox: &mut Outbox) {
        let (key, now) = (self.by_ends.get(&ends).copied(), self.now);
        match key.filter(|&key| self.sockets[key].connection.owns(&segment)) {
            Some(key) => self.socket(key).connection.on_segment(segment, now),
            None if segment.flag == Flag::Reset => {}
            None => match self.listeners.find(ends.0).filter(|_| segment.flag == Flag::Syn) {
                Some(listener) if listener.ready.len() > BACKLOG => {}
                Some(_) => {
                    let connection = Connection::accept(&segment, self.number());
                    self.insert(ends, connection);
                }
                None => outbox.send(ends, Body::Segment(Segment::reset(segment.connection))),
            },
        }
    }

    /// A reset for each connection that a peer may hold.
    pub(crate) fn resets(&self) -> Vec<Packet> {
        let reset = |(_, socket): (_, &Socket)| {
            let (source, destination) = socket.ends;
            Some(Packet { source, destination, body: Body::Segment(socket.connection.reset()?) })
        };
        self.sockets.iter().filter_map(reset).collect()
    }

    /// Handles the timeouts that are due.
    pub(crate) fn expire(&mut self) {
        let now = self.now;
        while let Some(&Reverse((time, key))) = self.alarms.peek().filter(|it| it.0.0 <= now) {
            self.alarms.pop();
            if self.sockets.get(key).is_some_and(|socket| socket.alarm == Some(time)) {
                let socket = self.socket(key);
                socket.alarm = None;
                if socket.connection.deadline.is_some_and(|deadline| deadline <= now) {
                    socket.connection.on_timeout();
                }
            }
        }
    }

    pub(crate) fn next_alarm(&self) -> Option<u64> {
        self.alarms.peek().map(|&Reverse((time, _))| time)
    }

    /// Wakes the tasks that can go on. Segments wait for `flush`, so that an answer can carry the
    /// acknowledgement of its request.
    pub(crate) fn wake(&mut self, outbox: &mut Outbox) {
        for &key in &self.touched {
            let socket = &mut self.sockets[key];
            let Connection { state, is_orphan, .. } = socket.connection;
            if state == State::Open && !socket.is_held && !is_orphan {
                match self.listeners.find(socket.ends.0) {
                    Some(listener) => {
                        socket.is_held = true;
                        listener.ready.push_back(key);
                        listener.waiters.wake(outbox);
                    }
                    None => socket.connection.abort(),
                }
            }
            let ready = socket.connection.readiness();
            if ready.is_readable() {
                socket.readers.wake(outbox);
            }
            if ready.is_writable() {
                socket.writers.wake(outbox);
            }
        }
    }

    pub(super) fn flush(&mut self, outbox: &mut Outbox) {
        self.wake(outbox);
        for key in self.touched.drain(..) {
            let Socket { connection, ends, alarm, is_touched, is_held, .. } =
                &mut self.sockets[key];
            *is_touched = false;
            connection.transmit(self.now, |segment| outbox.send(*ends, Body::Segment(segment)));
            if let Some(time) = connection.deadline.filter(|&it| alarm.is_none_or(|set| it < set)) {
                *alarm = Some(time);
                self.alarms.push(Reverse((time, key)));
            }
            if connection.state == State::Closed {
                if self.by_ends.get(ends) == Some(&key) {
                    self.by_ends.remove(ends);
                }
                if !*is_held {
                    self.sockets.remove(key);
                }
            }
        }
    }

    fn insert(&mut self, ends: Ends, connection: Connection) -> usize {
        let (readers, writers, is_touched, alarm) = Default::default();
        let is_held = connection.state == State::SynSent;
        let socket = Socket { connection, ends, readers, writers, is_held, is_touched, alarm };
        let key = self.sockets.insert(socket);
        self.by_ends.insert(ends, key);
        self.socket(key);
        key
    }

    fn number(&mut self) -> u32 {
        self.last_number = self.last_number.wrapping_add(1).max(1);
        self.last_number
    }
}
