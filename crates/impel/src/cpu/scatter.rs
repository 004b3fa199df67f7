//! Passes that take each item to the index that it names.

use std::slice;

use super::starts::counts_to_starts;
use super::{Chunk, Chunks, Sharing, prefetch};
use crate::Result;
use crate::iter::{Chain, Cursor};
use crate::memory::HostScratch;
use crate::operator::Mode;

/// How many regions the indices are cut into.
const REGIONS: usize = 128;
/// Fewer items are not worth sorting by region.
const MIN_SHARED: usize = 1 << 14;

/// Calls `place` with each index and value, from any thread.
pub(crate) fn in_any_order<M: Mode, T>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = (usize, T)>,
    place: impl Fn(usize, T) + Copy + Sync,
) -> Result<()> {
    chunks.merged().for_each(&|chunk| {
        pairs(chain, chunk).for_each(move |(index, value)| place(index, value));
    })
}

/// Calls `place` with each index, all of which are below `len`, and its value. The calls with one index come one after
/// another, in the chain's order.
///
/// Each chunk sorts its items by region, and then one thread takes each region through all the chunks.
pub(crate) fn in_order<M: Mode, T: Copy>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = (usize, T)>,
    len: usize,
    mut scratch: HostScratch<'_>,
    place: impl Fn(usize, T) + Copy + Sync,
) -> Result<()> {
    let shift = len.div_ceil(REGIONS).next_power_of_two().ilog2();
    if chunks.sharing == Sharing::None || chunks.len < MIN_SHARED || shift > u32::BITS {
        return in_any_order(chunks.alone(), chain, place);
    }
    // Each has its index within its region.
    let sorted = scratch.allocate::<(u32, T)>(chunks.len)?;
    let bounds = scratch.allocate::<[u32; REGIONS + 1]>(chunks.count())?;
    chunks.for_each(&|chunk| {
        let (kept, regions) = (chunk.room::<(u32, T)>(chunk.len), chunk.room::<u8>(chunk.len));
        let (mut count, mut starts, shift) = (0, [0u32; REGIONS + 1], shift);
        // SAFETY: no more are kept than the chunk has positions, and each chunk has its part of both arrays.
        unsafe {
            for (index, value) in pairs(chain, chunk) {
                let region = (index >> shift) % REGIONS;
                (*kept.at(count), *regions.at(count)) =
                    (((index - (region << shift)) as u32, value), region as u8);
                (starts[region], count) = (starts[region] + 1, count + 1);
            }
            counts_to_starts(&mut starts);
            (bounds + chunk.number).as_raw().write(starts);
            // Sorted in the cache, they go to memory as one stream.
            let ordered = chunk.room::<(u32, T)>(count);
            for index in 0..count {
                let next = &mut starts[usize::from(*regions.at(index)) % REGIONS];
                (*ordered.at(*next as usize), *next) = (*kept.at(index), *next + 1);
            }
            (sorted + chunk.start).as_raw().copy_from_nonoverlapping(ordered.at(0), count);
        }
    })?;
    Chunks::singly(REGIONS, Sharing::Free).for_each(&|Chunk { number: region, .. }| {
        let (first, place) = (region << shift, place);
        // SAFETY: the chunk has written its bounds, and the pairs within them.
        let run = |number: usize| unsafe {
            let starts = &*(bounds + number).as_raw();
            let first = sorted + (number * chunks.each + starts[region] as usize);
            slice::from_raw_parts(first.as_raw(), (starts[region + 1] - starts[region]) as usize)
        };
        for number in 0..chunks.count() {
            if let Some(later) = (number + 2 < chunks.count()).then(|| run(number + 2)) {
                prefetch((bounds + (number + 8)).as_raw().cast::<u32>().wrapping_add(region), 1);
                prefetch(later.as_ptr(), later.len().min(2048 / size_of::<(u32, T)>()));
            }
            run(number).iter().for_each(|&(index, value)| place(first + index as usize, value));
        }
    })
}

/// Whether a pass is long enough for each of its chunks to have a table for `len` indices.
pub(crate) fn suits_tables(chunks: Chunks, len: usize) -> bool {
    chunks.sharing != Sharing::None && chunks.len >= MIN_SHARED && len <= chunks.each / 2
}

/// As [`in_order`], but first each chunk combines the values that it has for an index.
pub(crate) fn through_tables<M: Mode, T: Copy>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = (usize, T)>,
    len: usize,
    mut scratch: HostScratch<'_>,
    combine: impl Fn(T, T) -> T + Sync,
    place: impl Fn(usize, T) + Sync,
) -> Result<()> {
    let tables = scratch.allocate::<Option<T>>(chunks.count() * len)?;
    let entry = move |chunk: usize, index: usize| (tables + (chunk * len + index)).as_raw();
    chunks.for_each(&|chunk| {
        // SAFETY: the table is this chunk's, and is filled before it is borrowed.
        let table = unsafe {
            (0..len).for_each(|index| entry(chunk.number, index).write(None));
            slice::from_raw_parts_mut(entry(chunk.number, 0), len)
        };
        for (index, value) in pairs(chain, chunk) {
            table[index] = Some(table[index].map_or(value, |total| combine(total, value)));
        }
    })?;
    Chunks::new(len, 0, Sharing::Free).for_each(&|indices| {
        for number in 0..chunks.count() {
            for index in indices.start..indices.start + indices.len {
                // SAFETY: every chunk has filled its table.
                unsafe { entry(number, index).read() }.into_iter().for_each(|total| place(index, total));
            }
        }
    })
}

/// The items of a chunk of the pass.
#[inline(always)]
fn pairs<M: Mode, C: Chain<M>>(chain: &C, chunk: Chunk<'_>) -> impl Iterator<Item = C::Item> {
    // SAFETY: the chunk is one of this pass.
    let cursor = unsafe { chain.cursor(chunk) };
    // SAFETY: each index comes once.
    (0..chunk.len).filter_map(move |index| unsafe { cursor.item(index) })
}
