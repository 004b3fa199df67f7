//! Merge and the set operations. Each chunk of the merged positions finds its own part of both inputs.

mod integers;
mod lanes;
mod walk;

use std::array::from_fn;
use std::marker::PhantomData;

use self::integers::Integers;
use self::lanes::{LANES, Lane};
use super::caches::{Fence, LINE_BYTES, MIN_STREAMED_BYTES, copy_past};
use super::search::{bisect, item_at};
use super::simd::level;
use super::{Chunk, Chunks, Relay, Room, as_one_chunk};
use crate::iter::{Data, Mode, Sink};
use crate::sorted::path::balance;
use crate::sorted::{Keeps, Operation, Order};
use crate::{IndexedChain, Result};

/// A shorter chunk is not worth the cuts for its lanes.
const MIN_LANED_ITEMS: usize = 160;

pub(crate) struct Inputs<'a, A, B, O, M> {
    first: &'a A,
    second: &'a B,
    order: &'a O,
    mode: PhantomData<fn() -> M>,
}

impl<A, B, O, M> Copy for Inputs<'_, A, B, O, M> {}

impl<A, B, O, M> Clone for Inputs<'_, A, B, O, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, M: Mode, T: Data<M>, A, B, O> Inputs<'a, A, B, O, M>
where
    A: IndexedChain<M, Item = T>,
    B: IndexedChain<M, Item = T>,
    O: Order<T, M>,
{
    /// # Safety
    /// Both chains are described, `Clone` and in the host's memory, as are the methods' sinks. The methods are given
    /// chunks of both lengths together.
    pub(crate) unsafe fn new(first: &'a A, second: &'a B, order: &'a O) -> Self {
        Self { first, second, order, mode: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn merge(self, chunks: Chunks, sink: impl Sink<Item = T>) -> Result<()> {
        assert_eq!(sink.room(), chunks.len);
        // SAFETY: a lane's slots are its own positions in the merge.
        let put = move |slot, item| unsafe { sink.write(slot, item) };
        let (chunks, finish) = (chunks.coarse(size_of::<T>().min(8)), move |chunk: Chunk<'_>, lane| {
            _ = self.finish::<false>(chunk, lane, Keeps::ALL, put)
        });
        if let Some(lane) = self.only_lane(chunks) {
            return as_one_chunk(chunks.len, |chunk| finish(chunk, lane));
        }
        chunks.in_any_order().for_each(&|chunk| {
            let mut lanes = self.lanes(chunk, |cut| cut);
            if !lanes.iter().any(Lane::is_lopsided) {
                if let Some(slots) = sink.as_host_slice() {
                    // SAFETY: as above.
                    unsafe { self.advance_by_vectors(Operation::Merge, &mut lanes, slots) };
                }
                self.interleave::<false, true, true, true>(chunk, &mut lanes, put);
            }
            lanes.into_iter().for_each(|lane| finish(chunk, lane));
        })
    }

    /// Writes as many of the items that a set operation keeps as `sink` has room for, and counts them all.
    #[inline(always)]
    pub(crate) fn select(self, chunks: Chunks, keeps: Keeps, sink: impl Sink<Item = T>) -> Result<usize> {
        let chunks = chunks.coarse(size_of::<T>());
        let Some(lane) = self.only_lane(chunks) else { return self.select_in_lanes(chunks, keeps, sink) };
        as_one_chunk(
            chunks.len,
            #[inline(always)]
            |chunk| {
                let (slots, put) = slots_for(chunk);
                let count = self.finish::<true>(chunk, lane, keeps, put);
                // SAFETY: that many slots have been written.
                unsafe { copy_out(slots.at(0), count, sink, 0, false) };
                count
            },
        )
    }

    #[inline(never)]
    fn select_in_lanes(self, chunks: Chunks, keeps: Keeps, sink: impl Sink<Item = T>) -> Result<usize> {
        let (relay, is_streamed) =
            (Relay::new(0), chunks.len.saturating_mul(size_of::<T>()) >= MIN_STREAMED_BYTES);
        chunks.for_each(&|chunk| {
            let ((slots, put), (first, second)) = (slots_for::<T>(chunk), self.readers(chunk));
            let mut lanes = self.lanes(chunk, |cut| {
                balance(cut, self.second.len(), first, second, |a, b| self.is_less(a, b))
            });
            let starts = lanes.each_ref().map(|lane| lane.slot);
            let is_lopsided = lanes.iter().any(Lane::is_lopsided);
            if !is_lopsided {
                // SAFETY: the room starts with the chunk's first slot.
                unsafe {
                    self.advance_by_vectors(
                        Operation::Set(keeps),
                        &mut lanes,
                        slots.at(0).wrapping_sub(chunk.start),
                    )
                };
            }
            match (keeps.paired, keeps.second) {
                _ if is_lopsided => {}
                (true, true) => self.interleave::<true, true, true, true>(chunk, &mut lanes, put),
                (true, false) => self.interleave::<true, true, false, false>(chunk, &mut lanes, put),
                (false, false) => self.interleave::<true, false, true, false>(chunk, &mut lanes, put),
                (false, true) => self.interleave::<true, false, true, true>(chunk, &mut lanes, put),
            }
            let counts: [_; LANES] =
                from_fn(|k| self.finish::<true>(chunk, lanes[k].clone(), keeps, put) - starts[k]);
            let mut position = relay.pass(chunk, |before| before + counts.iter().sum::<usize>());
            for (start, count) in starts.into_iter().zip(counts) {
                // SAFETY: those slots have been written, and the relay gives each chunk its own positions.
                unsafe { copy_out(slots.at(start - chunk.start), count, sink, position, is_streamed) };
                position += count;
            }
        })?;
        Ok(relay.total())
    }

    /// If the inputs are slices of integers in their own order, this may take new lanes most of their way.
    ///
    /// # Safety
    /// Each lane's slots are at their numbers from `slots` on.
    #[inline(always)]
    unsafe fn advance_by_vectors(self, operation: Operation, lanes: &mut [Lane; LANES], slots: *mut T) {
        if let (Some(flipped), Some(first), Some(second)) =
            (O::FLIPPED, self.first.as_host_slice(), self.second.as_host_slice())
            && align_of::<T>() == size_of::<T>()
        {
            let integers =
                Integers { first: first.cast(), second: second.cast(), slots: slots.cast(), flipped };
            // SAFETY: the order says that the items are integers, and the lanes are between cuts.
            unsafe { integers.advance(size_of::<T>(), operation, lanes) };
        }
    }

    /// What reads each input, at positions that are inside it.
    #[inline(always)]
    fn readers(self, chunk: Chunk<'_>) -> (impl Fn(usize) -> T + Copy, impl Fn(usize) -> T + Copy) {
        // SAFETY: `new` was promised the chains, and cuts stay inside them whatever the comparisons say.
        unsafe { (move |i| item_at(self.first, chunk, i), move |j| item_at(self.second, chunk, j)) }
    }

    #[inline(always)]
    fn is_less(self, a: T, b: T) -> bool {
        self.order.is_less(self.order.key(a), self.order.key(b))
    }

    /// All of both inputs, if they are one chunk, and would gain nothing from more lanes.
    #[inline(always)]
    fn only_lane(self, chunks: Chunks) -> Option<Lane> {
        let lane = Lane::between((0, 0), (self.first.len(), self.second.len()));
        (chunks.is_whole() && (chunks.len < MIN_LANED_ITEMS || lane.is_lopsided())).then_some(lane)
    }

    /// The chunk's lanes, between cuts that `adjust` may move by one item.
    #[inline(never)]
    fn lanes(self, chunk: Chunk<'_>, adjust: impl Fn((usize, usize)) -> (usize, usize)) -> [Lane; LANES] {
        let count = if chunk.len < MIN_LANED_ITEMS { 1 } else { LANES };
        // If the lanes were a power of two apart, they would all compete for one set of the cache.
        let each = chunk.len / LANES - chunk.len / 1024;
        let ranks: [_; LANES + 1] =
            from_fn(|lane| chunk.start + if lane < count { lane * each } else { chunk.len });
        let ((first, second), second_len) = (self.readers(chunk), self.second.len());
        // Whether item `i` is among so many first of the merge. With no branch, the searches' cache misses overlap.
        let is_taken = |i, rank: usize| {
            let j = rank.saturating_sub(i + 1);
            (i < rank) & ((j >= second_len) | !self.is_less(second(j.min(second_len - 1)), first(i)))
        };
        let range = ranks[0].saturating_sub(second_len)..ranks[LANES].min(self.first.len());
        let taken = if second_len == 0 {
            ranks
        } else {
            bisect([range.start; LANES + 1], range.len(), &ranks, is_taken)
        };
        let cuts: [_; LANES + 1] = from_fn(|k| adjust((taken[k], ranks[k] - taken[k])));
        from_fn(|lane| Lane::between(cuts[lane.min(count)], cuts[(lane + 1).min(count)]))
    }
}

/// Room for what a chunk's lanes keep, and what puts an item into one of their slots.
#[inline(always)]
fn slots_for<T>(chunk: Chunk<'_>) -> (Room<T>, impl Fn(usize, T) + Copy + use<T>) {
    let (slots, start) = (chunk.room::<T>(chunk.len + 1), chunk.start);
    // SAFETY: a lane fills no more slots than it takes items, and a cut moves on by one item at most.
    (slots, move |slot: usize, item| unsafe { slots.at(slot - start).write(item) })
}

/// Writes those of `len` items that fit the sink from `start` on. The originals are spoilt.
///
/// # Safety
/// No other thread uses the items, or those positions of the sink, whose memory is the host's.
#[inline(always)]
unsafe fn copy_out<T>(items: *mut T, len: usize, sink: impl Sink<Item = T>, start: usize, is_streamed: bool) {
    let len = len.min(sink.room().saturating_sub(start));
    // SAFETY: the caller's promise, and that many fit.
    unsafe {
        if is_streamed && let Some(slice) = sink.as_host_slice() {
            let (from, to, bytes) =
                (items.cast::<u8>(), slice.wrapping_add(start).cast::<u8>(), len * size_of::<T>());
            let (first, _fence) = (bytes.min(to.addr().wrapping_neg() % LINE_BYTES), Fence);
            let last = bytes - (bytes - first) % LINE_BYTES;
            for part in [0..first, last..bytes, first..last].into_iter().filter(|part| !part.is_empty()) {
                copy_past(level(), from.add(part.start), to.add(part.start), part.len());
            }
        } else {
            (0..len).for_each(|index| sink.write(start + index, items.add(index).read()));
        }
    }
}
