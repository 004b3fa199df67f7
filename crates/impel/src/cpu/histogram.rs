//! Totals weights by bin: in a table for each thread, or if those would be large, in one that is shared out by region.

use super::spares::Spares;
use super::{Chunks, in_order};
use crate::iter::{Chain, Cursor, Sink};
use crate::memory::HostScratch;
use crate::operator::Mode;
use crate::{Device, Number, Result};

/// The most entries of a thread's own table.
const MAX_ENTRIES: usize = 1 << 20;
/// Neighbouring items go to different copies of a bin, so that they do not wait for each other's sums.
const COPIES: usize = 4;
/// Up to this many bins, the copies fit the nearest cache.
const MAX_COPIED_BINS: usize = 1 << 10;

/// Whether a histogram of `len` items buffers them.
pub(crate) fn is_tallied_by_region(len: usize, bins: usize) -> bool {
    bins > MAX_ENTRIES.min(len.max(MAX_COPIED_BINS))
}

/// Sets each item of `totals` to the sum of the weights for its index, in an `A`. All indices are within it.
pub(crate) fn histogram<M: Mode, W: Number, A: Number, C: Number>(
    chunks: Chunks,
    pairs: &impl Chain<M, Item = (usize, W)>,
    device: &Device,
    totals: impl Sink<Item = C>,
) -> Result<()> {
    let bins = totals.room();
    let set_totals = |total: &(dyn Fn(usize) -> A + Sync)| {
        Chunks::new(bins, 0, chunks.sharing).for_each(&|chunk| {
            for bin in chunk.start..chunk.start + chunk.len {
                // SAFETY: each bin is in one chunk.
                unsafe { totals.write(bin, C::cast_from(total(bin))) };
            }
        })
    };
    if is_tallied_by_region(chunks.len, bins) {
        let mut scratch = HostScratch::new(device);
        let sums = scratch.allocate::<A>(bins)?;
        // SAFETY: there is room for that many, and all zeros is a number's 0.
        unsafe { sums.as_raw().write_bytes(0, bins) };
        in_order(chunks, pairs, bins, HostScratch::new(device), |bin, weight| {
            // SAFETY: the bin is in bounds, and no other thread has it.
            let sum = unsafe { &mut *(sums + bin).as_raw() };
            *sum = sum.plus(A::cast_from(weight));
        })?;
        // SAFETY: the bin is in bounds, and nothing writes the sums any more.
        return set_totals(&|bin| unsafe { (sums + bin).as_raw().read() });
    }

    let (tables, copies) = (Spares::new(), if bins <= MAX_COPIED_BINS { COPIES } else { 1 });
    chunks.for_each(&|chunk| {
        // SAFETY: the chunk is one of this pass.
        let (cursor, copies) = (unsafe { pairs.cursor(chunk) }, copies);
        tables.lend(
            || vec![A::ZERO; bins * copies],
            |table| {
                let table = table.as_mut_slice();
                for index in 0..chunk.len {
                    // SAFETY: each index comes once.
                    if let Some((bin, weight)) = unsafe { cursor.item(index) } {
                        let sum = &mut table[bin * copies + (index & (copies - 1))];
                        *sum = sum.plus(A::cast_from(weight));
                    }
                }
            },
        );
    })?;
    let tables = tables.into_all();
    set_totals(&|bin| {
        tables
            .iter()
            .flat_map(|table| &table[bin * copies..][..copies])
            .fold(A::ZERO, |all, &sum| all.plus(sum))
    })
}
