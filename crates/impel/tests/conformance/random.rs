//! Generators and distributions: their known values, their statistics, and the same bits on every device.

use impel::prelude::*;
use impel::random::{MinStd, Permutation, Philox};
use impel::{Error, Result};

use crate::devices::devices;
use crate::reference::assert_same;

/// Fails if equally likely outcomes have counts whose chi-squared is 5 deviations out, on either side.
#[track_caller]
pub fn assert_even(counts: &[u32]) {
    let mean = f64::from(counts.iter().sum::<u32>()) / counts.len() as f64;
    let chi_squared: f64 = counts.iter().map(|&count| (f64::from(count) - mean).powi(2) / mean).sum();
    let freedom = counts.len() as f64 - 1.0;
    assert!(
        (chi_squared - freedom).abs() < 5.0 * (2.0 * freedom).sqrt(),
        "{chi_squared} for {freedom} degrees"
    );
}

/// Every device gives the host's results for the numbers below `$count`.
macro_rules! assert_as_on_host {
    ($count:expr, |$number:ident| $draw:expr) => {
        let expected = Vec::from_iter((0..$count).map(|$number: u64| $draw));
        for dev in devices() {
            assert_same(&dev.range(0..$count).map(op!(|$number| $draw)).collect()?.to_vec()?, &expected);
        }
    };
}

#[test]
fn each_engine_has_its_known_ten_thousandth_value() -> Result<()> {
    let (mut original, mut revised, mut philox) =
        (MinStd::original(1), MinStd::new(1), Philox::new(20_111_115));
    let engines = (original, revised, philox);
    let serial =
        Vec::from_iter((0..10_000).map(|_| (original.next_value(), revised.next_value(), philox.next_u32())));
    assert_eq!(serial[9999], (1_043_618_065, 399_268_537, 1_955_073_260));
    for dev in devices() {
        let skipping = dev.range(9000..10_000u64).map(op!(|count| {
            let (mut original, mut revised, mut philox) = engines;
            original.discard(count);
            revised.discard(count);
            philox.discard(count - 7);
            philox.next_u32();
            philox.discard(6);
            (original.next_value(), revised.next_value(), philox.next_u32())
        }));
        assert_same(&skipping.collect()?.to_vec()?, &serial[9000..]);
    }
    Ok(())
}

#[test]
fn min_std_comes_round_and_never_sticks_at_zero() {
    let mut rng = MinStd::new(77);
    rng.discard(((1 << 31) - 2) << 30);
    assert_eq!(rng, MinStd::new(77));
    assert_eq!([0, (1 << 31) - 1, u32::MAX].map(MinStd::new), [MinStd::new(1); 3]);
}

#[test]
fn distributions_give_the_same_bits_on_every_device() -> Result<()> {
    assert_as_on_host!(2000, |i| {
        let mut rng = Philox::new(3).stream(i << 30);
        let integers = (rng.uniform_i32(-3..i as i32), rng.uniform_u64(5..u64::MAX / 3 * 2));
        (integers, rng.uniform_f32(-1.0..7.5).to_bits(), rng.uniform_f64(0.0..1e-300).to_bits())
    });
    assert_as_on_host!(2000, |i| {
        let mut rng = MinStd::new(i as u32 * 1_000_003);
        (rng.normal_f32(1.0, 3.0).to_bits(), rng.normal_f64(0.0, 1.0).to_bits())
    });
    assert_as_on_host!(500, |i| Permutation::new(1 << (i % 63) | i as usize, i).get(i as usize / 2));
    Ok(())
}

#[test]
fn uniform_draws_are_even_over_awkward_ranges() {
    let (mut philox, mut min_std) = (Philox::new(1), MinStd::new(1));
    let assert_uniform = |draw: &mut dyn FnMut() -> usize| {
        let mut counts = [0; 12];
        (0..12_000).for_each(|_| counts[draw()] += 1);
        assert_even(&counts);
    };
    // Without rejection, a third of these numbers would be twice as likely as the others.
    assert_uniform(&mut || philox.uniform_u32(0..3 << 30) as usize % 12);
    assert_uniform(&mut || philox.uniform_i64(i64::MIN..1 << 62).rem_euclid(12) as usize);
    assert_uniform(&mut || (min_std.uniform_i32(-5..7) + 5) as usize);
    assert_uniform(&mut || (philox.uniform_f32(-2.0..1.0) * 4.0 + 8.0) as usize);
    assert_uniform(&mut || min_std.uniform_f64(0.0..12.0) as usize);
    assert!((0..100).all(|_| philox.uniform_f32(1.0..1.0f32.next_up()) == 1.0));
}

#[test]
fn normal_draws_fall_evenly_between_the_octiles() {
    let octiles = [-1.150_349, -0.674_490, -0.318_639, 0.0, 0.318_639, 0.674_490, 1.150_349];
    let (mut rng, mut counts) = (Philox::new(2), [0; 8 * 8]);
    let eighth = |value: f64| octiles.partition_point(|&octile| octile < value);
    for _ in 0..32_000 {
        counts
            [8 * eighth(rng.normal_f32(0.0, 1.0).into()) + eighth((rng.normal_f64(5.0, 2.0) - 5.0) / 2.0)] +=
            1;
    }
    assert_even(&counts);
}

#[test]
fn a_permutation_has_each_number_once() {
    for len in (0..70).chain([255, 256, 257, 4097]) {
        let order = Permutation::new(len, len as u64);
        let mut numbers = Vec::from_iter((0..len).map(|index| order.get(index)));
        numbers.sort();
        assert_same(&numbers, &Vec::from_iter(0..len));
    }
}

#[test]
fn an_empty_range_and_an_index_past_a_permutation_are_faults() {
    let has_cause = |outcome: Result<u64>, cause| matches!(outcome, Err(Error::Fault(fault)) if fault.cause.contains(cause));
    for dev in devices() {
        let draw = op!(
            |n: u64| Philox::new(1).uniform_u64(0..n % 2) + Permutation::new(2, 1).get(n as usize) as u64
        );
        assert!(has_cause(dev.repeat(0, 1).map(&draw).sum(), "empty range"));
        assert!(has_cause(dev.repeat(3, 1).map(&draw).sum(), "past the permutation"));
    }
}
