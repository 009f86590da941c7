//! A hash of all that happens in a run, to tell cheaply whether two runs are the same.

use std::hash::{BuildHasher, Hash, Hasher};
use std::io;

use foldhash::fast::{FixedState, FoldHasher};
use hustings_kernel::event::Record;
use hustings_kernel::time::Micros;
use hustings_protocol::Protocol;
use serde::Serialize;

use super::Entry;

/// Two hashes of a run so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hashes {
    /// Of every byte of every value, in order.
    pub exact: u64,
    /// Of each value's bytes in any order, so that a `HashSet` in a message does not change it.
    pub unordered: u64,
}

pub(crate) struct Digest(FoldHasher<'static>, u64);

impl Digest {
    pub(crate) fn new() -> Self {
        Self(FixedState::default().build_hasher(), 0)
    }

    pub(crate) fn value(&self) -> Hashes {
        Hashes { exact: self.0.finish(), unordered: self.1 }
    }

    /// All else follows from what handlers do, and from when they do it.
    pub(super) fn note<P: Protocol>(&mut self, time: Micros, entry: &Entry<P>) {
        match entry {
            Entry::Output(node, output) => self.add(time, &(node.0, output)),
            Entry::Kernel(Record::Send(packet, _)) => {
                self.add(time, &(packet.to.node.0, &packet.payload))
            }
            Entry::Kernel(Record::Input(node, (input, _))) => self.add(time, &(node.0, input)),
            Entry::Kernel(Record::Timer(node, timer)) => (time, node.0, timer).hash(&mut self.0),
            Entry::Kernel(Record::Write(node, write)) => (time, node.0, write).hash(&mut self.0),
            Entry::Kernel(_) => {}
        }
    }

    fn add(&mut self, time: Micros, value: &impl Serialize) {
        self.0.write_u64(time);
        self.1 = self.1.rotate_left(7) ^ time;
        // The compact encoding is quicker, but cannot write a map of unknown length.
        if postcard::to_io(value, &mut *self).is_err() {
            _ = serde_json::to_writer(self, value);
        }
    }
}

impl io::Write for Digest {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes);
        bytes.iter().for_each(|&byte| self.1 = self.1.wrapping_add((u64::from(byte) + 1).pow(3)));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
