//! The values of `type` that the programs have used, each stored once.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

/// The report counts each kind, so their number and length have limits.
const MOST_KINDS: usize = 1000;
const LONGEST_KIND: usize = 200;

#[derive(Default)]
pub(crate) struct Kinds(Mutex<BTreeSet<Arc<str>>>);

impl Kinds {
    /// The error says what the program did, to follow its name.
    pub(crate) fn learn(&self, name: &str) -> Result<Arc<str>, String> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(kind) = known.get(name) {
            return Ok(kind.clone());
        } else if name.len() > LONGEST_KIND {
            return Err(format!("used a `type` that is over {LONGEST_KIND} bytes long"));
        } else if known.len() == MOST_KINDS {
            return Err(format!(
                "used over {MOST_KINDS} values of `type`; put data in other fields"
            ));
        }
        let kind = Arc::<str>::from(name);
        known.insert(kind.clone());
        Ok(kind)
    }
}
