//! The handler of a node that is a process.

use std::fmt;
use std::sync::Arc;

use hustings_protocol::{Context, Event, Kind, Never, Protocol};

use crate::host::Common;
use crate::life::Life;
use crate::{Body, Message, Request};

/// A node that passes each message and input on to its process.
#[derive(Default)]
pub struct Program {
    /// `None` until the host has started the process.
    pub(crate) life: Option<Arc<Life>>,
}

impl Protocol for Program {
    type Message = Message;
    type Input = Request;
    type Output = Body;
    type Timer = Never;

    fn handle(&mut self, event: Event<Self>, _: &mut Context<Self>) {
        let life = self.life.as_ref().expect("the host connects a node before its first event");
        match event {
            // A program knows only `init`, which it has been sent.
            Event::Start => {}
            Event::Message(_, message) => life.post(message),
            Event::Input(request) => life.post(life.common.client.ask(request)),
        }
    }

    fn kind(message: &Message) -> Kind<'_> {
        Kind::Learned(message.body.kind())
    }
}

impl Program {
    pub(crate) fn common(&self) -> Option<&Common> {
        Some(&self.life.as_ref()?.common)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").finish_non_exhaustive()
    }
}
