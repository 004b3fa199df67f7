//! Buffers borrowed from cudarc, and vectors lent to it.
//!
//! cudarc tracks a buffer's uses with events only once it has several streams, and otherwise counts on the order of
//! the buffer's own. So both directions meet on one cudarc stream, where either way holds.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use bytemuck::AnyBitPattern;
use cudarc::driver::{CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceRepr};

use super::Block;
use super::lend::lend;
use crate::device::{Access, Backend, Vendor};
use crate::{Device, DeviceSlice, DeviceSliceMut, DeviceVec, Element, Error, Result};

impl Device {
    /// Runs `work` on a view of a cudarc buffer of this GPU, with no copy. Needs the `cudarc` feature.
    ///
    /// What `work` queues runs after cudarc's earlier writes to the buffer, and before its later ones.
    ///
    /// ```no_run
    /// # use impel::prelude::*;
    /// let stream = cudarc::driver::CudaContext::new(0)?.default_stream();
    /// let buffer = stream.clone_htod(&[1u32, 2, 3])?;
    /// assert_eq!(Device::cuda(0)?.borrow_cudarc(&buffer, |items| items.iter().sum())?, 6);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn borrow_cudarc<T: Element + DeviceRepr, R>(
        &self,
        buffer: &impl DevicePtr<T>,
        work: impl FnOnce(DeviceSlice<'_, T>) -> Result<R>,
    ) -> Result<R> {
        let stream = buffer.stream();
        let (address, _record_read) = buffer.device_ptr(stream);
        // SAFETY: the buffer is borrowed until its stream, and its event, come after the work.
        unsafe { self.borrow(stream, address, buffer.len(), work) }
    }

    /// As [`borrow_cudarc`](Self::borrow_cudarc), to write.
    ///
    /// cudarc knows no poison, so if an operator that can fault writes the buffer, this waits, and returns any fault.
    /// The buffer then holds unspecified items, which is why their type must allow any bits.
    ///
    /// ```no_run
    /// # use impel::prelude::*;
    /// let stream = cudarc::driver::CudaContext::new(0)?.default_stream();
    /// let mut buffer = stream.clone_htod(&[3u32, 1, 2])?;
    /// Device::cuda(0)?.borrow_cudarc_mut(&mut buffer, |mut items| items.sort())?;
    /// assert_eq!(stream.clone_dtoh(&buffer)?, [1, 2, 3]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn borrow_cudarc_mut<T: Element + DeviceRepr + AnyBitPattern, R>(
        &self,
        buffer: &mut impl DevicePtrMut<T>,
        work: impl FnOnce(DeviceSliceMut<'_, T>) -> Result<R>,
    ) -> Result<R> {
        let (stream, len) = (buffer.stream().clone(), buffer.len());
        let (address, _record_write) = buffer.device_ptr_mut(&stream);
        // SAFETY: as in `borrow_cudarc`, and the borrow is exclusive.
        unsafe { self.borrow(&stream, address, len, |items| work(DeviceSliceMut::new(items))) }
    }

