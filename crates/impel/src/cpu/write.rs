//! Leaves each item at its own position.

use super::Chunks;
use super::simd::widened_over;
use crate::Result;
use crate::iter::{Chain, Cursor, Sink};
use crate::operator::Mode;

/// The sink is as long as the chain.
pub(crate) fn write<M: Mode, C: Chain<M>>(
    chunks: Chunks,
    chain: &C,
    sink: impl Sink<Item = C::Item>,
) -> Result<()> {
    chunks.merged().for_each(&|chunk| {
        widened_over(
            chain,
            #[inline(always)]
            |chain| {
                // SAFETY: the chunk is one of this pass.
                let (cursor, sink, start) = (unsafe { chain.cursor(chunk) }, sink, chunk.start);
                for index in 0..chunk.len {
                    // SAFETY: each index comes once, and is inside the sink.
                    unsafe { cursor.item(index).map(|item| sink.write(start + index, item)) };
                }
            },
        )
    })
}
