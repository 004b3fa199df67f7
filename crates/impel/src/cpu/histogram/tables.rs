//! The tables that a histogram is added up in. They know nothing of its chain.

use std::iter::zip;
use std::mem::MaybeUninit;
use std::slice;
use std::sync::Mutex;

use crate::cpu::counts::zeroed;
use crate::cpu::spares::Spares;
use crate::cpu::{Chunk, Chunks, Sharing, as_one_chunk};
use crate::{DevicePtr, Number, Result, lock};

/// Fewer items go straight to the totals.
pub(super) const MIN_ITEMS: usize = 1 << 14;
/// Neighbouring items go to different copies of a bin, so that they do not wait for each other's sums.
const COPIES: usize = 4;
/// Up to this many bins, the copies fit the nearest cache.
const MAX_COPIED_BINS: usize = 1 << 10;
/// Beyond this many bins, whole counts would not, and a table has only the lowest byte of each.
const MAX_WHOLE_COUNTS: usize = 1 << 13;
/// The bins that are added up together.
const BLOCK: usize = 1 << 10;

/// Gives a function a chunk's bins and weights, a batch at a time. An item that is in no bin has the number after the
/// last. A count has no weights.
type Read<'a, W> = dyn Fn(Chunk<'_>, &mut dyn FnMut(&[u32], &[W])) + Sync + 'a;

/// A histogram's pass.
#[derive(Clone, Copy)]
pub(super) struct Tally<'a, W> {
    pub(super) chunks: Chunks,
    pub(super) read: &'a Read<'a, W>,
}

impl<W: Number> Tally<'_, W> {
    pub(super) fn count<C: Number>(self, totals: &mut [MaybeUninit<C>]) -> Result<()> {
        #[cfg(target_arch = "x86_64")]
        if self.chunks.len >= MIN_ITEMS
            && let Some(sieve) = super::sieve::Sieve::for_bins(totals.len())
        {
            let tables = in_own_tables(self.chunks, sieve.entries(), &|chunk, table| {
                sieve.count(&mut |add| (self.read)(chunk, &mut |bins, _| add(bins)), table);
            })?;
            return add_up::<u64, C, C>(
                &Vec::from_iter(tables.iter().map(Vec::as_slice)),
                totals,
                Sharing::None,
            )
            .map(drop);
        }
        if self.chunks.len >= MIN_ITEMS && totals.len() > MAX_WHOLE_COUNTS {
            return self.count_in_bytes(totals);
        }
        self.weigh::<C, C>(totals)
    }

    fn count_in_bytes<C: Number>(self, totals: &mut [MaybeUninit<C>]) -> Result<()> {
        let all_wrapped = Mutex::new(Vec::new());
        let tables = in_own_tables(self.chunks, totals.len() + 1, &|chunk, table| {
            let mut wrapped = Vec::new();
            (self.read)(chunk, &mut |bins, _| count_and_list_wraps(table, bins, &mut wrapped));
            if !wrapped.is_empty() {
                lock(&all_wrapped).push(wrapped);
            }
        })?;
        let totals = add_up::<u8, C, C>(
            &Vec::from_iter(tables.iter().map(Vec::as_slice)),
            totals,
            self.chunks.sharing,
        )?;
        for &bin in lock(&all_wrapped).iter().flatten() {
            totals.get_mut(bin as usize).into_iter().for_each(|total| *total += C::cast_from(256u32));
        }
        Ok(())
    }

    /// The sums are made in an `A`.
    pub(super) fn weigh<A: Number, C: Number>(self, totals: &mut [MaybeUninit<C>]) -> Result<()> {
        let Self { chunks, read } = self;
        if chunks.len < MIN_ITEMS {
            if const { size_of::<A>() == size_of::<C>() } {
                return self.add_to(zeroed(totals));
            }
            let mut sums = vec![A::ZERO; totals.len()];
            self.add_to(&mut sums)?;
            zip(totals, sums).for_each(|(total, sum)| _ = total.write(C::cast_from(sum)));
            return Ok(());
        }
        let (stride, is_copied) = ((totals.len() + 1).next_multiple_of(16), totals.len() <= MAX_COPIED_BINS);
        let tables =
            in_own_tables::<A>(chunks, if is_copied { COPIES * stride } else { stride }, &|chunk, table| {
                read(chunk, &mut |bins, weights| {
                    let copies =
                        std::array::from_fn::<_, COPIES, _>(|copy| copy * stride..(copy + 1) * stride);
                    match table.get_disjoint_mut(copies) {
                        Ok(copies) => add(copies, bins, weights),
                        Err(_) => add([table], bins, weights),
                    }
                });
            })?;
        let copies = Vec::from_iter(tables.iter().flat_map(|table| table.chunks(stride)));
        add_up::<A, A, C>(&copies, totals, chunks.sharing).map(drop)
    }

    /// All threads use the one table. A pass this short has several only if its chain is slow.
    #[inline(always)]
    fn add_to<A: Number>(self, sums: &mut [A]) -> Result<()> {
        let Self { chunks, read } = self;
        if chunks.len > 0 && chunks.is_whole() {
            return as_one_chunk(chunks.len, |chunk| {
                read(chunk, &mut |bins, weights| add([sums], bins, weights))
            });
        }
        let sums = Mutex::new(sums);
        chunks
            .slow_to_start()
            .for_each(&|chunk| read(chunk, &mut |bins, weights| add([&mut lock(&sums)], bins, weights)))
    }
}

