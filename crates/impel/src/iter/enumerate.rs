use super::{Chain, Cursor, ExactChain, IndexedChain, Mode, Promised, range, reads_in_step, same_source};
use crate::Result;
use crate::cpu::Chunk;
use crate::plan::{Node, Plan, Window};

/// See [`Chain::enumerate`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Enumerate, Iter};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let numbered: Enumerate<Iter<i32>> = v.iter().enumerate();
/// assert_eq!(numbered.collect()?.to_vec()?, [(0, 1), (1, 2), (2, 3)]);
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "a chain does nothing until it is consumed"]
#[derive(Clone, Copy)]
pub struct Enumerate<C>(pub(crate) C);

impl<M: Mode, C: ExactChain<M>> Chain<M> for Enumerate<C> {
    type Item = (usize, C::Item);
    const IS_FILTERED: bool = false;

    same_source!(0);
    reads_in_step!(0);

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        range::describe(0usize, &window, plan);
        self.0.describe(window, plan)?;
        plan.nodes.push(Node::Zip);
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        // SAFETY: the caller's promise is passed on.
        let (start, base) = (chunk.start, unsafe { self.0.cursor(chunk) });
        // SAFETY: as above.
        Promised(
            #[inline(always)]
            move |index| Some((start + index, unsafe { base.item(index) }?)),
        )
    }
}

impl<M: Mode, C: ExactChain<M>> ExactChain<M> for Enumerate<C> {}
impl<M: Mode, C: IndexedChain<M>> IndexedChain<M> for Enumerate<C> {}
