use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, SocketAddrV4};
use std::task::{Context, Poll};

use super::poll_io;
use super::stream::TcpStream;
use crate::address::{ToSocketAddrs, first_that_works, from_v4};
use crate::current;
use crate::stack::tcp::Listener;
use crate::stack::{SharedStack, Stack};

/// A [`tokio::net::TcpListener`] of the emulated network.
#[derive(Debug)]
pub struct TcpListener {
    stack: SharedStack,
    local: SocketAddrV4,
    is_v6: bool,
}

impl TcpListener {
    /// Listens at an address of this host. Port 0 asks for any that is free.
    pub async fn bind<A: ToSocketAddrs>(address: A) -> io::Result<Self> {
        first_that_works(address, |address| {
            let stack = current::stack();
            let local = stack.lock().outbox.addresses.bindable(address)?;
            let local = stack.lock().tcp.listeners.bind(local, Listener::default())?;
            Ok(Self { stack, local, is_v6: address.is_ipv6() })
        })
    }

    /// The next connection, and where it is from.
    pub async fn accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        poll_fn(|cx| self.poll_accept(cx)).await
    }

    /// Polls for the next connection.
    pub fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<(TcpStream, SocketAddr)>> {
        let accept = |stack: &mut Stack| {
            let key = self.listener(stack).ready.pop_front().ok_or(ErrorKind::WouldBlock)?;
            let peer = from_v4(stack.tcp.socket(key).ends.1, self.is_v6);
            Ok((TcpStream::new(self.stack.clone(), key, self.is_v6), peer))
        };
        poll_io(&self.stack, cx, accept, |stack| &mut self.listener(stack).waiters)
    }

    /// The address that it listens at.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(from_v4(self.local, self.is_v6))
    }

    fn listener<'a>(&self, stack: &'a mut Stack) -> &'a mut Listener {
        stack.tcp.listeners.find(self.local).expect("a listener is bound until it is dropped")
    }
}

impl Drop for TcpListener {
    fn drop(&mut self) {
        let tcp = &mut self.stack.lock().tcp;
        let never_accepted = tcp.listeners.unbind(self.local).into_iter().flat_map(|it| it.ready);
        never_accepted.for_each(|key| tcp.close(key, true));
    }
}
