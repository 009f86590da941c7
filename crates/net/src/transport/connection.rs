//! A connection's life: the handshake, the two streams, the timer and the ways to end.

use std::io::{ErrorKind, IoSlice};
use std::mem::take;

use bytes::{BufMut, Bytes};
use tokio::io::Ready;

use super::receiver::Receiver;
use super::rto::Rto;
use super::sender::Sender;
use super::{SECOND, SEND_BUFFER};
use crate::packet::{Flag, Segment};

/// `tcp_fin_timeout`: how long a dropped socket waits for the peer to close too.
const FIN_TIMEOUT: u64 = 60 * SECOND;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum State {
    SynSent,
    SynReceived,
    /// Established, or closing: the two streams know whether they have ended.
    Open,
    #[default]
    Closed,
}

#[derive(Debug, Default)]
pub(crate) struct Connection {
    pub(crate) state: State,
    id: [u32; 2],
    sender: Sender,
    receiver: Receiver,
    rto: Rto,
    /// When to call `on_timeout`.
    pub(crate) deadline: Option<u64>,
    /// Timeouts since the peer was last heard.
    retries: u32,
    /// A segment to send even if there is no data for it.
    owed: Option<Flag>,
    echo: u32,
    /// As on Linux, only the first call after an error is told of it.
    pub(crate) error: Option<ErrorKind>,
    /// The program has dropped its socket.
    pub(crate) is_orphan: bool,
}

/// The network's side.
impl Connection {
    pub(crate) fn connect(number: u32) -> Self {
        Self { state: State::SynSent, id: [number, 0], owed: Some(Flag::Syn), ..Self::default() }
    }

    pub(crate) fn accept(syn: &Segment, number: u32) -> Self {
        let (id, owed) = ([syn.connection[0], number], Some(Flag::SynAck));
        Self { state: State::SynReceived, id, owed, echo: syn.timestamp, ..Self::default() }
    }

    /// Whether a segment between this connection's ports is for it, and not for an earlier one.
    pub(crate) fn owns(&self, segment: &Segment) -> bool {
        match (self.state, segment.flag) {
            (State::Closed, _) => false,
            (_, Flag::Syn) => true,
            (State::SynSent, Flag::SynAck) => segment.connection[0] == self.id[0],
            _ => segment.connection == self.id,
        }
    }

    pub(crate) fn on_segment(&mut self, segment: Segment, now: u64) {
        let Segment { flag, connection, seq, ack, window, timestamp, echo, data } = segment;
        match (self.state, flag) {
            (State::SynSent, Flag::Reset) => return self.fail(ErrorKind::ConnectionRefused),
            (_, Flag::Reset) if self.receiver.is_complete() && !self.sender.is_shut => {
                return self.fail(ErrorKind::BrokenPipe);
            }
            (_, Flag::Reset) => return self.fail(ErrorKind::ConnectionReset),
            (State::SynSent, Flag::Syn) => return,
            (State::SynReceived, Flag::Syn) => {
                (self.owed, self.echo) = (Some(Flag::SynAck), timestamp);
                return;
            }
            // If the peer has crashed and is using the port again, it answers this with a reset.
            (_, Flag::Syn) => return self.owed = Some(Flag::Ack),
            _ => {}
        }
        let is_handshake = self.state != State::Open;
        (self.state, self.id, self.retries) = (State::Open, connection, 0);
        if self.sender.on_ack(ack, window, flag == Flag::Ack) || is_handshake {
            self.rto.measure((now as u32).wrapping_sub(echo).into());
            self.deadline = None;
        }
        if flag != Flag::Ack {
            (self.owed, self.echo) = (Some(Flag::Ack), timestamp);
        }
        match flag {
            Flag::Data => self.receiver.on_data(seq, data),
            Flag::Fin => self.receiver.on_fin(seq),
            _ => {}
        }
        if self.is_orphan && self.receiver.has_unread() {
            self.abort();
        } else if self.sender.is_shut && !self.sender.is_waiting() && self.receiver.is_complete() {
            self.state = State::Closed;
        }
    }

    pub(crate) fn on_timeout(&mut self) {
        // `tcp_syn_retries`, `tcp_synack_retries` and `tcp_retries2`.
        let (most_retries, owed) = match self.state {
            State::SynSent => (6, Some(Flag::Syn)),
            State::SynReceived => (5, Some(Flag::SynAck)),
            State::Open if self.sender.has_in_flight() => {
                self.sender.on_timeout();
                (15, None)
            }
            // The window is shut, and news of its opening may have been lost: ask.
            State::Open if self.sender.is_waiting() => (15, Some(Flag::Data)),
            State::Open | State::Closed => (0, None),
        };
        self.rto.back_off();
        (self.retries, self.owed, self.deadline) = (self.retries + 1, owed, None);
        if self.retries > most_retries {
            self.fail(ErrorKind::TimedOut);
        }
    }

