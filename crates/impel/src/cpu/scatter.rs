//! Passes that take each item to the index that it names.

use std::ops::ControlFlow;
use std::slice;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::clock::rough_nanos;
use super::counts::counts_to_starts;
use super::far::{is_far, span, visit};
use super::{Chunk, Chunks, Sharing, prefetch, wide};
use crate::iter::{Chain, Cursor, Sink};
use crate::memory::HostScratch;
use crate::operator::Mode;
use crate::{DevicePtr, Result};

/// How many regions the indices are cut into.
const REGIONS: usize = 128;
/// Fewer items are not worth sorting by region.
const MIN_SHARED: usize = 1 << 14;
/// Nor are those that one thread would place in fewer nanoseconds.
const MIN_SHARED_NANOS: u64 = 150_000;
/// So many stores to lines that other cores hold can seem worth sharing, which would leave the lines there again.
const MIN_CONTENDED: usize = 1 << 12;
/// About what an item takes a thread if others store to the same lines.
const CONTENDED_NANOS: usize = 4;
/// The same by region, but for a nanosecond for every four of the value's bytes.
const BY_REGION_NANOS: usize = 3;
/// A target of up to this many bytes fits a core's own cache.
const MAX_NEAR_BYTES: usize = 1 << 20;
/// A target is cold until it has had an item for so many of its bytes. Sharing must then promise so many times as much.
const COLD_BYTES: usize = 32;
const COLD_MARGIN: u64 = 3;
/// Fewer bytes of values are not worth a table for each chunk. A narrow value counts as eight.
const MIN_TABLED_BYTES: usize = 1 << 18;
/// Up to this size, a chunk fills its table elsewhere, and then copies it.
const MAX_COPIED_TABLE_BYTES: usize = 8 << 10;
/// A thread joins at least so much of each table.
const MIN_JOINED_BYTES: usize = 256;
/// With so many, no chunk is timed before the other threads are called.
const MIN_EAGER_BYTES: usize = 1 << 19;

/// Calls `place` with each index of `target` and its value, from any thread.
#[inline]
pub(crate) fn in_any_order<M: Mode, T: Copy, S: Sink>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = (usize, T)>,
    target: S,
    place: impl Fn(usize, T) + Copy + Sync,
) -> Result<()> {
    let is_far = is_far::<S::Item>(target.room());
    let place_all = |chunk: Chunk<'_>, looks_ahead| place_all(chunk, chain, target, looks_ahead, place);
    let may_contend = chunks.sharing != Sharing::None && chunks.len >= MIN_CONTENDED;
    // Threads are quicker than one that misses its cache, however they get in each other's way.
    let is_spread = chunks.len >= MIN_SHARED && bytes_of(target) > 2 * MAX_NEAR_BYTES;
    let mut done = 0;
    if may_contend && !is_far && !is_spread {
        // At scattered indices, threads would take the target's lines from each other's caches.
        warm(target, chunks.len);
        done = alone_while_quicker(chunks, bytes_of(target), CONTENDED_NANOS, &|chunk| {
            place_all(chunk, chunk.number == 0) || chunk.number > 0
        })?;
    }
    let chunks = if is_spread { chunks.eager() } else { chunks };
    chunks.after(done).merged().in_any_order().for_each(&|chunk| _ = place_all(chunk, is_far))
}

/// The same, but the calls with one index come one after another, in the chain's order.
#[inline]
pub(crate) fn in_order<M: Mode, T: Copy, S: Sink>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = (usize, T)>,
    target: S,
    place: impl Fn(usize, T) + Copy + Sync,
) -> Result<()> {
    let len = target.room();
    let place_all = &|chunk: Chunk<'_>| _ = place_all(chunk, chain, target, is_far::<S::Item>(len), place);
    let shift = || len.div_ceil(REGIONS).next_power_of_two().ilog2();
    if chunks.sharing == Sharing::None || chunks.len < MIN_SHARED || shift() > u32::BITS {
        return chunks.alone().merged().for_each(place_all);
    }
    // Nothing is written unless this can be had.
    let mut scratch = HostScratch::new(chain.runner());
    let room = (scratch.allocate(chunks.len)?, scratch.allocate(chunks.count())?);
    warm(target, chunks.len);
    let work = &|chunk: Chunk<'_>| {
        place_all(chunk);
        true
    };
    match alone_while_quicker(chunks, bytes_of(target), BY_REGION_NANOS + size_of::<T>() / 4, work)? {
        done if done < chunks.count() => {
            by_region(chunks.after(done).eager().in_any_order(), chain, shift(), room, place)
        }
        _ => Ok(()),
    }
}

