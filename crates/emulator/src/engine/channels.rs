//! An mpsc channel for each direction of each link, held only while the link carries something.
//!
//! A tokio channel takes about a kilobyte, so a million nodes could not each keep twenty. A link
//! borrows one when the schedule releases a message into it, and returns it when it runs dry.

use derive_where::derive_where;
use hustings_protocol::Protocol;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::world::{Flight, Item};

const NO_LINK: u64 = u64::MAX;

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
    /// For each channel, the link that has it or [`NO_LINK`]. Few are out at once, and on the
    /// virtual clock only one, so a search is quicker than a hash.
    borrowers: Vec<u64>,
    idle: Vec<usize>,
}

impl<P: Protocol> Channels<P> {
    /// Sends a message down its link's channel, and gives the call that makes its node look there.
    #[inline(always)]
    pub(super) fn release(&mut self, item: Item<P>) -> Call<P> {
        let Item::Message(flight) = item else { return Call::Local(Box::new(item)) };
        let link = link_of(&flight);
        let lent = self.borrowers.iter().position(|&borrower| borrower == link);
        let place = lent.or_else(|| self.idle.pop()).unwrap_or_else(|| self.open());
        self.borrowers[place] = link;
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
            self.borrowers[place] = NO_LINK;
            self.idle.push(place);
        }
        Item::Message(flight)
    }

    #[cold]
    fn open(&mut self) -> usize {
        let (sender, receiver) = unbounded_channel();
        self.all.push(Channel { sender, receiver, carrying: 0 });
        self.borrowers.push(NO_LINK);
        self.all.len() - 1
    }
}

/// A link, by the node and port at which it arrives.
#[inline(always)]
fn link_of<M>(flight: &Flight<M>) -> u64 {
    u64::from(flight.to.0) << 32 | u64::from(flight.port.0)
}
