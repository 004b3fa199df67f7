//! Leaves each item at its own position.

use super::Chunks;
use super::caches::{Fence, LINE_BYTES, copy_past};
use super::room::Slots;
use super::simd::widened_over;
use crate::Result;
use crate::iter::{Chain, Cursor, Sink};
use crate::operator::Mode;

/// A larger output would not stay in the caches, so it is written past them, and never fetched.
pub(super) const MIN_STREAMED_BYTES: usize = 32 << 20;
/// Such an output is made so many lines at a time.
const BATCH_LINES: usize = 16;

/// The sink is as long as the chain. `is_in_place` tells whether the chain reads the sink's own items.
#[inline(always)]
pub(crate) fn write<M: Mode, C: Chain<M>>(
    chunks: Chunks,
    chain: &C,
    sink: impl Sink<Item = C::Item>,
    is_in_place: impl FnOnce() -> bool,
) -> Result<()> {
    let is_streamed = chunks.len.saturating_mul(size_of::<C::Item>()) >= MIN_STREAMED_BYTES && !is_in_place();
    chunks.merged().for_each(&|chunk| {
        widened_over(
            chain,
            #[inline(always)]
            |chain| {
                // SAFETY: the chunk is one of this pass.
                let (cursor, sink, start) = (unsafe { chain.cursor(chunk) }, sink, chunk.start);
                // SAFETY: each index comes once, and is inside the sink.
                unsafe {
                    if const { !C::IS_FILTERED && LINE_BYTES.is_multiple_of(size_of::<C::Item>()) }
                        && let Some(items) = sink.as_host_slice()
                    {
                        return fill(items.add(start), chunk.len, is_streamed, cursor);
                    }
                    for index in 0..chunk.len {
                        if let Some(item) = cursor.item(index) {
                            sink.write(start + index, item);
                        }
                    }
                }
            },
        )
    })
}

/// Writes the cursor's `len` items. One loop makes them, whether for a batch or for their own places.
///
/// # Safety
/// None of them has been asked for, the slots are this thread's, and a line is of whole items.
#[inline(always)]
unsafe fn fill<T>(slots: *mut T, len: usize, is_streamed: bool, cursor: impl Cursor<T>) {
    let mut batch = Slots::<[u8; LINE_BYTES], BATCH_LINES>::new();
    let (batch, _fence, mut done) = (batch.start().cast::<T>(), is_streamed.then(|| Fence), 0);
    while done < len {
        // SAFETY: a batch is within the slots and fits its lines. It ends with a line of the slots, if that can be.
        unsafe {
            let to = slots.add(done);
            let fitting = (BATCH_LINES * LINE_BYTES - to.addr() % LINE_BYTES) / size_of::<T>();
            let (out, count) = if is_streamed { (batch, fitting.min(len - done)) } else { (to, len) };
            for index in 0..count {
                out.add(index).write(cursor.item(done + index).expect("the chain has no gaps"));
            }
            if is_streamed {
                copy_past(batch.cast(), to.cast(), count * size_of::<T>());
            }
            done += count;
        }
    }
}
