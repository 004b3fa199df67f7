//! Copies from one device to another.

use std::slice;

use super::transfer;
use crate::device::{Access, Backend};
use crate::{AsDeviceSlice, Device, DeviceSlice, DeviceSliceMut, DeviceVec, Element, Error, Memory, Result};

macro_rules! copying_methods {
    (reading: $($items:ty),*) => {$(impl<T: Element> $items {
        /// Copies the items to a new vector on any device. See [`DeviceVec::copy_from_device`].
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let other = Device::simulator();
        /// let copy = Device::best()?.upload(&[1, 2, 3])?.to_device(&other)?;
        /// assert_eq!((copy.device().name(), copy.to_vec()?), (other.name(), vec![1, 2, 3]));
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn to_device(&self, device: &Device) -> Result<DeviceVec<T>> {
            to_device(self.as_slice(), device)
        }
    })*};
    (writing: $($items:ty),*) => {$(impl<T: Element> $items {
        /// Replaces the items with as many others of any device.
        ///
        /// Between the own memory of two GPUs of one vendor, the driver copies and the host does not wait. Any other
        /// two devices exchange them through host memory, which waits as a download and an upload do.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let mut v = Device::best()?.upload(&[0; 2])?;
        /// v.copy_from_device(Device::simulator().upload(&[1, 2])?)?;
        /// assert_eq!(v.to_vec()?, [1, 2]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[doc(alias("cudaMemcpyPeer", "peer_copy"))]
        pub fn copy_from_device(&mut self, source: impl AsDeviceSlice<T>) -> Result<()> {
            copy(self.as_mut_slice(), source.as_device_slice())
        }
    })*};
}

copying_methods!(reading: DeviceVec<T>, DeviceSlice<'_, T>, DeviceSliceMut<'_, T>);
copying_methods!(writing: DeviceVec<T>, DeviceSliceMut<'_, T>);

/// How much host memory a copy between two GPUs passes through at a time. Its upload then need not wait.
const RELAY_BYTES: usize = 32 << 20;

fn to_device<T: Element>(from: DeviceSlice<'_, T>, device: &Device) -> Result<DeviceVec<T>> {
    let mut items = DeviceVec::new(device);
    items.extend_with(from.len, |spare| copy(spare, from))?;
    Ok(items)
}

fn copy<T: Element>(to: DeviceSliceMut<'_, T>, from: DeviceSlice<'_, T>) -> Result<()> {
    Error::check_lengths(to.len(), from.len)?;
    let device = to.view.device;
    if device.check_same(from.device).is_ok() {
        return transfer::copy(to, from);
    }
    let (written, read) = (to.usage(Access::Overwrite), from.usage(Access::Read));
    if let (Backend::Gpu(gpu), Backend::Gpu(peer)) = (device.backend(), from.device.backend())
        && gpu.is_peer_of(peer)
        && (to.view.memory(), from.memory()) == (Memory::Device, Memory::Device)
    {
        let bytes = from.len * size_of::<T>();
        // SAFETY: the slices are equally long, and one is exclusive.
        return unsafe { gpu.copy_from_peer((written, to.address()), peer, (read, from.address()), bytes) };
    }
    from.device.admit(read).inspect_err(|_| written.inherit_poison(read))?;
    let spoil_if_lost = |error: &Error| written.spoil_if_lost(error);
    if from.device.is_host() {
        // SAFETY: the items are in host memory, and not poisoned.
        transfer::upload(to, unsafe { slice::from_raw_parts(from.ptr.as_raw(), from.len) })
    } else if device.is_host() {
        // SAFETY: the room is in host memory and exclusive, and the download writes only valid items there.
        let room = unsafe { slice::from_raw_parts_mut(to.view.ptr.as_raw().cast(), from.len) };
        transfer::download(from, room).inspect_err(spoil_if_lost)?;
        device.access_on_host(&[written], || Ok(()))
    } else {
        relay(to, from).inspect_err(spoil_if_lost)
    }
}

fn relay<T: Element>(to: DeviceSliceMut<'_, T>, from: DeviceSlice<'_, T>) -> Result<()> {
    let step = RELAY_BYTES.checked_div(size_of::<T>()).unwrap_or(usize::MAX).max(1);
    let mut passing = Vec::new();
    for start in (0..from.len.max(1)).step_by(step) {
        let end = from.len.min(start.saturating_add(step));
        transfer::download_into_vec(from.slice(start..end), &mut passing)?;
        // The last part completes the overwrite, and so may clear poison.
        let is_whole = to.view.is_whole && end == from.len;
        transfer::upload(
            DeviceSliceMut::new(DeviceSlice { is_whole, ..to.view.slice(start..end) }),
            &passing,
        )?;
    }
    Ok(())
}
