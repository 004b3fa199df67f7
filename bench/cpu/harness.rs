//! What every family of cases shares: generated data, the clock and the checks. `thrust/harness.h` is its twin.

use std::error::Error;
use std::fmt::Debug;
use std::hint::black_box;
use std::time::{Duration, Instant};

use rayon::prelude::*;

pub use crate::draw::draw;

pub type Outcome = Result<(), Box<dyn Error>>;

/// A case's name, and the function that runs it.
pub type Entry = (&'static str, fn(&Case) -> Outcome);

/// Up to this many items, the yardstick is serial code.
const MAX_SMALL: usize = 10_000;
/// Shorter calls are timed in batches, which hides the clock's own cost.
const MIN_SAMPLE: Duration = Duration::from_micros(50);
/// On a large input, so are calls as short as this, such as one search.
const MAX_BATCHED: Duration = Duration::from_micros(2);
const SAMPLES: std::ops::Range<usize> = 3..101;

/// One case at one size.
pub struct Case<'a> {
    pub name: &'a str,
    pub n: usize,
    /// An implementation is timed if its name holds one of these.
    pub impls: &'a [String],
    /// How long to go on taking samples of each.
    pub budget: Duration,
}

impl Case<'_> {
    /// The `n` items that `item` makes of their indices.
    pub fn generate<T: Send>(&self, item: impl Fn(u64) -> T + Sync) -> Vec<T> {
        (0..self.n).into_par_iter().map(|index| item(index as u64)).collect()
    }

    /// Small inputs are held against `std`, and large ones against all the other peers.
    pub fn wants(&self, implementation: &str) -> bool {
        self.impls.iter().any(|part| implementation.contains(part))
            && (implementation.starts_with("impel") || (implementation == "std") == (self.n <= MAX_SMALL))
    }

    /// Prints the median time of warm calls, and gives the last one's result, if the implementation is wanted.
    pub fn time<T>(&self, implementation: &str, mut call: impl FnMut() -> T) -> Option<T> {
        let mut result = None;
        self.sample(implementation, &mut |calls| {
            clock_results(calls, &mut result, || black_box(&mut call)())
        });
        result
    }

    /// The same for a call that consumes its input. The time that `reset` takes to restore that is left out.
    pub fn time_in_place<D: ?Sized, T>(
        &self,
        implementation: &str,
        data: &mut D,
        reset: impl Fn(&mut D),
        mut call: impl FnMut(&mut D) -> T,
    ) -> Option<T> {
        let mut result = None;
        self.sample(implementation, &mut |calls| {
            let resets = clock(calls - 1, || reset(black_box(data)));
            reset(data);
            let mut is_fresh = true;
            let both = clock_results(calls, &mut result, || {
                if !std::mem::take(&mut is_fresh) {
                    reset(black_box(data));
                }
                call(black_box(data))
            });
            both.saturating_sub(resets)
        });
        result
    }

    /// Times all the cores as they read and write so many bytes, and do nothing else.
    pub fn time_bus(&self, read: usize, written: usize) {
        const PARTS: usize = 256;
        if self.wants("bus") {
            let [from, mut to] = [read, written].map(|bytes| vec![0u64; (bytes / 8).max(PARTS)]).map(touched);
            let (from_each, to_each) = (from.len().div_ceil(PARTS), to.len().div_ceil(PARTS));
            self.time("bus", || {
                from.par_chunks(from_each).zip(to.par_chunks_mut(to_each)).for_each(|(from, to)| {
                    to.fill(from.iter().fold(0, |all, word| all ^ word));
                });
            });
        }
    }

    /// `batch` gives the time of so many calls.
    fn sample(&self, implementation: &str, batch: &mut dyn FnMut(u32) -> Duration) {
        if !self.wants(implementation) {
            return;
        }
        let (mut calls, mut samples) = (1, Vec::new());
        let is_batched = batch(1) < MIN_SAMPLE && batch(1) < MAX_BATCHED || self.n <= MAX_SMALL;
        while is_batched && batch(calls) < MIN_SAMPLE {
            calls *= 2;
        }
        let start = Instant::now();
        while samples.len() < SAMPLES.start || samples.len() < SAMPLES.end && start.elapsed() < self.budget {
            samples.push(batch(calls));
        }
        samples.sort();
        let micros = samples[samples.len() / 2].as_secs_f64() * 1e6 / f64::from(calls);
        println!("{},{implementation},{},{micros:.3}", self.name, self.n);
    }
}

/// Gives each page memory of its own.
fn touched(mut words: Vec<u64>) -> Vec<u64> {
    words.par_iter_mut().for_each(|word| *word = 1);
    words
}

fn clock(calls: u32, mut call: impl FnMut()) -> Duration {
    let start = Instant::now();
    (0..calls).for_each(|_| call());
    start.elapsed()
}

/// Keeps only the last result, as to move one can take as long as a short call.
fn clock_results<T>(calls: u32, last: &mut Option<T>, mut call: impl FnMut() -> T) -> Duration {
    let mut left = calls;
    clock(calls, || {
        let result = call();
        black_box(&result);
        left -= 1;
        if left == 0 {
            *last = Some(result);
        }
    })
}

/// Fails unless the items are those expected.
pub fn check<T: PartialEq + Debug>(found: &[T], expected: &[T]) -> Outcome {
    if found == expected {
        return Ok(());
    }
    let index = found.iter().zip(expected).take_while(|(found, expected)| found == expected).count();
    Err(format!("item {index} is {:?}, not {:?}", found.get(index), expected.get(index)).into())
}
