use std::marker::PhantomData;

use impel_ir::trace::Value;

use super::{Chain, Cursor, ExactChain, IndexedChain, Mode, Promised, Take, reads_in_step, same_source};
use crate::Op;
use crate::Result;
use crate::cpu::Chunk;
use crate::operator::Description;
use crate::plan::{Node, Plan, Window};

/// See [`Chain::map`].
#[must_use = "a chain does nothing until it is consumed"]
#[derive(Clone, Copy)]
pub struct Map<C, F, R> {
    pub(super) base: C,
    op: F,
    result: PhantomData<fn() -> R>,
}

impl<C, F, R> Map<C, F, R> {
    pub(super) fn new(base: C, op: F) -> Self {
        Self { base, op, result: PhantomData }
    }
}

impl<M: Mode, C: Chain<M>, F: Op<C::Item, R, M>, R> Chain<M> for Map<C, F, R> {
    type Item = R;
    const IS_FILTERED: bool = C::IS_FILTERED;

    same_source!(base);
    reads_in_step!(base);

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.base.describe(window, plan)?;
        let operator =
            plan.operator_of::<M>(&self.op, || M::describe::<C::Item, (), R>(|item, _| (self.op)(item)))?;
        plan.nodes.push(Node::Map(operator));
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        // SAFETY: the caller's promise is passed on.
        mapped::<M, _, R>(unsafe { self.base.cursor(chunk) }, &self.op)
    }

    #[inline(always)]
    unsafe fn in_stretches(&self, chunk: Chunk<'_>, taker: &impl Take<R>) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.base.in_stretches(chunk, &Mapping(taker, &self.op, PhantomData::<(M, R)>)) }
    }
}

#[inline(always)]
fn mapped<M: Mode, T, R>(base: impl Cursor<T>, op: &impl Op<T, R, M>) -> impl Cursor<R> {
    // SAFETY: the promise of whoever asks for an item is passed on.
    Promised(
        #[inline(always)]
        move |index| Some(M::value(op(M::argument(unsafe { base.item(index) }?)))),
    )
}

/// Gives a taker what an operator makes of each stretch.
struct Mapping<'a, K, F, M, R>(&'a K, &'a F, PhantomData<(M, R)>);

impl<T, K: Take<R>, F: Op<T, R, M>, M: Mode, R> Take<T> for Mapping<'_, K, F, M, R> {
    #[inline(always)]
    unsafe fn take(&self, first: usize, len: usize, items: impl Cursor<T>) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.take(first, len, mapped::<M, T, R>(items, self.1)) }
    }
}

impl<M: Mode, C: ExactChain<M>, F: Op<C::Item, R, M>, R> ExactChain<M> for Map<C, F, R> {}
impl<M: Mode, C: IndexedChain<M>, F: Op<C::Item, R, M>, R> IndexedChain<M> for Map<C, F, R> {}

/// A 1 for each item.
pub(crate) struct Ones<C>(pub(crate) C);

impl<M: Mode, C: Chain<M>> Chain<M> for Ones<C> {
    type Item = usize;
    const IS_FILTERED: bool = C::IS_FILTERED;

    same_source!(0);
    reads_in_step!(0);

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.0.describe(window, plan)?;
        let operator =
            plan.operator_of::<M>(&(), || Ok(Description::built_in(|_, _| Some(Value::constant(1usize)))))?;
        plan.nodes.push(Node::Map(operator));
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        // SAFETY: the caller's promise is passed on.
        let base = unsafe { self.0.cursor(chunk) };
        // SAFETY: as above.
        Promised(
            #[inline(always)]
            move |index| unsafe { base.item(index) }.map(|_| 1),
        )
    }
}
