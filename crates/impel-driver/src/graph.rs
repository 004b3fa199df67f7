//! Graphs of work that are launched as one, and the capture of a stream's work into a graph.

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::ptr;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use crate::api::{self, Handle};
use crate::driver::{call, insist};
use crate::gpu::call_on;
use crate::{Gpu, Result, Stream, Vendor};

/// A wait for a whole GPU fails while any of its streams is being captured, and spoils that capture.
static CAPTURING: RwLock<()> = RwLock::new(());

pub(crate) fn hold_captures_off() -> RwLockReadGuard<'static, ()> {
    CAPTURING.read().unwrap_or_else(PoisonError::into_inner)
}

impl Gpu {
    /// Runs `work`, which may allocate, free, load code or wait. A capture in the global or the thread-local mode
    /// would refuse those calls and be spoilt by them, even if it is another library's.
    pub(crate) fn despite_captures<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.while_current(|driver| {
            let (exchange, mut mode) = (driver.api.exchange_capture_mode, CaptureMode::Relaxed as c_int);
            // SAFETY: `mode` is valid for the read and the write.
            insist(|| unsafe { call!(driver, exchange, &mut mode) })?;
            let result = work();
            // SAFETY: as above. A failure here must not hide that the work was done.
            let _ = insist(|| unsafe { call!(driver, exchange, &mut mode) });
            result
        })
    }
}

/// Which threads a capture forbids to allocate, free or wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaptureMode {
    /// All of them.
    Global = 0,
    /// The one that began it.
    ThreadLocal = 1,
    /// None.
    Relaxed = 2,
}

/// Copies and launches that run in order, and cost the host a single call.
#[derive(Debug)]
pub struct Graph {
    gpu: Gpu,
    executable: Handle,
}

impl Graph {
    /// Makes a graph of what `work` puts on the stream that it is given. None of it runs yet.
    ///
    /// `work` must not wait for that stream, or for the whole GPU.
    pub fn capture<E>(gpu: &Gpu, work: impl FnOnce(&Stream) -> Result<(), E>) -> Result<Result<Graph, E>> {
        let stream = Stream::new(gpu)?;
        let _capturing = CAPTURING.write().unwrap_or_else(PoisonError::into_inner);
        Self::capture_on(&stream, CaptureMode::Relaxed, || work(&stream))
    }

    /// As [`capture`](Self::capture), of a stream that exists. A wait for the whole GPU on any thread spoils it.
    pub fn capture_on<E>(
        stream: &Stream,
        mode: CaptureMode,
        work: impl FnOnce() -> Result<(), E>,
    ) -> Result<Result<Graph, E>> {
        let (gpu, mut graph, mut executable) = (stream.gpu(), Handle::NULL, Handle::NULL);
        // SAFETY: the stream is alive.
        unsafe { call_on!(gpu, capture_begin, stream.handle(), mode as c_int) }?;
        let queued = work();
        // SAFETY: the stream is alive, and `graph` is valid for the write.
        let ended = unsafe { call_on!(gpu, capture_end, stream.handle(), &mut graph) };
        // SAFETY: the capture made the graph, and `executable` is valid for the write.
        let instantiate = || unsafe { call_on!(gpu, graph_instantiate, &mut executable, graph, 0) };
        let made = match queued {
            Ok(()) => ended.and_then(|()| gpu.despite_captures(instantiate)).map(Ok),
            Err(error) => Ok(Err(error)),
        };
        if graph != Handle::NULL {
            // SAFETY: we own the graph, and what was instantiated from it does not need it.
            let _ = unsafe { call_on!(gpu, graph_destroy, graph) };
        }
        Ok(made?.map(|()| Graph { gpu: gpu.clone(), executable }))
    }

    /// Queues all its work.
    ///
    /// # Safety
    ///
    /// `stream` must be of the same GPU, and each copy and launch as sound now as if it were queued by itself. No
    /// other thread may be launching this graph.
    pub unsafe fn launch(&self, stream: &Stream) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call_on!(self.gpu, executable_launch, self.executable, stream.handle()) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // Only CUDA promises to keep a graph until its launches have run.
        if self.gpu.vendor() == Vendor::Amd {
            let _ = self.gpu.synchronize();
        }
        // SAFETY: we own the graph.
        let _ =
            self.gpu.despite_captures(|| unsafe { call_on!(self.gpu, executable_destroy, self.executable) });
    }
}

/// A capture that someone has begun on a stream, and not yet ended.
#[derive(Debug)]
pub struct Capture<'a> {
    gpu: Gpu,
    id: u64,
    graph: Handle,
    stream: PhantomData<&'a Stream>,
}

impl Stream {
    /// The capture that takes this stream's work, if there is one.
    pub fn capture(&self) -> Result<Option<Capture<'_>>> {
        // The legacy stream cannot be captured, and even asking is an error while a stream that it waits for is.
        if self.as_raw().is_null() {
            return Ok(None);
        }
        let (mut status, mut id, mut graph) = (api::CAPTURE_NONE, 0, Handle::NULL);
        let (nodes, count) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the stream is alive, and each pointer is valid for its write, or may be null.
        unsafe {
            call_on!(self.gpu(), capture_info, self.handle(), &mut status, &mut id, &mut graph, nodes, count)
        }?;
        Ok((status != api::CAPTURE_NONE).then(|| Capture {
            gpu: self.gpu().clone(),
            id,
            graph,
            stream: PhantomData,
        }))
    }
}

impl Capture<'_> {
    /// Tells it from every other capture of the process.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Keeps `value` until the graph, and all that is made from it, is destroyed and has stopped running. A thread of
    /// the driver's then drops it, which must neither block nor call the driver.
    ///
    /// # Safety
    ///
    /// The capture must not have ended.
    pub unsafe fn keep<T: Send + 'static>(&self, value: T) -> Result<()> {
        unsafe extern "C" fn release<T>(value: *mut c_void) {
            // SAFETY: it is the box that was given up below, and it is released once.
            drop(unsafe { Box::<T>::from_raw(value.cast()) });
        }
        let (value, mut object) = (Box::into_raw(Box::new(value)).cast(), Handle::NULL);
        // SAFETY: `object` is valid for the write. It owns the value once it exists, and our one reference to it is
        // given up after the graph, which is alive by the caller's promise, has taken its own.
        unsafe {
            call_on!(self.gpu, object_create, &mut object, value, release::<T>, 1, api::OBJECT_WITHOUT_SYNC)
                .inspect_err(|_| release::<T>(value))?;
            let retained = call_on!(self.gpu, graph_retain, self.graph, object, 1, 0);
            retained.and(call_on!(self.gpu, object_release, object, 1))
        }
    }
}
