//! Tells a warp that waits in a loop from one that works in it.
//!
//! A warp waits if it comes back to the very same state while no memory changes. One that counts its attempts
//! never does, so sleeping a great many times while no memory changes is taken as waiting too.

/// Comparing states costs as much as many laps. A cycle of any length still shows, only later.
const LAPS_BETWEEN_CHECKS: u64 = 64;

const MOST_SLEEPS: u32 = 1 << 13;

/// What a warp does until another changes memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    /// It may get further.
    Working,
    /// It repeats itself, and never reaches a barrier.
    Spinning,
    /// It repeats itself, and passes barriers as it does.
    Circling,
}

/// What is known about the laps since memory last changed.
pub(super) struct Watchdog<State> {
    memory_version: u64,
    laps: u64,
    sleeps: u32,
    /// A state and the barrier before it. It is renewed at doubling intervals, as in Brent's algorithm.
    earlier: Option<(State, u32)>,
    verdict: Verdict,
}

impl<State: Clone + PartialEq> Watchdog<State> {
    pub(super) fn new() -> Self {
        Self { memory_version: 0, laps: 0, sleeps: 0, earlier: None, verdict: Verdict::Working }
    }

    pub(super) fn sleep(&mut self) {
        self.sleeps = self.sleeps.saturating_add(1);
    }

    #[inline]
    pub(super) fn lap(&mut self, state: &State, memory_version: u64, last_barrier: u32) {
        if memory_version != self.memory_version {
            *self = Self { memory_version, ..Self::new() };
        }
        self.laps += 1;
        if !self.laps.is_multiple_of(LAPS_BETWEEN_CHECKS) {
            return;
        }
        if let Some((earlier, barrier)) = &self.earlier
            && (self.sleeps > MOST_SLEEPS || earlier == state)
        {
            self.verdict = if *barrier == last_barrier { Verdict::Spinning } else { Verdict::Circling };
        }
        if self.laps.is_power_of_two() {
            self.earlier = Some((state.clone(), last_barrier));
        }
    }

    pub(super) fn verdict(&self, memory_version: u64) -> Verdict {
        if memory_version == self.memory_version { self.verdict } else { Verdict::Working }
    }
}
