//! What chains can do without waiting.

use super::pass::{self, Terms};
use super::{DeviceValue, Prefix, Room};
use crate::iter::{Destination, Mode, Ones, Target, adding, choosing};
use crate::{Chain, Element, ExactChain, Integer, Key, Number, OnDevice, Op, Op2, Result, segments};

/// Calls that leave their values and lengths on the device, and so never wait.
///
/// A `_deferred` method gives what its waiting namesake does, bit for bit, as a new [`DeviceValue`]. Its `_into` form
/// replaces one that exists, for a loop or a recorded graph.
///
/// ```
/// use impel::prelude::*;
///
/// let dev = Device::best()?;
/// let (v, mut kept) = (dev.upload(&[5, -1, 3, 4])?, dev.upload(&[0; 4])?);
/// let len = v.iter().filter(op!(|n| n > 0)).compact_deferred(&mut kept)?;
/// kept.prefix_mut(&len).sort()?;
/// let weighted = kept.iter().zip(dev.range(1..5)).prefix(&len).map(op!(|(n, rank)| n * rank)).sum_deferred()?;
/// assert_eq!(weighted.read()?, 3 + 2 * 4 + 3 * 5); // The only wait.
/// # Ok::<(), impel::Error>(())
/// ```
#[impel_macros::profiled]
pub trait Defer: Chain {
    /// Keeps at most the first `len` items. No operator sees the others, not even one before this call, and the time
    /// shrinks with the length.
    ///
    /// Like a filter, it gives a chain of unknown length, so [`zip`](Chain::zip) and [`enumerate`](Chain::enumerate)
    /// first. Unlike one, it has [`write_to`](Prefix::write_to), and can be the keys of
    /// [`Runs::reduce`](crate::iter::Runs::reduce).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut v, len) = (dev.upload(&[1, 2, 3])?, DeviceValue::new(&dev, 2)?);
    /// v.iter_mut().prefix(&len).for_each(op!(|n| *n *= 10))?;
    /// assert_eq!(v.to_vec()?, [10, 20, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("take", "take_deferred"))]
    fn prefix(self, len: &DeviceValue<usize>) -> Prefix<Self, &DeviceValue<usize>>
    where
        Self: ExactChain,
    {
        Prefix::new(self, len)
    }

    /// Stores the items at the start of `destination`, leaves the rest of it untouched, and gives their number.
    ///
    /// If they do not all fit, that is a [fault](crate::Error::Fault) at this call, which poisons both. A GPU returns
    /// it from the next call that waits.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut letters, mut counts) = (dev.upload(b"....")?, dev.upload(&[0u32; 4])?);
    /// let len = dev.upload(b"aab")?.iter().runs().lengths().compact_deferred((&mut letters, &mut counts))?;
    /// assert_eq!((len.read()?, letters.to_vec()?, counts.to_vec()?), (2, b"ab..".to_vec(), vec![2, 1, 0, 0]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("DeviceSelect", "d_num_selected_out"))]
    #[track_caller]
    fn compact_deferred(self, mut destination: impl Destination<Self::Item>) -> Result<DeviceValue<usize>>
    where
        Self::Item: Element,
    {
        let sink = destination.sink();
        let room = Room::of(sink);
        DeviceValue::made_by(self.runner(), 0, |len| pass::compact(&self, (sink, Target::Filled, room), len))
    }

    /// As [`compact_deferred`](Self::compact_deferred), into a length that exists.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut odd, mut len) = (dev.upload(&[0; 3])?, DeviceValue::new(&dev, 0)?);
    /// dev.range(0..5).filter(op!(|n| n % 2 == 1)).compact_into(&mut odd, &mut len)?;
    /// assert_eq!((odd.to_vec()?, len.read()?), (vec![1, 3, 0], 2));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[track_caller]
    fn compact_into(
        self,
        mut destination: impl Destination<Self::Item>,
        len: &mut DeviceValue<usize>,
    ) -> Result<()>
    where
        Self::Item: Element,
    {
        let sink = destination.sink();
        pass::compact(&self, (sink, Target::Filled, Room::of(sink)), len)
    }

    /// As [`expand`](crate::Expand::expand), for at most `room` pairs. The chain so far runs now, and the result has
    /// an unknown length. It takes three bits for each pair that there is room for.
    ///
    /// More pairs, or a negative count, are a [fault](crate::Error::Fault) at this call, which poisons whatever the
    /// result goes to. A GPU returns it from the next call that waits.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (counts, mut out) = (dev.upload(&[2u32, 0, 1])?, dev.upload(&[(9, 9); 4])?);
    /// let len = counts.iter().expand_deferred(out.len(), op!(|count| count))?.compact_deferred(&mut out)?;
    /// assert_eq!((len.read()?, out.to_vec()?), (3, vec![(2, 0), (2, 1), (1, 0), (9, 9)]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[track_caller]
    fn expand_deferred<I: Integer>(
        self,
        room: usize,
        count: impl Op<Self::Item, I>,
    ) -> Result<impl Chain<Item = (Self::Item, usize)>>
    where
        Self::Item: Element,
    {
        segments::expand_within(self, Room::new(room), count)
    }

    /// The [`sum`](Chain::sum), which is zero if there are no items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.range(1..5).sum_deferred()?.read()?, 10);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn sum_deferred(self) -> Result<DeviceValue<Self::Item>>
    where
        Self::Item: Number,
    {
        DeviceValue::made_by(&self.runner().clone(), Self::Item::ZERO, |total| self.sum_into(total))
    }

