//! The three ways to name an order.

use std::cmp::Ordering;
use std::marker::PhantomData;

use impel_ir::trace::{Value, select};

use crate::gpu::Comparison;
use crate::iter::{Data, Mode};
use crate::key::{Coding, trace_precedes};
use crate::operator::Description;
use crate::plan::Plan;
use crate::{Key, OnDevice, Op, Op2, Result};

/// An order of items of type `T`: [`DefaultOrder`], [`ByKey`] or [`ByComparator`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::{iter::Iter, sorted::{Order, Sorted}};
///
/// fn has_two(table: Sorted<Iter<i32>, impl Order<i32, Key = i32>>) -> impel::Result<bool> {
///     table.contains(2)
/// }
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// assert!(has_two(v.iter().assume_sorted())?);
/// assert!(!has_two(v.iter().assume_sorted_by_key(op!(|n| n * n)))?);
/// # Ok::<(), impel::Error>(())
/// ```
pub trait Order<T, M: Mode = OnDevice>: Sync {
    /// What is compared, and so what a search looks for.
    type Key: Data<M>;

    #[doc(hidden)]
    fn key(&self, item: T) -> Self::Key;

    #[doc(hidden)]
    fn is_less(&self, a: Self::Key, b: Self::Key) -> bool;

    /// Gives a key a number that does not fall as keys rise, if the order has such numbers.
    #[doc(hidden)]
    const RANK: Option<fn(Self::Key) -> u64> = None;

    /// If the items are laid out as integers, the bits to invert for the order to be that of unsigned ones.
    #[doc(hidden)]
    const FLIPPED: Option<u64> = None;

    #[doc(hidden)]
    fn describe(&self, plan: &mut Plan<'_>) -> Result<Comparison>;
}

/// See [`assume_sorted`](super::AssumeSorted::assume_sorted).
///
/// ```
/// # use impel::prelude::*;
/// use impel::sorted::{DefaultOrder, Sorted};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let table: Sorted<_, DefaultOrder> = v.iter().assume_sorted();
/// assert_eq!(table.lower_bound(3)?, 2);
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct DefaultOrder;

impl<K: Key + Data<M>, M: Mode> Order<K, M> for DefaultOrder {
    type Key = K;
    const RANK: Option<fn(K) -> u64> = rank_of::<K>();
    const FLIPPED: Option<u64> = match K::CODING {
        Some(Coding { flipped, infinity: None, .. }) => Some(flipped),
        _ => None,
    };

    #[inline(always)]
    fn key(&self, item: K) -> K {
        item
    }

    #[inline(always)]
    fn is_less(&self, a: K, b: K) -> bool {
        a.precedes(&b)
    }

    #[inline(always)]
    fn describe(&self, plan: &mut Plan<'_>) -> Result<Comparison> {
        // Kernels ask only whether an `Ordering` is `Less`.
        let compare = || {
            Ok(Description::built_in(|_, arguments| {
                let is_less = trace_precedes::<K>(arguments[1].field(0), arguments[1].field(1));
                Some(select(is_less, Value::constant(-1i8), Value::constant(0i8)))
            }))
        };
        Ok(Comparison { key: None, compare: plan.operator_of::<M>(self, compare)? })
    }
}

/// See [`assume_sorted_by_key`](super::AssumeSorted::assume_sorted_by_key).
///
/// ```
/// # use impel::prelude::*;
/// use impel::sorted::{ByKey, Sorted};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let table: Sorted<_, ByKey<_, i32>> = v.iter().assume_sorted_by_key(op!(|n| n * n));
/// assert_eq!(table.lower_bound(9)?, 2);
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct ByKey<F, K>(pub(super) F, pub(super) PhantomData<fn() -> K>);

impl<T, K: Key + Data<M>, F: Op<T, K, M>, M: Mode> Order<T, M> for ByKey<F, K> {
    type Key = K;
    const RANK: Option<fn(K) -> u64> = rank_of::<K>();

    #[inline(always)]
    fn key(&self, item: T) -> K {
        M::value((self.0)(M::argument(item)))
    }

    #[inline(always)]
    fn is_less(&self, a: K, b: K) -> bool {
        a.precedes(&b)
    }

    #[inline(always)]
    fn describe(&self, plan: &mut Plan<'_>) -> Result<Comparison> {
        let key = plan.operator_of::<M>(&self.0, || M::describe::<T, (), K>(|item, _| (self.0)(item)))?;
        Ok(Comparison { key: Some(key), ..Order::<K, M>::describe(&DefaultOrder, plan)? })
    }
}

/// See [`assume_sorted_by`](super::AssumeSorted::assume_sorted_by).
///
/// ```
/// # use impel::prelude::*;
/// use impel::sorted::{ByComparator, Sorted};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let table: Sorted<_, ByComparator<_>> = v.iter().rev().assume_sorted_by(op!(|a, b| b.cmp(&a)));
/// assert_eq!(table.lower_bound(1)?, 2);
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct ByComparator<F>(pub(super) F);

impl<T: Data<M>, F: Op2<T, T, Ordering, M>, M: Mode> Order<T, M> for ByComparator<F> {
    type Key = T;

    #[inline(always)]
    fn key(&self, item: T) -> T {
        item
    }

    #[inline(always)]
    fn is_less(&self, a: T, b: T) -> bool {
        M::value::<Ordering>((self.0)(M::argument::<T>(a), M::argument::<T>(b))).is_lt()
    }

    #[inline(always)]
    fn describe(&self, plan: &mut Plan<'_>) -> Result<Comparison> {
        Ok(Comparison {
            key: None,
            compare: plan.operator_of::<M>(&self.0, || M::describe::<T, T, Ordering>(&self.0))?,
        })
    }
}

/// A key's digits as one number, if they fit.
const fn rank_of<K: Key>() -> Option<fn(K) -> u64> {
    #[inline(always)]
    fn joined<K: Key>(key: K) -> u64 {
        let mut rank = 0u64;
        key.visit_digits(&mut |digit, width| rank = rank.unbounded_shl(width) | digit as u64);
        rank
    }
    if K::BITS_OF_KEY <= u64::BITS { Some(joined::<K>) } else { None }
}
