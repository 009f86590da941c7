//! Which socket is bound to which address.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::ops::Range;

/// A local address and a remote one.
pub(crate) type Ends = (SocketAddrV4, SocketAddrV4);

/// Linux's `ip_local_port_range`.
const EPHEMERAL: Range<u16> = 32768..61000;

#[derive(Debug)]
pub(crate) struct Ports<T> {
    /// Boxed, since a map's first node has room for eleven.
    bound: BTreeMap<(u16, Ipv4Addr), Box<T>>,
    last_ephemeral: u16,
}

impl<T> Ports<T> {
    pub(super) fn new(seed: u64) -> Self {
        let last_ephemeral = EPHEMERAL.start + (seed % EPHEMERAL.len() as u64) as u16;
        Self { bound: BTreeMap::new(), last_ephemeral }
    }

    /// Port 0 asks for any that is free.
    pub(crate) fn bind(
        &mut self,
        mut at: SocketAddrV4,
        socket: T,
    ) -> Result<SocketAddrV4, ErrorKind> {
        if at.port() == 0 {
            at.set_port(self.ephemeral(|_| true).ok_or(ErrorKind::AddrInUse)?);
        }
        let overlaps =
            |ip: Ipv4Addr| ip == *at.ip() || ip.is_unspecified() || at.ip().is_unspecified();
        if self.ips(at.port()).any(overlaps) {
            return Err(ErrorKind::AddrInUse);
        }
        self.bound.insert((at.port(), *at.ip()), Box::new(socket));
        Ok(at)
    }

    pub(crate) fn unbind(&mut self, at: SocketAddrV4) -> Option<Box<T>> {
        self.bound.remove(&(at.port(), *at.ip()))
    }

    /// The socket that gets what is sent to an address.
    pub(crate) fn find(&mut self, at: SocketAddrV4) -> Option<&mut T> {
        let candidates = (at.port(), Ipv4Addr::UNSPECIFIED)..=(at.port(), *at.ip());
        let mut candidates = self.bound.range_mut(candidates);
        candidates.find(|((_, ip), _)| ip == at.ip() || ip.is_unspecified()).map(|it| &mut **it.1)
    }

    pub(super) fn ephemeral(&mut self, suits: impl Fn(u16) -> bool) -> Option<u16> {
        let next = self.last_ephemeral + 1;
        let mut ports = (next..EPHEMERAL.end).chain(EPHEMERAL.start..next);
        self.last_ephemeral = ports.find(|&port| self.ips(port).next().is_none() && suits(port))?;
        Some(self.last_ephemeral)
    }

    fn ips(&self, port: u16) -> impl Iterator<Item = Ipv4Addr> {
        let all = (port, Ipv4Addr::UNSPECIFIED)..=(port, Ipv4Addr::BROADCAST);
        self.bound.range(all).map(|(&(_, ip), _)| ip)
    }
}
