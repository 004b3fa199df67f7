//! The few greatest or least items of each segment.

use super::top::first_k;
use super::{
    WithPositions, alone, ascending, descending, labels_ascending, labels_descending, numbered, unlabelled,
};
use crate::iter::{Collection, Data, Labelled, Mode};
use crate::prelude::*;
use crate::{Integer, Result, Segmented};

/// Each does to every segment what its namesake in [`Select`] does to the whole, and puts the results side by side.
/// Positions count from the start of the chain, so they can gather from it.
///
/// A segment of fewer than `k` items gives all that it has, and [`Segments::truncated`] says where each segment's items
/// are in the result. Nothing waits.
#[impel_macros::profiled]
impl<M: Mode, C: ExactChain<M>> Segmented<'_, C, M> {
    /// The `k` greatest items of each segment.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let matrix = Device::best()?.upload(&[3, 1, 4, 1, 5, 9, 2])?;
    /// assert_eq!(matrix.iter().chunks(3).top_k(2)?.to_vec()?, [4, 3, 9, 5, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("topk", "DeviceBatchedTopK"))]
    pub fn top_k(self, k: usize) -> Result<M::Vec<C::Item>>
    where
        C::Item: Key + Data<M>,
        M::Vec<C::Item>: Collection<C::Item, M>,
    {
        first_k(&self.chain, (Some(self.cuts), k), descending(), alone())
    }

    /// The `k` least items of each segment.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[3, 1, 4, 9, 2, 5])?.iter().chunks(3).bottom_k(2)?.to_vec()?, [1, 3, 2, 5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn bottom_k(self, k: usize) -> Result<M::Vec<C::Item>>
    where
        C::Item: Key + Data<M>,
        M::Vec<C::Item>: Collection<C::Item, M>,
    {
        first_k(&self.chain, (Some(self.cuts), k), ascending(), alone())
    }

    /// The `k` greatest items of each segment, and their positions.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let logits = [0.1, 0.7, 0.2, 0.6, 0.3, 0.1];
    /// assert_eq!(logits.par().chunks(3).top_k_with_positions::<u32>(1)?, (vec![0.7, 0.6], vec![1, 3]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn top_k_with_positions<I: Integer>(self, k: usize) -> Result<WithPositions<C::Item, I, M>>
    where
        C::Item: Key + Data<M>,
        WithPositions<C::Item, I, M>: Collection<(C::Item, I), M>,
    {
        first_k(&self.chain, (Some(self.cuts), k), descending(), numbered(self.chain.len())?)
    }

    /// The `k` least items of each segment, and their positions.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let losses = [0.1, 0.7, 0.2, 0.6, 0.3, 0.4];
    /// assert_eq!(losses.par().chunks(3).bottom_k_with_positions::<u32>(1)?, (vec![0.1, 0.3], vec![0, 4]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn bottom_k_with_positions<I: Integer>(self, k: usize) -> Result<WithPositions<C::Item, I, M>>
    where
        C::Item: Key + Data<M>,
        WithPositions<C::Item, I, M>: Collection<(C::Item, I), M>,
    {
        first_k(&self.chain, (Some(self.cuts), k), ascending(), numbered(self.chain.len())?)
    }

    /// The `k` items of each segment that have the greatest keys.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(["a", "one", "to", "b"].par().chunks(2).top_k_by_key(1, |word| word.len())?, ["one", "to"]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn top_k_by_key<K: Key>(self, k: usize, key: impl Op<C::Item, K, M>) -> Result<M::Vec<C::Item>>
    where
        C::Item: Copy,
        (C::Item, K): Data<M>,
        M::Vec<C::Item>: Collection<C::Item, M>,
    {
        first_k(&Labelled::new(self.chain, key), (Some(self.cuts), k), labels_descending(), unlabelled())
    }

    /// The `k` items of each segment that have the least keys.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(["a", "one", "to", "b"].par().chunks(2).bottom_k_by_key(1, |word| word.len())?, ["a", "b"]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn bottom_k_by_key<K: Key>(self, k: usize, key: impl Op<C::Item, K, M>) -> Result<M::Vec<C::Item>>
    where
        C::Item: Copy,
        (C::Item, K): Data<M>,
        M::Vec<C::Item>: Collection<C::Item, M>,
    {
        first_k(&Labelled::new(self.chain, key), (Some(self.cuts), k), labels_ascending(), unlabelled())
    }
}

#[impel_macros::profiled]
impl Segments {
    /// As many segments, each cut short after `k` items: the layout of what [`Segmented::top_k`] gives.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (v, segments) = (dev.upload(&[4, 1, 7, 5])?, Segments::from_lengths(&dev.upload(&[1, 0, 3])?)?);
    /// assert_eq!(v.iter().segments(&segments).bottom_k(2)?.to_vec()?, [4, 1, 5]);
    /// assert_eq!(segments.truncated(2)?.offsets().to_vec()?, [0, 1, 1, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[inline]
    pub fn truncated(&self, k: usize) -> Result<Self> {
        Self::from_lengths(super::quota::kept_lengths(self.offsets(), k))
    }
}
