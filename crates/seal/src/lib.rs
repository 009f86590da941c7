//! Seals a thread: what it asks of the system's random numbers and clocks is answered from a seed
//! and from clocks that its owner sets.
//!
//! That covers `HashMap`'s keys, `rand::rng()`, `getrandom`, `SystemTime` and `Instant`. The
//! standard library and `rand` keep their keys for the life of a thread, so seal a fresh one. Other
//! threads get the system's answers. It works on 64-bit Linux with a dynamically linked glibc.
//!
//! ```
//! use std::hash::{BuildHasher, RandomState};
//!
//! let hash = || hustings_seal::seal(7).then(|| RandomState::new().hash_one(0));
//! let run = || std::thread::spawn(hash).join().unwrap();
//! assert_eq!(run(), run());
//! ```

#[cfg(all(
    target_os = "linux",
    target_env = "gnu",
    target_pointer_width = "64",
    any(target_arch = "x86_64", target_arch = "aarch64"),
    not(target_feature = "crt-static"),
))]
mod linux;

use std::cell::Cell;
use std::time::{Duration, SystemTime};

/// What a sealed thread's clocks read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clocks {
    /// The clock behind `Instant`.
    pub monotonic: Duration,
    /// The clock behind `SystemTime`, from the Unix epoch.
    pub wall: Duration,
}

// These have no destructors, so they can be read at any moment of a thread's life.
thread_local! {
    static SEED: Cell<Option<u64>> = const { Cell::new(None) };
    static CLOCKS: Cell<Clocks> =
        const { Cell::new(Clocks { monotonic: Duration::ZERO, wall: Duration::ZERO }) };
}

/// Seals this thread for the rest of its life, and says whether that could be done. Its clocks read
/// zero until they are [set](set_clocks).
pub fn seal(seed: u64) -> bool {
    SEED.set(Some(seed));
    set_clocks(Clocks::default());
    let works = SystemTime::now() == SystemTime::UNIX_EPOCH;
    SEED.set(works.then_some(seed));
    works
}

/// Whether this thread is sealed.
pub fn is_sealed() -> bool {
    SEED.get().is_some()
}

/// Sets this thread's clocks, which stand still until they are set again.
#[inline]
pub fn set_clocks(clocks: Clocks) {
    CLOCKS.set(clocks);
}

/// This thread's clocks.
#[inline]
pub fn clocks() -> Clocks {
    CLOCKS.get()
}
