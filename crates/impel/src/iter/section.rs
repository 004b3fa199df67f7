use std::ops::Range;

use super::{Chain, Cursor, ExactChain, IndexedChain, Mode};
use crate::Device;
use crate::Result;
use crate::cpu::Chunk;
use crate::plan::{Plan, Window};

/// See [`Chain::take`] and [`Chain::skip`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Iter, Section};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let rest: Section<Iter<i32>> = v.iter().skip(1);
/// assert_eq!(rest.collect()?.to_vec()?, [2, 3]);
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "a chain does nothing until it is consumed"]
#[derive(Clone)]
pub struct Section<C> {
    pub(super) base: C,
    pub(super) positions: Range<usize>,
}

impl<M: Mode, C: ExactChain<M>> Chain<M> for Section<C> {
    type Item = C::Item;
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        self.base.runner()
    }

    fn positions(&self) -> usize {
        self.positions.len()
    }

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        let (skipped, Range { start, end }) = (self.positions.start, window.positions);
        self.base.describe(Window { positions: skipped + start..skipped + end, ..window }, plan)
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        // SAFETY: the section lies within the base's positions.
        unsafe { self.base.cursor(chunk.at(self.positions.start + chunk.start)) }
    }
}

impl<M: Mode, C: ExactChain<M>> ExactChain<M> for Section<C> {}
impl<M: Mode, C: IndexedChain<M>> IndexedChain<M> for Section<C> {}
