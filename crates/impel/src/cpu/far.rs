//! Reaches a table that is too large for the caches, at indices that may be anywhere in it.

use super::{Chunk, wide};

/// In a smaller table, the core keeps enough loads under way by itself.
const MIN_FAR_BYTES: usize = 16 << 20;
/// So many indices are prefetched before the first is used, if they fit in so many bytes with their values.
const BATCH: usize = 256;
const BATCH_BYTES: usize = 16 << 10;
/// Indices that mostly move on by no more than this are left to the processor's own prefetching.
const NEAR: usize = 64;
/// So many of a batch's moves tell that.
const SAMPLE: usize = 8;
const UNROLLED: usize = 4;

/// Whether a table of `len` such items is worth prefetching.
#[inline(always)]
pub(crate) fn is_far<T>(len: usize) -> bool {
    len.saturating_mul(size_of::<T>()) >= MIN_FAR_BYTES
}

/// How many of a table's `len` items to prefetch for the one at `index`. One that may straddle two lines counts double.
#[inline(always)]
pub(crate) fn span<T>(index: usize, len: usize) -> usize {
    if matches!(size_of::<T>(), 33..64) { (len - index).min(2) } else { 1 }
}

/// Calls `pair` once with each position in the chunk, and `reach` with each index and value that it gives, in order.
/// For as long as the indices are scattered, `prefetch` is told of each well before that. The result is whether they were
/// found to be so to the end.
#[inline(always)]
pub(crate) fn visit<T: Copy>(
    chunk: Chunk<'_>,
    pair: impl Fn(usize) -> Option<(usize, T)>,
    prefetch: Option<impl Fn(usize)>,
    reach: impl Fn(usize, T),
) -> bool {
    let (mut done, mut is_scattered) = (0, prefetch.is_some());
    if let Some(prefetch) = prefetch {
        let most = (BATCH_BYTES / size_of::<(usize, T)>()).clamp(2, BATCH);
        let slots = chunk.room::<(usize, T)>(most);
        while is_scattered && done < chunk.len {
            let (end, mut count) = (chunk.len.min(done + most), 0);
            for position in done..end {
                let Some((index, value)) = pair(position) else { continue };
                prefetch(index);
                // SAFETY: a batch has no more pairs than there are slots.
                unsafe { slots.at(count).write((index, wide::unpacked(value))) };
                count += 1;
            }
            // SAFETY: that many have been written.
            let batch = unsafe { std::slice::from_raw_parts(slots.at(0), count) };
            batch.iter().for_each(|&(index, value)| reach(index, value));
            let moves = batch.windows(2).take(SAMPLE);
            is_scattered =
                2 * moves.clone().filter(|both| both[0].0.abs_diff(both[1].0) > NEAR).count() >= moves.len();
            done = end;
        }
    }
    let step = |position| {
        if let Some((index, value)) = pair(position) {
            reach(index, wide::unpacked(value));
        }
    };
    // The compiler unrolls no loop that may fault. So short a one runs at half speed if it straddles two lines of code.
    while const { size_of::<T>() <= size_of::<u64>() } && chunk.len - done >= UNROLLED {
        (0..UNROLLED).for_each(|offset| step(done + offset));
        done += UNROLLED;
    }
    (done..chunk.len).for_each(step);
    is_scattered
}
