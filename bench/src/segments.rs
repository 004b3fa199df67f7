//! Algorithms on segments of uneven lengths.

use impel::prelude::*;

use crate::harness::{Case, Drawn, Entry, Outcome, draw};

pub const CASES: [Entry; 13] = [
    ("segmented sum f32 mean 8", |case| sum(case, 8)),
    ("segmented sum f32 mean 1000", |case| sum(case, 1000)),
    ("segmented sum f32 heavy tail", |case| sum(case, HEAVY_TAIL)),
    ("segmented scan u32 mean 8", |case| scan(case, 8)),
    ("segmented scan u32 mean 1000", |case| scan(case, 1000)),
    ("segmented dedup u32 mean 8", |case| dedup(case, 8)),
    ("segment numbers mean 8", |case| numbers(case, 8)),
    ("expand u32 mean 8", |case| expand(case, 8)),
    ("expand u32 mean 1000", |case| expand(case, 1000)),
    ("expand u32 heavy tail", |case| expand(case, HEAVY_TAIL)),
    ("segmented sort u32 mean 8", |case| sort(case, 8)),
    ("segmented sort u32 mean 1000", |case| sort(case, 1000)),
    ("segmented sort u32 heavy tail", |case| sort(case, HEAVY_TAIL)),
];

/// In place of a mean: half the segments have one item, and each power of two up to 2^20 has as many items in all.
const HEAVY_TAIL: u64 = 0;

/// The offsets of segments of `1..=2 * mean` items.
pub fn offsets(n: usize, mean: u64) -> Vec<usize> {
    let mut offsets = vec![0];
    while let Some(&end) = offsets.last().filter(|&&end| end < n) {
        let below = |modulus| draw(offsets.len() as u64 - 1, 0, modulus);
        let len = if mean == HEAVY_TAIL { (1 << 20) / (1 + below(1 << 20)) } else { 1 + below(2 * mean) };
        offsets.push(n.min(end + len as usize));
    }
    offsets
}

pub fn segments(case: &Case, offsets: &[usize]) -> impel::Result<Segments> {
    Segments::from_offsets(&case.dev.upload(offsets)?, case.n)
}

fn lengths(offsets: &[usize]) -> impl Iterator<Item = usize> {
    offsets.windows(2).map(|ends| ends[1] - ends[0])
}

/// The segment and the rank of each position.
fn places(offsets: &[usize]) -> impl Iterator<Item = (u32, u32)> {
    lengths(offsets).zip(0..).flat_map(|(len, segment)| (0..len as u32).map(move |rank| (segment, rank)))
}

fn sum(case: &Case, mean: u64) -> Outcome {
    let (input, offsets) = (f32::on_device(case.dev, case.n, f32::SEED)?, offsets(case.n, mean));
    let (segments, mut sums) =
        (segments(case, &offsets)?, DeviceVec::from_elem(case.dev, 0.0, offsets.len() - 1)?);
    case.time(|| input.iter().segments(&segments).sum().write_to(&mut sums))?;
    case.digest(sums.as_slice())?;
    case.may_differ("Repeatability");
    let mut drawn = f32::on_host(case.n, f32::SEED).map(f64::from);
    let exact = lengths(&offsets).map(|len| drawn.by_ref().take(len).sum::<f64>());
    case.check_by(sums.as_slice(), exact, |found, exact| (f64::from(found) - exact).abs() <= 1e-6 * exact)
}

fn scan(case: &Case, mean: u64) -> Outcome {
    let (input, offsets) = (u32::on_device(case.dev, case.n, 1)?, offsets(case.n, mean));
    let (segments, mut totals) = (segments(case, &offsets)?, input.try_clone()?);
    let add = op!(|a: u32, b: u32| a.wrapping_add(b));
    case.time(|| input.iter().segments(&segments).inclusive_scan(&add).write_to(&mut totals))?;
    case.digest(totals.as_slice())?;
    let expected = places(&offsets).zip(u32::on_host(case.n, 1)).scan(0u32, |total, ((_, rank), item)| {
        *total = if rank == 0 { item } else { total.wrapping_add(item) };
        Some(*total)
    });
    case.check(totals.as_slice(), expected)
}

/// Each item equals the one before it half of the time.
fn dedup(case: &Case, mean: u64) -> Outcome {
    let input = case.dev.range(0..case.n as u64).map(op!(|index| draw(index, 1, 2) as u32)).collect()?;
    let offsets = offsets(case.n, mean);
    let (segments, mut keys) = (segments(case, &offsets)?, input.try_clone()?);
    let reset = |keys: &mut DeviceVec<u32>| input.iter().collect_into_vec(keys);
    case.time_in_place(&mut keys, reset, |keys| keys.segments_mut(&segments).dedup().map(drop))?;
    case.digest(keys.as_slice())?;
    let kept = places(&offsets)
        .zip(0..)
        .filter(|&((_, rank), index)| rank == 0 || draw(index, 1, 2) != draw(index - 1, 1, 2));
    case.check(keys.as_slice(), kept.map(|(_, index)| draw(index, 1, 2) as u32))
}

fn numbers(case: &Case, mean: u64) -> Outcome {
    let offsets = offsets(case.n, mean);
    let (segments, mut numbers) = (segments(case, &offsets)?, DeviceVec::from_elem(case.dev, 0, case.n)?);
    case.time(|| segments.positions().map(op!(|(segment, _)| segment as u32)).write_to(&mut numbers))?;
    case.digest(numbers.as_slice())?;
    case.check(numbers.as_slice(), places(&offsets).map(|(segment, _)| segment))
}

/// Makes `n` items, each the sum of a value and a rank.
fn expand(case: &Case, mean: u64) -> Outcome {
    let offsets = offsets(case.n, mean);
    let counts = case.dev.upload(&Vec::from_iter(lengths(&offsets).map(|len| len as u32)))?;
    let (values, mut output) = (u32::on_device(case.dev, counts.len(), 1)?, DeviceVec::new(case.dev));
    case.time(|| {
        let pairs = values.iter().zip(&counts).expand(op!(|(_, count)| count));
        pairs.map(op!(|((value, _), rank)| value.wrapping_add(rank as u32))).collect_into_vec(&mut output)
    })?;
    case.digest(output.as_slice())?;
    let expected = places(&offsets).map(|(item, rank)| (draw(item.into(), 1, 0) as u32).wrapping_add(rank));
    case.check(output.as_slice(), expected)
}

fn sort(case: &Case, mean: u64) -> Outcome {
    let (input, offsets) = (u32::on_device(case.dev, case.n, 1)?, offsets(case.n, mean));
    let (mut keys, segments) = (input.try_clone()?, segments(case, &offsets)?);
    case.time_in_place(&mut keys, |keys| keys.copy_from(&input), |keys| keys.segments_mut(&segments).sort())?;
    case.digest(keys.as_slice())?;
    let mut drawn = u32::on_host(case.n, 1);
    let sorted = offsets.windows(2).flat_map(|ends| {
        let mut segment: Vec<_> = drawn.by_ref().take(ends[1] - ends[0]).collect();
        segment.sort_unstable();
        segment
    });
    case.check(keys.as_slice(), sorted)
}
