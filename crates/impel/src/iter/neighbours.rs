//! What chains make of items that are next to each other.

use super::adjacent::Difference;
use super::firsts::firsts;
use super::{Adjacent, Chain, Data, Equate, IndexedChain, Labelled, Mode, Runs, Windows};
use crate::{OnDevice, Op, Op2, op};

/// Stages that look at neighbouring items. Every chain of values has them, and after a filter an item's neighbour
/// is the last one that was kept.
pub trait Neighbours<M: Mode = OnDevice>: Chain<M, Item: Data<M>> {
    /// Yields the first item as it is, and then `op(item, previous)` for each of the others.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[1, 4, 9])?;
    /// assert_eq!(v.iter().adjacent_difference(op!(|a, b| a - b)).collect()?.to_vec()?, [1, 3, 5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("diff", "deltas"))]
    fn adjacent_difference<F: Op2<Self::Item, Self::Item, Self::Item, M>>(
        self,
        op: F,
    ) -> Adjacent<Self, Difference<F>, Self::Item> {
        Adjacent::new(self, Difference(op))
    }

    /// Yields each `N` items in a row as an array, or nothing if there are fewer.
    ///
    /// It runs `N` clones of the chain side by side, so its operators see most items `N` times.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[1, 4, 9, 16])?;
    /// assert_eq!(v.iter().windows().map(op!(|[a, b, c]| a + b + c)).collect()?.to_vec()?, [14, 29]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("array_windows", "par_windows", "adjacent_find"))]
    fn windows<const N: usize>(self) -> Windows<Self, N>
    where
        Self: IndexedChain<M> + Clone,
    {
        const { assert!(N > 0, "a window has at least one item") };
        Windows(std::array::repeat(self))
    }

    /// Keeps the first of each run of [equal](Equate) items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[1, 1, 2, 1])?;
    /// assert_eq!(v.iter().dedup().collect()?.to_vec()?, [1, 2, 1]);
    /// assert_eq!(v.iter().dedup().count()?, 3);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("unique_copy", "unique_count"))]
    fn dedup(self) -> impl Chain<M, Item = Self::Item>
    where
        Self::Item: Equate<M>,
    {
        self.dedup_by(Self::Item::equal())
    }

    /// Drops each item for which `is_same(previous, item)` is true, whether or not `previous` was dropped.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[1, 2, 3, 7])?;
    /// assert_eq!(v.iter().dedup_by(op!(|a, b| b == a + 1)).collect()?.to_vec()?, [1, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn dedup_by(
        self,
        is_same: impl Op2<Self::Item, Self::Item, bool, M>,
    ) -> impl Chain<M, Item = Self::Item> {
        let item = M::own::<(Self::Item, bool), Self::Item>(op!(|(item, _)| item));
        firsts(self, is_same, (item, |item| item))
    }

    /// Keeps the first of each run of items for which `key` gives [equal](Equate) results.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (keys, values) = (dev.upload(&[7, 7, 9])?, dev.upload(b"abc")?);
    /// let (keys, values) = keys.iter().zip(&values).dedup_by_key(op!(|(key, _)| key)).unzip()?;
    /// assert_eq!((keys.to_vec()?, values.to_vec()?), (vec![7, 9], b"ac".to_vec()));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "unique_by_key_copy")]
    fn dedup_by_key<K: Equate<M>>(self, key: impl Op<Self::Item, K, M>) -> impl Chain<M, Item = Self::Item>
    where
        (Self::Item, K): Data<M>,
    {
        let item = M::own::<((Self::Item, K), bool), Self::Item>(op!(|((item, _), _)| item));
        firsts(Labelled::new(self, key), K::equal_labels::<Self::Item>(), (item, |(item, _)| item))
    }

    /// Takes the items for keys, and each stretch of [equal](Equate) ones for a run. [`Runs`] can then reduce or scan
    /// other values within each.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let text = Device::best()?.upload(b"aaba")?;
    /// assert_eq!(text.iter().runs().lengths::<u32>().collect()?.to_vec()?, [(b'a', 2), (b'b', 1), (b'a', 1)]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("chunk_by", "group_by"))]
    fn runs(self) -> Runs<Self, impl Op2<Self::Item, Self::Item, bool, M>, M>
    where
        Self::Item: Equate<M>,
    {
        self.runs_by(Self::Item::equal())
    }

    /// As [`runs`](Self::runs), where a run goes on for as long as `is_same(previous, key)` is true.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (is_head, values) = (dev.upload(&[true, false, true, true])?, dev.upload(&[1, 2, 3, 4])?);
    /// let totals = is_head.iter().runs_by(op!(|_, is_head| !is_head)).inclusive_scan(&values, op!(|a, b| a + b));
    /// assert_eq!(totals.collect()?.to_vec()?, [1, 3, 3, 4]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn runs_by<F: Op2<Self::Item, Self::Item, bool, M>>(self, is_same: F) -> Runs<Self, F, M> {
        Runs::new(self, is_same)
    }
}

impl<M: Mode, C: Chain<M, Item: Data<M>>> Neighbours<M> for C {}
