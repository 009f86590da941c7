use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, SocketAddrV4};
use std::task::{Context, Poll};

use bytes::BufMut;
use tokio::io::{Interest, ReadBuf, Ready};

use super::{of_interest, poll_io};
use crate::address::{ToSocketAddrs, first_that_works, from_v4, to_v4};
use crate::current;
use crate::stack::udp::Socket;
use crate::stack::{SharedStack, Stack};

/// A [`tokio::net::UdpSocket`] of the emulated network.
#[derive(Debug)]
pub struct UdpSocket {
    stack: SharedStack,
    local: SocketAddrV4,
    is_v6: bool,
}

impl UdpSocket {
    /// Binds to an address of this host. Port 0 asks for any that is free.
    pub async fn bind<A: ToSocketAddrs>(address: A) -> io::Result<Self> {
        first_that_works(address, |address| {
            let stack = current::stack();
            let local = stack.lock().outbox.addresses.bindable(address)?;
            let local = stack.lock().udp.sockets.bind(local, Socket::default())?;
            Ok(Self { stack, local, is_v6: address.is_ipv6() })
        })
    }

    /// Sends to this address by default, and receives from no other.
    pub async fn connect<A: ToSocketAddrs>(&self, address: A) -> io::Result<()> {
        first_that_works(address, |address| {
            let (_, peer) =
                self.stack.lock().outbox.addresses.route((self.local, to_v4(address)?))?;
            self.with(|it| it.peer = Some(peer));
            Ok(())
        })
    }

    /// Its address.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        let local = match self.with(|it| it.peer) {
            Some(peer) => self.stack.lock().outbox.addresses.route((self.local, peer))?.0,
            None => self.local,
        };
        Ok(from_v4(local, self.is_v6))
    }

    /// The address that it is connected to.
    pub fn peer_addr(&self) -> io::Result<SocketAddr> {
        Ok(from_v4(self.with(|it| it.peer).ok_or(ErrorKind::NotConnected)?, self.is_v6))
    }

    /// Takes the error that the next call would have given.
    pub fn take_error(&self) -> io::Result<Option<io::Error>> {
        Ok(self.with(|it| it.error.take()).map(Into::into))
    }

    /// Whether it may send to 255.255.255.255, which reaches every host.
    pub fn broadcast(&self) -> io::Result<bool> {
        Ok(self.with(|it| it.may_broadcast))
    }

    /// Sets whether it may [`broadcast`](Self::broadcast).
    pub fn set_broadcast(&self, on: bool) -> io::Result<()> {
        self.with(|it| it.may_broadcast = on);
        Ok(())
    }

    /// Waits until it is ready in one of these ways.
    pub async fn ready(&self, interest: Interest) -> io::Result<Ready> {
        poll_fn(|cx| self.poll_ready(cx, interest)).await
    }

    fn poll_ready(&self, cx: &mut Context<'_>, interest: Interest) -> Poll<io::Result<Ready>> {
        self.poll_receiving(cx, |socket| {
            let ready = match socket.error {
                Some(_) => Ready::READABLE | Ready::ERROR,
                None if socket.unread.is_empty() => Ready::EMPTY,
                None => Ready::READABLE,
            };
            of_interest(ready | Ready::WRITABLE, interest)
        })
    }

    fn with<T>(&self, work: impl FnOnce(&mut Socket) -> T) -> T {
        work(self.stack.lock().udp.socket(self.local))
    }
}

/// Sending, which never has to wait.
impl UdpSocket {
    /// Sends a datagram.
    pub async fn send_to<A: ToSocketAddrs>(&self, data: &[u8], to: A) -> io::Result<usize> {
        let to = first_that_works(to, Ok)?;
        poll_fn(|cx| self.poll_send_to(cx, data, to)).await
    }

    /// Polls to send a datagram.
    pub fn poll_send_to(
        &self,
        cx: &mut Context<'_>,
        data: &[u8],
        to: SocketAddr,
    ) -> Poll<io::Result<usize>> {
        let budget = std::task::ready!(tokio::task::coop::poll_proceed(cx));
        budget.made_progress();
        Poll::Ready(self.try_send_to(data, to))
    }

    /// Sends a datagram at once.
    pub fn try_send_to(&self, data: &[u8], to: SocketAddr) -> io::Result<usize> {
        let stack = &mut *self.stack.lock();
        stack.flush();
        Ok(stack.udp.send((self.local, to_v4(to)?), data, &mut stack.outbox)?)
    }

