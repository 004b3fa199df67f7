//! Finds a chain's first item, and starts no chunk after one that has a hit.

use std::ops::ControlFlow;
use std::slice;
use std::sync::Mutex;

use super::flags::first_set;
use super::room::Slots;
use super::simd::{has_masks, widened_over};
use super::wide::MAX_NARROW_BYTES;
use super::{Ahead, Chunk, Chunks, Progress, as_one_chunk, offer};
use crate::iter::{Chain, Cursor};
use crate::operator::Mode;
use crate::{Result, lock};

/// A loop over so many positions has no exit, and so vectorises.
const BATCH: usize = 256;
/// Fewer items are likely to be in the cache.
const MIN_PREFETCHED_ITEMS: usize = 1 << 19;

/// The first item, and its position.
#[inline(always)]
pub(crate) fn first<M: Mode, T: Copy + Send>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = T>,
) -> Result<Option<(usize, T)>> {
    let is_long = chunks.len >= MIN_PREFETCHED_ITEMS;
    let first_in = |chunk: Chunk<'_>| {
        widened_over(
            chain,
            #[inline(always)]
            |chain| {
                let prefetch = |first, count| chain.prefetch(first, count);
                let mut progress = match is_long {
                    true => Ahead::new(&chunk, prefetch).within_chunk(),
                    false => Ahead::over(0..0, prefetch),
                };
                // SAFETY: the chunk is one of this pass.
                let (index, item) =
                    unsafe { first_of(chain.cursor(chunk), chunk.len, chain.widest_read(), &mut progress) }?;
                Some((chunk.start + index, item))
            },
        )
    };
    match chunks.merged() {
        chunks if chunks.len > 0 && chunks.is_whole() => as_one_chunk(chunks.len, first_in),
        chunks => earliest(chunks, &first_in),
    }
}

/// # Safety
/// The cursor has `len` positions, none of which has been asked for.
#[inline(always)]
unsafe fn first_of<T: Copy>(
    cursor: impl Cursor<T>,
    len: usize,
    widest_read: usize,
    progress: &mut impl Progress,
) -> Option<(usize, T)> {
    // SAFETY: each position is asked for once, and a batch fits its slots.
    unsafe {
        if const { size_of::<T>() > size_of::<u64>() } || widest_read > MAX_NARROW_BYTES {
            for index in 0..len {
                if let Some(item) = cursor.item(index) {
                    return Some((index, item));
                }
            }
        } else {
            let (mut items, mut flags) = (Slots::<T, BATCH>::new(), Slots::<bool, BATCH>::new());
            // Making a byte of each 8-byte lane can take longer than the test, so that waits until there is a hit.
            let (mut masks, is_wide) =
                (Slots::<u64, BATCH>::new(), widest_read == size_of::<u64>() && !has_masks());
            let (items, flags, masks) = (items.start(), flags.start(), masks.start());
            for first in (0..len).step_by(BATCH) {
                let (len, mut has_hit, mut any_mask) = (BATCH.min(len - first), false, 0);
                progress.advance(BATCH);
                for index in 0..len {
                    let is_hit = offer(cursor.item(first + index), items.add(index));
                    if is_wide {
                        *masks.add(index) = u64::from(is_hit).wrapping_neg();
                        any_mask |= *masks.add(index);
                    } else {
                        *flags.add(index) = is_hit;
                        has_hit |= is_hit;
                    }
                }
                if any_mask != 0 {
                    (0..len).for_each(|index| *flags.add(index) = *masks.add(index) != 0);
                }
                if has_hit || any_mask != 0 {
                    let index = first_set(slice::from_raw_parts(flags, len))?;
                    return Some((first + index, *items.add(index)));
                }
            }
        }
    }
    None
}

#[inline(never)]
fn earliest<T: Copy + Send>(
    chunks: Chunks,
    first_in: &(dyn Fn(Chunk<'_>) -> Option<(usize, T)> + Sync),
) -> Result<Option<(usize, T)>> {
    let earliest = Mutex::new(None::<(usize, T)>);
    chunks.until_break(&|chunk| {
        let Some(hit) = first_in(chunk) else { return ControlFlow::Continue(()) };
        let mut earliest = lock(&earliest);
        *earliest = earliest.filter(|earlier| earlier.0 < hit.0).or(Some(hit));
        ControlFlow::Break(())
    })?;
    Ok(earliest.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner))
}
