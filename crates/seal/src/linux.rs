//! Three functions of the C library, defined again. The linker prefers the program's own, and they
//! pass on to the library's unless the thread is sealed.

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_long, c_uint, c_void};
use std::mem::transmute;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use libc::{clockid_t, timespec};

use crate::{CLOCKS, Clocks, SEED};

/// Requests of each length up to this have a stream of their own. A library that seeds a static on
/// first use draws in one run only, and must not shift what `rand` and `HashMap` get in that run.
const STREAMS: usize = 65;

thread_local! {
    static DRAWN: [Cell<u64>; STREAMS] = const { [const { Cell::new(0) }; STREAMS] };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, flags: c_uint) -> isize {
    // SAFETY: the system call takes what this function takes.
    unsafe { syscall(libc::SYS_getrandom, [buffer as _, length as _, flags.into(), 0, 0, 0]) as _ }
}

/// `syscall` is variadic, which Rust cannot define. On these two architectures integers are passed
/// the same either way, and those that the caller left out are never looked at.
#[unsafe(export_name = "syscall")]
unsafe extern "C" fn variadic_syscall(
    number: c_long,
    a: c_long,
    b: c_long,
    c: c_long,
    d: c_long,
    e: c_long,
    f: c_long,
) -> c_long {
    // SAFETY: the arguments are the caller's.
    unsafe { syscall(number, [a, b, c, d, e, f]) }
}

unsafe fn syscall(number: c_long, arguments: [c_long; 6]) -> c_long {
    let [buffer, second, _, deadline, ..] = arguments;
    let waits = second as c_int & !libc::FUTEX_PRIVATE_FLAG == libc::FUTEX_WAIT_BITSET;
    // SAFETY: the caller vouches for the arguments of this system call.
    unsafe {
        match (SEED.get(), number) {
            (Some(seed), libc::SYS_getrandom) => {
                (0..second as usize).step_by(8).for_each(|at| {
                    let bytes = draw(seed, second as usize).to_le_bytes();
                    let count = bytes.len().min(second as usize - at);
                    (buffer as *mut u8).add(at).copy_from(bytes.as_ptr(), count);
                });
                second
            }
            (Some(_), libc::SYS_futex) if waits && deadline != 0 => timed_wait(arguments),
            _ => real_syscall(number, arguments),
        }
    }
}

/// The next number of a SplitMix64 stream.
fn draw(seed: u64, length: usize) -> u64 {
    let mix = |z: u64| {
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    };
    let stream = length % STREAMS;
    let place = DRAWN.with(|drawn| drawn[stream].replace(drawn[stream].get() + 1)) + 1;
    mix(mix(mix(seed) ^ stream as u64).wrapping_add(place.wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

/// The standard library waits until a reading of the monotonic clock, which the kernel would take
/// for one of its own. So wait as long in real time, and if that runs out let the clocks show it.
unsafe fn timed_wait(mut arguments: [c_long; 6]) -> c_long {
    let duration = |it: timespec| Duration::new(it.tv_sec as u64, it.tv_nsec as u32);
    let (Clocks { monotonic, wall }, mut now) = (CLOCKS.get(), to_timespec(Duration::ZERO));
    // SAFETY: the fourth argument of this wait points to its deadline, and ours outlives the call.
    unsafe {
        let left = duration(*(arguments[3] as *const timespec)).saturating_sub(monotonic);
        real_clock_gettime(libc::CLOCK_MONOTONIC, &mut now);
        let deadline = to_timespec(duration(now).saturating_add(left));
        arguments[3] = &raw const deadline as c_long;
        let result = real_syscall(libc::SYS_futex, arguments);
        if result < 0 && *libc::__errno_location() == libc::ETIMEDOUT {
            CLOCKS.set(Clocks { monotonic: monotonic + left, wall: wall + left });
        }
        result
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: clockid_t, time: *mut timespec) -> c_int {
    use libc::{CLOCK_BOOTTIME, CLOCK_MONOTONIC, CLOCK_MONOTONIC_COARSE, CLOCK_MONOTONIC_RAW};
    let reading = SEED.get().and_then(|_| match clock {
        libc::CLOCK_REALTIME | libc::CLOCK_REALTIME_COARSE => Some(CLOCKS.get().wall),
        CLOCK_MONOTONIC | CLOCK_MONOTONIC_COARSE | CLOCK_MONOTONIC_RAW | CLOCK_BOOTTIME => {
            Some(CLOCKS.get().monotonic)
        }
        _ => None,
    });
    // SAFETY: the caller gives a place for the time.
    unsafe {
        let Some(reading) = reading else { return real_clock_gettime(clock, time) };
        time.write(to_timespec(reading));
    }
    0
}

fn to_timespec(time: Duration) -> timespec {
    let tv_sec = time.as_secs().try_into().unwrap_or(i64::MAX);
    timespec { tv_sec, tv_nsec: time.subsec_nanos().into() }
}

unsafe fn real_syscall(number: c_long, [a, b, c, d, e, f]: [c_long; 6]) -> c_long {
    type Function = unsafe extern "C" fn(c_long, ...) -> c_long;
    static REAL: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    // SAFETY: that is the type of the library's function.
    unsafe { transmute::<*mut c_void, Function>(next(&REAL, c"syscall"))(number, a, b, c, d, e, f) }
}

unsafe fn real_clock_gettime(clock: clockid_t, time: *mut timespec) -> c_int {
    type Function = unsafe extern "C" fn(clockid_t, *mut timespec) -> c_int;
    static REAL: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    // SAFETY: that is the type of the library's function.
    unsafe { transmute::<*mut c_void, Function>(next(&REAL, c"clock_gettime"))(clock, time) }
}

/// The library's function of this name. A lock here would call `syscall`.
fn next(known: &AtomicPtr<c_void>, name: &CStr) -> *mut c_void {
    if known.load(Relaxed).is_null() {
        // SAFETY: the name ends in a zero byte.
        known.store(unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) }, Relaxed);
    }
    known.load(Relaxed)
}
