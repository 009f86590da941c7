//! Addresses and names. The topology's first node is 10.0.0.1, and the others follow.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};

use hustings_topology::NodeIndex;

use crate::current;
use crate::stack::ports::Ends;

const FIRST: u32 = Ipv4Addr::new(10, 0, 0, 1).to_bits();

pub(crate) fn ip_of(node: NodeIndex) -> Ipv4Addr {
    Ipv4Addr::from_bits(FIRST + node.0)
}

pub(crate) fn node_at(ip: Ipv4Addr) -> NodeIndex {
    NodeIndex(ip.to_bits().wrapping_sub(FIRST))
}

/// The addresses that there are, as one host sees them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Addresses {
    pub(crate) own: Ipv4Addr,
    pub(crate) hosts: u32,
}

impl Addresses {
    pub(crate) fn is_own(self, ip: Ipv4Addr) -> bool {
        ip == self.own || ip.is_loopback() || ip.is_unspecified()
    }

    pub(crate) fn all(self) -> impl Iterator<Item = Ipv4Addr> {
        (0..self.hosts).map(NodeIndex).map(ip_of)
    }

    /// The addresses that a packet bears, in place of any that are unspecified.
    pub(crate) fn route(self, (mut local, mut remote): Ends) -> Result<Ends, ErrorKind> {
        if remote.ip().is_unspecified() {
            remote.set_ip(Ipv4Addr::LOCALHOST);
        }
        if local.ip().is_unspecified() {
            local.set_ip(if remote.ip().is_loopback() { Ipv4Addr::LOCALHOST } else { self.own });
        }
        match *remote.ip() {
            ip if self.is_own(ip) => Ok((local, remote)),
            ip if node_at(ip).0 >= self.hosts => Err(ErrorKind::NetworkUnreachable),
            _ if local.ip().is_loopback() => Err(ErrorKind::InvalidInput),
            _ => Ok((local, remote)),
        }
    }

    pub(crate) fn bindable(self, address: SocketAddr) -> Result<SocketAddrV4, ErrorKind> {
        to_v4(address).ok().filter(|it| self.is_own(*it.ip())).ok_or(ErrorKind::AddrNotAvailable)
    }
}

/// The network is IPv4. An IPv6 socket is on it too, as Linux's dual-stack sockets are.
pub(crate) fn to_v4(address: SocketAddr) -> Result<SocketAddrV4, ErrorKind> {
    let ip = match address.ip() {
        IpAddr::V4(ip) => ip,
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv4Addr::UNSPECIFIED,
        IpAddr::V6(Ipv6Addr::LOCALHOST) => Ipv4Addr::LOCALHOST,
        IpAddr::V6(ip) => ip.to_ipv4_mapped().ok_or(ErrorKind::NetworkUnreachable)?,
    };
    Ok(SocketAddrV4::new(ip, address.port()))
}

/// An address as a socket of either family shows it.
pub(crate) fn from_v4(address: SocketAddrV4, is_v6: bool) -> SocketAddr {
    let ip = match *address.ip() {
        _ if !is_v6 => return address.into(),
        Ipv4Addr::UNSPECIFIED => Ipv6Addr::UNSPECIFIED,
        Ipv4Addr::LOCALHOST => Ipv6Addr::LOCALHOST,
        ip => ip.to_ipv6_mapped(),
    };
    (ip, address.port()).into()
}

/// The addresses of a host and port. A host's name is its node's name or label.
pub async fn lookup_host(host: impl ToSocketAddrs) -> io::Result<impl Iterator<Item = SocketAddr>> {
    Ok(host.addresses()?.collect::<Vec<_>>().into_iter())
}

/// The types that [`tokio::net::ToSocketAddrs`] takes.
pub trait ToSocketAddrs {
    #[doc(hidden)]
    fn addresses(&self) -> io::Result<impl Iterator<Item = SocketAddr>>;
}

macro_rules! resolve {
    ($($($type:ty),+ => $resolve:expr;)*) => {$($(
        impl ToSocketAddrs for $type {
            fn addresses(&self) -> io::Result<impl Iterator<Item = SocketAddr>> {
                let resolve: fn(&Self) -> io::Result<SocketAddr> = $resolve;
                resolve(self).map(std::iter::once)
            }
        }
    )+)*};
}

resolve! {
    SocketAddr => |&it| Ok(it);
    SocketAddrV4, SocketAddrV6, (IpAddr, u16), (Ipv4Addr, u16), (Ipv6Addr, u16) => |&it| Ok(it.into());
    (&str, u16), (String, u16) => |(name, port)| resolve_name(name, *port);
    str, String => |text| resolve_text(text);
}

impl ToSocketAddrs for [SocketAddr] {
    fn addresses(&self) -> io::Result<impl Iterator<Item = SocketAddr>> {
        Ok(self.iter().copied())
    }
}

impl<T: ToSocketAddrs + ?Sized> ToSocketAddrs for &T {
    fn addresses(&self) -> io::Result<impl Iterator<Item = SocketAddr>> {
        (**self).addresses()
    }
}

fn resolve_text(text: &str) -> io::Result<SocketAddr> {
    text.parse().or_else(|_| {
        let parts = text.rsplit_once(':').and_then(|(name, port)| Some((name, port.parse().ok()?)));
        let invalid = || io::Error::new(ErrorKind::InvalidInput, "invalid socket address");
        parts.ok_or_else(invalid).and_then(|(name, port)| resolve_name(name, port))
    })
}

fn resolve_name(name: &str, port: u16) -> io::Result<SocketAddr> {
    let ip = match name.parse() {
        Ok(ip) => ip,
        Err(_) if name == "localhost" => IpAddr::V4(Ipv4Addr::LOCALHOST),
        Err(_) => match current::with(|host| host.network.topology().find_name_first(name)) {
            Ok(node) => ip_of(node).into(),
            Err(error) => {
                let why = format!("failed to lookup address information: {error}");
                return Err(io::Error::other(why));
            }
        },
    };
    Ok((ip, port).into())
}

/// The first address for which `attempt` works, or the last error.
pub(crate) fn first_that_works<T>(
    addresses: impl ToSocketAddrs,
    mut attempt: impl FnMut(SocketAddr) -> Result<T, ErrorKind>,
) -> io::Result<T> {
    let mut last = Err(ErrorKind::InvalidInput);
    for address in addresses.addresses()? {
        last = last.or_else(|_| attempt(address));
    }
    Ok(last?)
}
