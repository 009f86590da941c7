//! An mpsc channel for each direction of each link, held only while the link carries something.
//!
//! A tokio channel takes about a kilobyte, so a million nodes could not each keep twenty. A link
//! borrows one when the schedule releases a message into it, and returns it when it runs dry.

use derive_where::derive_where;
use foldhash::HashMap;
use hustings_protocol::{Port, Protocol};
use hustings_topology::NodeIndex;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::world::{Flight, Item};

/// What a node's task is woken for.
pub(super) enum Call<P: Protocol> {
    /// A message is in the channel of the link that arrives at this port.
    Link(Port),
    /// A start, an input or a timer, which cross no link.
    Local(Item<P>),
}

struct Channel<M> {
    sender: UnboundedSender<Flight<M>>,
    receiver: UnboundedReceiver<Flight<M>>,
    carrying: usize,
}

#[derive_where(Default)]
pub(super) struct Channels<P: Protocol> {
    /// By the node and port at which the link arrives.
    lent: HashMap<(NodeIndex, Port), Channel<P::Message>>,
    idle: Vec<Channel<P::Message>>,
}

impl<P: Protocol> Channels<P> {
    /// Sends a message down its link's channel, and gives the call that makes its node look there.
    #[inline]
    pub(super) fn release(&mut self, item: Item<P>) -> Call<P> {
        let Item::Message(flight) = item else { return Call::Local(item) };
        let port = flight.port;
        let channel = self.lent.entry((flight.to, port)).or_insert_with(|| {
            self.idle.pop().unwrap_or_else(|| {
                let (sender, receiver) = unbounded_channel();
                Channel { sender, receiver, carrying: 0 }
            })
        });
        channel.carrying += 1;
        channel.sender.send(flight).expect("a channel keeps its own receiver");
        Call::Link(port)
    }

    /// What a node has been called for.
    #[inline]
    pub(super) fn receive(&mut self, node: NodeIndex, call: Call<P>) -> Item<P> {
        let port = match call {
            Call::Local(item) => return item,
            Call::Link(port) => port,
        };
        let std::collections::hash_map::Entry::Occupied(mut lent) = self.lent.entry((node, port))
        else {
            unreachable!("a link keeps its channel while it carries a message")
        };
        let channel = lent.get_mut();
        let flight = channel.receiver.try_recv().expect("each call has its message");
        channel.carrying -= 1;
        if channel.carrying == 0 {
            self.idle.push(lent.remove());
        }
        Item::Message(flight)
    }
}
