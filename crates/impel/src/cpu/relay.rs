//! Passes a running total from each chunk to the next.

use std::panic::resume_unwind;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::Chunk;
use crate::lock;

/// After this many polls, the thread ahead has probably lost its core.
const SPINS_BEFORE_YIELDING: u32 = 2000;

pub(crate) struct Relay<T> {
    turn: AtomicUsize,
    total: Mutex<T>,
}

impl<T: Copy> Relay<T> {
    pub(crate) fn new(start: T) -> Self {
        Self { turn: AtomicUsize::new(0), total: Mutex::new(start) }
    }

    /// Waits for the chunks before this one and gives their total, which `extend` turns into the next chunk's.
    /// After the last chunk, the relay is ready for another pass.
    #[inline(always)]
    pub(crate) fn pass(&self, chunk: Chunk<'_>, extend: impl FnOnce(T) -> T) -> T {
        if self.turn.load(Acquire) != chunk.number {
            wait(&self.turn, chunk);
        }
        let mut total = lock(&self.total);
        let before = *total;
        *total = extend(before);
        drop(total);
        self.turn.store(if chunk.is_last { 0 } else { chunk.next }, Release);
        before
    }

    pub(super) fn total(&self) -> T {
        *lock(&self.total)
    }
}

fn wait(turn: &AtomicUsize, chunk: Chunk<'_>) {
    let mut spins = 0;
    while turn.load(Acquire) != chunk.number {
        if chunk.is_abandoned() {
            resume_unwind(Box::new("an earlier chunk failed"));
        } else if spins < SPINS_BEFORE_YIELDING {
            spins += 1;
            std::hint::spin_loop();
        } else {
            chunk.give_way();
        }
    }
}
