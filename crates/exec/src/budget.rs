//! A limit on the memory that the programs' messages take, wherever they wait.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use hustings_topology::NodeIndex;

/// All that is in flight, held, or yet to be read.
pub(crate) const MOST_BYTES: usize = 256 << 20;
/// About what a message takes beside its text.
pub(crate) const OVERHEAD: usize = 256;

pub(crate) struct Budget {
    total: AtomicUsize,
    by_sender: Box<[AtomicUsize]>,
}

/// Text that is paid back when its last copy is dropped.
struct Charged {
    text: Vec<u8>,
    sender: NodeIndex,
    budget: Arc<Budget>,
}

impl Budget {
    pub(crate) fn new(nodes: usize) -> Arc<Self> {
        let by_sender = (0..nodes).map(|_| AtomicUsize::new(0)).collect();
        Arc::new(Self { total: AtomicUsize::new(0), by_sender })
    }

    /// Takes in a message's text. Past the limit it refuses a sender that has at least an even
    /// share, so that a quiet node is not blamed for another's flood.
    pub(crate) fn charge(self: &Arc<Self>, sender: NodeIndex, text: Vec<u8>) -> Option<Bytes> {
        let cost = text.len() + OVERHEAD;
        let total = self.total.fetch_add(cost, Relaxed) + cost;
        let own = self.by_sender[sender.index()].fetch_add(cost, Relaxed) + cost;
        let text = Bytes::from_owner(Charged { text, sender, budget: self.clone() });
        (total <= MOST_BYTES || own < MOST_BYTES / self.by_sender.len()).then_some(text)
    }
}

impl AsRef<[u8]> for Charged {
    fn as_ref(&self) -> &[u8] {
        &self.text
    }
}

impl Drop for Charged {
    fn drop(&mut self) {
        let cost = self.text.len() + OVERHEAD;
        self.budget.total.fetch_sub(cost, Relaxed);
        self.budget.by_sender[self.sender.index()].fetch_sub(cost, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_flooder_is_refused_and_only_while_its_messages_wait() {
        let (budget, loud, quiet) = (Budget::new(2), NodeIndex(0), NodeIndex(1));
        let waiting = budget.charge(loud, vec![0; MOST_BYTES - OVERHEAD]).unwrap();
        assert!(budget.charge(loud, vec![0]).is_none());
        assert!(budget.charge(quiet, vec![0]).is_some());
        drop(waiting);
        assert!(budget.charge(loud, vec![0]).is_some());
    }
}