    /// # Safety
    /// `len` valid items are at `address`, for work that is ordered between what is on `stream` now and on return.
    unsafe fn borrow<T: Element, R>(
        &self,
        stream: &CudaStream,
        address: u64,
        len: usize,
        work: impl FnOnce(DeviceSlice<'_, T>) -> Result<R>,
    ) -> Result<R> {
        // SAFETY: the handle and the vector end here, and `work` sees neither.
        let theirs = unsafe { self.with_cudarc_stream(stream) }?;
        // SAFETY: the caller's promise is passed on. Even after a panic, the drop orders the stream.
        let borrowed = unsafe { DeviceVec::from_foreign(&theirs, address, len, Block::Nothing) };
        let items = borrowed.on(self)?;
        self.admit(items.usage(Access::Read))?;
        let outcome = work(items);
        let verdict = self.admit(items.usage(Access::Read));
        // If their stream cannot be ordered after the work, the host waits for it instead.
        let order =
            theirs.admit(borrowed.as_slice().usage(Access::Update)).inspect_err(|_| drop(self.drain()));
        outcome.and_then(|result| verdict.and(order).map(|()| result))
    }

    /// # Safety
    /// `stream` outlives the handle and what it makes.
    unsafe fn with_cudarc_stream(&self, stream: &CudaStream) -> Result<Self> {
        let context = stream.context();
        let is_nvidia = matches!(self.backend(), Backend::Gpu(gpu) if gpu.target().vendor == Vendor::Nvidia);
        if !is_nvidia || self.ordinal() != Some(context.ordinal()) {
            return Err(Error::DeviceMismatch {
                left: self.name().into(),
                right: format!("cuda:{}", context.ordinal()),
            });
        }
        if !context.is_primary() {
            return Err(Error::Unsupported("a cudarc context that `CudaContext::new` did not make".into()));
        }
        // This is where cudarc reports an earlier failure to wait for one of its events.
        context.bind_to_thread().map_err(|error| Error::Driver(error.to_string()))?;
        // SAFETY: the stream is of this GPU's primary context, and the caller vouches for its life.
        unsafe { self.with_raw_stream(stream.cu_stream().cast()) }
    }
}

impl<T: Element + DeviceRepr> DeviceSlice<'_, T> {
    /// As [`lend`](Self::lend), as a cudarc view that is ready on `stream`. Needs the `cudarc` feature.
    ///
    /// Uses on cudarc's other streams are ordered by its own tracking.
    ///
    /// ```no_run
    /// # use impel::prelude::*;
    /// let stream = cudarc::driver::CudaContext::new(0)?.default_stream();
    /// let v = Device::cuda(0)?.range(1..4u32).collect()?;
    /// assert_eq!(v.as_slice().lend_to_cudarc(&stream, |view| stream.clone_dtoh(&view))??, [1, 2, 3]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn lend_to_cudarc<R>(
        self,
        stream: &Arc<CudaStream>,
        work: impl FnOnce(CudaView<'_, T>) -> R,
    ) -> Result<R> {
        self.lend_as_buffer(stream, Access::Read, |buffer| work(buffer.as_view()))
    }

    /// `work` must not replace the buffer, whose drop would free our memory.
    fn lend_as_buffer<R>(
        self,
        stream: &Arc<CudaStream>,
        access: Access,
        work: impl FnOnce(&mut CudaSlice<T>) -> R,
    ) -> Result<R> {
        // SAFETY: the handle ends here, and makes nothing.
        let theirs = unsafe { self.device.with_cudarc_stream(stream) }?;
        // The verdict is asked of our own handle, which then has no fault left to report.
        if !self.is_sound() {
            self.device.admit(self.usage(Access::Read))?;
        }
        lend(self.on(&theirs)?, access, |ptr| {
            // SAFETY: the items are valid for the loan, and the buffer is never dropped.
            let mut buffer =
                Lent(ManuallyDrop::new(unsafe { stream.upgrade_device_ptr(ptr.address(), self.len) }));
            // This records the event that cudarc's other streams wait for.
            drop(buffer.0.device_ptr_mut(stream));
            work(&mut buffer.0)
        })
    }
}

impl<T: Element + DeviceRepr> DeviceSliceMut<'_, T> {
    /// As [`DeviceSlice::lend_to_cudarc`], to write.
    ///
    /// ```no_run
    /// # use impel::prelude::*;
    /// let stream = cudarc::driver::CudaContext::new(0)?.default_stream();
    /// let mut v = Device::cuda(0)?.upload(&[1u32, 2, 3])?;
    /// v.slice_mut(1..).lend_to_cudarc(&stream, |mut view| stream.memset_zeros(&mut view))??;
    /// assert_eq!(v.to_vec()?, [1, 0, 0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn lend_to_cudarc<R>(
        &mut self,
        stream: &Arc<CudaStream>,
        work: impl FnOnce(CudaViewMut<'_, T>) -> R,
    ) -> Result<R> {
        self.view.lend_as_buffer(stream, Access::Update, |buffer| work(buffer.as_view_mut()))
    }
}

/// A cudarc buffer around memory that it does not own.
struct Lent<T>(ManuallyDrop<CudaSlice<T>>);

impl<T> Drop for Lent<T> {
    fn drop(&mut self) {
        // SAFETY: the buffer is not used again. `leak` orders its stream after its uses on the others.
        unsafe { ManuallyDrop::take(&mut self.0) }.leak();
    }
}
