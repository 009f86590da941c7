//! What a sealed thread sees, and what the others see meanwhile.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::collections::HashSet;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use hustings_seal::{Clocks, seal, set_clocks};

fn on_thread<T: Send + 'static>(seed: Option<u64>, work: fn() -> T) -> T {
    let sealed = move || {
        assert!(seed.is_none_or(seal));
        work()
    };
    thread::spawn(sealed).join().unwrap()
}

#[test]
fn the_seed_decides_each_source_of_random_numbers() {
    let sources: [fn() -> String; 3] = [
        || format!("{:?}", HashSet::<u8>::from_iter(0..64)),
        || rand::random::<u128>().to_string(),
        || {
            let mut bytes = [0; 13];
            getrandom_2::getrandom(&mut bytes).unwrap();
            format!("{bytes:?}")
        },
    ];
    for source in sources {
        assert_eq!(on_thread(Some(1), source), on_thread(Some(1), source));
        assert_ne!(on_thread(Some(1), source), on_thread(Some(2), source));
        assert_ne!(on_thread(None, source), on_thread(None, source));
    }
}

#[test]
fn the_clocks_read_what_was_set_on_that_thread_only() {
    on_thread(Some(1), || {
        let (began, [monotonic, wall]) = (Instant::now(), [5, 9].map(Duration::from_secs));
        set_clocks(Clocks { monotonic, wall });
        assert_eq!(began.elapsed(), monotonic);
        assert_eq!(SystemTime::now(), SystemTime::UNIX_EPOCH + wall);
        assert!(on_thread(None, SystemTime::now) > SystemTime::now());
    });
}

#[test]
fn a_wait_with_a_timeout_ends_whatever_the_clock_reads() {
    on_thread(Some(1), || {
        for monotonic in [Duration::ZERO, Duration::from_secs(1 << 32)] {
            set_clocks(Clocks { monotonic, wall: monotonic });
            let (began, (_sender, receiver)) = (Instant::now(), mpsc::channel::<()>());
            receiver.recv_timeout(Duration::from_millis(1)).unwrap_err();
            assert_eq!(began.elapsed(), Duration::from_millis(1));
        }
    });
}
