//! The least and the greatest items, and where they are.

use std::cmp::Ordering;

use impel_ir::trace::{Value, select};

use super::pick::{self, Both, Greatest, Least};
use super::{Chain, Data, ExactChain, Labelled, Mode, reduce};
use crate::cpu::is_integer;
use crate::key::trace_precedes;
use crate::operator::built_in;
use crate::{Key, OnDevice, Op, Op2, Result};

/// The least and the greatest items of a chain, beyond [`min`](Chain::min) and [`max`](Chain::max).
///
/// Each method is one pass, and gives `None` if there are no items. Of equal extremes it takes the first, at both
/// ends. The order is the [default one](Key), in which NaN is greatest, or that of a comparator, or that of a key.
#[impel_macros::profiled]
pub trait Extremes<M: Mode = OnDevice>: Chain<M> {
    /// The least item and the greatest.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[3, 1, 4])?.iter().minmax()?, Some((1, 4)));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn minmax(self) -> Result<Option<(Self::Item, Self::Item)>>
    where
        Self::Item: Key + Data<M>,
    {
        if const { size_of::<Self::Item>() <= 8 } && is_integer::<Self::Item>() && self.runner().is_host() {
            return reduce::bounds_on_host(self);
        }
        self.minmax_by(default_order::<M, Self::Item>())
    }

    /// The least item by a comparator.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(["to", "be", "or"].par().min_by(|a, b| a.cmp(b))?, Some("be"));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn min_by(self, compare: impl Op2<Self::Item, Self::Item, Ordering, M>) -> Result<Option<Self::Item>>
    where
        Self::Item: Data<M>,
    {
        Ok(pick::extremes(&self, Least, compare)?.map(|[least]| least.1))
    }

    /// The greatest item by a comparator.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[-0.0f32, 0.0])?;
    /// assert!(v.iter().max_by(op!(|a, b| a.total_cmp(&b)))?.is_some_and(f32::is_sign_positive));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn max_by(self, compare: impl Op2<Self::Item, Self::Item, Ordering, M>) -> Result<Option<Self::Item>>
    where
        Self::Item: Data<M>,
    {
        Ok(pick::extremes(&self, Greatest, compare)?.map(|[greatest]| greatest.1))
    }