    /// Sends a datagram to its peer.
    pub async fn send(&self, data: &[u8]) -> io::Result<usize> {
        poll_fn(|cx| self.poll_send(cx, data)).await
    }

    /// Polls to send a datagram to its peer.
    pub fn poll_send(&self, cx: &mut Context<'_>, data: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_send_to(cx, data, self.peer_addr()?)
    }

    /// Sends a datagram to its peer at once.
    pub fn try_send(&self, data: &[u8]) -> io::Result<usize> {
        self.try_send_to(data, self.peer_addr()?)
    }

    /// Waits until it can send.
    pub async fn writable(&self) -> io::Result<()> {
        poll_fn(|cx| self.poll_send_ready(cx)).await
    }

    /// Polls until it can send.
    pub fn poll_send_ready(&self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_ready(cx, Interest::WRITABLE).map_ok(drop)
    }
}

/// Receiving. What does not fit in the buffer is lost.
impl UdpSocket {
    /// The next datagram's length and sender.
    pub async fn recv_from(&self, mut buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        self.recv_buf_from(&mut buffer).await
    }

    /// Like [`recv_from`](Self::recv_from), into a buffer that may grow.
    pub async fn recv_buf_from<B: BufMut>(
        &self,
        buffer: &mut B,
    ) -> io::Result<(usize, SocketAddr)> {
        poll_fn(|cx| self.poll_receiving(cx, |it| it.read(buffer))).await.map(|it| self.shown(it))
    }

    /// Polls for a datagram, and gives its sender.
    pub fn poll_recv_from(
        &self,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<SocketAddr>> {
        self.poll_receiving(cx, |it| it.read(buffer)).map_ok(|it| self.shown(it).1)
    }

    /// Takes a datagram that has come, or fails with `WouldBlock`.
    pub fn try_recv_from(&self, mut buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        self.try_recv_buf_from(&mut buffer)
    }

    /// Like [`try_recv_from`](Self::try_recv_from), into a buffer that may grow.
    pub fn try_recv_buf_from<B: BufMut>(&self, buffer: &mut B) -> io::Result<(usize, SocketAddr)> {
        Ok(self.shown(self.with(|it| it.read(buffer))?))
    }

    /// The next datagram's length.
    pub async fn recv(&self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.recv_from(buffer).await?.0)
    }

    /// Like [`recv`](Self::recv), into a buffer that may grow.
    pub async fn recv_buf<B: BufMut>(&self, buffer: &mut B) -> io::Result<usize> {
        Ok(self.recv_buf_from(buffer).await?.0)
    }

    /// Polls for a datagram.
    pub fn poll_recv(
        &self,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.poll_recv_from(cx, buffer).map_ok(drop)
    }

    /// Takes a datagram that has come, or fails with `WouldBlock`.
    pub fn try_recv(&self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.try_recv_from(buffer)?.0)
    }

    /// Like [`try_recv`](Self::try_recv), into a buffer that may grow.
    pub fn try_recv_buf<B: BufMut>(&self, buffer: &mut B) -> io::Result<usize> {
        Ok(self.try_recv_buf_from(buffer)?.0)
    }

    /// Like [`recv_from`](Self::recv_from), without taking the datagram away.
    pub async fn peek_from(&self, mut buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        poll_fn(|cx| self.poll_receiving(cx, |it| it.peek(&mut buffer)))
            .await
            .map(|it| self.shown(it))
    }

    /// Like [`recv`](Self::recv), without taking the datagram away.
    pub async fn peek(&self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.peek_from(buffer).await?.0)
    }

    /// Waits until a datagram has come.
    pub async fn readable(&self) -> io::Result<()> {
        poll_fn(|cx| self.poll_recv_ready(cx)).await
    }

    /// Polls until a datagram has come.
    pub fn poll_recv_ready(&self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_ready(cx, Interest::READABLE).map_ok(drop)
    }

    fn poll_receiving<T>(
        &self,
        cx: &mut Context<'_>,
        work: impl FnOnce(&mut Socket) -> Result<T, ErrorKind>,
    ) -> Poll<io::Result<T>> {
        let work = |stack: &mut Stack| work(stack.udp.socket(self.local));
        poll_io(&self.stack, cx, work, |stack| &mut stack.udp.socket(self.local).readers)
    }

    fn shown(&self, (count, source): (usize, SocketAddrV4)) -> (usize, SocketAddr) {
        (count, from_v4(source, self.is_v6))
    }
}

impl Drop for UdpSocket {
    fn drop(&mut self) {
        self.stack.lock().udp.sockets.unbind(self.local);
    }
}
