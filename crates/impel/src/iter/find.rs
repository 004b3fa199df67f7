//! Searches that stop early.

use super::{Chain, Data, Equate, ExactChain, IntoChain, Mode, pick};
use crate::{OnDevice, Op, Result, op};

/// Searches of a chain, which start no more work once they have their answer.
///
/// Many items are under way at once, so operators may still run on some after the deciding one, and a fault there
/// may or may not be reported. A GPU runs the whole chain if one of its stages waits for earlier items: a scan,
/// or [neighbours](super::Neighbours) after a filter.
#[impel_macros::profiled]
pub trait Find<M: Mode = OnDevice>: Chain<M> {
    /// The first item, if there is one.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let squares = Device::best()?.range(0..1u64 << 32).map(op!(|n| n * n));
    /// assert_eq!(squares.filter(op!(|n| n > 50)).first()?, Some(64));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "next")]
    fn first(self) -> Result<Option<Self::Item>>
    where
        Self::Item: Data<M>,
    {
        Ok(pick::first::<M, M, _>(&self)?.map(|(_, item)| item))
    }

    /// The first item for which `op` is true.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[3, 8, 6])?.iter().find(op!(|n| n % 2 == 0))?, Some(8));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "find_first")]
    fn find(self, op: impl Op<Self::Item, bool, M>) -> Result<Option<Self::Item>>
    where
        Self::Item: Data<M>,
    {
        self.filter(op).first()
    }

    /// The index of the first item for which `op` is true.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(b"a b c")?.iter().position(op!(|b| b == b' '))?, Some(1));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("find_if", "find_if_not", "position_first"))]
    fn position(self, op: impl Op<Self::Item, bool, M>) -> Result<Option<usize>>
    where
        Self: ExactChain<M>,
    {
        first_with::<true, M>(self.map(op))
    }

    /// Whether `op` is true for some item.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert!(Device::best()?.upload(&[1.0, f32::NAN])?.iter().any(op!(|x| x.is_nan()))?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("any_of", "none_of"))]
    fn any(self, op: impl Op<Self::Item, bool, M>) -> Result<bool> {
        Ok(first_with::<true, M>(self.map(op))?.is_some())
    }

    /// Whether `op` is true for every item, as it is if there are none.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert!(Device::best()?.upload(&[2, 4])?.iter().all(op!(|n| n % 2 == 0))?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "all_of")]
    fn all(self, op: impl Op<Self::Item, bool, M>) -> Result<bool> {
        Ok(first_with::<false, M>(self.map(op))?.is_none())
    }

    /// The first index at which the items are not [equal](Equate) to those of `other`. It fails unless both have one
    /// length. For another comparison, [`zip`](Chain::zip) them and use [`position`](Self::position).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// assert_eq!(dev.upload(&[0, 1, 5, 3])?.iter().mismatch(dev.range(0..4))?, Some(2));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn mismatch<Via>(
        self,
        other: impl IntoChain<M, Via, Chain: ExactChain<M, Item = Self::Item>>,
    ) -> Result<Option<usize>>
    where
        Self: ExactChain<M, Item: Equate<M>>,
    {
        self.zip(other).position(Self::Item::differ())
    }

    /// Whether `other` has the same length and [equal](Equate) items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// assert!(dev.upload(&[2, 1, 0])?.iter().rev().try_eq(dev.range(0..3))?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("equal", "eq"))]
    fn try_eq<Via>(
        self,
        other: impl IntoChain<M, Via, Chain: ExactChain<M, Item = Self::Item>>,
    ) -> Result<bool>
    where
        Self: ExactChain<M, Item: Equate<M>>,
    {
        let other = other.into_chain();
        self.runner().check_same(other.runner())?;
        Ok(self.len() == other.len() && super::Zip(self, other).position(Self::Item::differ())?.is_none())
    }
}

impl<M: Mode, C: Chain<M>> Find<M> for C {}

/// The position in the source of the first verdict that is `WANTED`.
pub(super) fn first_with<const WANTED: bool, M: Mode>(
    verdicts: impl Chain<M, Item = bool>,
) -> Result<Option<usize>> {
    let hits = verdicts.filter(M::own::<bool, bool>(op!(|verdict| verdict == WANTED)));
    Ok(pick::first::<M, OnDevice, _>(&hits)?.map(|(position, _)| position))
}
