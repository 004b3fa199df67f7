//! Changes the first items of some columns, where the device holds their number.

use std::cmp::Ordering;
use std::marker::PhantomData;

use super::{DeviceValue, Prefix, Room, pass};
use crate::device::Access;
use crate::iter::{Sink, Target};
use crate::plan::{Part, Plan};
use crate::slice::Table;
use crate::sort::{self, Rows, Terms};
use crate::{Chain, Element, Key, OnDevice, Op, Op2, Result, Sort};

/// Limits a vector, a mutable slice, or a tuple of those to a length that is on the device.
pub trait DeferMut<T: Element>: Sort<T> {
    /// The first `len` items, or all if there are fewer.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut v, len) = (dev.upload(&[3, 1, 2, 9, 0])?, DeviceValue::new(&dev, 3)?);
    /// v.prefix_mut(&len).sort()?;
    /// assert_eq!(v.to_vec()?, [1, 2, 3, 9, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn prefix_mut<'a>(&'a mut self, len: &'a DeviceValue<usize>) -> PrefixMut<'a, Self, T> {
        PrefixMut { data: self, len, items: PhantomData }
    }
}

impl<T: Element, D: Sort<T>> DeferMut<T> for D {}

/// See [`DeferMut::prefix_mut`]. Each method does to the first items what its namesake does to all, and does not wait.
///
/// No operator sees the other items, and they stay untouched. The time shrinks with the length, but a GPU takes the
/// scratch memory that the whole would need.
///
/// ```
/// # use impel::prelude::*;
/// let dev = Device::best()?;
/// let (mut keys, mut values) = (dev.upload(&[7, 5, 0])?, dev.upload(&[1, 2, 9])?);
/// let len = DeviceValue::new(&dev, 2)?;
/// (&mut keys, &mut values).prefix_mut(&len).sort_by_key(op!(|(key, _)| key))?;
/// values.prefix_mut(&len).inclusive_scan_in_place(op!(|a, b| a + b))?;
/// assert_eq!((keys.to_vec()?, values.to_vec()?), (vec![5, 7, 0], vec![2, 3, 9]));
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "a prefix does nothing until it is consumed"]
pub struct PrefixMut<'a, D: ?Sized, T> {
    data: &'a mut D,
    len: &'a DeviceValue<usize>,
    items: PhantomData<fn() -> T>,
}

#[impel_macros::profiled]
impl<'a, T: Element, D: Sort<T> + ?Sized> PrefixMut<'a, D, T> {
    /// See [`Sort::sort`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut v, len) = (dev.upload(&[3, 1, 2, 0])?, DeviceValue::new(&dev, 3)?);
    /// v.prefix_mut(&len).sort()?;
    /// assert_eq!(v.to_vec()?, [1, 2, 3, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn sort(self) -> Result<()>
    where
        T: Key,
    {
        let (rows, terms) = self.for_sort(Terms::STABLE)?;
        sort::in_default_order::<OnDevice, _>(rows, terms)
    }

    /// See [`Sort::sort_by_key`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut v, len) = (dev.upload(&[3, 1, 2, 0])?, DeviceValue::new(&dev, 3)?);
    /// v.prefix_mut(&len).sort_by_key(op!(|n| n % 2))?;
    /// assert_eq!(v.to_vec()?, [2, 3, 1, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn sort_by_key<K: Key>(self, key: impl Op<T, K>) -> Result<()> {
        let (rows, terms) = self.for_sort(Terms::STABLE)?;
        sort::by_key_operator(rows, key, terms)
    }

    /// See [`Sort::sort_by`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut v, len) = (dev.upload(&[3, 1, 2, 0])?, DeviceValue::new(&dev, 3)?);
    /// v.prefix_mut(&len).sort_by(op!(|a, b| b.cmp(&a)))?;
    /// assert_eq!(v.to_vec()?, [3, 2, 1, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn sort_by(self, compare: impl Op2<T, T, Ordering>) -> Result<()> {
        let (rows, terms) = self.for_sort(Terms::STABLE)?;
        sort::by_comparator::<OnDevice, _>(rows, compare, terms)
    }

    /// See [`Sort::sort_unstable_by_key`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut v, len) = (dev.upload(&[3, 1, 2, 0])?, DeviceValue::new(&dev, 3)?);
    /// v.prefix_mut(&len).sort_unstable_by_key(op!(|n| -n))?;
    /// assert_eq!(v.to_vec()?, [3, 2, 1, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn sort_unstable_by_key<K: Key>(self, key: impl Op<T, K>) -> Result<()> {
        let (rows, terms) = self.for_sort(Terms::UNSTABLE)?;
        sort::by_key_operator(rows, key, terms)
    }

    /// See [`InPlace::inclusive_scan_in_place`](crate::InPlace::inclusive_scan_in_place).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut v, len) = (dev.upload(&[3, 1, 2, 0])?, DeviceValue::new(&dev, 3)?);
    /// v.prefix_mut(&len).inclusive_scan_in_place(op!(|a, b| a + b))?;
    /// assert_eq!(v.to_vec()?, [3, 4, 6, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn inclusive_scan_in_place(self, op: impl Op2<T, T, T>) -> Result<()> {
        let rows = self.data.rows();
        Prefix::new(Table::new(rows)?.inclusive_scan(op), self.len).write(rows)
    }

    /// See [`InPlace::exclusive_scan_in_place`](crate::InPlace::exclusive_scan_in_place).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut v, len) = (dev.upload(&[3, 1, 2, 0])?, DeviceValue::new(&dev, 3)?);
    /// v.prefix_mut(&len).exclusive_scan_in_place(0, op!(|a, b| a + b))?;
    /// assert_eq!(v.to_vec()?, [0, 3, 4, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn exclusive_scan_in_place(self, initial: T, op: impl Op2<T, T, T>) -> Result<()> {
        let rows = self.data.rows();
        Prefix::new(Table::new(rows)?.exclusive_scan(initial, op), self.len).write(rows)
    }

    /// Moves the items for which `op` is true to the front, in their order, and gives their number. Which items then
    /// fill the rest of the prefix is unspecified. A vector keeps its length.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut lives, mut len) = (dev.upload(&[0, 4, 2, 8])?, DeviceValue::new(&dev, 3)?);
    /// let alive = lives.prefix_mut(&len).retain(op!(|life| life > 0))?;
    /// len.copy_from(&alive)?;
    /// assert_eq!(lives.iter().prefix(&len).collect()?.to_vec()?, [4, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn retain(self, op: impl Op<T, bool>) -> Result<DeviceValue<usize>> {
        let rows = self.data.rows();
        let kept = Prefix::new(Table::new(rows)?, self.len).filter(op);
        DeviceValue::made_by(rows.device(), 0, |len| {
            pass::compact(&kept, (rows, Target::Source, Room::of(rows)), len)
        })
    }

    /// A GPU is given all the rows and a limit. The CPU is given only the first.
    fn for_sort(self, terms: Terms<'a>) -> Result<(impl Rows<'a, Item = T>, Terms<'a>)> {
        let (rows, mut plan) = (self.data.rows(), Plan::default());
        rows.device().check_same(self.len.device())?;
        if !rows.device().is_host() {
            return Ok((rows, Terms { limit: Some(self.len), ..terms }));
        }
        rows.describe(rows.room(), Part::default(), &mut plan)?;
        plan.write_in_part();
        plan.touch(self.len.as_slice().usage(Access::Read));
        // A poisoned length poisons the rows.
        let len = rows.device().access_on_host(&plan.uses(), || self.len.read())?;
        Ok((rows.take(len), terms))
    }
}
