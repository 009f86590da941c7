//! An mpsc channel for each direction of each link, held only while the link carries something.
//!
//! A tokio channel takes about a kilobyte, so a million nodes could not each keep twenty. A link
//! borrows one when the schedule releases a message into it, and returns it when it runs dry.

use derive_where::derive_where;
use foldhash::HashMap;
use hustings_protocol::Protocol;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::world::{Flight, Item};

/// What a node's task is woken for.
pub(super) enum Call<P: Protocol> {
    /// A message is in this channel, which one of its links has on loan.
    Channel(usize),
    /// A start, an input or a timer, which cross no link.
    Local(Box<Item<P>>),
}

struct Channel<M> {
    sender: UnboundedSender<Flight<M>>,
    receiver: UnboundedReceiver<Flight<M>>,
    carrying: usize,
}

#[derive_where(Default)]
pub(super) struct Channels<P: Protocol> {
    all: Vec<Channel<P::Message>>,
    /// Places in `all`, by the node and port at which the link arrives.
    lent: HashMap<u64, usize>,
    idle: Vec<usize>,
}

impl<P: Protocol> Channels<P> {
    /// Sends a message down its link's channel, and gives the call that makes its node look there.
    #[inline(always)]
    pub(super) fn release(&mut self, item: Item<P>) -> Call<P> {
        let Item::Message(flight) = item else { return Call::Local(Box::new(item)) };
        let place = *self.lent.entry(link_of(&flight)).or_insert_with(|| {
            self.idle.pop().unwrap_or_else(|| {
                let (sender, receiver) = unbounded_channel();
                self.all.push(Channel { sender, receiver, carrying: 0 });
                self.all.len() - 1
            })
        });
        let channel = &mut self.all[place];
        channel.carrying += 1;
        channel.sender.send(flight).expect("a channel keeps its own receiver");
        Call::Channel(place)
    }

    /// What a node has been called for.
    #[inline(always)]
    pub(super) fn receive(&mut self, call: Call<P>) -> Item<P> {
        let place = match call {
            Call::Local(item) => return *item,
            Call::Channel(place) => place,
        };
        let channel = &mut self.all[place];
        let flight = channel.receiver.try_recv().expect("each call has its message");
        channel.carrying -= 1;
        if channel.carrying == 0 {
            self.lent.remove(&link_of(&flight));
            self.idle.push(place);
        }
        Item::Message(flight)
    }
}

#[inline(always)]
fn link_of<M>(flight: &Flight<M>) -> u64 {
    u64::from(flight.to.0) << 32 | u64::from(flight.port.0)
}
