//! The methods that write a vector or a mutable slice. As for `reading`, a macro gives them to each type.

use std::ops::RangeBounds;

use super::slice::in_range;
use super::{AsDeviceSlice, AsDeviceSliceMut, DeviceRefMut, DeviceSliceMut, DeviceVec, transfer};
use crate::iter::IterMut;
use crate::slice::{rotate_on_host, swap_all};
use crate::{Atomics, Chain, Element, HasAtomic, IntoChain, Result, Shared};

macro_rules! writing_methods {
    () => {
        /// An exclusive view of the items in `range`.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let mut v = Device::best()?.upload(&[7, 8, 9])?;
        /// v.slice_mut(1..).fill(0)?;
        /// assert_eq!(v.to_vec()?, [7, 0, 0]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        ///
        /// # Panics
        /// If the range runs backwards or past the end.
        #[track_caller]
        pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> DeviceSliceMut<'_, T> {
            in_range(self.try_slice_mut(range))
        }

        /// As [`slice_mut`](Self::slice_mut), with an error in place of the panic.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// assert!(Device::best()?.upload(&[7, 8, 9])?.try_slice_mut(1..4).is_err());
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn try_slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<DeviceSliceMut<'_, T>> {
            self.as_mut_slice().try_into_slice(range)
        }

        /// Exclusive views of the items before index `mid`, and of the rest. They share their vector's
        /// poison.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let mut v = Device::best()?.upload(&[7, 8])?;
        /// let (mut front, back) = v.split_at_mut(1);
        /// front.copy_from(back)?;
        /// assert_eq!(v.to_vec()?, [8, 8]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        ///
        /// # Panics
        /// If `mid` is past the end.
        #[track_caller]
        pub fn split_at_mut(&mut self, mid: usize) -> (DeviceSliceMut<'_, T>, DeviceSliceMut<'_, T>) {
            in_range(self.try_split_at_mut(mid))
        }

        /// As [`split_at_mut`](Self::split_at_mut), with an error in place of the panic.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// assert!(Device::best()?.upload(&[7, 8, 9])?.try_split_at_mut(4).is_err());
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn try_split_at_mut(
            &mut self,
            mid: usize,
        ) -> Result<(DeviceSliceMut<'_, T>, DeviceSliceMut<'_, T>)> {
            self.as_mut_slice().try_into_split_at(mid)
        }

        /// A chain of `&mut` to each item.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let mut v = Device::best()?.upload(&[7, 8])?;
        /// v.iter_mut().for_each(op!(|n| *n += 1))?;
        /// assert_eq!(v.to_vec()?, [8, 9]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn iter_mut(&mut self) -> IterMut<'_, T> {
            self.as_mut_slice().into_chain()
        }

        /// The items as atomics, for operators to capture.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// # use std::sync::atomic::Ordering::Relaxed;
        /// let dev = Device::best()?;
        /// let mut v = dev.upload(&[0i32])?;
        /// let total = v.as_atomic();
        /// dev.parallel_for(0..5, op!(|n| _ = total[0].fetch_add(n, Relaxed)))?;
        /// assert_eq!(v.read(0)?, 10);
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn as_atomic(&mut self) -> Atomics<'_, T>
        where
            T: HasAtomic,
        {
            Atomics::new(self.as_mut_slice())
        }

        /// The items in a form that operators can capture, and load and store at any index.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let dev = Device::best()?;
        /// let mut v = dev.upload(&[0; 3])?;
        /// let out = v.as_shared();
        /// dev.parallel_for(0..3, op!(|n| out.store(2 - n, n)))?;
        /// assert_eq!(v.to_vec()?, [2, 1, 0]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn as_shared(&mut self) -> Shared<'_, T> {
            Shared::new(self.as_mut_slice())
        }

        /// An exclusive reference to the item at `index`, if there is one.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let mut v = Device::best()?.upload(&[7, 8])?;
        /// v.get_mut(1).unwrap().write(0)?;
        /// assert_eq!(v.to_vec()?, [7, 0]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn get_mut(&mut self, index: usize) -> Option<DeviceRefMut<'_, T>> {
            self.as_slice().item(index).ok().map(|item| DeviceRefMut(DeviceSliceMut::new(item)))
        }

        /// Replaces the item at `index`.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let mut v = Device::best()?.upload(&[7, 8])?;
        /// v.write(1, 0)?;
        /// assert_eq!(v.to_vec()?, [7, 0]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[impel_macros::profiled]
        pub fn write(&mut self, index: usize, value: T) -> Result<()> {
            DeviceSliceMut::new(self.as_slice().item(index)?).copy_from_slice(&[value])
        }

        /// Replaces the items with those of a host slice of the same length.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let mut v = Device::best()?.upload(&[7, 8, 9])?;
        /// v.slice_mut(1..).copy_from_slice(&[1, 2])?;
        /// assert_eq!(v.to_vec()?, [7, 1, 2]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[impel_macros::profiled]
        pub fn copy_from_slice(&mut self, source: &[T]) -> Result<()> {
            transfer::upload(self.as_mut_slice(), source)
        }

        /// Replaces the items with as many others of the same device, without waiting.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let dev = Device::best()?;
        /// let (mut v, other) = (dev.upload(&[0, 0])?, dev.upload(&[7, 8, 9])?);
        /// v.copy_from(other.slice(1..))?;
        /// assert_eq!(v.to_vec()?, [8, 9]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[doc(alias("copy", "copy_n"))]
        #[impel_macros::profiled]
        pub fn copy_from(&mut self, source: impl AsDeviceSlice<T>) -> Result<()> {
            transfer::copy(self.as_mut_slice(), source.as_device_slice())
        }

        /// Exchanges the items with as many others of the same device, without waiting.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let dev = Device::best()?;
        /// let (mut v, mut other) = (dev.upload(&[1, 2])?, dev.upload(&[7, 8])?);
        /// v.swap_with_slice(&mut other)?;
        /// assert_eq!((v.to_vec()?, other.to_vec()?), (vec![7, 8], vec![1, 2]));
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[doc(alias = "swap_ranges")]
        #[impel_macros::profiled]
        pub fn swap_with_slice(&mut self, mut other: impl AsDeviceSliceMut<T>) -> Result<()> {
            let mut other = other.as_device_slice_mut();
            swap_all(self.iter_mut().zip(other.iter_mut()))
        }

        /// Exchanges the items at two indices, without waiting.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let mut v = Device::best()?.upload(&[7, 8, 9])?;
        /// v.swap(0, 2)?;
        /// assert_eq!(v.to_vec()?, [9, 8, 7]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[impel_macros::profiled]
        pub fn swap(&mut self, a: usize, b: usize) -> Result<()> {
            let (first, second) = (self.as_slice().item(a)?, self.as_slice().item(b)?);
            if a == b {
                Ok(())
            } else {
                DeviceSliceMut::new(first).swap_with_slice(DeviceSliceMut::new(second))
            }
        }

        /// Moves the first `count` items to the end, without waiting.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let mut v = Device::best()?.upload(&[7, 8, 9])?;
        /// v.rotate_left(1)?;
        /// assert_eq!(v.to_vec()?, [8, 9, 7]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[doc(alias = "rotate")]
        #[impel_macros::profiled]
        pub fn rotate_left(&mut self, count: usize) -> Result<()> {
            let staying = self.try_split_at(count)?.1.len();
            if count == 0 || staying == 0 {
                return Ok(());
            }
            if self.device().is_host() {
                return rotate_on_host(self.iter_mut(), count);
            }
            let saved = self.to_device_vec()?;
            self.slice_mut(..staying).copy_from(saved.slice(count..))?;
            self.slice_mut(staying..).copy_from(saved.slice(..count))
        }

        /// Moves the last `count` items to the front, without waiting.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let mut v = Device::best()?.upload(&[7, 8, 9])?;
        /// v.rotate_right(1)?;
        /// assert_eq!(v.to_vec()?, [9, 7, 8]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[impel_macros::profiled]
        pub fn rotate_right(&mut self, count: usize) -> Result<()> {
            let staying = self.try_split_at(count)?.1.len();
            self.rotate_left(staying)
        }
    };
}

impl<T: Element> DeviceVec<T> {
    writing_methods!();
}

#[cfg(not(doctest))]
impl<T: Element> DeviceSliceMut<'_, T> {
    writing_methods!();
}
