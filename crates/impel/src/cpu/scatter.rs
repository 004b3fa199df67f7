//! Passes that take each item to the index that it names.

use std::slice;

use super::{Chunk, Chunks, Sharing};
use crate::Result;
use crate::iter::{Chain, Cursor};
use crate::memory::HostScratch;
use crate::operator::Mode;

/// How many regions the indices are cut into.
const REGIONS: usize = 128;
/// Fewer items are not worth sorting by region.
const MIN_SHARED: usize = 1 << 12;

/// Calls `place` with each index and value, from any thread.
pub(crate) fn in_any_order<M: Mode, T>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = (usize, T)>,
    place: impl Fn(usize, T) + Sync,
) -> Result<()> {
    chunks.for_each(&|chunk| pairs(chain, chunk).for_each(|(index, value)| place(index, value)))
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
    place: impl Fn(usize, T) + Sync,
) -> Result<()> {
    if chunks.sharing == Sharing::None || chunks.len < MIN_SHARED {
        return in_any_order(Chunks { sharing: Sharing::None, ..chunks }, chain, place);
    }
    let shift = len.div_ceil(REGIONS).next_power_of_two().ilog2();
    let sorted = scratch.allocate::<(usize, T)>(chunks.len)?;
    let bounds = scratch.allocate::<[u32; REGIONS + 1]>(chunks.count())?;
    chunks.for_each(&|chunk| {
        let (mut kept, mut starts) = (Vec::with_capacity(chunk.len), [0; REGIONS + 1]);
        kept.extend(pairs(chain, chunk).inspect(|(index, _)| starts[index >> shift] += 1));
        starts.iter_mut().fold(0, |start, entry| start + std::mem::replace(entry, start));
        // SAFETY: each chunk has an entry.
        unsafe { (bounds + chunk.number).as_raw().write(starts) };
        for pair in kept {
            let next = &mut starts[pair.0 >> shift];
            // SAFETY: no more were kept than the chunk has positions.
            unsafe { (sorted + (chunk.start + *next as usize)).as_raw().write(pair) };
            *next += 1;
        }
    })?;
    Chunks::singly(REGIONS, Sharing::Free).for_each(&|Chunk { number: region, .. }| {
        for number in 0..chunks.count() {
            // SAFETY: the chunk has written its bounds, and the pairs within them.
            let run = unsafe {
                let starts = &*(bounds + number).as_raw();
                let first = sorted + (number * chunks.each + starts[region] as usize);
                slice::from_raw_parts(first.as_raw(), (starts[region + 1] - starts[region]) as usize)
            };
            run.iter().for_each(|&(index, value)| place(index, value));
        }
    })
}

/// Whether a pass is long enough for each of its chunks to have a table for `len` indices.
pub(crate) fn suits_tables(chunks: Chunks, len: usize) -> bool {
    chunks.sharing != Sharing::None && len <= chunks.each / 2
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
