//! Leaves each item at its own position.

use std::cell::Cell;
use std::marker::PhantomData;

use super::Chunks;
use super::caches::{Fence, LINE_BYTES, MIN_STREAMED_BYTES, copy_past, lead};
use super::indices::{each_index, lead_and_rest};
use super::room::Slots;
use super::simd::{level, widened_over};
use super::wide::{MAX_NARROW_BYTES, is_gathered, not_in_vectors, one_at_a_time};
use crate::Result;
use crate::iter::{Chain, Cursor, Sink, Take};
use crate::operator::Mode;

/// An output that is written past the caches is made so many bytes at a time, if two items fit.
const BATCH_BYTES: usize = 1024;
/// So many copies of a wide value are written one by one, and the rest up to so many at a time.
const FIRST_COPIES: usize = 8;
const MOST_COPIES: usize = 32;
/// Beyond the cores' own caches, plain stores are faster.
const MAX_COPIED_BYTES: usize = 4 << 20;

/// The sink is as long as the chain. `is_cached` tells whether the sink is best written through the caches at any
/// size, as it is if the chain reads its items.
#[inline(always)]
pub(crate) fn write<M: Mode, C: Chain<M>>(
    chunks: Chunks,
    chain: &C,
    sink: impl Sink<Item = C::Item>,
    is_cached: impl FnOnce() -> bool,
) -> Result<()> {
    let is_streamed = chunks.len.saturating_mul(size_of::<C::Item>()) >= MIN_STREAMED_BYTES && !is_cached();
    chunks.merged().in_any_order().for_each(&|chunk| {
        if let Some((from, to)) = chain.as_host_slice().zip(sink.as_host_slice()).filter(|_| !is_streamed) {
            // SAFETY: the chunk is inside both slices.
            return unsafe { from.add(chunk.start).copy_to(to.add(chunk.start), chunk.len) };
        }
        widened_over(
            chain,
            #[inline(always)]
            |chain| {
                let (mut batch, start) = (Slots::<u8, { BATCH_BYTES + LINE_BYTES }>::new(), chunk.start);
                let slots = sink.as_host_slice().filter(|_| is_streamed && suits_stream::<M, C>());
                let stream = slots.map(|slots| Stream::new(slots.wrapping_add(start).cast(), batch.start()));
                let part = Part { chain, sink, start, stream, mode: PhantomData };
                // SAFETY: the chunk is one of this pass, and is inside the sink.
                unsafe {
                    chain.in_stretches(chunk, &part);
                    part.stream.iter().for_each(|stream| stream.flush(stream.held.get()));
                }
            },
        )
    })
}

/// The same for a chain that only repeats `value`. Wide ones straddle vectors, so they are copied from those before them.
#[inline(always)]
pub(crate) fn write_copies<M: Mode, T: Copy + Sync>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = T>,
    sink: impl Sink<Item = T>,
    value: &T,
) -> Result<()> {
    let bytes = chunks.len.saturating_mul(size_of::<T>());
    if const { size_of::<T>() <= MAX_NARROW_BYTES }
        || bytes > MAX_COPIED_BYTES
        || sink.as_host_slice().is_none()
    {
        // With nothing to read, twice as much stays in the caches.
        return write(chunks, chain, sink, || bytes / 2 < MIN_STREAMED_BYTES);
    }
    chunks.merged().in_any_order().for_each(&|chunk| {
        // SAFETY: the chunk is inside the sink, and no more are copied than have been written, or are left.
        unsafe {
            let slots = sink.as_host_slice().expect("the sink is a slice").add(chunk.start);
            let mut done = chunk.len.min(FIRST_COPIES);
            (0..done).for_each(|index| slots.add(index).write(*value));
            while done < chunk.len {
                let count = done.min(chunk.len - done).min(MOST_COPIES);
                slots.copy_to_nonoverlapping(slots.add(done), count);
                done += count;
            }
        }
    })
}

const fn suits_stream<M: Mode, C: Chain<M>>() -> bool {
    let size = size_of::<C::Item>();
    !C::IS_FILTERED && size > 0 && size <= BATCH_BYTES / 2 && align_of::<C::Item>() <= LINE_BYTES
}

