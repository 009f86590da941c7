//! The state of a check or a script, whatever its type.

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};

/// It can be cloned and compared, so that a run starts from a fresh copy and `explore` can tell
/// two states of the world apart.
pub(crate) struct Memory(Box<dyn Contents>);

trait Contents: Any + Send + Sync {
    fn copy(&self) -> Memory;
    fn equals(&self, other: &dyn Any) -> bool;
    fn feed(&self, hasher: &mut dyn Hasher);
}

impl<S: Clone + Eq + Hash + Send + Sync + 'static> Contents for S {
    fn copy(&self) -> Memory {
        Memory::new(self.clone())
    }

    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn feed(&self, mut hasher: &mut dyn Hasher) {
        self.hash(&mut hasher);
    }
}

impl Memory {
    pub(crate) fn new<S: Clone + Eq + Hash + Send + Sync + 'static>(state: S) -> Self {
        Self(Box::new(state))
    }

    pub(crate) fn get<S: 'static>(&mut self) -> &mut S {
        (&mut *self.0 as &mut dyn Any).downcast_mut().expect("a closure is given its own memory")
    }
}

impl Clone for Memory {
    fn clone(&self) -> Self {
        (*self.0).copy()
    }
}

impl PartialEq for Memory {
    fn eq(&self, other: &Self) -> bool {
        (*self.0).equals(&*other.0)
    }
}

impl Eq for Memory {}

impl Hash for Memory {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (*self.0).feed(hasher);
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Memory").finish_non_exhaustive()
    }
}
