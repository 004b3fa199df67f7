//! Finds the fastest way to total a pass's runs of integers, by timing each on a few chunks.
//!
//! It depends on whether the operator vectorises, and on whether a core can foresee where the runs end. Neither can be
//! asked. Integers do not round, so the way does not show in the totals.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::Chunk;
use super::clock::rough_nanos;
use super::padded::are_middling;
use super::runs::MIN_LOOPED_ITEMS;
use super::tree::is_integer;

const WAYS: [Way; 3] = [Way::Usual, Way::Loops, Way::Scan];
/// Each way is judged by the middle of so many trials, as one may find its code cold, or its runs unlike the rest.
const ROUNDS: usize = 3;
const TRIALS: usize = ROUNDS * WAYS.len();
/// A shorter chunk is too quick to time.
const MIN_TIMED_ITEMS: usize = 1 << 11;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    /// Whichever suits the runs' mean length, if their ends are a surprise.
    Usual,
    /// A plain loop for each run.
    Loops,
    /// One scan, unless the runs are long.
    Scan,
}

pub(crate) struct Race {
    /// A bit for each trial that is yet to start.
    waiting: AtomicU32,
    /// What each trial took for 1,024 items, once it has ended.
    nanos: [AtomicU32; TRIALS],
}

impl Race {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self { waiting: AtomicU32::new(0), nanos: [const { AtomicU32::new(u32::MAX) }; TRIALS] }
    }

    /// Starts the trials, unless `count` runs of so many `items` leave no doubt of the best way.
    #[inline(always)]
    pub(crate) fn open(&self, count: usize, items: usize) {
        if are_middling(count, items) {
            self.waiting.store((1 << TRIALS) - 1, Relaxed);
        }
    }

    /// Has `work` total the runs of a chunk of `T`. `count` says how many there were.
    #[inline(always)]
    pub(crate) fn run<T, R>(
        &self,
        chunk: Chunk<'_>,
        work: impl FnOnce(Way) -> R,
        count: impl FnOnce(&R) -> usize,
    ) -> R {
        // Chunks are merged only in a pass that is too short to repay the trials.
        let is_timed = is_integer::<T>() && chunk.len >= MIN_TIMED_ITEMS && chunk.next == chunk.number + 1;
        let (way, trial) = if is_timed && chunk.number > 0 { self.next() } else { (Way::Usual, None) };
        let result = work(way);
        if let Some((trial, start)) = trial {
            self.note(trial, rough_nanos().saturating_sub(start), (count(&result), chunk.len));
        }
        result
    }

    /// The way for a chunk. If that is a trial, its number and the time come too.
    fn next(&self) -> (Way, Option<(usize, u64)>) {
        match self.waiting.fetch_update(Relaxed, Relaxed, |bits| Some(bits & bits.checked_sub(1)?)) {
            Ok(bits) => {
                let trial = bits.trailing_zeros() as usize;
                (WAYS[trial % WAYS.len()], Some((trial, rough_nanos())))
            }
            Err(_) => (self.winner(), None),
        }
    }

    fn note(&self, trial: usize, nanos: u64, (count, items): (usize, usize)) {
        if items / MIN_LOOPED_ITEMS >= count {
            // All the ways are the same on such long runs, so another chunk must tell.
            self.waiting.fetch_or(1 << trial, Relaxed);
        } else {
            let nanos = nanos.saturating_mul(1024) / items as u64;
            self.nanos[trial].store(nanos.try_into().unwrap_or(u32::MAX), Relaxed);
        }
    }

    fn winner(&self) -> Way {
        let [usual, loops, scan] = WAYS.map(|way| {
            let mut nanos: [_; ROUNDS] =
                std::array::from_fn(|round| self.nanos[round * WAYS.len() + way as usize].load(Relaxed));
            nanos.sort_unstable();
            nanos[ROUNDS / 2]
        });
        // Later runs may be unlike the first, so only a clear gain is worth the risk.
        match loops.min(scan) {
            best if usual == u32::MAX || best >= usual / 8 * 7 => Way::Usual,
            best if best == loops => Way::Loops,
            _ => Way::Scan,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn winner_of(nanos: &[u64]) -> Way {
        let race = Race::new();
        race.open(1, 20);
        for &nanos in nanos {
            race.note(race.next().1.expect("it is a trial").0, nanos, (50, 1024));
        }
        race.winner()
    }

    #[test]
    fn only_a_way_that_is_clearly_faster_in_most_trials_wins() {
        assert_eq!(winner_of(&[100, 60, 80, 100, 900, 80, 10, 60, 80]), Way::Loops);
        assert_eq!(winner_of(&[100, 10, 80, 100, 200, 80, 100, 200, 80]), Way::Scan);
        assert_eq!(winner_of(&[900, 95, 95, 100, 95, 95, 100, 95, 95]), Way::Usual);
        assert_eq!(winner_of(&[100, 10, 10]), Way::Usual);
    }

    #[test]
    fn a_trial_on_long_runs_is_held_again() {
        let race = Race::new();
        race.open(1, 20);
        race.note(race.next().1.expect("it is a trial").0, 1, (2, 1024));
        let ways = Vec::from_iter(std::iter::from_fn(|| Some(race.next()).filter(|next| next.1.is_some())));
        assert!(ways.iter().map(|next| next.0).eq(WAYS.repeat(ROUNDS)));
    }
}
