//! Totals weights by bin: in a table for each thread, or if those would be large, in one that is shared out by region.

use smallvec::SmallVec;

use super::room::Slots;
use super::simd::widened;
use super::spares::Spares;
use super::{Chunks, Progress, ahead, in_order};
use crate::iter::{Chain, Cursor, Sink};
use crate::memory::HostScratch;
use crate::operator::Mode;
use crate::{Device, DevicePtr, Number, Result};

/// The most entries of a thread's own table.
const MAX_ENTRIES: usize = 1 << 20;
/// Neighbouring items go to different copies of a bin, so that they do not wait for each other's sums.
const COPIES: usize = 4;
/// Up to this many bins, the copies fit the nearest cache.
const MAX_COPIED_BINS: usize = 1 << 10;
/// The copies pay if there are this many items to a bin.
const MIN_COPIED_ITEMS: usize = 64;
/// The items whose bins are worked out in one loop, which vectorises, before they are counted.
const BATCH: usize = 256;

/// Whether a histogram of `len` items buffers them.
pub(crate) fn is_tallied_by_region(len: usize, bins: usize) -> bool {
    bins > MAX_ENTRIES.min(len.max(MAX_COPIED_BINS))
}

/// Sets each item of `totals` to the sum of the weights for its index, in an `A`. All indices are within it.
/// In a count, every weight is 1.
pub(crate) fn histogram<M: Mode, W: Number, A: Number, C: Number>(
    chunks: Chunks,
    pairs: &impl Chain<M, Item = (usize, W)>,
    device: &Device,
    totals: impl Sink<Item = C>,
    is_count: bool,
) -> Result<()> {
    let bins = totals.room();
    // Each table has a sum for each bin, from the place given on.
    let set_totals = |tables: &[DevicePtr<A>]| {
        Chunks::new(bins, size_of::<A>(), chunks.sharing).merged().for_each(&|chunk| {
            let (sums, totals) = (tables[0] + chunk.start, totals);
            // SAFETY: each bin is in one chunk, and nothing else uses the tables any more.
            unsafe {
                for &table in &tables[1..] {
                    for (sum, more) in
                        (0..chunk.len).map(|bin| ((sums + bin).as_raw(), table + (chunk.start + bin)))
                    {
                        *sum = (*sum).plus(*more.as_raw());
                    }
                }
                (0..chunk.len)
                    .for_each(|bin| totals.write(chunk.start + bin, C::cast_from(*(sums + bin).as_raw())));
            }
        })
    };
    if is_tallied_by_region(chunks.len, bins) {
        let mut scratch = HostScratch::new(device);
        let sums = scratch.allocate::<A>(bins)?;
        // SAFETY: there is room for that many, and all zeros is a number's 0.
        unsafe { sums.as_raw().write_bytes(0, bins) };
        in_order(chunks, pairs, (sums, bins), HostScratch::new(device), move |bin, weight| {
            // SAFETY: the bin is in bounds, and no other thread has it.
            let sum = unsafe { &mut *(sums + bin).as_raw() };
            *sum = sum.plus(A::cast_from(weight));
        })?;
        return set_totals(&[sums]);
    }

    let copies = if bins <= MAX_COPIED_BINS && chunks.len >= MIN_COPIED_ITEMS * bins { COPIES } else { 1 };
    // The entry after the bins takes the items that are in none.
    let (tables, stride) = (Spares::new(), (bins + 1).next_multiple_of(16));
    let new_table = || vec![A::ZERO; stride * copies];
    chunks.merged().for_each(&|chunk| {
        tables.lend(new_table, |table| {
            widened(
                #[inline(always)]
                || {
                    // SAFETY: the chunk is one of this pass.
                    let (cursor, mut progress) = (unsafe { pairs.cursor(chunk) }, ahead!(pairs, chunk));
                    let (mut entries, mut weights) = (Slots::<u32, BATCH>::new(), Slots::<W, BATCH>::new());
                    let (entries, weights, table) = (entries.start(), weights.start(), table.as_mut_ptr());
                    let (is_count, bins, stride, last_copy) =
                        (is_count, bins, stride as u32, copies as u32 - 1);
                    for first in (0..chunk.len).step_by(BATCH) {
                        let len = BATCH.min(chunk.len - first);
                        progress.advance(BATCH);
                        // SAFETY: each index comes once, the batch fits its slots, and each entry is in the table.
                        unsafe {
                            for index in 0..len {
                                let (bin, weight) = cursor.item(first + index).unwrap_or((bins, W::ZERO));
                                *entries.add(index) =
                                    (bin as u32).min(bins as u32) + (index as u32 & last_copy) * stride;
                                *weights.add(index) = weight;
                            }
                            let add = |index: usize| {
                                let sum = table.add(*entries.add(index) as usize);
                                *sum = (*sum).plus(if is_count {
                                    A::ONE
                                } else {
                                    A::cast_from(*weights.add(index))
                                });
                            };
                            (0..len / 8).for_each(|eight| (0..8).for_each(|index| add(8 * eight + index)));
                            (len / 8 * 8..len).for_each(add);
                        }
                    }
                },
            );
        });
    })?;
    let mut tables = tables.into_all();
    if tables.is_empty() {
        tables.push(new_table());
    }
    let copies = tables.iter_mut().flat_map(|table| table.chunks_mut(stride));
    set_totals(&copies.map(|copy| DevicePtr::of_host(copy.as_mut_ptr())).collect::<SmallVec<[_; COPIES]>>())
}