    /// As [`sum_deferred`](Self::sum_deferred), into a value that exists.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut total = DeviceValue::new(&dev, 0)?;
    /// for end in [9, 4] {
    ///     dev.range(0..end).sum_into(&mut total)?;
    /// }
    /// assert_eq!(total.read()?, 6);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn sum_into(self, total: &mut DeviceValue<Self::Item>) -> Result<()>
    where
        Self::Item: Number,
    {
        let terms = Terms { identity: Some(Self::Item::EMPTY_SUM), ..terms(adding::<Self::Item>())? };
        pass::reduce(self, terms, total, Self::sum)
    }

    /// The [`count`](Chain::count).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.range(1..5).count_deferred()?.read()?, 4);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn count_deferred(self) -> Result<DeviceValue<usize>> {
        Ones(self).sum_deferred()
    }

    /// As [`count_deferred`](Self::count_deferred), into a value that exists.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut count = DeviceValue::new(&dev, 0)?;
    /// dev.range(1..5).count_into(&mut count)?;
    /// assert_eq!(count.read()?, 4);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn count_into(self, count: &mut DeviceValue<usize>) -> Result<()> {
        Ones(self).sum_into(count)
    }

    /// The [`fold`](Chain::fold), which is `initial` if there are no items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.range(1..5).fold_deferred(10, op!(|a, b| a * b))?.read()?, 240);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn fold_deferred<T: Element>(self, initial: T, op: impl Op2<T, T, T>) -> Result<DeviceValue<T>>
    where
        Self: Chain<Item = T>,
    {
        DeviceValue::made_by(&self.runner().clone(), initial, |total| self.fold_into(total, initial, op))
    }

    /// As [`fold_deferred`](Self::fold_deferred), into a value that exists.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut total = DeviceValue::new(&dev, 0)?;
    /// dev.range(1..5).fold_into(&mut total, 10, op!(|a, b| a * b))?;
    /// assert_eq!(total.read()?, 240);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn fold_into<T: Element>(
        self,
        total: &mut DeviceValue<T>,
        initial: T,
        op: impl Op2<T, T, T>,
    ) -> Result<()>
    where
        Self: Chain<Item = T>,
    {
        let terms = Terms { initial: Some(initial), ..terms(&op)? };
        pass::reduce(self, terms, total, |chain| chain.fold(initial, &op))
    }

    /// What [`reduce`](Chain::reduce) gives, which is `None` if there are no items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.range(1..5).reduce_deferred(op!(|a, b| a * b))?.read()?, Some(24));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn reduce_deferred<T: Element>(self, op: impl Op2<T, T, T>) -> Result<DeviceValue<Option<T>>>
    where
        Self: Chain<Item = T>,
    {
        DeviceValue::made_by(&self.runner().clone(), None, |total| self.reduce_into(total, op))
    }

    /// As [`reduce_deferred`](Self::reduce_deferred), into a value that exists.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut total = DeviceValue::new(&dev, Some(7))?;
    /// dev.range(0..0).reduce_into(&mut total, op!(|a, b| a * b))?;
    /// assert_eq!(total.read()?, None);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn reduce_into<T: Element>(self, total: &mut DeviceValue<Option<T>>, op: impl Op2<T, T, T>) -> Result<()>
    where
        Self: Chain<Item = T>,
    {
        pass::reduce(self, terms(&op)?, total, |chain| chain.reduce(&op))
    }

    /// The [`min`](Chain::min), which is `None` if there are no items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[7, 4, 9])?;
    /// let least = v.iter().min_deferred()?;
    /// assert_eq!(v.iter().map(op!(|n| n - least.unwrap_or(0))).collect()?.to_vec()?, [3, 0, 5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn min_deferred(self) -> Result<DeviceValue<Option<Self::Item>>>
    where
        Self::Item: Key,
    {
        self.reduce_deferred(choosing::<false, Self::Item>())
    }

    /// As [`min_deferred`](Self::min_deferred), into a value that exists.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut least = DeviceValue::new(&dev, None)?;
    /// dev.upload(&[7, 4, 9])?.iter().min_into(&mut least)?;
    /// assert_eq!(least.read()?, Some(4));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn min_into(self, least: &mut DeviceValue<Option<Self::Item>>) -> Result<()>
    where
        Self::Item: Key,
    {
        self.reduce_into(least, choosing::<false, Self::Item>())
    }

    /// The [`max`](Chain::max), which is `None` if there are no items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[7, 4, 9])?.iter().max_deferred()?.read()?, Some(9));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn max_deferred(self) -> Result<DeviceValue<Option<Self::Item>>>
    where
        Self::Item: Key,
    {
        self.reduce_deferred(choosing::<true, Self::Item>())
    }

    /// As [`max_deferred`](Self::max_deferred), into a value that exists.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut greatest = DeviceValue::new(&dev, None)?;
    /// dev.upload(&[7, 4, 9])?.iter().max_into(&mut greatest)?;
    /// assert_eq!(greatest.read()?, Some(9));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn max_into(self, greatest: &mut DeviceValue<Option<Self::Item>>) -> Result<()>
    where
        Self::Item: Key,
    {
        self.reduce_into(greatest, choosing::<true, Self::Item>())
    }
}

impl<C: Chain> Defer for C {}

fn terms<T>(op: impl Op2<T, T, T>) -> Result<Terms<T>> {
    Ok(Terms { operator: OnDevice::describe::<T, T, T>(op)?, identity: None, initial: None })
}
