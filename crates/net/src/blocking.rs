//! `spawn_blocking` without a race.
//!
//! A host has one blocking thread at a time. It is held back until the host's tasks are all waiting,
//! and they are held back until it has run what is queued and has stopped.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use hustings_emulator::show_duration;
use hustings_seal::Clocks;
use tokio::runtime::Builder;

use crate::panic;

pub(crate) struct Gate {
    /// Lets a thread begin, with the seed and the clocks of its seal.
    begin: Sender<Option<(u64, Clocks)>>,
    /// A thread has stopped, perhaps after a panic.
    stopped: Receiver<Option<String>>,
    seed: u64,
}

impl Gate {
    pub(crate) fn install(builder: &mut Builder, seed: u64) -> Self {
        let ((begin, may_begin), (stop, stopped)) = (channel(), channel());
        let may_begin = Mutex::new(may_begin);
        builder
            .thread_keep_alive(Duration::ZERO)
            .on_thread_start(move || {
                if let Some((seed, clocks)) = may_begin.lock().ok().and_then(|it| it.recv().ok()?) {
                    hustings_seal::seal(seed);
                    hustings_seal::set_clocks(clocks);
                }
            })
            .on_thread_stop(move || _ = stop.send(panic::take()));
        Self { begin, stopped, seed }
    }

    pub(crate) fn open(&self) {
        _ = self
            .begin
            .send(hustings_seal::is_sealed().then(|| (self.seed, hustings_seal::clocks())));
    }

    pub(crate) fn run(&mut self, limit: Duration) -> Result<(), String> {
        self.seed = self.seed.wrapping_add(1);
        self.open();
        match self.stopped.recv_timeout(limit) {
            Ok(None) => Ok(()),
            Ok(Some(message)) => Err(format!("a task of `spawn_blocking` panicked: {message}")),
            Err(_) => Err(format!(
                "a task of `spawn_blocking` had not returned after {} of real time. Its host stands \
                 still meanwhile, so it must not wait for other tasks; if it is only slow, raise \
                 `Hosts::blocking_limit`",
                show_duration(limit)
            )),
        }
    }
}