/// Says whether it looked ahead, and found the indices scattered.
#[inline(always)]
fn place_all<M: Mode, T: Copy, S: Sink>(
    chunk: Chunk<'_>,
    chain: &impl Chain<M, Item = (usize, T)>,
    target: S,
    looks_ahead: bool,
    place: impl Fn(usize, T),
) -> bool {
    // SAFETY: the chunk is one of this pass.
    let (cursor, len) = (unsafe { chain.cursor(chunk) }, target.room());
    let prefetch = looks_ahead.then_some(move |index| target.prefetch(index, span::<S::Item>(index, len)));
    // SAFETY: each index comes once.
    visit(
        chunk,
        #[inline(always)]
        move |index| unsafe { cursor.item(index) },
        prefetch,
        place,
    )
}

fn bytes_of<S: Sink>(target: S) -> usize {
    target.room().saturating_mul(size_of::<S::Item>())
}

/// Fetches a small target for so many items. The first misses would otherwise pass for the pace of the whole.
fn warm<S: Sink>(target: S, items: usize) {
    if bytes_of(target) <= MAX_NEAR_BYTES && target.room() <= items {
        target.prefetch(0, target.room());
    }
}

/// Runs chunks on this thread until `work` gives false, or all the threads would be quicker at `item_nanos` each for
/// an item. It counts those chunks.
fn alone_while_quicker(
    chunks: Chunks,
    target_bytes: usize,
    item_nanos: usize,
    work: &(dyn Fn(Chunk<'_>) -> bool + Sync),
) -> Result<usize> {
    let (toll, threads) = ((item_nanos * chunks.each) as u64, rayon::current_num_threads() as u64);
    let (done, goes_on) = (AtomicUsize::new(0), AtomicBool::new(true));
    let time_next = |chunks: Chunks| {
        let start = rough_nanos();
        let outcome = chunks.alone().after(done.load(Relaxed)).until_break(&|chunk| {
            goes_on.store(work(chunk) && goes_on.load(Relaxed), Relaxed);
            done.store(chunk.next, Relaxed);
            ControlFlow::Break(())
        });
        outcome.map(|()| rough_nanos().saturating_sub(start))
    };
    let start = rough_nanos();
    loop {
        // One slow chunk may only have been interrupted, and two may have met a busy bus.
        let latest = time_next(chunks)?.min(time_next(chunks)?);
        let pace = latest.min(rough_nanos().saturating_sub(start) / done.load(Relaxed).max(1) as u64);
        let left = (chunks.count() - done.load(Relaxed)) as u64;
        // At first most items miss the caches, which says little of the rest.
        let is_cold = done.load(Relaxed) * chunks.each < target_bytes / COLD_BYTES;
        let toll = if is_cold { COLD_MARGIN * toll } else { toll };
        let is_slower = threads > 1 && pace * threads > toll && pace.saturating_mul(left) > MIN_SHARED_NANOS;
        if left == 0 || is_slower || !goes_on.load(Relaxed) {
            return Ok(done.into_inner());
        }
        time_next(chunks.merged())?;
    }
}

/// Each chunk sorts its items by region, and then one thread takes each region through all the chunks. `sorted` has
/// a slot for each position, which takes an index within its region, and `bounds` one for each chunk.
#[inline(never)]
fn by_region<M: Mode, T: Copy>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = (usize, T)>,
    shift: u32,
    (sorted, bounds): (DevicePtr<(u32, T)>, DevicePtr<[u32; REGIONS + 1]>),
    place: impl Fn(usize, T) + Copy + Sync,
) -> Result<()> {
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
    Chunks::singly(REGIONS, Sharing::Free).eager().in_any_order().for_each(
        &|Chunk { number: region, .. }| {
            let (first, place) = (region << shift, place);
            // SAFETY: the chunk has written its bounds, and the pairs within them.
            let run = |number: usize| unsafe {
                let starts = &*(bounds + number).as_raw();
                let first = sorted + (number * chunks.each + starts[region] as usize);
                slice::from_raw_parts(first.as_raw(), (starts[region + 1] - starts[region]) as usize)
            };
            for number in chunks.done..chunks.count() {
                if let Some(later) = (number + 2 < chunks.count()).then(|| run(number + 2)) {
                    prefetch((bounds + (number + 8)).as_raw().cast::<u32>().wrapping_add(region), 1);
                    prefetch(later.as_ptr(), later.len().min(2048 / size_of::<(u32, T)>()));
                }
                run(number).iter().for_each(|&(index, value)| place(first + index as usize, value));
            }
        },
    )
}

/// Whether a pass is long enough for each of its chunks to have a table for `len` indices.
#[inline]
pub(crate) fn suits_tables<T>(chunks: Chunks, len: usize) -> bool {
    chunks.sharing != Sharing::None
        && chunks.len >= MIN_SHARED.max(MIN_TABLED_BYTES / size_of::<T>().max(8))
        && len <= chunks.each / 2
}

/// As [`in_order`], but first each chunk combines the values that it has for an index.
///
/// # Safety
/// The indices are below `len`.
#[inline(never)]
pub(crate) unsafe fn through_tables<M: Mode, T: Copy>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = (usize, T)>,
    len: usize,
    combine: impl Fn(T, T) -> T + Sync,
    place: impl Fn(usize, T) + Sync,
) -> Result<()> {
    let is_eager = chunks.len.saturating_mul(size_of::<T>().max(8)) >= MIN_EAGER_BYTES;
    let chunks = if is_eager { chunks.eager() } else { chunks }.slow_to_start().in_any_order();
    // Threads must not write to the same cache line.
    let (mut scratch, stride) =
        (HostScratch::new(chain.runner()), len + 128usize.div_ceil(size_of::<T>().max(1)));
    let totals = scratch.allocate::<T>(chunks.count() * stride)?;
    let flags = scratch.allocate::<bool>(chunks.count() * stride)?;
    let table =
        move |number: usize| ((totals + number * stride).as_raw(), (flags + number * stride).as_raw());
    chunks.for_each(&|chunk| {
        let (kept, mut pairs, mut missing) = (table(chunk.number), pairs(chain, chunk), len);
        // A core prefetches beyond a small table, and would keep taking its neighbour's lines.
        let is_small = len * size_of::<T>() <= MAX_COPIED_TABLE_BYTES;
        let (totals, has_total) =
            if is_small { (chunk.room(len).at(0), chunk.room(len).at(0)) } else { kept };
        // SAFETY: the table is this chunk's, has each index, and is read only where its flags are set.
        unsafe {
            let add = |index: usize, value| *totals.add(index) = combine(*totals.add(index), value);
            has_total.write_bytes(0, len);
            for (index, value) in &mut pairs {
                if *has_total.add(index) {
                    add(index, value);
                    continue;
                }
                (*totals.add(index), *has_total.add(index), missing) = (value, true, missing - 1);
                if missing == 0 {
                    break;
                }
            }
            pairs.for_each(|(index, value)| add(index, value));
            if is_small {
                kept.0.copy_from_nonoverlapping(totals, len);
                kept.1.copy_from_nonoverlapping(has_total, len);
            }
        }
    })?;
    let each = len.div_ceil(REGIONS).max(MIN_JOINED_BYTES.div_ceil(size_of::<T>().max(1)));
    Chunks::singly(len.div_ceil(each), Sharing::Free).for_each(&|job| {
        for (totals, has_total) in (0..chunks.count()).map(table) {
            for index in job.number * each..len.min((job.number + 1) * each) {
                // SAFETY: every chunk has filled its table.
                unsafe { has_total.add(index).read().then(|| place(index, totals.add(index).read())) };
            }
        }
    })
}

/// The items of a chunk of the pass.
#[inline(always)]
fn pairs<M: Mode, T: Copy>(
    chain: &impl Chain<M, Item = (usize, T)>,
    chunk: Chunk<'_>,
) -> impl Iterator<Item = (usize, T)> {
    // SAFETY: the chunk is one of this pass.
    let cursor = unsafe { chain.cursor(chunk) };
    // SAFETY: each index comes once.
    (0..chunk.len).filter_map(
        #[inline(always)]
        move |index| unsafe { cursor.item(index) }.map(|(index, value)| (index, wide::unpacked(value))),
    )
}
