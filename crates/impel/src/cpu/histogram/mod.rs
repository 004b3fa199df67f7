//! Totals weights by bin: in a table for each thread, or if those would be large, in one that is shared out by region.
//!
//! An `f32` would stop growing after 2^24 equal weights, so sums of floats are made in an `f64`.

mod bytes;
mod scale;
#[cfg(target_arch = "x86_64")]
mod sieve;
mod tables;

use std::mem::MaybeUninit;
use std::slice;

use self::bytes::{MIN_BYTES, count_bytes};
pub(crate) use self::scale::Scale;
use self::tables::{MIN_ITEMS, Tally, add_up};
use super::room::Slots;
use super::simd::widened_over;
use super::{Chunk, Chunks, Progress, ahead, in_order, offer};
use crate::iter::{Chain, Column, Cursor};
use crate::memory::HostScratch;
use crate::operator::Mode;
use crate::{Device, DevicePtr, Number, Result};

/// The most entries of a thread's own table of weights. One of counts has a byte for each, and so 8 times as many.
const MAX_ENTRIES: usize = 1 << 20;
/// The items whose bins are worked out in one loop, which vectorises, before they are counted.
const BATCH: usize = 512;

/// Writes each key's bin, or the number after the last if it is in none.
type Locate<'a, T> = dyn Fn(&[T], &mut [MaybeUninit<u32>]) + Sync + 'a;

/// Whether a histogram of `len` items buffers them.
#[inline]
pub(crate) fn is_tallied_by_region(len: usize, bins: usize, is_count: bool) -> bool {
    bins > if is_count { 8 * MAX_ENTRIES } else { MAX_ENTRIES } || len >= MIN_ITEMS && bins > len
}

/// Sets each of the `totals` to the sum of the weights in its bin. `split` gives an item's key and weight.
///
/// # Safety
/// `T` is a [`Key`](crate::Key), and `locate` writes all its slots. In a count, each item is its own key.
#[inline]
pub(crate) unsafe fn tally<const IS_COUNT: bool, M: Mode, I, T, W: Number, C: Number>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = I>,
    split: impl Fn(I) -> (T, W) + Sync,
    locate: &Locate<'_, T>,
    totals: &mut [MaybeUninit<C>],
) -> Result<()> {
    let own_keys = || chain.as_host_slice().filter(|_| IS_COUNT).map(<*const I>::cast::<T>);
    if const { IS_COUNT && size_of::<T>() == 1 }
        && let (Some(keys), MIN_BYTES..) = (own_keys(), chunks.len)
    {
        // SAFETY: the caller's promise is passed on, and the chain is those keys.
        return unsafe {
            count_bytes(slice::from_raw_parts(keys, chunks.len), chunks.sharing, locate, totals)
        };
    }
    let read = |chunk: Chunk<'_>, add: &mut dyn FnMut(&[u32], &[W])| {
        let (mut bins, mut progress) = ([MaybeUninit::uninit(); BATCH], ahead!(chain, chunk));
        let mut place = |keys: &[T], weights: &[W]| {
            progress.advance(BATCH / 2);
            locate(keys, &mut bins[..keys.len()]);
            progress.advance(BATCH / 2);
            // SAFETY: `locate` has written them.
            add(unsafe { bins[..keys.len()].assume_init_ref() }, weights);
        };
        // SAFETY: the chunk is one of this pass.
        unsafe {
            match own_keys() {
                Some(keys) => slice::from_raw_parts(keys.add(chunk.start), chunk.len)
                    .chunks(BATCH)
                    .for_each(|keys| place(keys, &[])),
                None => in_batches::<IS_COUNT, M, _, T, W>(chain, chunk, &split, &mut place),
            }
        }
    };
    let tally = Tally { chunks: chunks.merged().in_any_order(), read: &read };
    if const { IS_COUNT } {
        tally.count(totals)
    } else if const { C::IS_EXACT } {
        tally.weigh::<C, C>(totals)
    } else {
        tally.weigh::<f64, C>(totals)
    }
}

/// Gives `place` the chunk's keys and weights, a batch at a time.
///
/// # Safety
/// The chunk is one of the chain's pass.
#[inline(always)]
unsafe fn in_batches<const IS_COUNT: bool, M: Mode, C: Chain<M>, T, W>(
    chain: &C,
    chunk: Chunk<'_>,
    split: impl Fn(C::Item) -> (T, W),
    place: &mut dyn FnMut(&[T], &[W]),
) {
    widened_over(
        chain,
        #[inline(always)]
        |chain| {
            let (keys, mut weights) = (chunk.room::<T>(BATCH.min(chunk.len)).at(0), Slots::<W, BATCH>::new());
            // SAFETY: each index comes once, and the batch fits its slots.
            unsafe {
                let (cursor, weights) = (chain.cursor(chunk), weights.start());
                for first in (0..chunk.len).step_by(BATCH) {
                    let mut len = 0;
                    for index in first..chunk.len.min(first + BATCH) {
                        let (key, weight) = cursor.item(index).map(&split).unzip();
                        offer(weight.filter(|_| !IS_COUNT), weights.add(len));
                        len += usize::from(offer(key, keys.add(len)));
                    }
                    place(
                        slice::from_raw_parts(keys, len),
                        slice::from_raw_parts(weights, if IS_COUNT { 0 } else { len }),
                    );
                }
            }
        },
    );
}

/// The same for a chain of bins, all within the `totals`, and their weights.
#[inline(never)]
pub(crate) fn tally_by_region<M: Mode, W: Number, C: Number>(
    chunks: Chunks,
    pairs: &impl Chain<M, Item = (usize, W)>,
    device: &Device,
    totals: &mut [MaybeUninit<C>],
) -> Result<()> {
    if const { C::IS_EXACT || size_of::<C>() == size_of::<f64>() } {
        return add_by_region(chunks, pairs, totals);
    }
    let mut scratch = HostScratch::new(device);
    // SAFETY: there is room for that many, and they are written before they are read.
    unsafe {
        let sums =
            slice::from_raw_parts_mut(scratch.allocate::<f64>(totals.len())?.as_raw().cast(), totals.len());
        add_by_region::<M, W, f64>(chunks, pairs, sums)?;
        add_up::<f64, f64, C>(&[sums.assume_init_ref()], totals, chunks.sharing).map(drop)
    }
}

fn add_by_region<M: Mode, W: Number, A: Number>(
    chunks: Chunks,
    pairs: &impl Chain<M, Item = (usize, W)>,
    sums: &mut [MaybeUninit<A>],
) -> Result<()> {
    let (bins, sums) =
        (sums.len(), DevicePtr::from_raw(add_up::<A, A, A>(&[], sums, chunks.sharing)?.as_mut_ptr()));
    in_order(chunks, pairs, Column::of_host(sums.as_raw(), bins), move |bin, weight| {
        // SAFETY: the bin is in bounds, and no other thread has it.
        let sum = unsafe { &mut *(sums + bin).as_raw() };
        *sum = sum.plus(A::cast_from(weight));
    })
}
