//! The handler of a node that is a process.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use hustings_protocol::{Context, Event, Kind, Never, Protocol};

use crate::body::{Body, Message};
use crate::client::Request;
use crate::incarnation::Incarnation;

/// A node that passes each message and input on to its process.
#[derive(Default)]
pub struct Program {
    /// `None` until the host has started the process.
    pub(crate) incarnation: Option<Arc<Incarnation>>,
}

impl Protocol for Program {
    type Message = Message;
    type Input = Request;
    type Output = Body;
    type Timer = Never;

    fn handle(&mut self, event: Event<Self>, _: &mut Context<Self>) {
        let incarnation =
            self.incarnation.as_ref().expect("the host connects a node before its first event");
        match event {
            // A program knows only `init`, which it has been sent.
            Event::Start => {}
            Event::Message(_, message) => {
                incarnation.shared.undelivered.fetch_sub(1, Relaxed);
                incarnation.post(message);
            }
            Event::Input(request) => {
                incarnation.post(incarnation.shared.client.ask(incarnation.node, request))
            }
        }
    }

    fn kind(message: &Message) -> Kind<'_> {
        Kind::Learned(message.body.kind())
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").finish_non_exhaustive()
    }
}
