use std::marker::PhantomData;

use super::item_by_item::{describe_unary, item_by_item};
use super::{Chain, ExactChain, Mode};
use crate::{Op, op};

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

    item_by_item!(self.base, Label(self.op, describe_unary::<M, C::Item, L>(&self.op)), |item| Some((
        item,
        M::value::<L>((self.op)(M::argument(item)))
    )));
}

impl<M: Mode, C: ExactChain<M, Item: Copy>, F: Op<C::Item, L, M>, L> ExactChain<M> for Labelled<C, F, L> {}
