//! What chains can do that know their length, or can start anywhere.

use super::{Chain, Collection, Data, Destination, Mode, order, pass};
use crate::{Integer, Key, OnDevice, Op2, Result, SortColumn};

/// A chain that knows its length: one with no filter in it.
///
/// [`zip`](Chain::zip), [`enumerate`](Chain::enumerate) and [`take`](Chain::take) need one too.
#[diagnostic::on_unimplemented(
    message = "the length of this chain is not known until it has run",
    note = "do this before the `filter`, or `collect` first"
)]
#[impel_macros::profiled]
pub trait ExactChain<M: Mode = OnDevice>: Chain<M> {
    /// The number of items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.range(0..9).step_by(2).len(), 5);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn len(&self) -> usize {
        self.positions()
    }

    /// Whether there are no items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert!(Device::best()?.range(3..3).is_empty());
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Stores the items in memory that exists: a vector or slice of the same length, or for tuples, a tuple of
    /// those.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut a, mut b) = (dev.upload(&[0; 2])?, dev.upload(&[false; 3])?);
    /// dev.range(5..7).map(op!(|n| (n, n == 6))).write_to((&mut a, b.slice_mut(1..)))?;
    /// assert_eq!((a.to_vec()?, b.to_vec()?), (vec![5, 6], vec![false, false, true]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("copy", "sequence"))]
    fn write_to(self, mut destination: impl Destination<Self::Item, M>) -> Result<()>
    where
        Self::Item: Data<M>,
    {
        pass::write(&self, destination.sink(), None)
    }

    /// The indices of the items, in the items' [default order](Key). Those of equal items count up.
    ///
    /// It fails if an `I` cannot hold the last index. To sort by a key, [`map`](Chain::map) to it first.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[0.5, -2.0, 0.5, 0.0])?;
    /// assert_eq!(v.iter().argsort::<u32>()?.to_vec()?, [1, 3, 0, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "sorted_order")]
    fn argsort<I: Integer + Data<M>>(self) -> Result<M::Vec<I>>
    where
        Self::Item: Key + Data<M>,
        (Self::Item, I): Data<M>,
        M::Vec<Self::Item>: Collection<Self::Item, M> + SortColumn<Self::Item, M>,
        M::Vec<I>: Collection<I, M> + SortColumn<I, M>,
    {
        order::argsort::<M, Self::Item, I>(self, None)
    }
}

/// A chain that can start at any item: one with no filter or scan in it.
///
/// [`skip`](Chain::skip) and [`rev`](Chain::rev) need one too.
#[diagnostic::on_unimplemented(
    message = "this chain can only be run from its start",
    note = "do this before the `filter` or the scan, or `collect` first"
)]
#[impel_macros::profiled]
pub trait IndexedChain<M: Mode = OnDevice>: ExactChain<M> {
    /// Whether the items are in the [default order](Key). To ask about a key, [`map`](Chain::map) to it first.
    ///
    /// The chain runs beside a clone of itself, so its operators see most items twice.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[1i32, -2, 3])?;
    /// assert!(!v.iter().is_sorted()? && v.iter().map(op!(|n| n.abs())).is_sorted()?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "is_sorted_by_key")]
    #[expect(clippy::wrong_self_convention, reason = "it runs the chain, as `Iterator`'s does")]
    fn is_sorted(self) -> Result<bool>
    where
        Self: Clone,
        Self::Item: Key,
    {
        Ok(self.first_unsorted()?.is_none())
    }

    /// As [`is_sorted`](Self::is_sorted), where `is_in_order` says whether an item may be followed by the next.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[3, 2, 2])?;
    /// assert!(v.iter().is_sorted_by(op!(|a, b| a >= b))?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[expect(clippy::wrong_self_convention, reason = "it runs the chain, as `Iterator`'s does")]
    fn is_sorted_by(self, is_in_order: impl Op2<Self::Item, Self::Item, bool, M>) -> Result<bool>
    where
        Self: Clone,
    {
        Ok(self.first_unsorted_by(is_in_order)?.is_none())
    }

    /// The position of the first item that comes before its predecessor in the [default order](Key), or `None` if the
    /// chain [is sorted](Self::is_sorted).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[1, 4, 4, 2, 0])?;
    /// assert_eq!(v.iter().first_unsorted()?, Some(3));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "is_sorted_until")]
    fn first_unsorted(self) -> Result<Option<usize>>
    where
        Self: Clone,
        Self::Item: Key,
    {
        order::first_descent(order::in_default_order(self))
    }

    /// As [`first_unsorted`](Self::first_unsorted), where `is_in_order` says whether an item may be followed by the
    /// next.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 4, 4].par().first_unsorted_by(|a, b| a < b)?, Some(2));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn first_unsorted_by(
        self,
        is_in_order: impl Op2<Self::Item, Self::Item, bool, M>,
    ) -> Result<Option<usize>>
    where
        Self: Clone,
    {
        order::first_descent(order::in_order_of(self, &is_in_order))
    }
}
