use std::future::poll_fn;
use std::io::{self, ErrorKind, IoSlice, IoSliceMut};
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::BufMut;
use tokio::io::{Interest, ReadBuf, Ready};

use super::{of_interest, poll_io};
use crate::address::{ToSocketAddrs, from_v4, lookup_host, to_v4};
use crate::current;
use crate::stack::{SharedStack, Stack};
use crate::transport::{Connection, State};

/// A [`tokio::net::TcpStream`] of the emulated network.
#[derive(Debug)]
pub struct TcpStream {
    stack: SharedStack,
    key: usize,
    is_v6: bool,
    nodelay: AtomicBool,
    zero_linger: AtomicBool,
}

impl TcpStream {
    pub(super) fn new(stack: SharedStack, key: usize, is_v6: bool) -> Self {
        Self { stack, key, is_v6, nodelay: false.into(), zero_linger: false.into() }
    }

    /// Connects to the first of the addresses that accepts.
    pub async fn connect<A: ToSocketAddrs>(address: A) -> io::Result<Self> {
        let mut last = Err(ErrorKind::InvalidInput.into());
        for address in lookup_host(address).await? {
            if last.is_err() {
                last = Self::connect_to(address).await;
            }
        }
        last
    }

    async fn connect_to(address: SocketAddr) -> io::Result<Self> {
        let (stack, anywhere) = (current::stack(), SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0));
        let ends = stack.lock().outbox.addresses.route((anywhere, to_v4(address)?))?;
        let key = stack.lock().tcp.connect(ends)?;
        let stream = Self::new(stack, key, address.is_ipv6());
        stream.writable().await?;
        stream.take_error()?.map_or(Ok(stream), Err)
    }

    /// This end's address.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(from_v4(self.stack.lock().tcp.socket(self.key).ends.0, self.is_v6))
    }

    /// The other end's address, while the connection lasts.
    pub fn peer_addr(&self) -> io::Result<SocketAddr> {
        match self.stack.lock().tcp.socket(self.key) {
            socket if socket.connection.state == State::Closed => {
                Err(ErrorKind::NotConnected.into())
            }
            socket => Ok(from_v4(socket.ends.1, self.is_v6)),
        }
    }

    /// Takes the error that the next call would have given.
    pub fn take_error(&self) -> io::Result<Option<io::Error>> {
        Ok(self.with(|it| it.error.take()).map(Into::into))
    }

    /// Waits until it is ready in one of these ways.
    pub async fn ready(&self, interest: Interest) -> io::Result<Ready> {
        poll_fn(|cx| {
            let ready = |it: &mut Connection| of_interest(it.readiness(), interest);
            match self.poll_reading(cx, ready) {
                Poll::Pending if interest.is_writable() => self.poll_writing(cx, ready),
                polled => polled,
            }
        })
        .await
    }

    /// Waits until a read would not block.
    pub async fn readable(&self) -> io::Result<()> {
        poll_fn(|cx| self.poll_read_ready(cx)).await
    }

    /// Waits until a write would not block.
    pub async fn writable(&self) -> io::Result<()> {
        poll_fn(|cx| self.poll_write_ready(cx)).await
    }

    /// Polls until a read would not block.
    pub fn poll_read_ready(&self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_reading(cx, |it| of_interest(it.readiness(), Interest::READABLE).map(drop))
    }

    /// Polls until a write would not block.
    pub fn poll_write_ready(&self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_writing(cx, |it| of_interest(it.readiness(), Interest::WRITABLE).map(drop))
    }

    /// Reads without taking the bytes away.
    pub async fn peek(&self, mut buffer: &mut [u8]) -> io::Result<usize> {
        poll_fn(|cx| self.poll_reading(cx, |it| it.peek(&mut buffer))).await
    }

    /// Polls for bytes, without taking them away.
    pub fn poll_peek(
        &self,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<usize>> {
        self.poll_reading(cx, |it| it.peek(buffer))
    }

    /// Reads what has come, or fails with `WouldBlock`.
    pub fn try_read(&self, mut buffer: &mut [u8]) -> io::Result<usize> {
        self.try_read_buf(&mut buffer)
    }

    /// Like [`try_read`](Self::try_read), into a buffer that may grow.
    pub fn try_read_buf<B: BufMut>(&self, buffer: &mut B) -> io::Result<usize> {
        Ok(self.with(|it| it.read(buffer))?)
    }

    /// Like [`try_read`](Self::try_read), into several buffers.
    pub fn try_read_vectored(&self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        let mut bytes = vec![0; buffers.iter().map(|buffer| buffer.len()).sum()];
        let count = self.try_read(&mut bytes)?;
        io::Read::read_vectored(&mut &bytes[..count], buffers)
    }

    /// Writes what there is room for, or fails with `WouldBlock`.
    pub fn try_write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.try_write_vectored(&[IoSlice::new(bytes)])
    }

    /// Like [`try_write`](Self::try_write), from several buffers.
    pub fn try_write_vectored(&self, parts: &[IoSlice<'_>]) -> io::Result<usize> {
        Ok(self.with(|it| it.write(parts))?)
    }

    /// What [`set_nodelay`](Self::set_nodelay) was last given.
    pub fn nodelay(&self) -> io::Result<bool> {
        Ok(self.nodelay.load(Relaxed))
    }

    /// Changes nothing else: small writes are never held back.
    pub fn set_nodelay(&self, nodelay: bool) -> io::Result<()> {
        self.nodelay.store(nodelay, Relaxed);
        Ok(())
    }

    /// Zero after [`set_zero_linger`](Self::set_zero_linger).
    pub fn linger(&self) -> io::Result<Option<Duration>> {
        Ok(self.zero_linger.load(Relaxed).then_some(Duration::ZERO))
    }

    /// Makes dropping it reset the connection.
    pub fn set_zero_linger(&self) -> io::Result<()> {
        self.zero_linger.store(true, Relaxed);
        Ok(())
    }

    pub(super) fn with<T>(&self, work: impl FnOnce(&mut Connection) -> T) -> T {
        work(&mut self.stack.lock().tcp.socket(self.key).connection)
    }

    pub(super) fn poll_reading<T>(
        &self,
        cx: &mut Context<'_>,
        work: impl FnOnce(&mut Connection) -> Result<T, ErrorKind>,
    ) -> Poll<io::Result<T>> {
        let work = |stack: &mut Stack| work(&mut stack.tcp.socket(self.key).connection);
        poll_io(&self.stack, cx, work, |stack| &mut stack.tcp.socket(self.key).readers)
    }

    pub(super) fn poll_writing<T>(
        &self,
        cx: &mut Context<'_>,
        work: impl FnOnce(&mut Connection) -> Result<T, ErrorKind>,
    ) -> Poll<io::Result<T>> {
        let work = |stack: &mut Stack| work(&mut stack.tcp.socket(self.key).connection);
        poll_io(&self.stack, cx, work, |stack| &mut stack.tcp.socket(self.key).writers)
    }
}

impl Drop for TcpStream {
    fn drop(&mut self) {
        let mut stack = self.stack.lock();
        // Earlier writes leave first, as they have on Linux, since a reset discards what has not.
        stack.flush();
        stack.tcp.close(self.key, self.zero_linger.load(Relaxed));
    }
}
