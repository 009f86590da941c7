//! A protocol whose handler is given by each test.

use hustings::{Context, Event, Experiment, Protocol};

pub type Handler = fn(&mut Vec<u8>, Event<Toy>, &mut Context<Toy>);

#[derive(Clone, Debug)]
pub struct Toy {
    pub log: Vec<u8>,
    handler: Handler,
}

pub fn toy(handler: Handler) -> Experiment<Toy> {
    Experiment::new("toy", move |_| Toy { log: Vec::new(), handler }).explorable()
}

impl Protocol for Toy {
    type Message = u8;
    type Input = u8;
    type Output = u8;
    type Timer = u8;

    fn handle(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        (self.handler)(&mut self.log, event, cx);
    }
}

impl PartialEq for Toy {
    fn eq(&self, other: &Self) -> bool {
        self.log == other.log
    }
}

impl Eq for Toy {}

impl std::hash::Hash for Toy {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.log.hash(hasher);
    }
}

/// Sends 1 and 2 at its start, passes on its inputs, and logs and outputs all else.
pub fn chatty() -> Experiment<Toy> {
    toy(|log, event, cx| match event {
        Event::Start => [1, 2].into_iter().for_each(|n| cx.broadcast(n)),
        Event::Input(n) => cx.broadcast(n),
        Event::Message(_, n) | Event::Timer(n) => {
            log.push(n);
            cx.output(n);
        }
    })
}
