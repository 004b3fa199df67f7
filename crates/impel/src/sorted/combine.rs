//! Merge and the set operations.

use std::marker::PhantomData;

use super::{Combined, Order, Sorted};
use crate::iter::Mode;
use crate::{Element, IndexedChain, IntoChain};

/// Which items a set operation keeps, once it has paired the copies of each key in order.
#[derive(Clone, Copy, Hash, Element)]
pub(crate) struct Keeps {
    /// The first input's item of each pair.
    pub(crate) paired: bool,
    /// The items of the first input that are in no pair.
    pub(crate) first: bool,
    /// Those of the second.
    pub(crate) second: bool,
}

impl Keeps {
    pub(crate) const ALL: Self = Self { paired: true, first: true, second: true };
}

#[derive(Clone, Copy, Hash)]
pub(crate) enum Operation {
    Merge,
    Set(Keeps),
}

impl Operation {
    /// The longest result for inputs of these lengths.
    #[inline]
    pub(super) fn longest(self, [first, second]: [usize; 2]) -> usize {
        match self {
            Self::Set(Keeps { first: false, .. }) => first.min(second),
            Self::Set(Keeps { second: false, .. }) => first,
            _ => first + second,
        }
    }
}

/// Marks the [`Combined`] whose length is known before it runs.
///
/// ```
/// # use impel::prelude::*;
/// use impel::sorted::{Combined, Merge};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let both: Combined<_, _, Merge> = v.iter().assume_sorted().merge(&v);
/// assert_eq!(both.collect()?.to_vec()?, [1, 1, 2, 2, 3, 3]);
/// # Ok::<(), impel::Error>(())
/// ```
pub enum Merge {}

/// Marks those whose length is not.
///
/// ```
/// # use impel::prelude::*;
/// use impel::sorted::{Combined, SetOperation};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let either: Combined<_, _, SetOperation> = v.iter().assume_sorted().union(v.device().range(3..5));
/// assert_eq!(either.collect()?.to_vec()?, [1, 2, 3, 4]);
/// # Ok::<(), impel::Error>(())
/// ```
pub enum SetOperation {}

/// [`Merge`] or [`SetOperation`]. A program compiles the loops of only those that it uses.
pub trait Marker {
    const IS_MERGE: bool;
}

impl Marker for Merge {
    const IS_MERGE: bool = true;
}

impl Marker for SetOperation {
    const IS_MERGE: bool = false;
}

impl<M: Mode, C: IndexedChain<M> + Clone, O: Order<C::Item, M>> Sorted<C, O, M> {
    /// All the items of both, in order. Of equal items, this chain's come first.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (a, b) = (dev.upload(&[1, 4, 4])?, dev.upload(&[2, 4])?);
    /// assert_eq!(a.iter().assume_sorted().merge(&b).collect()?.to_vec()?, [1, 2, 4, 4, 4]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "merge_by_key")]
    pub fn merge<Via, B>(self, other: B) -> Combined<Self, B::Chain, Merge>
    where
        B: IntoChain<M, Via, Chain: IndexedChain<M, Item = C::Item> + Clone>,
    {
        Combined { first: self, second: other.into_chain(), operation: Operation::Merge, kind: PhantomData }
    }

    /// All of this chain's items, and those of `other` that it lacks. Of a key that is here `m` times and there `n`
    /// times, those are the last `n - m`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 1, 2].par().assume_sorted().union([1, 3].par()).collect()?, [1, 1, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("set_union", "set_union_by_key"))]
    pub fn union<Via, B>(self, other: B) -> Combined<Self, B::Chain, SetOperation>
    where
        B: IntoChain<M, Via, Chain: IndexedChain<M, Item = C::Item> + Clone>,
    {
        self.keeping(other.into_chain(), Keeps::ALL)
    }

    /// This chain's items that `other` has too. Of a key that is there `n` times, they are the first `n`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 1, 2].par().assume_sorted().intersection([1, 3].par()).collect()?, [1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("set_intersection", "set_intersection_by_key"))]
    pub fn intersection<Via, B>(self, other: B) -> Combined<Self, B::Chain, SetOperation>
    where
        B: IntoChain<M, Via, Chain: IndexedChain<M, Item = C::Item> + Clone>,
    {
        self.keeping(other.into_chain(), Keeps { paired: true, first: false, second: false })
    }

    /// This chain's items that `other` lacks. Of a key that is there `n` times, they are all but the first `n`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 1, 2].par().assume_sorted().difference([1, 3].par()).collect()?, [1, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("set_difference", "set_difference_by_key"))]
    pub fn difference<Via, B>(self, other: B) -> Combined<Self, B::Chain, SetOperation>
    where
        B: IntoChain<M, Via, Chain: IndexedChain<M, Item = C::Item> + Clone>,
    {
        self.keeping(other.into_chain(), Keeps { paired: false, first: true, second: false })
    }

    /// The [`difference`](Self::difference) of each from the other, in order.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 1, 2].par().assume_sorted().symmetric_difference([1, 3].par()).collect()?, [1, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("set_symmetric_difference", "set_symmetric_difference_by_key"))]
    pub fn symmetric_difference<Via, B>(self, other: B) -> Combined<Self, B::Chain, SetOperation>
    where
        B: IntoChain<M, Via, Chain: IndexedChain<M, Item = C::Item> + Clone>,
    {
        self.keeping(other.into_chain(), Keeps { paired: false, first: true, second: true })
    }

    fn keeping<B>(self, second: B, keeps: Keeps) -> Combined<Self, B, SetOperation> {
        Combined { first: self, second, operation: Operation::Set(keeps), kind: PhantomData }
    }
}