/// Has `add` put each chunk in its thread's table of so many `entries`, and gives the tables.
pub(super) fn in_own_tables<E: Number>(
    chunks: Chunks,
    entries: usize,
    add: &(dyn Fn(Chunk<'_>, &mut [E]) + Sync),
) -> Result<Vec<Vec<E>>> {
    // The spare line keeps two threads' tables apart.
    let (tables, new_table) = (Spares::new(), || vec![E::ZERO; entries + 64 / size_of::<E>()]);
    chunks.for_each(&|chunk| tables.lend(new_table, |table| add(chunk, &mut table[..entries])))?;
    let mut tables = tables.into_all();
    tables.iter_mut().for_each(|table| table.truncate(entries));
    Ok(tables)
}

/// Adds to each of the bins that the copies have its weight, or else 1.
#[inline(never)]
fn add<const N: usize, W: Number, A: Number>(copies: [&mut [A]; N], bins: &[u32], weights: &[W]) {
    let len = copies.iter().fold(usize::MAX, |len, copy| len.min(copy.len()));
    let mut copies = copies.map(|copy| &mut copy[..len]);
    let mut add = |index: usize, bin: u32, weight: A| {
        copies[index % N].get_mut(bin as usize).into_iter().for_each(|sum| *sum = sum.plus(weight));
    };
    let (rounds, rest) = bins.as_chunks::<COPIES>();
    if weights.is_empty() {
        rounds.iter().for_each(|bins| (0..COPIES).for_each(|index| add(index, bins[index], A::ONE)));
        return rest.iter().for_each(|&bin| add(0, bin, A::ONE));
    }
    let (weights, other_weights) = weights.as_chunks::<COPIES>();
    for (bins, weights) in zip(rounds, weights) {
        (0..COPIES).for_each(|index| add(index, bins[index], A::cast_from(weights[index])));
    }
    zip(rest, other_weights).for_each(|(&bin, &weight)| add(0, bin, A::cast_from(weight)));
}

fn count_and_list_wraps(table: &mut [u8], bins: &[u32], wrapped: &mut Vec<u32>) {
    let mut add = |&bin: &u32| {
        let count = &mut table[bin as usize];
        *count = count.wrapping_add(1);
        if *count == 0 {
            std::hint::cold_path();
            wrapped.push(bin);
        }
    };
    let (rounds, rest) = bins.as_chunks::<COPIES>();
    rounds.iter().for_each(|bins| bins.iter().for_each(&mut add));
    rest.iter().for_each(add);
}

/// Sets each of the `totals` to the sum, in an `A`, of its bin in all the tables.
pub(super) fn add_up<'t, E: Number, A: Number, C: Number>(
    tables: &[&[E]],
    totals: &'t mut [MaybeUninit<C>],
    sharing: Sharing,
) -> Result<&'t mut [C]> {
    let (out, bins) = (DevicePtr::from_raw(totals.as_mut_ptr().cast::<C>()), totals.len());
    Chunks::new(bins, size_of::<A>(), sharing).merged().for_each(&|Chunk { start, len, .. }| {
        let mut block = [MaybeUninit::uninit(); BLOCK];
        for first in (start..start + len).step_by(BLOCK) {
            let sums = zeroed::<A>(&mut block[..BLOCK.min(start + len - first)]);
            for table in tables {
                zip(&mut *sums, &table[first..]).for_each(|(sum, &more)| *sum = sum.plus(A::cast_from(more)));
            }
            // SAFETY: each bin is in one chunk.
            let totals = unsafe {
                slice::from_raw_parts_mut((out + first).as_raw().cast::<MaybeUninit<C>>(), sums.len())
            };
            zip(totals, sums).for_each(|(total, sum)| _ = total.write(C::cast_from(*sum)));
        }
    })?;
    // SAFETY: they have all been written.
    Ok(unsafe { totals.assume_init_mut() })
}
