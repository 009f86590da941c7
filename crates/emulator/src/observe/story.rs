//! A happening in words, for the log and for the last events of a failure.

use std::fmt::Debug;

use hustings_protocol::Protocol;

use super::Happening;
use crate::world::Flight;
use crate::{Network, Placed};

/// A value is cut short after this many characters; the trace has all of it.
const LONGEST_VALUE: usize = 160;

pub(super) fn tell<P: Protocol>(
    happening: &Happening<P>,
    network: &Network,
    faults: &[Placed],
) -> String {
    let name = |node| network.name(node);
    let parts = |flight: &Flight<P::Message>| {
        (name(flight.from(network)), name(flight.to), brief(&flight.message))
    };
    match happening {
        Happening::Start(node) => format!("{} starts", name(*node)),
        Happening::Timer(node, timer) => format!("{} times out: {}", name(*node), brief(timer)),
        Happening::Input(node, input) => format!("{} is given {}", name(*node), brief(input)),
        Happening::Missed(node, input) => {
            format!("{} is crashed, and misses {}", name(*node), brief(input))
        }
        Happening::Output(node, output) => format!("{} outputs {}", name(*node), brief(output)),
        Happening::Send(flight) => {
            let (from, to, message) = parts(flight);
            format!("{from} sends #{} to {to}: {message}", flight.number)
        }
        Happening::Duplicate { number, of } => format!("#{of} is duplicated as #{number}"),
        Happening::Deliver(flight) => {
            let (from, to, message) = parts(flight);
            format!("{to} receives #{} from {from}: {message}", flight.number)
        }
        Happening::Drop(flight, verb) => {
            let (from, to, message) = parts(flight);
            format!(
                "#{} from {from} to {to} is dropped ({}): {message}",
                flight.number,
                verb.as_str()
            )
        }
        Happening::Fault { id, is_active } => {
            format!("fault {}: {}", if *is_active { "begins" } else { "ends" }, faults[id.0].fault)
        }
    }
}

fn brief(value: &dyn Debug) -> String {
    let text = format!("{value:?}");
    match text.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
