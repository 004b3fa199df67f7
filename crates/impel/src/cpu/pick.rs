//! Finds a chain's first item, and starts no chunk after one that has a hit.

use std::ops::ControlFlow;
use std::sync::Mutex;

use super::Chunks;
use crate::iter::{Chain, Cursor};
use crate::operator::Mode;
use crate::{Result, lock};

/// A loop over this many bytes of items has no exit, so it vectorises.
const BATCH_BYTES: usize = 512;

/// The first item, and its position.
pub(crate) fn first<M: Mode, T: Copy + Send>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = T>,
) -> Result<Option<(usize, T)>> {
    let batch_len = (BATCH_BYTES / size_of::<Option<T>>()).max(1);
    let earliest = Mutex::new(None::<(usize, T)>);
    chunks.until_break(&|chunk| {
        // SAFETY: the chunk is one of this pass.
        let cursor = unsafe { chain.cursor(chunk) };
        let mut batch = Vec::with_capacity(batch_len);
        for start in (0..chunk.len).step_by(batch_len) {
            batch.clear();
            // SAFETY: each position is asked for once.
            batch
                .extend((start..chunk.len.min(start + batch_len)).map(|index| unsafe { cursor.item(index) }));
            if batch.iter().fold(false, |has_hit, item| has_hit | item.is_some()) {
                let own =
                    (chunk.start + start..).zip(batch).find_map(|(position, item)| Some((position, item?)));
                let mut earliest = lock(&earliest);
                *earliest = earliest.iter().chain(&own).min_by_key(|hit| hit.0).copied();
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    })?;
    Ok(*lock(&earliest))
}
