use std::marker::PhantomData;

use super::{Chain, Cursor, ExactChain, Mode, Promised, reads_in_step, same_source};
use crate::cpu::Chunk;
use crate::plan::{Node, Plan, Window};
use crate::{Op, Result, op};

/// The items that are labelled true.
pub(crate) fn kept<M: Mode, T: Copy>(labelled: impl Chain<M, Item = (T, bool)>) -> impl Chain<M, Item = T> {
    let passing = labelled.filter(M::own::<(T, bool), bool>(op!(|(_, passes)| passes)));
    passing.map(M::own::<(T, bool), T>(op!(|(item, _)| item)))
}

/// Each item, with what `op` makes of it after it.
pub(crate) struct Labelled<C, F, L> {
    base: C,
    op: F,
    label: PhantomData<fn() -> L>,
}

impl<C, F, L> Labelled<C, F, L> {
    pub(crate) fn new(base: C, op: F) -> Self {
        Self { base, op, label: PhantomData }
    }
}

impl<M: Mode, C: Chain<M, Item: Copy>, F: Op<C::Item, L, M>, L> Chain<M> for Labelled<C, F, L> {
    type Item = (C::Item, L);
    const IS_FILTERED: bool = C::IS_FILTERED;

    same_source!(base);
    reads_in_step!(base);

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.base.describe(window, plan)?;
        let operator =
            plan.operator_of::<M>(&self.op, || M::describe::<C::Item, (), L>(|item, _| (self.op)(item)))?;
        plan.nodes.push(Node::Label(operator));
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        // SAFETY: the caller's promise is passed on.
        let base = unsafe { self.base.cursor(chunk) };
        Promised(
            #[inline(always)]
            move |index| {
                // SAFETY: as above.
                let item = unsafe { base.item(index) }?;
                Some((item, M::value((self.op)(M::argument(item)))))
            },
        )
    }
}

impl<M: Mode, C: ExactChain<M, Item: Copy>, F: Op<C::Item, L, M>, L> ExactChain<M> for Labelled<C, F, L> {}