    /// The least item and the greatest by a comparator.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(["or", "to", "be"].par().minmax_by(|a, b| a.cmp(b))?, Some(("be", "to")));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn minmax_by(
        self,
        compare: impl Op2<Self::Item, Self::Item, Ordering, M>,
    ) -> Result<Option<(Self::Item, Self::Item)>>
    where
        Self::Item: Data<M>,
    {
        Ok(pick::extremes(&self, Both, compare)?.map(|[least, greatest]| (least.1, greatest.1)))
    }

    /// The item with the least key.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[-3i32, 2, -2])?.iter().min_by_key(op!(|n| n.abs()))?, Some(2));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn min_by_key<K: Key>(self, key: impl Op<Self::Item, K, M>) -> Result<Option<Self::Item>>
    where
        Self::Item: Copy,
        (Self::Item, K): Data<M>,
    {
        Ok(Labelled::new(self, key).min_by(label_order::<M, Self::Item, K>())?.map(|least| least.0))
    }

    /// The item with the greatest key.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(["a", "one", "two"].par().max_by_key(|word| word.len())?, Some("one"));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn max_by_key<K: Key>(self, key: impl Op<Self::Item, K, M>) -> Result<Option<Self::Item>>
    where
        Self::Item: Copy,
        (Self::Item, K): Data<M>,
    {
        Ok(Labelled::new(self, key).max_by(label_order::<M, Self::Item, K>())?.map(|greatest| greatest.0))
    }

    /// The items with the least key and the greatest.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(["to", "one", "a"].par().minmax_by_key(|word| word.len())?, Some(("a", "one")));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn minmax_by_key<K: Key>(self, key: impl Op<Self::Item, K, M>) -> Result<Option<(Self::Item, Self::Item)>>
    where
        Self::Item: Copy,
        (Self::Item, K): Data<M>,
    {
        let both = Labelled::new(self, key).minmax_by(label_order::<M, Self::Item, K>())?;
        Ok(both.map(|(least, greatest)| (least.0, greatest.0)))
    }

    /// The index of the least item.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[3, 1, 4, 1, 4])?.iter().position_min()?, Some(1));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("min_element", "argmin"))]
    fn position_min(self) -> Result<Option<usize>>
    where
        Self: ExactChain<M, Item: Key + Data<M>>,
    {
        self.position_min_by(default_order::<M, Self::Item>())
    }

    /// The index of the least item by a comparator.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(["to", "or", "be"].par().position_min_by(|a, b| a.cmp(b))?, Some(2));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn position_min_by(self, compare: impl Op2<Self::Item, Self::Item, Ordering, M>) -> Result<Option<usize>>
    where
        Self: ExactChain<M, Item: Data<M>>,
    {
        Ok(pick::extremes(&self, Least, compare)?.map(|[least]| least.0))
    }

    /// The index of the least item by a key.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(["to", "one", "a"].par().position_min_by_key(|word| word.len())?, Some(2));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn position_min_by_key<K: Key + Data<M>>(self, key: impl Op<Self::Item, K, M>) -> Result<Option<usize>>
    where
        Self: ExactChain<M>,
    {
        self.map(key).position_min()
    }

    /// The index of the greatest item.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[3, 1, 4, 1, 4])?.iter().position_max()?, Some(2));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("max_element", "argmax"))]
    fn position_max(self) -> Result<Option<usize>>
    where
        Self: ExactChain<M, Item: Key + Data<M>>,
    {
        self.position_max_by(default_order::<M, Self::Item>())
    }

    /// The index of the greatest item by a comparator.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(["to", "or", "be"].par().position_max_by(|a, b| a.cmp(b))?, Some(0));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn position_max_by(self, compare: impl Op2<Self::Item, Self::Item, Ordering, M>) -> Result<Option<usize>>
    where
        Self: ExactChain<M, Item: Data<M>>,
    {
        Ok(pick::extremes(&self, Greatest, compare)?.map(|[greatest]| greatest.0))
    }

    /// The index of the greatest item by a key.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(["to", "one", "a"].par().position_max_by_key(|word| word.len())?, Some(1));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn position_max_by_key<K: Key + Data<M>>(self, key: impl Op<Self::Item, K, M>) -> Result<Option<usize>>
    where
        Self: ExactChain<M>,
    {
        self.map(key).position_max()
    }

    /// The indices of the least item and the greatest.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[3, 1, 4, 1, 4])?.iter().position_minmax()?, Some((1, 2)));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("minmax_element"))]
    fn position_minmax(self) -> Result<Option<(usize, usize)>>
    where
        Self: ExactChain<M, Item: Key + Data<M>>,
    {
        self.position_minmax_by(default_order::<M, Self::Item>())
    }

    /// The indices of the least item and the greatest by a comparator.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(["to", "or", "be"].par().position_minmax_by(|a, b| a.cmp(b))?, Some((2, 0)));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn position_minmax_by(
        self,
        compare: impl Op2<Self::Item, Self::Item, Ordering, M>,
    ) -> Result<Option<(usize, usize)>>
    where
        Self: ExactChain<M, Item: Data<M>>,
    {
        Ok(pick::extremes(&self, Both, compare)?.map(|[least, greatest]| (least.0, greatest.0)))
    }

    /// The indices of the least item and the greatest by a key.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(["to", "one", "a"].par().position_minmax_by_key(|word| word.len())?, Some((2, 1)));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn position_minmax_by_key<K: Key + Data<M>>(
        self,
        key: impl Op<Self::Item, K, M>,
    ) -> Result<Option<(usize, usize)>>
    where
        Self: ExactChain<M>,
    {
        self.map(key).position_minmax()
    }
}

impl<M: Mode, C: Chain<M>> Extremes<M> for C {}

/// Only `Less` matters to the pass, so these give `Equal` for `Greater` too.
fn default_order<M: Mode, K: Key>() -> impl Op2<K, K, Ordering, M> {
    M::own2(built_in(less::<K>, |_, arguments| {
        Some(trace_less::<K>(arguments[1].field(0), arguments[1].field(1)))
    }))
}

fn label_order<M: Mode, T, K: Key>() -> impl Op2<(T, K), (T, K), Ordering, M> {
    M::own2(built_in(
        |a: (T, K), b: (T, K)| less(a.1, b.1),
        |_, arguments| Some(trace_less::<K>(arguments[1].field(0).field(1), arguments[1].field(1).field(1))),
    ))
}

fn less<K: Key>(a: K, b: K) -> Ordering {
    if a.precedes(&b) { Ordering::Less } else { Ordering::Equal }
}

fn trace_less<K: Key>(a: Value, b: Value) -> Value {
    select(trace_precedes::<K>(a, b), Value::constant(Ordering::Less), Value::constant(Ordering::Equal))
}
