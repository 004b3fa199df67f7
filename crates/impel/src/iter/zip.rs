use super::{Chain, Cursor, ExactChain, IndexedChain, Mode, Promised, reads_in_step, same_source};
use crate::Error;
use crate::Result;
use crate::cpu::Chunk;
use crate::plan::{Node, Plan, Window};

/// See [`Chain::zip`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Iter, Rev, Zip};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let pairs: Zip<Iter<i32>, Rev<Iter<i32>>> = v.iter().zip(v.iter().rev());
/// assert_eq!(pairs.collect()?.to_vec()?, [(1, 3), (2, 2), (3, 1)]);
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "a chain does nothing until it is consumed"]
#[derive(Clone, Copy)]
pub struct Zip<A, B>(pub(super) A, pub(super) B);

impl<M: Mode, A: ExactChain<M>, B: ExactChain<M>> Chain<M> for Zip<A, B> {
    type Item = (A::Item, B::Item);
    const IS_FILTERED: bool = false;

    same_source!(0);
    reads_in_step!(0, 1);

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        if !M::IS_HOST {
            self.0.runner().check_same(self.1.runner())?;
        }
        Error::check_lengths(self.0.len(), self.1.len())?;
        self.0.describe(window.clone(), plan)?;
        self.1.describe(window, plan)?;
        plan.nodes.push(Node::Zip);
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        // SAFETY: the caller's promise holds for both, since `describe` found them equally long.
        let (a, b) = unsafe { (self.0.cursor(chunk), self.1.cursor(chunk)) };
        // SAFETY: as above.
        Promised(
            #[inline(always)]
            move |index| unsafe { a.item(index).zip(b.item(index)) },
        )
    }
}

impl<M: Mode, A: ExactChain<M>, B: ExactChain<M>> ExactChain<M> for Zip<A, B> {}
impl<M: Mode, A: IndexedChain<M>, B: IndexedChain<M>> IndexedChain<M> for Zip<A, B> {}
