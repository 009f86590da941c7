//! Turns happenings into the records of a trace. Only here is a message ever serialised.

use std::fmt::Write as _;
use std::io::{self, BufWriter, Write};

use hustings_protocol::{Protocol, Shape};
use hustings_topology::Position;
use hustings_trace::{Check, Event, FaultTarget, Header, NodeInfo, Record, Trace, Writer};
use serde::Serialize;

use super::Happening;
use crate::time::Micros;
use crate::{End, Error, Link, Network, Placed, Result, Scope};

#[derive(Default)]
pub(crate) struct Tracer {
    sinks: Sinks,
    json: Vec<u8>,
    text: String,
}

#[derive(Default)]
struct Sinks {
    stream: Option<Writer<BufWriter<Box<dyn Write + Send>>>>,
    memory: Option<Writer<Vec<u8>>>,
}

fn unwritten(source: io::Error) -> Error {
    Error::io("write the trace")(source)
}

impl Tracer {
    pub(crate) fn stream_to(
        &mut self,
        out: Box<dyn Write + Send>,
        protocol: &str,
        network: &Network,
    ) -> Result<()> {
        let out = BufWriter::with_capacity(1 << 16, out);
        self.sinks.stream = Some(Writer::new(out, &header(protocol, network)).map_err(unwritten)?);
        self.flush()
    }

    pub(crate) fn keep_in_memory(&mut self, protocol: &str, network: &Network) {
        self.sinks.memory = Writer::new(Vec::new(), &header(protocol, network)).ok();
    }

    pub(crate) fn trace(&self) -> Option<Trace> {
        let lines = &self.sinks.memory.as_ref()?.get_ref()[..];
        Some(Trace::read(lines).expect("a run reads the trace that it wrote"))
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        self.sinks.stream.iter_mut().try_for_each(Writer::flush).map_err(unwritten)
    }

    pub(super) fn write<P: Protocol>(
        &mut self,
        t: Micros,
        happening: &Happening<P>,
        network: &Network,
        faults: &[Placed],
    ) -> Result<()> {
        if self.sinks.stream.is_none() && self.sinks.memory.is_none() {
            return Ok(());
        }
        let event = match happening {
            Happening::Start(node) => Event::Start { node: node.0 },
            Happening::Timer(node, timer) => {
                self.text.clear();
                _ = write!(self.text, "{timer:?}");
                Event::Timer { node: node.0, timer: self.text.as_str().into() }
            }
            Happening::Input(node, value) => {
                Event::Input { node: node.0, value: json(value, &mut self.json)?.into() }
            }
            Happening::Missed(node, value) => {
                Event::Missed { node: node.0, value: json(value, &mut self.json)?.into() }
            }
            Happening::Output(node, value) => {
                Event::Output { node: node.0, value: json(value, &mut self.json)?.into() }
            }
            Happening::Send(flight) => Event::Send {
                msg: flight.number,
                from: flight.from(network).0,
                to: flight.to.0,
                kind: P::kind(&flight.message).as_str().into(),
                body: body(&flight.message, &mut self.json)?.into(),
            },
            Happening::Duplicate { number, of } => Event::Duplicate { msg: *number, of: *of },
            Happening::Deliver(flight) => Event::Deliver { msg: flight.number },
            Happening::Drop(flight, verb) => {
                Event::Drop { msg: flight.number, why: verb.as_str().into() }
            }
            Happening::Fault { id, is_active } => fault(&faults[id.0], *is_active, network),
        };
        self.sinks.write(&Record { t, event })
    }

    pub(crate) fn end(&mut self, t: Micros, end: End, checks: &[Check]) -> Result<()> {
        self.sinks.write(&Record {
            t,
            event: Event::End { end: end.as_str().into(), checks: checks.to_vec() },
        })?;
        self.flush()
    }
}

impl Sinks {
    fn write(&mut self, record: &Record<'_>) -> Result<()> {
        self.stream.iter_mut().try_for_each(|writer| writer.write(record)).map_err(unwritten)?;
        self.memory.iter_mut().try_for_each(|writer| writer.write(record)).map_err(unwritten)
    }
}

fn json<'a>(value: &impl Serialize, buffer: &'a mut Vec<u8>) -> Result<&'a str> {
    buffer.clear();
    serde_json::to_writer(&mut *buffer, value).map_err(|error| {
        Error::invalid(format_args!("a value cannot be written to the trace as JSON: {error}"))
    })?;
    Ok(str::from_utf8(buffer).expect("serde_json writes UTF-8"))
}

/// A message's fields, without its kind.
fn body<'a>(message: &impl Serialize, buffer: &'a mut Vec<u8>) -> Result<&'a str> {
    Ok(match Shape::of(message) {
        Shape::Unit(_) => "{}",
        Shape::Variant(_) => {
            let wrapped = json(message, buffer)?;
            wrapped
                .split_once("\":")
                .and_then(|(_, fields)| fields.strip_suffix('}'))
                .unwrap_or(wrapped)
        }
        Shape::Struct(_) | Shape::Nameless => json(message, buffer)?,
    })
}

fn fault(placed: &Placed, active: bool, network: &Network) -> Event<'static> {
    let ends = |&link: &Link| [network.source(link).0, network.target(link).0];
    let both_ways = |links| FaultTarget::Links { links, one_way: false };
    let target = match &placed.scope {
        Scope::All => both_ways(all_links(network)),
        Scope::BothWays(links) => both_ways(links.iter().map(ends).collect()),
        Scope::OneWay(link) => FaultTarget::Links { links: vec![ends(link)], one_way: true },
        Scope::Node(node) => FaultTarget::Node(node.0),
    };
    Event::Fault {
        fault: placed.fault.to_string().into(),
        active,
        verb: placed.verb().as_str().into(),
        target,
    }
}

fn all_links(network: &Network) -> Vec<[u32; 2]> {
    network.topology().links().iter().map(|ends| ends.map(|node| node.0)).collect()
}

fn header(protocol: &str, network: &Network) -> Header {
    let topology = network.topology();
    let nodes = network.nodes().map(|node| NodeInfo {
        name: network.name(node).into_owned(),
        id: network.id(node).0.into(),
        label: topology.label(node).map(str::to_owned),
        position: topology.position(node).map(|position| match position {
            Position::Globe { latitude, longitude } => {
                hustings_trace::Position::Globe { latitude, longitude }
            }
            Position::Plane { x, y } => hustings_trace::Position::Plane { x, y },
        }),
    });
    Header {
        protocol: protocol.to_owned(),
        seed: network.seed(),
        nodes: nodes.collect(),
        links: all_links(network),
    }
}
