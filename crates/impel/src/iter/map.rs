use std::marker::PhantomData;

use impel_ir::trace::Value;

use super::item_by_item::{describe_unary, item_by_item};
use super::{Chain, ExactChain, IndexedChain, Mode};
use crate::Op;
use crate::operator::Description;

/// See [`Chain::map`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Iter, Map};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let are_odd: Map<Iter<i32>, _, bool> = v.iter().map(op!(|n| n % 2 == 1));
/// assert_eq!(are_odd.collect()?.to_vec()?, [true, false, true]);
/// # Ok::<(), impel::Error>(())
/// ```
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

    item_by_item!(self.base, Map(self.op, describe_unary::<M, C::Item, R>(&self.op)), |item| Some(
        M::value::<R>((self.op)(M::argument(item)))
    ));
}

impl<M: Mode, C: ExactChain<M>, F: Op<C::Item, R, M>, R> ExactChain<M> for Map<C, F, R> {}
impl<M: Mode, C: IndexedChain<M>, F: Op<C::Item, R, M>, R> IndexedChain<M> for Map<C, F, R> {}

/// A 1 for each item.
pub(crate) struct Ones<C>(pub(crate) C);

impl<M: Mode, C: Chain<M>> Chain<M> for Ones<C> {
    type Item = usize;
    const IS_FILTERED: bool = C::IS_FILTERED;

    item_by_item!(
        self.0,
        Map((), Ok(Description::built_in(|_, _| Some(Value::constant(1usize))))),
        |_| Some(1)
    );
}
