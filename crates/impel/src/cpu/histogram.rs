//! Totals weights by bin: in a table for each thread, or if those would be large, in one that is shared out by region.

use std::hint::select_unpredictable;
use std::iter::zip;
use std::slice;

use smallvec::SmallVec;

use super::room::Slots;
use super::simd::widened_over;
use super::spares::Spares;
use super::{Chunk, Chunks, Progress, Sharing, ahead, in_order};
use crate::iter::{Chain, Column, Cursor, Sink};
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

/// Sets each item of `totals` to the sum of the weights for its index, in an `A`. In a count, every weight is 1.
///
/// `located` has each item's index, whether that is within `totals`, and its weight. `pairs` has those that are.
pub(crate) fn histogram<M: Mode, W: Number, A: Number, C: Number>(
    chunks: Chunks,
    (located, pairs): (&impl Chain<M, Item = ((usize, bool), W)>, &impl Chain<M, Item = (usize, W)>),
    device: &Device,
    totals: impl Sink<Item = C>,
    is_count: bool,
) -> Result<()> {
    let bins = totals.room();
    if is_tallied_by_region(chunks.len, bins) {
        let mut scratch = HostScratch::new(device);
        let sums = scratch.allocate::<A>(bins)?;
        // SAFETY: there is room for that many, and all zeros is a number's 0.
        unsafe { sums.as_raw().write_bytes(0, bins) };
        in_order(chunks, pairs, Column::of_host(sums.as_raw(), bins), move |bin, weight| {
            // SAFETY: the bin is in bounds, and no other thread has it.
            let sum = unsafe { &mut *(sums + bin).as_raw() };
            *sum = sum.plus(A::cast_from(weight));
        })?;
        // SAFETY: nothing else uses the sums any more.
        return unsafe { add_up(&[sums], totals, chunks.sharing) };
    }

    let copies = if bins <= MAX_COPIED_BINS && chunks.len >= MIN_COPIED_ITEMS * bins { COPIES } else { 1 };
    let (tables, stride) = (Spares::new(), (bins + 1).next_multiple_of(16));
    let new_table = || vec![A::ZERO; stride * copies];
    chunks.merged().for_each(&|chunk| {
        tables.lend(new_table, |table| {
            let step = if copies == 1 { 0 } else { stride as u32 };
            let table = Table { sums: table.as_mut_ptr(), bins: bins as u32, step, is_count };
            // SAFETY: the chunk is one of this pass, and the table is this thread's.
            widened_over(
                located,
                #[inline(always)]
                |located| unsafe { table.add(located, chunk) },
            );
        });
    })?;
    let mut tables = tables.into_all();
    if tables.is_empty() {
        tables.push(new_table());
    }
    let copies = tables.iter_mut().flat_map(|table| table.chunks_mut(stride));
    let copies: SmallVec<[_; COPIES]> = copies.map(|copy| DevicePtr::of_host(copy.as_mut_ptr())).collect();
    // SAFETY: each copy has every bin, and nothing else uses them any more.
    unsafe { add_up(&copies, totals, chunks.sharing) }
}

/// One thread's sums. The entry after the bins of each copy takes the items that are in none.
#[derive(Clone, Copy)]
struct Table<A> {
    sums: *mut A,
    bins: u32,
    /// How far each copy is from the one before. It is 0 if there is only one.
    step: u32,
    is_count: bool,
}

impl<A: Number> Table<A> {
    /// # Safety
    /// The chunk is one of the chain's, and no other thread uses the table.
    #[inline(always)]
    unsafe fn add<M: Mode, W: Number>(
        self,
        located: &impl Chain<M, Item = ((usize, bool), W)>,
        chunk: Chunk<'_>,
    ) {
        // SAFETY: the caller's promise is passed on.
        let (cursor, mut progress) = (unsafe { located.cursor(chunk) }, ahead!(located, chunk));
        let (mut entries, mut weights) = (Slots::<u32, BATCH>::new(), Slots::<W, BATCH>::new());
        let (entries, weights) = (entries.start(), weights.start());
        for first in (0..chunk.len).step_by(BATCH) {
            let len = BATCH.min(chunk.len - first);
            progress.advance(BATCH);
            // SAFETY: each index comes once, the batch fits its slots, and each entry is in the table.
            unsafe {
                for index in 0..len {
                    let ((bin, is_inside), weight) =
                        cursor.item(first + index).unwrap_or(((0, false), W::ZERO));
                    let entry = select_unpredictable(is_inside, (bin as u32).min(self.bins), self.bins);
                    *entries.add(index) = entry + index as u32 % COPIES as u32 * self.step;
                    *weights.add(index) = weight;
                }
                count(
                    self.sums,
                    slice::from_raw_parts(entries, len),
                    (!self.is_count).then(|| slice::from_raw_parts(weights, len)),
                );
            }
        }
    }
}

/// Adds to each entry its weight, or else 1.
///
/// # Safety
/// The entries are inside the sums, which no other thread uses.
#[inline(never)]
unsafe fn count<W: Number, A: Number>(sums: *mut A, entries: &[u32], weights: Option<&[W]>) {
    // SAFETY: the caller's promise is passed on.
    let add =
        |entry: u32, weight| unsafe { *sums.add(entry as usize) = (*sums.add(entry as usize)).plus(weight) };
    match weights {
        Some(weights) => zip(entries, weights).for_each(|(&entry, &weight)| add(entry, A::cast_from(weight))),
        None => entries.iter().for_each(|&entry| add(entry, A::ONE)),
    }
}

/// Sets each of the `totals` to the sum of its bin in all the tables.
///
/// # Safety
/// Each table has every bin, and is this call's alone.
unsafe fn add_up<A: Number, C: Number>(
    tables: &[DevicePtr<A>],
    totals: impl Sink<Item = C>,
    sharing: Sharing,
) -> Result<()> {
    Chunks::new(totals.room(), size_of::<A>(), sharing).merged().for_each(&|Chunk { start, len, .. }| {
        // SAFETY: each bin is in one chunk.
        let part =
            |&table: &DevicePtr<A>| unsafe { slice::from_raw_parts_mut((table + start).as_raw(), len) };
        let (sums, totals) = (part(&tables[0]), totals);
        for more in tables[1..].iter().map(part) {
            zip(&mut *sums, more).for_each(|(sum, more)| *sum = sum.plus(*more));
        }
        for (index, &sum) in sums.iter().enumerate() {
            // SAFETY: as above.
            unsafe { totals.write(start + index, C::cast_from(sum)) };
        }
    })
}
