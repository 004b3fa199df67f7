//! Algorithms on sorted sequences: searches, merge and the set operations. They begin at [`AssumeSorted`].

mod combine;
mod combined;
mod order;
pub(crate) mod path;
mod question;
mod search;

use std::cmp::Ordering;
use std::marker::PhantomData;

pub(crate) use combine::{Keeps, Operation};
pub use combine::{Merge, SetOperation};
pub use combined::Combined;
pub use order::{ByComparator, ByKey, DefaultOrder, Order};
pub(crate) use question::Wanted;
pub use question::{EqualRange, LowerBound, Membership, Question, UpperBound};
pub use search::Answers;

use crate::iter::Mode;
use crate::plan::{Plan, Window};
use crate::{IndexedChain, Key, OnDevice, Op, Op2, Result, gpu};

/// A chain that is known to be in some order, and so can be searched, or combined with another in that order.
///
/// The order is not checked. If it does not hold, or a comparator is inconsistent, results are unspecified, but
/// positions stay in bounds and items come from the inputs.
///
/// The chain is read wherever it is needed, so its operators may run any number of times for an item. Collect a
/// costly one first.
///
/// ```
/// use impel::prelude::*;
///
/// let dev = Device::best()?;
/// let (primes, odd) = (dev.upload(&[2, 3, 5, 7])?, dev.upload(&[1, 3, 5, 7, 9])?);
/// let primes = primes.iter().assume_sorted();
/// assert_eq!(primes.lower_bounds(&odd).collect::<u32>()?.to_vec()?, [0, 1, 2, 3, 4]);
/// assert_eq!(primes.intersection(&odd).collect()?.to_vec()?, [3, 5, 7]);
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "this does nothing until it is searched or combined"]
pub struct Sorted<C, O = DefaultOrder, M = OnDevice> {
    items: C,
    order: O,
    mode: PhantomData<fn() -> M>,
}

impl<C: Copy, O: Copy, M> Copy for Sorted<C, O, M> {}

impl<C: Clone, O: Clone, M> Clone for Sorted<C, O, M> {
    fn clone(&self) -> Self {
        Self::new(self.items.clone(), self.order.clone())
    }
}

impl<C, O, M> Sorted<C, O, M> {
    fn new(items: C, order: O) -> Self {
        Self { items, order, mode: PhantomData }
    }
}

/// Says in what order a chain's items are, which gives it the methods of [`Sorted`].
pub trait AssumeSorted<M: Mode = OnDevice>: IndexedChain<M> + Clone {
    /// The items are in the [default order](Key).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert!([1, 4, 9].par().assume_sorted().contains(4)?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn assume_sorted(self) -> Sorted<Self, DefaultOrder, M>
    where
        Self::Item: Key,
    {
        Sorted::new(self, DefaultOrder)
    }

    /// The items are in the [default order](Key) of what `key` gives. Searches then look for a key.
    ///
    /// This also gives the keyed forms of merge and the set operations: zip the keys with their values. An input that
    /// has no values can be zipped with [`repeat`](crate::Device::repeat).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (keys, values) = (dev.upload(&[1, 3])?, dev.upload(&['a', 'b'])?);
    /// let (more_keys, more_values) = (dev.upload(&[1, 2])?, dev.upload(&['x', 'y'])?);
    /// let pairs = keys.iter().zip(&values).assume_sorted_by_key(op!(|(key, _)| key));
    /// assert_eq!(pairs.lower_bound(3)?, 1);
    ///
    /// let (keys, values) = pairs.merge(more_keys.iter().zip(&more_values)).unzip()?;
    /// assert_eq!((keys.to_vec()?, values.to_vec()?), (vec![1, 1, 2, 3], vec!['a', 'x', 'y', 'b']));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn assume_sorted_by_key<K: Key, F: Op<Self::Item, K, M>>(self, key: F) -> Sorted<Self, ByKey<F, K>, M> {
        Sorted::new(self, ByKey(key, PhantomData))
    }

    /// The items are in the order of a comparator.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([9, 4, 1].par().assume_sorted_by(|a, b| b.cmp(&a)).lower_bound(3)?, 2);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn assume_sorted_by<F: Op2<Self::Item, Self::Item, Ordering, M>>(
        self,
        compare: F,
    ) -> Sorted<Self, ByComparator<F>, M> {
        Sorted::new(self, ByComparator(compare))
    }
}

impl<M: Mode, C: IndexedChain<M> + Clone> AssumeSorted<M> for C {}

/// Checks two chains, and puts both in one plan with the order of the first. The caller sets the plan's length.
#[inline(always)]
fn describe_both<'a, M: Mode, C: IndexedChain<M>>(
    first: &'a C,
    second: &'a impl IndexedChain<M>,
    order: &impl Order<C::Item, M>,
    plan: &mut Plan<'a>,
) -> Result<gpu::TwoChains> {
    first.runner().check_same(second.runner())?;
    plan.aim_at::<M>(first.runner());
    first.describe(Window::whole(first.len()), plan)?;
    let split = plan.nodes.len();
    second.describe(Window::whole(second.len()), plan)?;
    let comparison = order.describe(plan)?;
    plan.check_device::<M>(first.runner())?;
    Ok(gpu::TwoChains { split, comparison, lens: [first.len(), second.len()] })
}
