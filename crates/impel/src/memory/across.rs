//! Copies from one device to another.

use std::slice;

use super::transfer;
use crate::device::{Access, Backend, spoil};
use crate::{Device, DeviceSlice, DeviceSliceMut, DeviceVec, Element, Error, Memory, Result};

/// How much host memory a copy between two GPUs passes through at a time. Its upload then need not wait.
const RELAY_BYTES: usize = 32 << 20;

pub(super) fn to_device<T: Element>(from: DeviceSlice<'_, T>, device: &Device) -> Result<DeviceVec<T>> {
    let mut items = DeviceVec::new(device);
    items.extend_with(from.len, |spare| copy(spare, from))?;
    Ok(items)
}

pub(super) fn copy<T: Element>(to: DeviceSliceMut<'_, T>, from: DeviceSlice<'_, T>) -> Result<()> {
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
    let spoil_if_lost = |error: &Error| {
        // The copy may have broken off halfway.
        if let Error::Driver(_) = error {
            spoil(&[written], error);
        }
    };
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
