//! Algorithms on segments of uneven lengths.

use impel::prelude::*;

use crate::harness::{Case, Drawn, Entry, Outcome, draw};

pub const CASES: [Entry; 3] = [
    ("segmented sort u32 mean 8", |case| sort(case, 8)),
    ("segmented sort u32 mean 1000", |case| sort(case, 1000)),
    ("segmented sort u32 heavy tail", |case| sort(case, HEAVY_TAIL)),
];

/// In place of a mean: half the segments have one item, and each power of two up to 2^20 has as many items in all.
const HEAVY_TAIL: u64 = 0;

/// The offsets of segments of `1..=2 * mean` items.
fn offsets(n: usize, mean: u64) -> Vec<usize> {
    let mut offsets = vec![0];
    while let Some(&end) = offsets.last().filter(|&&end| end < n) {
        let below = |modulus| draw(offsets.len() as u64 - 1, 0, modulus);
        let len = if mean == HEAVY_TAIL { (1 << 20) / (1 + below(1 << 20)) } else { 1 + below(2 * mean) };
        offsets.push(n.min(end + len as usize));
    }
    offsets
}

fn sort(case: &Case, mean: u64) -> Outcome {
    let (input, offsets) = (u32::on_device(case.dev, case.n, 1)?, offsets(case.n, mean));
    let (mut keys, segments) =
        (input.try_clone()?, Segments::from_offsets(&case.dev.upload(&offsets)?, case.n)?);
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
