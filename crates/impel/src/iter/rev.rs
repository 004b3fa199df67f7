use super::{Chain, Cursor, ExactChain, IndexedChain, Mode, Promised, same_source};
use crate::Result;
use crate::cpu::Chunk;
use crate::plan::{Plan, Window};

/// See [`Chain::rev`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Iter, Rev};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let backwards: Rev<Iter<i32>> = v.iter().rev();
/// assert_eq!(backwards.collect()?.to_vec()?, [3, 2, 1]);
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "a chain does nothing until it is consumed"]
#[derive(Clone, Copy)]
pub struct Rev<C>(pub(super) C);

impl<M: Mode, C: IndexedChain<M>> Chain<M> for Rev<C> {
    type Item = C::Item;
    const IS_FILTERED: bool = false;

    same_source!(0);

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        let positions = self.0.len() - window.positions.end..self.0.len() - window.positions.start;
        self.0.describe(Window { positions, is_reversed: !window.is_reversed }, plan)
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        // SAFETY: the mirror images of disjoint chunks are disjoint, and within the same positions.
        let (len, base) =
            (chunk.len, unsafe { self.0.cursor(chunk.at(self.0.len() - chunk.start - chunk.len)) });
        // SAFETY: likewise for the indices in a chunk.
        Promised(move |index| unsafe { base.item(len - 1 - index) })
    }
}

impl<M: Mode, C: IndexedChain<M>> ExactChain<M> for Rev<C> {}
impl<M: Mode, C: IndexedChain<M>> IndexedChain<M> for Rev<C> {}
