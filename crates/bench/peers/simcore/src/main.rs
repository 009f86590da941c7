//! simcore in callback mode: a message is an event addressed to its receiver.

use simcore::{Event, EventHandler, Simulation, SimulationContext};
use std::{cell::RefCell, rc::Rc};
use workload::{Msg, Node, Outbox, Workload};

struct Component {
    node: Node,
    ctx: SimulationContext,
}

impl Component {
    fn send(&mut self, outbox: Outbox) {
        for msg in outbox {
            // simcore's time has no unit: this counts nanoseconds.
            let delay = self.node.rng.delay().subsec_nanos().into();
            self.ctx.emit(msg, self.node.destination(msg), delay);
        }
    }
}

impl EventHandler for Component {
    fn on(&mut self, event: Event) {
        let outbox = self.node.receive(*event.data.downcast_ref::<Msg>().unwrap());
        self.send(outbox);
    }
}

fn simulate(work: Workload, seed: u64) {
    let mut sim = Simulation::new(seed);
    // simcore numbers components from 0 in order of creation, like our nodes.
    for id in 0..work.nodes() {
        let name = id.to_string();
        let mut component =
            Component { node: Node::new(work, id, seed), ctx: sim.create_context(&name) };
        let outbox = component.node.start();
        component.send(outbox);
        sim.add_handler(name, Rc::new(RefCell::new(component)));
    }
    sim.step_until_no_events();
}

fn main() {
    workload::main("simcore", simulate);
}
