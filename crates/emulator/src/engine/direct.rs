//! The `direct` engine: handlers called in place.

use hustings_protocol::{Context, Protocol};

use super::Home;
use crate::Pause;
use crate::world::{Look, Pace, World};

pub(super) fn run<P: Protocol>(home: &mut Home<P>, cx: &mut Context<P>) -> Pause {
    let world = home.as_mut().expect("this engine never lends the world");
    world.guarded(|world| run_to_pause(world, cx)).unwrap_or_else(|| {
        // What a handler asked for before it panicked must not reach the next run.
        cx.drain();
        Pause::Halted
    })
}

fn run_to_pause<P: Protocol>(world: &mut World<P>, cx: &mut Context<P>) -> Pause {
    loop {
        while let Some(item) = world.take_due() {
            world.perform(item, cx);
        }
        if let Look::Pause(pause) = world.look_up(Pace::Virtual) {
            return pause;
        }
    }
}
