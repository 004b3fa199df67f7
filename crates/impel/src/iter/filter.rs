use impel_ir::language::contents;

use super::item_by_item::{describe_unary, item_by_item};
use super::rule::{Apply, Rule};
use super::{Chain, Mode};
use crate::cpu::{self, Chunk};
use crate::operator::Description;
use crate::{Op, op};

/// See [`Chain::filter`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Filter, Iter};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let odd: Filter<Iter<i32>, _> = v.iter().filter(op!(|n| n % 2 == 1));
/// assert_eq!(odd.collect()?.to_vec()?, [1, 3]);
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "a chain does nothing until it is consumed"]
#[derive(Clone, Copy)]
pub struct Filter<C, F> {
    pub(super) base: C,
    pub(super) op: F,
}

impl<M: Mode, C: Chain<M, Item: Copy>, F: Op<C::Item, bool, M>> Chain<M> for Filter<C, F> {
    type Item = C::Item;
    const IS_FILTERED: bool = true;

    item_by_item!(self.base, Filter(self.op, describe_unary::<M, C::Item, bool>(&self.op)), |item| {
        M::value::<bool>((self.op)(M::argument(item))).then_some(item)
    });

    #[inline(always)]
    unsafe fn packed(&self, chunk: Chunk<'_>) -> Option<impl ExactSizeIterator<Item = C::Item>> {
        let slice = cpu::wide_slice(&self.base)?;
        // SAFETY: the caller's promise is passed on.
        Some(unsafe {
            cpu::kept_of_slice(
                chunk,
                slice,
                #[inline(always)]
                |_, item| M::value::<bool>((self.op)(M::argument(item))),
            )
        })
    }
}

/// What is in each `Some`.
pub(super) fn somes<M: Mode, T: Copy>(options: impl Chain<M, Item = Option<T>>) -> impl Chain<M, Item = T> {
    Apply(options.filter(M::own::<Option<T>, bool>(op!(|option: Option<T>| option.is_some()))), Unwrap)
}

/// Unlike an operator's `unwrap`, it gives a kernel no way to fault.
#[derive(Clone, Copy)]
struct Unwrap;

impl<T> Rule<Option<T>> for Unwrap {
    type Output = T;

    #[inline(always)]
    fn apply(self, option: Option<T>) -> T {
        option.expect("the filter keeps no `None`")
    }

    fn describe(self) -> Description {
        Description::built_in(|_, arguments| Some(contents(arguments[1].field(0), true).read()))
    }
}
