//! Chains run from any thread, from several at once, and from inside each other.

use std::thread;

use impel::Result;
use impel::prelude::*;
use rayon::ThreadPoolBuilder;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use crate::devices::devices;
use crate::inputs::{items, word};
use crate::reference::{assert_same, inclusive};

#[test]
fn a_vector_is_summed_on_the_thread_that_it_moved_to() -> Result<()> {
    for dev in devices() {
        let v = dev.upload(&[1u32, 2, 3])?;
        assert_eq!(thread::spawn(move || v.iter().sum()).join().unwrap()?, 6);
    }
    Ok(())
}

#[test]
fn threads_that_share_a_stream_or_a_vector_get_their_own_answers() -> Result<()> {
    let input = items(20_000, word);
    let expected = Vec::from_iter(inclusive(input.clone(), |a, b| a ^ b));
    for dev in devices() {
        let (v, side) = (dev.upload(&input)?, dev.with_new_stream()?);
        let work = |stream, len| {
            let totals = v.on(stream)?.iter().take(len).inclusive_scan(op!(|a, b| a ^ b)).collect()?;
            assert_eq!(totals.iter().sum()?, expected[..len].iter().copied().fold(0, u32::wrapping_add));
            totals.to_vec().map(|totals| assert_same(&totals, &expected[..len]))
        };
        thread::scope(|scope| {
            for (stream, len) in [(&dev, 20_000), (&dev, 17_001), (&side, 19_002), (&side, 3)] {
                scope.spawn(move || (0..3).try_for_each(|_| work(stream, len)).unwrap());
            }
        });
    }
    Ok(())
}

#[test]
fn a_scan_s_closure_may_run_chains_of_its_own_in_the_user_s_pool() {
    let (pool, ones) = (ThreadPoolBuilder::new().num_threads(3).build().unwrap(), vec![1usize; 3000]);
    let totals = pool.install(|| {
        let inner = |(i, one)| {
            assert!(pool.current_thread_index().is_some());
            if i % 100 == 0 { ones.par().inclusive_scan(|a, b| a + b).min().unwrap().unwrap() } else { one }
        };
        ones.par().enumerate().map(inner).inclusive_scan(|a, b| a + b).collect()
    });
    assert_same(&totals.unwrap(), &Vec::from_iter(1..=3000));
}

/// A thread that waits inside such a closure takes other jobs meanwhile, and may be offered the pass's own.
#[test]
fn a_scan_s_closure_may_wait_in_rayon() {
    let (pool, indices) =
        (ThreadPoolBuilder::new().num_threads(12).build().unwrap(), Vec::from_iter(0..6144));
    let fan_out = || (0..16).into_par_iter().for_each(|_| thread::yield_now());
    for _ in 0..40 {
        let checked = indices.par().map(|i| if i % 512 == 0 { (fan_out(), i).1 } else { i });
        assert_same(&pool.install(|| checked.inclusive_scan(usize::max).collect()).unwrap(), &indices);
    }
}
