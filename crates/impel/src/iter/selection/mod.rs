//! The few greatest or least items, and the items at given ranks, without a full sort.

mod in_segments;
mod quota;
mod ranks;
mod ranks_on_cpu;
mod top;
mod tournament;

use std::cmp::Reverse;

pub(crate) use quota::Quota;

use self::ranks::{Few, at_ranks};
use self::top::{first_items, first_k};
use super::{Chain, Collection, Data, ExactChain, Labelled, Mode};
use crate::number::check_index;
use crate::sort::{self, Terms};
use crate::{Error, Integer, Key, OnDevice, Op, Result, SortColumn, op};

/// What a stable sort in the [default order](Key) would put first, last or at given ranks. NaN is greatest.
///
/// The results are exact, and the same on every run and device. A chain with a scan in it, or an operator that writes,
/// runs once, and may be collected first. Other operators may run again.
///
/// `top_k` and `bottom_k` give their items from the most extreme on, and all of them if there are fewer than `k`. Of
/// equal items the first wins and comes first, at both ends. They wait only after a filter, for their length. On the
/// CPU, each thread takes room for about `2 * k` items and their keys from Rust's global allocator.
#[impel_macros::profiled]
pub trait Select<M: Mode = OnDevice>: Chain<M> {
    /// The `k` greatest items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[5, 1, 9, 3, 9, 7])?.iter().top_k(3)?.to_vec()?, [9, 9, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("topk", "k_largest", "DeviceTopK", "MaxKeys"))]
    fn top_k(self, k: usize) -> Result<M::Vec<Self::Item>>
    where
        Self::Item: Key + Data<M>,
        M::Vec<Self::Item>: Collection<Self::Item, M> + SortColumn<Self::Item, M>,
    {
        first_items(&self, k, descending(), |items| {
            sort::by_key_operator(items, M::own(descending::<Self::Item>()), Terms::STABLE)
        })
    }

    /// The `k` least items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([5, 1, 9, 3].par().filter(|n| n > 1).bottom_k(2)?, [3, 5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("k_smallest", "partial_sort", "MinKeys"))]
    fn bottom_k(self, k: usize) -> Result<M::Vec<Self::Item>>
    where
        Self::Item: Key + Data<M>,
        M::Vec<Self::Item>: Collection<Self::Item, M> + SortColumn<Self::Item, M>,
    {
        first_items(&self, k, ascending(), |items| sort::in_default_order::<M, _>(items, Terms::STABLE))
    }

    /// The `k` greatest items, and their indices. It fails if an `I` cannot hold the last index.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let (items, at) = Device::best()?.upload(&[5, 1, 9, 3, 9, 7])?.iter().top_k_with_positions::<u32>(3)?;
    /// assert_eq!((items.to_vec()?, at.to_vec()?), (vec![9, 9, 7], vec![2, 4, 5]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "argpartition")]
    fn top_k_with_positions<I: Integer>(self, k: usize) -> Result<WithPositions<Self::Item, I, M>>
    where
        Self: ExactChain<M, Item: Key + Data<M>>,
        WithPositions<Self::Item, I, M>: Collection<(Self::Item, I), M>,
    {
        first_k(&self, (None, k), descending(), numbered(self.len())?)
    }

    /// The `k` least items, and their indices. It fails if an `I` cannot hold the last index.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([0.5, 0.1, 0.5].par().bottom_k_with_positions::<usize>(2)?, (vec![0.1, 0.5], vec![1, 0]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn bottom_k_with_positions<I: Integer>(self, k: usize) -> Result<WithPositions<Self::Item, I, M>>
    where
        Self: ExactChain<M, Item: Key + Data<M>>,
        WithPositions<Self::Item, I, M>: Collection<(Self::Item, I), M>,
    {
        first_k(&self, (None, k), ascending(), numbered(self.len())?)
    }

    /// The `k` items with the greatest keys. For their indices too, [`enumerate`](Chain::enumerate) first.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[3i32, -8, 5, -7])?;
    /// let odd = v.iter().enumerate().filter(op!(|(_, n)| n % 2 != 0));
    /// assert_eq!(odd.top_k_by_key(2, op!(|(_, n)| n.abs()))?.to_vec()?, [(3, -7), (2, 5)]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "MaxPairs")]
    fn top_k_by_key<K: Key>(self, k: usize, key: impl Op<Self::Item, K, M>) -> Result<M::Vec<Self::Item>>
    where
        Self::Item: Copy,
        (Self::Item, K): Data<M>,
        M::Vec<Self::Item>: Collection<Self::Item, M>,
    {
        first_k(&Labelled::new(self, key), (None, k), labels_descending(), unlabelled())
    }

