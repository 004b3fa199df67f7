//! The methods that vectors and slices share. With no `Deref` to lend them, macros give them to each type.

use std::fmt;
use std::mem::MaybeUninit;
use std::ops::RangeBounds;

use super::reference::{DeviceRef, DeviceRefMut};
use super::{AsDeviceSlice, AsDeviceSliceMut, DevicePtr, DeviceSlice, DeviceSliceMut, DeviceVec, transfer};
use crate::iter::{Equate, Iter, IterMut};
use crate::slice::swap_all;
use crate::{
    Atomics, Chain, Device, Element, ExactChain, Find, HasAtomic, IndexedChain, Integer, IntoChain, Key,
    Result, Shared,
};

#[track_caller]
fn in_range<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// `$views` is how long the views that the type hands out may live.
macro_rules! reading_methods {
    ($views:lifetime) => {
        /// The handle whose stream and allocator serve work on these items.
        pub fn device(&self) -> &$views Device {
            self.as_slice().device
        }

        /// The number of items.
        #[doc(alias = "size")]
        pub fn len(&self) -> usize {
            self.as_slice().len
        }

        /// Whether there are no items.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// Where the first item is. Work may still be under way there, an upload too: see [`lend`](Self::lend).
        #[doc(alias = "data")]
        pub fn as_device_ptr(&self) -> DevicePtr<T> {
            self.as_slice().ptr
        }

        /// A view of the items in `range`.
        ///
        /// # Panics
        /// If the range runs backwards or past the end.
        #[track_caller]
        pub fn slice(&self, range: impl RangeBounds<usize>) -> DeviceSlice<$views, T> {
            in_range(self.try_slice(range))
        }

        /// As [`slice`](Self::slice), with an error in place of the panic.
        pub fn try_slice(&self, range: impl RangeBounds<usize>) -> Result<DeviceSlice<$views, T>> {
            self.as_slice().part(range)
        }

        /// Views of the items before index `mid`, and of the rest.
        ///
        /// # Panics
        /// If `mid` is past the end.
        #[track_caller]
        pub fn split_at(&self, mid: usize) -> (DeviceSlice<$views, T>, DeviceSlice<$views, T>) {
            in_range(self.try_split_at(mid))
        }

        /// As [`split_at`](Self::split_at), with an error in place of the panic.
        pub fn try_split_at(&self, mid: usize) -> Result<(DeviceSlice<$views, T>, DeviceSlice<$views, T>)> {
            Ok((self.try_slice(..mid)?, self.try_slice(mid..)?))
        }

        /// A chain of the items.
        pub fn iter(&self) -> Iter<$views, T> {
            self.as_slice().into_chain()
        }

        /// What an operator sees of these items, for a struct with [`#[derive(Capture)]`](macro@crate::Capture).
        pub fn as_view(&self) -> crate::View<$views, T> {
            crate::View::new(self.as_slice())
        }

        /// A reference to the item at `index`, if there is one.
        pub fn get(&self, index: usize) -> Option<DeviceRef<$views, T>> {
            self.as_slice().item(index).ok().map(DeviceRef)
        }

        /// Copies the item at `index` to the host.
        #[impel_macros::profiled]
        pub fn read(&self, index: usize) -> Result<T> {
            let mut item = [MaybeUninit::uninit()];
            transfer::download(self.as_slice().item(index)?, &mut item)?;
            // SAFETY: a download that succeeds writes valid items.
            Ok(unsafe { item[0].assume_init() })
        }

        /// Copies the first item to the host, if there is one.
        #[doc(alias = "front")]
        #[impel_macros::profiled]
        pub fn first(&self) -> Result<Option<T>> {
            (!self.is_empty()).then(|| self.read(0)).transpose()
        }

        /// Copies the last item to the host, if there is one.
        #[doc(alias = "back")]
        #[impel_macros::profiled]
        pub fn last(&self) -> Result<Option<T>> {
            self.len().checked_sub(1).map(|index| self.read(index)).transpose()
        }

        /// Copies the items to the host.
        #[doc(alias("download", "host_vector"))]
        #[impel_macros::profiled]
        pub fn to_vec(&self) -> Result<Vec<T>> {
            transfer::to_vec(self.as_slice())
        }

        /// Copies the items to a host slice of the same length. Poisoned items leave it untouched.
        #[impel_macros::profiled]
        pub fn copy_to_slice(&self, destination: &mut [T]) -> Result<()> {
            transfer::download_over(self.as_slice(), destination)
        }

        /// Whether `other` has the same length and equal items, as `==` on slices. It compares on the device.
        #[doc(alias("equal", "eq"))]
        #[impel_macros::profiled]
        pub fn try_eq(&self, other: impl AsDeviceSlice<T>) -> Result<bool>
        where
            T: Equate,
        {
            self.iter().try_eq(other.as_device_slice())
        }

        /// Whether the items are in the default order. See [`IndexedChain::is_sorted`].
        #[impel_macros::profiled]
        pub fn is_sorted(&self) -> Result<bool>
        where
            T: Key,
        {
            self.iter().is_sorted()
        }

        /// The indices of the items, in the items' default order. See [`ExactChain::argsort`].
        #[impel_macros::profiled]
        pub fn argsort<I: Integer>(&self) -> Result<DeviceVec<I>>
        where
            T: Key,
        {
            self.iter().argsort::<I>()
        }

        /// Copies the items to a new vector on their device.
        #[doc(alias("uninitialized_copy", "uninitialized_copy_n"))]
        #[impel_macros::profiled]
        pub fn to_device_vec(&self) -> Result<DeviceVec<T>> {
            let mut copy = DeviceVec::with_capacity(self.device(), self.len())?;
            copy.extend_from_device_slice(self)?;
            Ok(copy)
        }
    };
}

