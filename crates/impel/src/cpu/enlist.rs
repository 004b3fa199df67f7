//! Gets help from the current rayon pool, and never waits for it to come.
//!
//! A scope would wait until each of its jobs had woken a thread, and would then sleep until the last woke it. Either
//! takes as long as a pass over a few hundred thousand items. Here a thread that comes late finds the door closed.

use std::cell::{Cell, UnsafeCell};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// A bit of [`Door::state`], above the number of threads inside.
const OPEN: usize = 1 << (usize::BITS - 1);
/// The last chunks of a pass mostly end within this time, and to be woken takes a good part of it.
const SPIN_TIME: Duration = Duration::from_micros(200);
/// A thread of a pool looks for other jobs this often while it waits.
const NAP_TIME: Duration = Duration::from_millis(1);

thread_local! {
    /// A thread keeps its door, so calls that are still queued serve its next pass, and cannot pile up.
    static DOOR: Cell<Option<Arc<Door>>> = const { Cell::new(None) };
}

type Help<'a> = &'a (dyn Fn() + Sync);

struct Door {
    state: AtomicUsize,
    /// How many more threads may come in.
    seats: AtomicUsize,
    /// The calls that are queued.
    calls: AtomicUsize,
    help: UnsafeCell<Option<Help<'static>>>,
    owner: Thread,
}

// SAFETY: `help` is written only while the door is closed with nobody inside, and read only inside.
unsafe impl Sync for Door {}

/// Runs `own`, during which up to so many other `threads` may start `help`, and waits for those that have.
///
/// `own` has to see to all the work that they leave. `help` must not panic.
pub(super) fn with_help(threads: usize, help: Help<'_>, own: impl FnOnce()) {
    let door = DOOR.try_with(Cell::take).ok().flatten().unwrap_or_else(|| {
        let [state, seats, calls] = [0; 3].map(AtomicUsize::new);
        Arc::new(Door { state, seats, calls, help: UnsafeCell::new(None), owner: thread::current() })
    });
    // SAFETY: the door is closed and nobody is inside, and `closer` makes that so again while `help` lives.
    unsafe { *door.help.get() = Some(std::mem::transmute::<Help<'_>, Help<'static>>(help)) };
    door.seats.store(threads, Relaxed);
    let closer = Closer(&door);
    door.state.store(OPEN, SeqCst);
    door.call_two();
    own();
    drop(closer);
    _ = DOOR.try_with(|kept| kept.set(Some(door)));
}

impl Door {
    /// Each thread that comes calls two more, as to wake them all would hold up the first. One call is spare, since the
    /// system may queue a thread behind the owner, and leave a core idle.
    fn call_two(self: &Arc<Self>) {
        for _ in 0..2 {
            let seats = self.seats.load(Relaxed);
            let one_more = |calls| (seats > 0 && calls <= seats).then_some(calls + 1);
            if self.calls.fetch_update(SeqCst, SeqCst, one_more).is_ok() {
                let door = self.clone();
                rayon::spawn(move || door.answer());
            }
        }
    }

    fn answer(self: &Arc<Self>) {
        // In this order, an owner that has counted on this call has also opened the door to it.
        self.calls.fetch_sub(1, SeqCst);
        if self.state.fetch_update(SeqCst, SeqCst, |state| (state >= OPEN).then_some(state + 1)).is_err() {
            return;
        }
        if self.seats.fetch_update(Relaxed, Relaxed, |seats| seats.checked_sub(1)).is_ok() {
            self.call_two();
            // SAFETY: this thread is inside.
            unsafe { *self.help.get() }.expect("an open door has work")();
        }
        if self.state.fetch_sub(1, SeqCst) == 1 {
            self.owner.unpark();
        }
    }
}

/// Dropping this closes the door, and waits until nobody is inside.
struct Closer<'a>(&'a Door);

impl Drop for Closer<'_> {
    fn drop(&mut self) {
        let (state, start) = (&self.0.state, Instant::now());
        state.fetch_and(!OPEN, SeqCst);
        while state.load(Acquire) > 0 {
            if start.elapsed() < SPIN_TIME {
                thread::yield_now();
            } else if rayon::yield_now() != Some(rayon::Yield::Executed) {
                // A closure inside may be waiting for a job that only this thread is free to run.
                thread::park_timeout(NAP_TIME);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn a_busy_pool_is_not_waited_for_and_calls_do_not_pile_up_in_it() {
        let (pool, end) = (rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap(), Barrier::new(3));
        let calls = pool.broadcast(|context| {
            end.wait();
            if context.index() == 0 {
                (0..100).for_each(|_| with_help(2, &|| unreachable!("no thread is free"), || ()));
            }
            end.wait();
            DOOR.take().map(|door| Arc::strong_count(&door) - 1)
        });
        assert!(calls[0].is_some_and(|calls| calls <= 3));
    }

    #[test]
    fn whoever_has_come_is_waited_for() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
        let (all_here, finished) = (Barrier::new(4), AtomicUsize::new(0));
        let help = || {
            all_here.wait();
            thread::sleep(2 * SPIN_TIME);
            finished.fetch_add(1, Relaxed);
        };
        for round in 1..4 {
            pool.install(|| with_help(3, &help, || _ = all_here.wait()));
            assert_eq!(finished.load(Relaxed), 3 * round);
        }
    }
}
