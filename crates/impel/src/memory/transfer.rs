//! Copies to, from and within a device.

use std::mem::MaybeUninit;
use std::slice;

use rayon::prelude::*;

use crate::device::{Access, Backend, Use, Vendor};
use crate::plan::write_scalars;
use crate::{Device, DeviceSlice, DeviceSliceMut, Element, Error, Memory, Result};

/// One core copies this much in about the time that it takes to wake the others.
const BYTES_PER_TASK: usize = 1 << 20;

pub(super) fn copy<T: Element>(to: DeviceSliceMut<'_, T>, from: DeviceSlice<'_, T>) -> Result<()> {
    Error::check_lengths(to.len(), from.len)?;
    let uses = [to.usage(Access::Overwrite), from.usage(Access::Read)];
    let bytes = from.len * size_of::<T>();
    // SAFETY: the slices are equally long, and one is exclusive. The devices are checked before any access.
    unsafe {
        match to.device().backend() {
            Backend::Gpu(gpu) => gpu.copy(&uses, to.address(), from.address(), bytes),
            Backend::Host { .. } => {
                copy_on_host(to.device(), &uses, to.view.ptr.as_raw().cast(), from.ptr.as_raw().cast(), bytes)
            }
        }
    }
}

pub(super) fn upload<T: Element>(to: DeviceSliceMut<'_, T>, items: &[T]) -> Result<()> {
    Error::check_lengths(to.len(), items.len())?;
    let (usage, bytes, from) = (to.usage(Access::Overwrite), size_of_val(items), items.as_ptr().cast());
    // SAFETY: the slices are equally long, and one is exclusive.
    unsafe {
        match to.device().backend() {
            Backend::Gpu(gpu) if gpu.target().vendor == Vendor::Simulator => {
                gpu.upload(usage, to.address(), with_zeroed_padding(items).as_ptr(), bytes)
            }
            Backend::Gpu(gpu) if to.view.memory() == Memory::Pinned => {
                gpu.upload_unstaged(usage, to.address(), from, bytes)
            }
            Backend::Gpu(gpu) => gpu.upload(usage, to.address(), from, bytes),
            Backend::Host { .. } => {
                copy_on_host(to.device(), &[usage], to.view.ptr.as_raw().cast(), from, bytes)
            }
        }
    }
}

/// Unlike `upload` it never waits, and so has no fault of an earlier call to report.
pub(super) fn upload_to_simulator<T: Element>(to: DeviceSliceMut<'_, T>, items: &[T]) {
    let Backend::Gpu(gpu) = to.device().backend() else { unreachable!("the simulator is a GPU") };
    assert_eq!(to.len(), items.len());
    let bytes = with_zeroed_padding(items);
    // SAFETY: the slices are equally long, and the simulator has read the bytes when this returns.
    unsafe { gpu.start_upload(to.usage(Access::Overwrite), to.address(), bytes.as_ptr(), bytes.len()) }
        .expect("the simulator's transfers do not fail");
}

/// The bytes of `items`, in a form that Rust code may look at.
fn with_zeroed_padding<T: Element>(items: &[T]) -> Vec<u8> {
    let mut bytes = vec![0; size_of_val(items)];
    let slots = bytes.chunks_mut(size_of::<T>().max(1));
    items.iter().zip(slots).for_each(|(item, slot)| write_scalars(item, slot));
    bytes
}

/// After an error, `to` may hold anything.
pub(super) fn download<T: Element>(from: DeviceSlice<'_, T>, to: &mut [MaybeUninit<T>]) -> Result<()> {
    download_to(from, to, false)
}

fn download_to<T: Element>(from: DeviceSlice<'_, T>, to: &mut [MaybeUninit<T>], is_new: bool) -> Result<()> {
    Error::check_lengths(from.len, to.len())?;
    let (usage, bytes, to) = (from.usage(Access::Read), size_of_val(to), to.as_mut_ptr().cast());
    // SAFETY: the slices are equally long, and one is exclusive.
    unsafe {
        match from.device.backend() {
            Backend::Gpu(gpu) if from.memory() == Memory::Pinned => {
                gpu.download_unstaged(usage, to, from.address(), bytes)
            }
            Backend::Gpu(gpu) => gpu.download(usage, to, from.address(), bytes, is_new),
            Backend::Host { .. } => copy_on_host(from.device, &[usage], to, from.ptr.as_raw().cast(), bytes),
        }
    }
}

/// Downloads into memory that must hold valid items whatever happens.
pub(super) fn download_over<T: Element>(from: DeviceSlice<'_, T>, to: &mut [T]) -> Result<()> {
    Error::check_lengths(from.len, to.len())?;
    // What a faulted run left may not be valid items, so the copy must not start before the verdict. Another
    // part of the vector may be given new runs meanwhile, but they do not write these items.
    if !from.is_sound() {
        download(from.slice(..0), &mut [])?;
    }
    // SAFETY: only valid items are written.
    download(from, unsafe { slice::from_raw_parts_mut(to.as_mut_ptr().cast(), to.len()) })
}

pub(super) fn to_vec<T: Element>(from: DeviceSlice<'_, T>) -> Result<Vec<T>> {
    let mut items = Vec::new();
    download_into_vec(from, &mut items).map(|()| items)
}

pub(super) fn download_into_vec<T: Element>(from: DeviceSlice<'_, T>, items: &mut Vec<T>) -> Result<()> {
    items.clear();
    items.try_reserve_exact(from.len).map_err(|_| Error::OutOfMemory { bytes: from.len * size_of::<T>() })?;
    let room = &mut items.spare_capacity_mut()[..from.len];
    super::prefer_huge_pages(room);
    download_to(from, room, true)?;
    // SAFETY: a download that succeeds writes valid items.
    unsafe { items.set_len(from.len) };
    Ok(())
}

/// # Safety
/// If `uses` are all on `device`, the ranges are disjoint, and valid for writes and for reads.
unsafe fn copy_on_host(
    device: &Device,
    uses: &[Use<'_>],
    to: *mut u8,
    from: *const u8,
    bytes: usize,
) -> Result<()> {
    device.access_on_host(uses, || {
        // SAFETY: the caller vouches for the ranges, and padding is allowed for.
        let (to, from): (&mut [MaybeUninit<u8>], &[MaybeUninit<u8>]) = unsafe {
            (slice::from_raw_parts_mut(to.cast(), bytes), slice::from_raw_parts(from.cast(), bytes))
        };
        if bytes > BYTES_PER_TASK && matches!(device.backend(), Backend::Host { parallel: true }) {
            let tasks = to.par_chunks_mut(BYTES_PER_TASK).zip(from.par_chunks(BYTES_PER_TASK));
            tasks.for_each(|(to, from)| to.copy_from_slice(from));
        } else {
            to.copy_from_slice(from);
        }
        Ok(())
    })
}