macro_rules! writing_methods {
    () => {
        /// An exclusive view of the items in `range`.
        ///
        /// # Panics
        /// If the range runs backwards or past the end.
        #[track_caller]
        pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> DeviceSliceMut<'_, T> {
            in_range(self.try_slice_mut(range))
        }

        /// As [`slice_mut`](Self::slice_mut), with an error in place of the panic.
        pub fn try_slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<DeviceSliceMut<'_, T>> {
            self.as_mut_slice().try_into_slice(range)
        }

        /// Exclusive views of the items before index `mid`, and of the rest. They share their vector's
        /// poison.
        ///
        /// # Panics
        /// If `mid` is past the end.
        #[track_caller]
        pub fn split_at_mut(&mut self, mid: usize) -> (DeviceSliceMut<'_, T>, DeviceSliceMut<'_, T>) {
            in_range(self.try_split_at_mut(mid))
        }

        /// As [`split_at_mut`](Self::split_at_mut), with an error in place of the panic.
        pub fn try_split_at_mut(
            &mut self,
            mid: usize,
        ) -> Result<(DeviceSliceMut<'_, T>, DeviceSliceMut<'_, T>)> {
            self.as_mut_slice().try_into_split_at(mid)
        }

        /// A chain of `&mut` to each item.
        pub fn iter_mut(&mut self) -> IterMut<'_, T> {
            self.as_mut_slice().into_chain()
        }

        /// The items as atomics, for operators to capture.
        pub fn as_atomic(&mut self) -> Atomics<'_, T>
        where
            T: HasAtomic,
        {
            Atomics::new(self.as_mut_slice())
        }

        /// The items in a form that operators can capture, and load and store at any index.
        pub fn as_shared(&mut self) -> Shared<'_, T> {
            Shared::new(self.as_mut_slice())
        }

        /// An exclusive reference to the item at `index`, if there is one.
        pub fn get_mut(&mut self, index: usize) -> Option<DeviceRefMut<'_, T>> {
            self.as_slice().item(index).ok().map(|item| DeviceRefMut(DeviceSliceMut::new(item)))
        }

        /// Replaces the item at `index`.
        #[impel_macros::profiled]
        pub fn write(&mut self, index: usize, value: T) -> Result<()> {
            DeviceSliceMut::new(self.as_slice().item(index)?).copy_from_slice(&[value])
        }

        /// Replaces the items with those of a host slice of the same length.
        #[impel_macros::profiled]
        pub fn copy_from_slice(&mut self, source: &[T]) -> Result<()> {
            transfer::upload(self.as_mut_slice(), source)
        }

        /// Replaces the items with as many others of the same device, without waiting.
        #[doc(alias("copy", "copy_n"))]
        #[impel_macros::profiled]
        pub fn copy_from(&mut self, source: impl AsDeviceSlice<T>) -> Result<()> {
            transfer::copy(self.as_mut_slice(), source.as_device_slice())
        }

        /// Exchanges the items with as many others of the same device, without waiting.
        #[doc(alias = "swap_ranges")]
        #[impel_macros::profiled]
        pub fn swap_with_slice(&mut self, mut other: impl AsDeviceSliceMut<T>) -> Result<()> {
            let mut other = other.as_device_slice_mut();
            swap_all(self.iter_mut().zip(other.iter_mut()))
        }

        /// Exchanges the items at two indices, without waiting.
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
        #[doc(alias = "rotate")]
        #[impel_macros::profiled]
        pub fn rotate_left(&mut self, count: usize) -> Result<()> {
            let staying = self.try_split_at(count)?.1.len();
            if count == 0 || staying == 0 {
                return Ok(());
            }
            let saved = self.to_device_vec()?;
            self.slice_mut(..staying).copy_from(saved.slice(count..))?;
            self.slice_mut(staying..).copy_from(saved.slice(..count))
        }

        /// Moves the last `count` items to the front, without waiting.
        #[impel_macros::profiled]
        pub fn rotate_right(&mut self, count: usize) -> Result<()> {
            let staying = self.try_split_at(count)?.1.len();
            self.rotate_left(staying)
        }
    };
}

impl<T: Element> DeviceVec<T> {
    reading_methods!('_);
    writing_methods!();
}

impl<'a, T: Element> DeviceSlice<'a, T> {
    reading_methods!('a);
}

impl<T: Element> DeviceSliceMut<'_, T> {
    reading_methods!('_);
    writing_methods!();
}

macro_rules! impl_debug {
    ($($items:ty),*) => {$(
        /// Copies the items to the host, and shows them or the error.
        impl<T: Element + fmt::Debug> fmt::Debug for $items {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.to_vec() {
                    Ok(items) => items.fmt(f),
                    Err(error) => write!(f, "<{error}>"),
                }
            }
        }
    )*};
}

impl_debug!(DeviceVec<T>, DeviceSlice<'_, T>, DeviceSliceMut<'_, T>);
