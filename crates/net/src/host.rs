//! A host, as the emulator sees it: a protocol whose messages are packets.

use hustings_protocol::{Context, Event, Kind, Never, Protocol};
use hustings_topology::NodeIndex;

use crate::packet::Packet;
use crate::world;

/// A node of a [`net::experiment`](crate::experiment()). Its tasks stay on the run's own thread.
#[derive(Debug)]
pub struct Host {
    node: NodeIndex,
    has_unfinished_client: bool,
}

/// Why a host wants a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Timer {
    /// A sleep has ended, or TCP has waited long enough.
    Due,
    /// Another host has woken one of its tasks, as through a channel that they share.
    Woken,
}

impl Host {
    pub(crate) fn new(node: NodeIndex) -> Self {
        Self { node, has_unfinished_client: world::reset(node) }
    }

    /// Whether it has a client that has not returned `Ok`.
    pub fn has_unfinished_client(&self) -> bool {
        self.has_unfinished_client
    }
}

impl Protocol for Host {
    type Message = Packet;
    type Input = Never;
    type Output = serde_json::Value;
    type Timer = Timer;

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        self.has_unfinished_client = world::turn(self.node, event, cx);
    }

    fn kind(packet: &Packet) -> Kind<'_> {
        Kind::Fixed(packet.kind())
    }

    fn size(packet: &Packet) -> Option<usize> {
        Some(packet.size())
    }
}
