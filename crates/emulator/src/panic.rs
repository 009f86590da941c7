//! Catching a panic in a user's code, with the place where it was raised.
//!
//! Only a panic hook is told that place. Ours notes it for the thread that panicked, and then calls
//! the hook that was there before.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static RAISED_AT: Cell<Option<String>> = const { Cell::new(None) };
}

/// A panic that was caught.
#[derive(Clone, Debug)]
pub(crate) struct Panic {
    pub(crate) message: String,
    /// `FILE:LINE:COLUMN`, unless the program has replaced the hook since.
    pub(crate) location: Option<String>,
}

/// Installs the hook, once for the process.
pub(crate) fn note_locations() {
    static HOOKED: Once = Once::new();
    // The hook cannot be changed by a thread that is unwinding.
    if !std::thread::panicking() {
        HOOKED.call_once(|| {
            let earlier = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                _ = RAISED_AT.try_with(|at| at.set(info.location().map(ToString::to_string)));
                earlier(info);
            }));
        });
    }
}

#[inline(always)]
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Box<Panic>> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(caught)
}

#[cold]
fn caught(payload: Box<dyn Any + Send>) -> Box<Panic> {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("(no message)");
    Box::new(Panic { message: message.to_owned(), location: RAISED_AT.take() })
}

impl Panic {
    /// What tells it from other panics: where it was raised or, failing that, its words without
    /// their numbers.
    pub(crate) fn identity(&self) -> String {
        self.location.clone().unwrap_or_else(|| self.message.replace(char::is_numeric, ""))
    }
}

impl std::fmt::Display for Panic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)?;
        self.location.iter().try_for_each(|location| write!(f, " ({location})"))
    }
}
