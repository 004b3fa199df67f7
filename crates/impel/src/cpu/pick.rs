//! Finds a chain's first item, and starts no chunk after one that has a hit.

use std::ops::ControlFlow;
use std::slice;
use std::sync::Mutex;

use super::flags::first_set;
use super::room::Slots;
use super::simd::widened_over;
use super::{Chunk, Chunks, Progress, ahead, as_one_chunk, offer};
use crate::iter::{Chain, Cursor};
use crate::operator::Mode;
use crate::{Result, lock};

/// A loop over so many positions, or so many bytes of items, has no exit, and so vectorises.
const BATCH: usize = 256;
const BATCH_BYTES: usize = 2048;

/// The first item, and its position.
#[inline(always)]
pub(crate) fn first<M: Mode, T: Copy + Send>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = T>,
) -> Result<Option<(usize, T)>> {
    let first_in = |chunk: Chunk<'_>| {
        widened_over(
            chain,
            #[inline(always)]
            |chain| {
                let most = const { BATCH_BYTES / (size_of::<T>() | 1) }.clamp(1, BATCH);
                // SAFETY: the chunk is one of this pass.
                let (cursor, mut progress) = (unsafe { chain.cursor(chunk) }, ahead!(chain, chunk));
                let (items, mut flags) = (chunk.room::<T>(most), Slots::<bool, BATCH>::new());
                for first in (0..chunk.len).step_by(most) {
                    let (len, flags, mut has_hit) = (most.min(chunk.len - first), flags.start(), false);
                    progress.advance(most);
                    // SAFETY: each position is asked for once, and the batch fits both rooms.
                    unsafe {
                        for index in 0..len {
                            let is_hit = offer(cursor.item(first + index), items.at(index));
                            *flags.add(index) = is_hit;
                            has_hit |= is_hit;
                        }
                        if has_hit {
                            let index = first_set(slice::from_raw_parts(flags, len))?;
                            return Some((chunk.start + first + index, *items.at(index)));
                        }
                    }
                }
                None
            },
        )
    };
    match chunks.merged() {
        chunks if chunks.len > 0 && chunks.is_whole() => as_one_chunk(chunks.len, first_in),
        chunks => earliest(chunks, &first_in),
    }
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
