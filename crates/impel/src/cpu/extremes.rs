//! Finds the first of a chain's least or greatest items, with their positions.
//!
//! Few items displace the best so far. So a loop with no branch tests a batch at a time, and vectorises.

use std::array;
use std::hint::cold_path;

use super::ranked::{closed_up, with_room};
use super::reduce::total_by_chunks;
use super::room::Slots;
use super::simd::widened_over;
use super::{Chunk, Chunks};
use crate::Result;
use crate::iter::Chain;
use crate::operator::Mode;

const BATCH: usize = 64;

/// `displaces(end, best, later)` says whether an item is further towards one of the `N` ends than an earlier one.
#[inline(always)]
pub(crate) fn extremes<M: Mode, C: Chain<M, Item = T>, T: Copy + Send + Sync, const N: usize>(
    chunks: Chunks,
    chain: &C,
    displaces: &(impl Fn(usize, T, T) -> bool + Sync),
) -> Result<Option<[(usize, T); N]>> {
    let of_chunk = |chunk: Chunk<'_>| {
        widened_over(
            chain,
            #[inline(always)]
            |chain| {
                // SAFETY: the chunk is one of this pass, and each position is asked for once.
                unsafe {
                    let (cursor, start) = (closed_up(chain, chunk), chunk.start);
                    if const { size_of::<T>() > 8 } {
                        let mut items =
                            (0..cursor.len()).filter_map(|index| Some((start + index, cursor.item(index)?)));
                        let mut best = [items.next()?; N];
                        for entrant in items {
                            admit(&mut best, entrant, displaces);
                        }
                        return Some(best);
                    }
                    let (mut slots, mut found) = (Slots::<T, BATCH>::new(), None);
                    for first in (0..cursor.len()).step_by(BATCH) {
                        let (len, slots) = (BATCH.min(cursor.len() - first), slots.start());
                        let items =
                            chain.as_host_slice().map(|slice| slice.add(start + first)).unwrap_or_else(
                                #[inline(always)]
                                || {
                                    for index in 0..len {
                                        *slots.add(index) =
                                            cursor.item(first + index).expect("the chain has no gaps");
                                    }
                                    slots
                                },
                            );
                        let (mut best, mut has_news) = (found.unwrap_or([(start, *items); N]), false);
                        for index in 0..len {
                            for (end, best) in best.iter().enumerate() {
                                has_news |= displaces(end, best.1, *items.add(index));
                            }
                        }
                        if has_news {
                            for index in 0..len {
                                admit(&mut best, (start + first + index, *items.add(index)), displaces);
                            }
                        }
                        found = Some(best);
                    }
                    found
                }
            },
        )
    };
    let combine = |earlier: [(usize, T); N], later: [(usize, T); N]| {
        array::from_fn(
            |end| if displaces(end, earlier[end].1, later[end].1) { later[end] } else { earlier[end] },
        )
    };
    total_by_chunks(with_room::<M, C>(chunks).merged(), chain.runner(), of_chunk, &combine)
}

#[inline(always)]
fn admit<T: Copy, const N: usize>(
    best: &mut [(usize, T); N],
    entrant: (usize, T),
    displaces: &impl Fn(usize, T, T) -> bool,
) {
    for (end, best) in best.iter_mut().enumerate() {
        if displaces(end, best.1, entrant.1) {
            cold_path();
            *best = entrant;
        }
    }
}
