use super::TOO_LONG;
use super::look_up::{describe_at_indices, item_at};
use super::pieces::{Load, copy, write_chunks};
use crate::cpu::Chunk;
use crate::iter::{Chain, Cursor, ExactChain, IndexedChain, Mode, Promised, Sink, range};
use crate::plan::{Node, Plan, Window};
use crate::{Device, Error, Result};

/// See [`Reindex::chain`](super::Reindex::chain).
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Concat, Iter, Range};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let longer: Concat<Iter<i32>, Range<i32>> = v.iter().chain(v.device().range(8..10));
/// assert_eq!(longer.collect()?.to_vec()?, [1, 2, 3, 8, 9]);
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "a chain does nothing until it is consumed"]
#[derive(Clone, Copy)]
pub struct Concat<A, B>(pub(super) A, pub(super) B);

impl<M: Mode, A: IndexedChain<M>, B: IndexedChain<M, Item = A::Item>> Chain<M> for Concat<A, B> {
    type Item = A::Item;
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        self.0.runner()
    }

    fn positions(&self) -> usize {
        self.0.len().saturating_add(self.1.len())
    }

    /// Each position is looked up in both parts, and is missing from one.
    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.0.runner().check_same(self.1.runner())?;
        self.0.len().checked_add(self.1.len()).ok_or_else(|| Error::Unsupported(TOO_LONG.into()))?;
        range::describe(0usize, &window, plan);
        describe_at_indices(&self.0, false, plan)?;
        range::describe(self.0.len().wrapping_neg(), &window, plan);
        describe_at_indices(&self.1, false, plan)?;
        plan.nodes.push(Node::Either);
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        let boundary = self.0.len();
        // SAFETY: each position comes once, and stands for one of a part's.
        Promised(move |index| unsafe {
            match chunk.start + index {
                position if position < boundary => item_at(&self.0, chunk, position),
                position => item_at(&self.1, chunk, position - boundary),
            }
        })
    }

    #[inline(always)]
    fn write_itself<S: Sink<Item = A::Item>>(
        &self,
        open: impl FnOnce(usize) -> Result<S>,
    ) -> Option<Result<()>> {
        let load = self.0.as_host_slice().and(self.1.as_host_slice()).map_or(Load::Unknown, |_| Load::Light);
        write_chunks(self, load, open, |Self(first, second), chunk, sink| {
            let (boundary, end) = (first.len(), chunk.start + chunk.len);
            let middle = boundary.clamp(chunk.start, end);
            // SAFETY: each of the chunk's positions comes once, and stands for one of a part's.
            unsafe {
                copy(first, chunk, chunk.start, sink, chunk.start..middle);
                copy(second, chunk, middle.saturating_sub(boundary), sink, middle..end);
            }
        })
    }
}

impl<M: Mode, A: IndexedChain<M>, B: IndexedChain<M, Item = A::Item>> ExactChain<M> for Concat<A, B> {}
impl<M: Mode, A: IndexedChain<M>, B: IndexedChain<M, Item = A::Item>> IndexedChain<M> for Concat<A, B> {}