    /// The `k` items with the least keys.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(["one", "to", "a", "be"].par().bottom_k_by_key(2, |word| word.len())?, ["a", "to"]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "MinPairs")]
    fn bottom_k_by_key<K: Key>(self, k: usize, key: impl Op<Self::Item, K, M>) -> Result<M::Vec<Self::Item>>
    where
        Self::Item: Copy,
        (Self::Item, K): Data<M>,
        M::Vec<Self::Item>: Collection<Self::Item, M>,
    {
        first_k(&Labelled::new(self, key), (None, k), labels_ascending(), unlabelled())
    }

    /// The item that a sort would put at `index`. It fails if there is none.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[5, 1, 9, 3])?.iter().select_nth(1)?, 3);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("nth_element", "kthvalue"))]
    fn select_nth(self, index: usize) -> Result<Self::Item>
    where
        Self::Item: Key + Data<M>,
    {
        Ok(at_ranks(&self, |_| Few::from_buf([index]))?[0])
    }

    /// [`select_nth`](Self::select_nth) for each of the `indices`, in the same passes.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([5, 1, 9, 3].par().select_nths(&[3, 0])?, [9, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn select_nths(self, indices: &[usize]) -> Result<Vec<Self::Item>>
    where
        Self::Item: Key + Data<M>,
    {
        at_ranks(&self, |_| Few::from_slice(indices)).map(Few::into_vec)
    }

    /// The item that a sort would put at `fraction * (len - 1)`, rounded down, or `None` if there are no items.
    ///
    /// That is NumPy's `method="lower"`, except that a NaN is an item like any other. It fails unless the fraction is
    /// from 0 to 1.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[5, 1, 9, 3])?.iter().quantile(0.5)?, Some(3));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("median", "percentile"))]
    fn quantile(self, fraction: f64) -> Result<Option<Self::Item>>
    where
        Self::Item: Key + Data<M>,
    {
        Ok(at_fractions(&self, &[fraction])?.map(|items| items[0]))
    }

    /// The [`quantile`](Self::quantile) for each of the `fractions`, in the same passes.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.range(0..101).quantiles(&[0.0, 0.25, 1.0])?, Some(vec![0, 25, 100]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn quantiles(self, fractions: &[f64]) -> Result<Option<Vec<Self::Item>>>
    where
        Self::Item: Key + Data<M>,
    {
        Ok(at_fractions(&self, fractions)?.map(Few::into_vec))
    }
}

impl<M: Mode, C: Chain<M>> Select<M> for C {}

/// `None` if there are no items.
#[inline]
fn at_fractions<M: Mode, K: Key + Data<M>>(
    chain: &impl Chain<M, Item = K>,
    fractions: &[f64],
) -> Result<Option<Few<K>>> {
    if let Some(wrong) = fractions.iter().find(|fraction| !(0.0..=1.0).contains(*fraction)) {
        return Err(Error::InvalidArgument(format!("a quantile of {wrong} is not from 0 to 1")));
    }
    let mut has_items = false;
    let items = at_ranks(chain, |len| {
        has_items = len > 0;
        let Some(last) = len.checked_sub(1) else { return Few::new() };
        fractions.iter().map(|fraction| ((fraction * last as f64) as usize).min(last)).collect()
    })?;
    Ok(has_items.then_some(items))
}

type WithPositions<T, I, M> = (<M as Mode>::Vec<T>, <M as Mode>::Vec<I>);

fn ascending<K: Key>() -> impl Op<K, K> {
    op!(|key: K| key)
}

fn descending<K: Key>() -> impl Op<K, Reverse<K>> {
    op!(|key: K| Reverse(key))
}

fn labels_ascending<T, K: Key>() -> impl Op<(T, K), K> {
    op!(|(_, key): (T, K)| key)
}

fn labels_descending<T, K: Key>() -> impl Op<(T, K), Reverse<K>> {
    op!(|(_, key): (T, K)| Reverse(key))
}

fn alone<T>() -> impl Op<(T, usize), T> {
    op!(|(item, _): (T, usize)| item)
}

fn unlabelled<T, K>() -> impl Op<((T, K), usize), T> {
    op!(|((item, _), _): ((T, K), usize)| item)
}

fn numbered<T, I: Integer>(len: usize) -> Result<impl Op<(T, usize), (T, I)>> {
    check_index::<I>(len.saturating_sub(1))?;
    Ok(op!(|(item, position): (T, usize)| (item, I::cast_from(position))))
}
