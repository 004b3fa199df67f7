use super::pieces::{Load, write_chunks};
use crate::cpu::{self, Chunk};
use crate::iter::{Chain, Cursor, ExactChain, IndexedChain, Mode, Promised, Sink};
use crate::plan::{Node, Plan, Window};
use crate::{OnDevice, Result};

/// Up to this many items are gathered from the cache, where it is the loop itself that takes the time.
const MAX_SHORT: usize = 1 << 14;

/// The items of one chain at the indices that another yields. See [`Reindex`](super::Reindex).
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Iter, LookUp};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let indices = v.device().upload(&[2u32, 0, 2])?;
/// let chosen: LookUp<Iter<i32>, _> = v.iter().gather(&indices);
/// assert_eq!(chosen.collect()?.to_vec()?, [3, 1, 3]);
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "a chain does nothing until it is consumed"]
#[derive(Clone, Copy)]
pub struct LookUp<C, I> {
    pub(crate) base: C,
    /// All are within the base. Unless that is `Clone`, and so can be evaluated twice, no two are equal.
    pub(crate) indices: I,
    pub(super) may_be_scattered: bool,
}

impl<C, I> LookUp<C, I> {
    /// # Safety
    /// The indices are within the base, and evaluating an item of it twice does no harm.
    pub(crate) unsafe fn new(base: C, indices: I) -> Self {
        Self { base, indices, may_be_scattered: false }
    }
}

impl<M: Mode, C: IndexedChain<M>, I: Chain<M, Item = usize>> Chain<M> for LookUp<C, I> {
    type Item = C::Item;
    const IS_FILTERED: bool = I::IS_FILTERED;

    fn runner(&self) -> &crate::Device {
        self.base.runner()
    }

    fn positions(&self) -> usize {
        self.indices.positions()
    }

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.base.runner().check_same(self.indices.runner())?;
        self.indices.describe(window, plan)?;
        describe_at_indices(&self.base, self.may_be_scattered, plan)
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        // SAFETY: the caller's promise is passed on.
        let indices = unsafe { self.indices.cursor(chunk) };
        // SAFETY: as above, and the indices are as their field says.
        Promised(move |index| unsafe { item_at(&self.base, chunk, indices.item(index)?) })
    }

    #[inline(always)]
    fn write_itself<S: Sink<Item = C::Item>>(
        &self,
        open: impl FnOnce(usize) -> Result<S>,
    ) -> Option<Result<()>> {
        let is_far = cpu::is_far::<C::Item>(self.base.len());
        let is_short_copy = self.base.as_host_slice().is_some() && self.positions() <= MAX_SHORT;
        if I::IS_FILTERED || !self.may_be_scattered || !(is_far || is_short_copy) {
            return None;
        }
        write_chunks(self, Load::Unknown, open, |view, chunk, sink| {
            // SAFETY: the chunk is one of this pass, and each of its positions comes once.
            unsafe {
                let (indices, base) = (view.indices.cursor(chunk), &view.base);
                let pair = move |place| Some((indices.item(place)?, chunk.start + place));
                cpu::visit(
                    chunk,
                    pair,
                    is_far.then_some(|index| base.prefetch(index, cpu::span::<C::Item>(index, base.len()))),
                    move |index, place| {
                        sink.write(place, cpu::item_at(base, chunk, index));
                    },
                );
            }
        })
    }
}

impl<M: Mode, C: IndexedChain<M>, I: ExactChain<M, Item = usize>> ExactChain<M> for LookUp<C, I> {}
impl<M: Mode, C: IndexedChain<M>, I: IndexedChain<M, Item = usize>> IndexedChain<M> for LookUp<C, I> {}

/// Has the plan take its latest items as indices into `base`.
#[inline(always)]
pub(super) fn describe_at_indices<'a, M: Mode>(
    base: &'a impl IndexedChain<M>,
    may_be_scattered: bool,
    plan: &mut Plan<'a>,
) -> Result<()> {
    let len = plan.argument::<OnDevice, _>(&base.len());
    plan.nodes.push(Node::Enter { len, may_be_scattered });
    base.describe(Window::whole(base.len()), plan)?;
    plan.nodes.push(Node::Leave);
    Ok(())
}

/// # Safety
/// As for [`Chain::cursor`], with a chunk of that one position.
#[inline(always)]
pub(crate) unsafe fn item_at<M: Mode, C: IndexedChain<M>>(
    base: &C,
    chunk: Chunk<'_>,
    position: usize,
) -> Option<C::Item> {
    let mut single = chunk.at(position);
    single.len = 1;
    // SAFETY: the caller's promise is passed on.
    unsafe { base.cursor(single).item(0) }
}
