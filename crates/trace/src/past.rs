//! The causal past of one message, found by reading the trace backwards from it.

use std::io::{BufRead, Seek};

use foldhash::HashMap;

use crate::error::Error;
use crate::reader::{Bookmark, Reader};
use crate::record::Event;

/// How many records are held at once on the way back.
const CHUNK: usize = 1 << 15;

/// The lines of a trace that could have had an effect on one message.
pub(crate) struct Past {
    msg: u64,
    /// The line on which that message took off.
    line: u64,
    /// For each node, the last line of its own that belongs to the past.
    frontier: Vec<u64>,
    /// A bit for each line: set where a message of the past is sent, copied or delivered.
    lines: Vec<u64>,
}

/// A record that carries cause from node to node.
enum Hop {
    Send { msg: u64, from: u32, to: u32 },
    Copy { msg: u64, of: u64 },
    Deliver { msg: u64 },
}

/// A delivery of a message or of a copy, whose `send` the way back has yet to reach.
struct Arrival {
    /// `None` for the message whose past is sought: it counts whatever its fate.
    delivered: Option<u64>,
    /// The `duplicate` lines that lead from the `send` to it.
    copied: Vec<u64>,
}

impl Past {
    /// Leaves the reader where it was.
    pub(crate) fn of(
        msg: u64,
        nodes: usize,
        reader: &mut Reader<impl BufRead + Seek>,
    ) -> Result<Self, Error> {
        let (chunks, line) = find(msg, reader)?;
        let lines = vec![0; line as usize / 64 + 1];
        let mut past = Self { msg, line, frontier: vec![0; nodes], lines };
        let mut arrivals = HashMap::default();
        arrivals.insert(msg, vec![Arrival { delivered: None, copied: Vec::new() }]);
        for &chunk in chunks.iter().rev() {
            reader.go_back(chunk)?;
            for (line, hop) in hops(reader, past.line)?.into_iter().rev() {
                past.step_back(line, hop, &mut arrivals);
            }
        }
        reader.go_back(chunks[0])?;
        Ok(past)
    }

    fn step_back(&mut self, line: u64, hop: Hop, arrivals: &mut HashMap<u64, Vec<Arrival>>) {
        match hop {
            Hop::Deliver { msg } => {
                let arrival = Arrival { delivered: Some(line), copied: Vec::new() };
                arrivals.entry(msg).or_default().push(arrival);
            }
            Hop::Copy { msg, of } => {
                for mut arrival in arrivals.remove(&msg).unwrap_or_default() {
                    arrival.copied.push(line);
                    arrivals.entry(of).or_default().push(arrival);
                }
            }
            Hop::Send { msg, from, to } => {
                // Only a later send can raise the receiver's frontier past a delivery, and every
                // later send has been seen.
                for Arrival { delivered, copied } in arrivals.remove(&msg).unwrap_or_default() {
                    if delivered.is_none_or(|delivered| self.has_local(to, delivered)) {
                        let frontier = &mut self.frontier[from as usize];
                        *frontier = line.max(*frontier);
                        for line in copied.into_iter().chain(delivered).chain([line]) {
                            self.lines[line as usize / 64] |= 1 << (line % 64);
                        }
                    }
                }
            }
        }
    }

    /// Whether this line, about this message, belongs to the past or tells the message's own fate.
    pub(crate) fn has_message(&self, msg: u64, line: u64) -> bool {
        let word = self.lines.get(line as usize / 64);
        msg == self.msg || word.is_some_and(|word| word >> (line % 64) & 1 == 1)
    }

    /// Whether what this node did on this line belongs to the past.
    pub(crate) fn has_local(&self, node: u32, line: u64) -> bool {
        line <= self.frontier[node as usize]
    }

    /// Whether this line comes before the message.
    pub(crate) fn precedes(&self, line: u64) -> bool {
        line < self.line
    }
}

/// Reads on to the line where a message takes off, and marks where each chunk before it begins.
fn find(
    wanted: u64,
    reader: &mut Reader<impl BufRead + Seek>,
) -> Result<(Vec<Bookmark>, u64), Error> {
    let mut chunks = Vec::new();
    loop {
        chunks.push(reader.bookmark()?);
        for _ in 0..CHUNK {
            let (line, record) = reader.next_numbered()?.ok_or(Error::UnknownMessage(wanted))?;
            if let Event::Send { msg, .. }
            | Event::Routed { msg, .. }
            | Event::Duplicate { msg, .. } = record.event
                && msg == wanted
            {
                return Ok((chunks, line));
            }
        }
    }
}

/// The hops of one chunk, up to the line `last`.
fn hops(reader: &mut Reader<impl BufRead>, last: u64) -> Result<Vec<(u64, Hop)>, Error> {
    let mut hops = Vec::new();
    for _ in 0..CHUNK {
        let Some((line, record)) = reader.next_numbered()? else { break };
        match record.event {
            Event::Send { msg, from, to, .. } | Event::Routed { msg, from, to, .. } => {
                hops.push((line, Hop::Send { msg, from, to }))
            }
            Event::Duplicate { msg, of } => hops.push((line, Hop::Copy { msg, of })),
            Event::Deliver { msg } => hops.push((line, Hop::Deliver { msg })),
            _ => {}
        }
        if line >= last {
            break;
        }
    }
    Ok(hops)
}