/// A chunk's part of a chain's sink.
struct Part<'c, C, S, M> {
    chain: &'c C,
    sink: S,
    start: usize,
    stream: Option<Stream>,
    mode: PhantomData<M>,
}

impl<M: Mode, C: Chain<M>, S: Sink<Item = C::Item>> Take<C::Item> for Part<'_, C, S, M> {
    #[inline(always)]
    unsafe fn take(&self, first: usize, len: usize, items: impl Cursor<C::Item>) {
        let (chain, sink, start) = (self.chain, self.sink, self.start + first);
        // SAFETY: each index comes once, and is inside the sink. The stream has come to the first of them.
        unsafe {
            if const { suits_stream::<M, C>() }
                && let Some(slots) = sink.as_host_slice()
            {
                // A chain that reads no slice may come in many short stretches, each of which would pay for a lead.
                let lead = if chain.widest_read() > 0 { lead(slots.add(start), len) } else { 0 };
                return fill(slots.add(start), (lead, len), self.stream.as_ref(), items, chain.looks_back());
            }
            for indices in lead_and_rest(chain.lead(start, len), len) {
                for index in indices {
                    if is_gathered(chain) {
                        not_in_vectors();
                    }
                    if let Some(item) = items.item(index) {
                        sink.write(start + index, item);
                    }
                }
            }
        }
    }
}

/// Writes the cursor's `len` items. One loop makes them, whether for a stream's batch or for their own places.
///
/// # Safety
/// None of them has been asked for, and the slots are this thread's. Any stream suits them, and has come to them.
#[inline(always)]
unsafe fn fill<T>(
    slots: *mut T,
    (lead, len): (usize, usize),
    stream: Option<&Stream>,
    cursor: impl Cursor<T>,
    looks_back: bool,
) {
    let mut done = 0;
    while done < len {
        // SAFETY: the items fit the rest of the batch, where they are aligned as in their slots.
        unsafe {
            let (out, count) = stream.map_or(
                if lead == 0 {
                    (slots, len)
                } else {
                    (slots.add(done), if done < lead { lead } else { len - done })
                },
                |Stream { batch, held, .. }| {
                    (
                        batch.add(held.get()).cast(),
                        ((BATCH_BYTES - held.get()) / size_of::<T>()).min(len - done),
                    )
                },
            );
            each_index(
                done..done + count,
                looks_back,
                #[inline(always)]
                |index| {
                    one_at_a_time::<T>();
                    out.add(index - done).write(cursor.item(index).expect("the chain has no gaps"));
                },
            );
            done += count;
            if let Some(stream) = stream {
                stream.held.update(|held| held + count * size_of::<T>());
                if stream.held.get() + size_of::<T>() > BATCH_BYTES {
                    stream.flush(stream.held.get() / LINE_BYTES * LINE_BYTES);
                }
            }
        }
    }
}

/// Bytes on their way past the caches. They lie in the lines of a batch as they will in their own.
struct Stream {
    batch: *mut u8,
    /// Where they end in the batch.
    held: Cell<usize>,
    /// Where the first of them goes.
    to: Cell<*mut u8>,
    _fence: Fence,
}

impl Stream {
    #[inline(always)]
    fn new(to: *mut u8, batch: *mut u8) -> Self {
        Self { batch, held: Cell::new(to.addr() % LINE_BYTES), to: Cell::new(to), _fence: Fence }
    }

    /// Copies out those before `end` in the batch, and moves the rest to its start.
    ///
    /// # Safety
    /// The end is theirs, or that of their last whole line. The batch has a spare line.
    #[inline(always)]
    unsafe fn flush(&self, end: usize) {
        let (to, skew) = (self.to.get(), self.to.get().addr() % LINE_BYTES);
        // SAFETY: the caller's promise is passed on.
        unsafe {
            copy_past(level(), self.batch.add(skew), to, end - skew);
            self.to.set(to.add(end - skew));
            if self.held.replace(self.held.get() - end) > end {
                self.batch.add(end).copy_to(self.batch, LINE_BYTES);
            }
        }
    }
}