    /// Gives all that there is to send, and sets the deadline.
    pub(crate) fn transmit(&mut self, now: u64, mut send: impl FnMut(Segment)) {
        let is_open = self.state == State::Open;
        let news = (is_open && self.receiver.has_news()).then_some(Flag::Ack);
        let mut owed = take(&mut self.owed).or(news);
        let mut send = |flag, seq, data| {
            let (ack, window) = self.receiver.announce();
            let (connection, timestamp, echo) = (self.id, now as u32, self.echo);
            send(Segment { flag, connection, seq, ack, window, timestamp, echo, data });
        };
        let was_idle = is_open && !self.sender.has_in_flight();
        while is_open && let Some((seq, data)) = self.sender.next_segment() {
            send(if data.is_empty() { Flag::Fin } else { Flag::Data }, seq, data);
            (owed, self.deadline) = (None, self.deadline.filter(|_| !was_idle));
        }
        owed.into_iter().for_each(|flag| send(flag, 0, Bytes::new()));
        self.deadline = match self.state {
            State::Closed => None,
            State::Open if !self.sender.is_waiting() => {
                self.is_orphan.then(|| self.deadline.unwrap_or(now + FIN_TIMEOUT))
            }
            _ => self.deadline.or_else(|| Some(now + self.rto.get())),
        };
    }

    /// What would end the peer's side, if it has one.
    pub(crate) fn reset(&self) -> Option<Segment> {
        matches!(self.state, State::SynReceived | State::Open).then(|| Segment::reset(self.id))
    }

    fn fail(&mut self, error: ErrorKind) {
        (self.state, self.error, self.owed) = (State::Closed, Some(error), None);
    }
}

/// The program's side. What cannot be done yet is `WouldBlock`.
impl Connection {
    pub(crate) fn peek(&mut self, buffer: &mut impl BufMut) -> Result<usize, ErrorKind> {
        match self.state {
            _ if self.receiver.has_unread() => Ok(self.receiver.peek(buffer)),
            _ if self.receiver.is_complete() => Ok(0),
            State::Closed => self.error.take().map_or(Ok(0), Err),
            _ => Err(ErrorKind::WouldBlock),
        }
    }

    pub(crate) fn read(&mut self, buffer: &mut impl BufMut) -> Result<usize, ErrorKind> {
        self.peek(buffer).inspect(|&count| self.receiver.consume(count))
    }

    pub(crate) fn write(&mut self, parts: &[IoSlice<'_>]) -> Result<usize, ErrorKind> {
        if self.state == State::Closed || self.sender.is_shut {
            return Err(self.error.take().unwrap_or(ErrorKind::BrokenPipe));
        } else if self.sender.room() == 0 {
            return Err(ErrorKind::WouldBlock);
        }
        Ok(parts.iter().map(|part| self.sender.write(part)).sum())
    }

    pub(crate) fn readiness(&self) -> Ready {
        let is_closed = self.state == State::Closed;
        let (has_ended, is_shut) = (self.receiver.is_complete(), self.sender.is_shut);
        let has_room = self.state == State::Open && self.sender.room() >= SEND_BUFFER / 3;
        let when = |holds, ready| if holds { ready } else { Ready::EMPTY };
        when(self.receiver.has_unread(), Ready::READABLE)
            | when(has_ended || is_closed, Ready::READABLE | Ready::READ_CLOSED)
            | when(has_room || is_shut || is_closed, Ready::WRITABLE)
            | when((has_ended && is_shut) || is_closed, Ready::WRITE_CLOSED)
            | when(self.error.is_some(), Ready::ERROR)
    }

    /// Ends the outgoing stream, after what has been written.
    pub(crate) fn shutdown(&mut self) {
        self.sender.is_shut = true;
    }

    /// The program drops its socket. A reset tells the peer if that loses any of its bytes.
    pub(crate) fn close(&mut self) {
        self.is_orphan = true;
        match self.state {
            State::Open if !self.receiver.has_unread() => self.shutdown(),
            _ => self.abort(),
        }
    }

    pub(crate) fn abort(&mut self) {
        match take(&mut self.state) {
            State::Open | State::SynReceived => self.owed = Some(Flag::Reset),
            State::SynSent | State::Closed => {}
        }
    }
}
