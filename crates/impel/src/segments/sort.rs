//! Sorts within segments.

use std::cmp::Ordering;

use super::{Segmented, SegmentedMut};
use crate::iter::{Collection, Data, Mode, order};
use crate::sort::{self, Terms};
use crate::{ExactChain, Integer, Key, Op, Op2, Result, Sort, SortColumn};

#[impel_macros::profiled]
impl<M: Mode, C: ExactChain<M, Item: Key + Data<M>>> Segmented<'_, C, M>
where
    M::Vec<C::Item>: Collection<C::Item, M> + SortColumn<C::Item, M>,
{
    /// The items, with each segment in the [default order](Key). See [`Chain::sorted`](crate::Chain::sorted).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[9, 4, 8, 1])?.iter().chunks(2).sorted()?.to_vec()?, [4, 9, 1, 8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("DeviceSegmentedSort", "segmented_sort"))]
    pub fn sorted(self) -> Result<M::Vec<C::Item>> {
        order::sorted(&self.chain, Some(self.cuts))
    }

    /// The positions that would sort each segment. They count from the start of the chain, so they can gather from
    /// it. See [`ExactChain::argsort`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[0.5, 0.1, 0.9, 0.8, 0.7, 0.7])?;
    /// assert_eq!(v.iter().chunks(3).argsort::<u32>()?.to_vec()?, [1, 0, 2, 4, 5, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn argsort<I: Integer + Data<M>>(self) -> Result<M::Vec<I>>
    where
        (C::Item, I): Data<M>,
        M::Vec<I>: Collection<I, M> + SortColumn<I, M>,
    {
        order::argsort::<M, C::Item, I>(self.chain, Some(self.cuts))
    }
}

/// Each sort does to every segment what its namesake in [`Sort`] does to the whole.
///
/// A comparator may be given items of different segments. On a GPU it takes several times as long once a segment has
/// more than about a thousand items, and a further 8 bytes of scratch for each item.
///
/// ```
/// # use impel::prelude::*;
/// let mut v = Device::best()?.upload(&[1, 2, 3, 4, 5])?;
/// v.chunks_mut(2).sort_by(op!(|a, b| b.cmp(&a)))?;
/// assert_eq!(v.to_vec()?, [2, 1, 4, 3, 5]);
/// # Ok::<(), impel::Error>(())
/// ```
#[impel_macros::profiled]
impl<'a, M: Mode, T: Data<M>, D: Sort<T, M> + ?Sized> SegmentedMut<'a, D, T, M> {
    fn terms(&self, is_stable: bool) -> Terms<'a> {
        Terms { is_stable, cuts: Some(self.cuts), limit: None }
    }

    /// See [`Sort::sort`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[9, 4, 8, 1])?;
    /// v.chunks_mut(2).sort()?;
    /// assert_eq!(v.to_vec()?, [4, 9, 1, 8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("DeviceSegmentedSort", "segmented_sort"))]
    pub fn sort(self) -> Result<()>
    where
        T: Key,
    {
        let terms = self.terms(true);
        sort::in_default_order::<M, _>(self.data.rows(), terms)
    }

    /// See [`Sort::sort_by_key`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = [1, 2, 3, 5, 7, 8];
    /// v.par_mut().chunks_mut(3).sort_by_key(|n| n % 2)?;
    /// assert_eq!(v, [2, 1, 3, 8, 5, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn sort_by_key<K: Key>(self, key: impl Op<T, K, M>) -> Result<()> {
        let terms = self.terms(true);
        sort::by_key_operator(self.data.rows(), key, terms)
    }

    /// See [`Sort::sort_by`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = [4, 9, 1, 8];
    /// v.par_mut().chunks_mut(2).sort_by(|a, b| b.cmp(&a))?;
    /// assert_eq!(v, [9, 4, 8, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn sort_by(self, compare: impl Op2<T, T, Ordering, M>) -> Result<()> {
        let terms = self.terms(true);
        sort::by_comparator::<M, _>(self.data.rows(), compare, terms)
    }

    /// See [`Sort::sort_unstable_by_key`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = [4, 9, 1, 8];
    /// v.par_mut().chunks_mut(2).sort_unstable_by_key(|n| -n)?;
    /// assert_eq!(v, [9, 4, 8, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn sort_unstable_by_key<K: Key>(self, key: impl Op<T, K, M>) -> Result<()> {
        let terms = self.terms(false);
        sort::by_key_operator(self.data.rows(), key, terms)
    }
}
