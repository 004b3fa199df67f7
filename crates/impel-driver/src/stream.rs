//! Queues of work.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use crate::api::{self, Handle};
use crate::gpu::call_on;
use crate::{Event, Function, Gpu, Result};

/// The size of the largest parameter that a kernel can take.
pub const MAX_ARGUMENT_BYTES: usize = 4096;

/// A queue of copies and launches that run in order. Dropping it does not wait; queued work still runs.
///
/// An error from work that was queued earlier may come out of any later call.
#[derive(Debug)]
pub struct Stream {
    gpu: Gpu,
    /// Where work goes.
    current: AtomicPtr<c_void>,
    /// The one that it was made with.
    first: Handle,
    owned: bool,
    /// Whether some of its work went to a stream that it could neither follow nor wait for.
    is_adrift: AtomicBool,
}

impl Stream {
    /// Makes a stream that does not wait for the default stream.
    pub fn new(gpu: &Gpu) -> Result<Stream> {
        let mut handle = Handle::NULL;
        // SAFETY: `handle` is valid for the write.
        unsafe { call_on!(gpu, stream_create, &mut handle, api::STREAM_NON_BLOCKING) }?;
        Ok(Stream {
            gpu: gpu.clone(),
            current: handle.0.into(),
            first: handle,
            owned: true,
            is_adrift: false.into(),
        })
    }

    /// Borrows another library's `CUstream` or `hipStream_t`. Null is the default stream.
    ///
    /// # Safety
    ///
    /// `raw` must be a stream of this GPU's primary context, and outlive the result.
    pub unsafe fn from_raw(gpu: &Gpu, raw: *mut c_void) -> Stream {
        Stream {
            gpu: gpu.clone(),
            current: raw.into(),
            first: Handle(raw),
            owned: false,
            is_adrift: false.into(),
        }
    }

    /// The one name of a `CUstream` or `hipStream_t`, which for the legacy default stream is null. It is `None` for
    /// the per-thread default stream, which is a different one on each thread.
    pub fn canonical(raw: *mut c_void) -> Option<*mut c_void> {
        match raw.addr() {
            api::STREAM_LEGACY => Some(ptr::null_mut()),
            api::STREAM_PER_THREAD => None,
            _ => Some(raw),
        }
    }

    /// Sends later work to another library's stream, or with `None` to the first one again. It orders nothing.
    ///
    /// # Safety
    ///
    /// `raw` must be a stream of this GPU's primary context, and outlive every call that is sent to it.
    pub unsafe fn redirect(&self, raw: Option<*mut c_void>) {
        self.current.store(raw.unwrap_or(self.first.0), Release);
    }

    /// Notes that work which was sent elsewhere may still be running. The next wait or event first waits for the GPU.
    pub fn lose_track(&self) {
        self.is_adrift.store(true, Release);
    }

    pub(crate) fn regain_track(&self) -> Result<()> {
        if self.is_adrift.load(Acquire) {
            self.gpu.synchronize()?;
            self.is_adrift.store(false, Release);
        }
        Ok(())
    }

    pub(crate) fn handle(&self) -> Handle {
        Handle(self.as_raw())
    }

    /// The `CUstream` or `hipStream_t`.
    pub fn as_raw(&self) -> *mut c_void {
        self.current.load(Acquire)
    }

    /// The GPU that it runs on.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Queues a copy from the host to the device.
    ///
    /// # Safety
    ///
    /// Both ranges must be valid for `bytes` bytes, and free of conflicting access, until the copy is done.
    pub unsafe fn upload(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unless_empty(bytes, || unsafe { call_on!(self.gpu, upload, to, from.cast(), bytes, self.handle()) })
    }

    /// Queues a copy from the device to the host.
    ///
    /// # Safety
    ///
    /// As for [`upload`](Self::upload).
    pub unsafe fn download(&self, to: *mut u8, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unless_empty(bytes, || unsafe { call_on!(self.gpu, download, to.cast(), from, bytes, self.handle()) })
    }

    /// Queues a copy within device memory.
    ///
    /// # Safety
    ///
    /// As for [`upload`](Self::upload), and the ranges must not overlap.
    pub unsafe fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unless_empty(bytes, || unsafe { call_on!(self.gpu, copy, to, from, bytes, self.handle()) })
    }

    /// Queues the setting of `bytes` bytes of device memory to `value`.
    ///
    /// # Safety
    ///
    /// The range must be valid, and free of other access, until it is filled.
    pub unsafe fn fill(&self, to: u64, value: u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unless_empty(bytes, || unsafe { call_on!(self.gpu, fill, to, value, bytes, self.handle()) })
    }

    /// Queues a kernel. `arguments` is its one parameter, and is copied before this returns.
    ///
    /// With zero blocks nothing runs. See [`Gpu::max_blocks`] for the most.
    ///
    /// # Safety
    ///
    /// `function` must be loaded on this stream's GPU, and take exactly one parameter. `arguments` must be at
    /// least as long as that parameter, padding included. The kernel must be sound with these arguments, and
    /// the memory it uses must stay valid until it is done.
    pub unsafe fn launch(
        &self,
        function: &Function,
        blocks: u32,
        threads: u32,
        shared_bytes: u32,
        arguments: &[u8],
    ) -> Result<()> {
        debug_assert!(arguments.len() <= MAX_ARGUMENT_BYTES, "{} bytes of arguments", arguments.len());
        let mut parameter = arguments.as_ptr().cast_mut().cast();
        let (kernel, stream, extra) = (function.handle, self.handle(), ptr::null_mut());
        // SAFETY: the caller's promise. The driver only reads through `parameter`.
        unless_empty(blocks as usize, || unsafe {
            call_on!(
                self.gpu,
                launch,
                kernel,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                shared_bytes,
                stream,
                &mut parameter,
                extra
            )
        })
    }

    /// Makes later work on this stream wait for what `event` last recorded. The host does not wait.
    ///
    /// # Panics
    ///
    /// If the event is of another vendor's GPU.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        assert_eq!(self.gpu.vendor(), event.gpu().vendor(), "the event is of another vendor's GPU");
        // SAFETY: both handles are alive, and are this driver's.
        unsafe { call_on!(self.gpu, stream_wait, self.handle(), event.handle, 0) }
    }

    /// Waits until everything queued is done.
    pub fn synchronize(&self) -> Result<()> {
        self.regain_track()?;
        // SAFETY: the stream is alive.
        self.gpu.despite_captures(|| unsafe { call_on!(self.gpu, stream_synchronize, self.handle()) })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: we own the stream, and the driver keeps it until its work is done.
            let _ = unsafe { call_on!(self.gpu, stream_destroy, self.first) };
        }
    }
}

/// Drivers refuse empty launches, and the dangling addresses of empty buffers.
#[inline]
fn unless_empty(size: usize, queue: impl FnOnce() -> Result<()>) -> Result<()> {
    if size == 0 { Ok(()) } else { queue() }
}
