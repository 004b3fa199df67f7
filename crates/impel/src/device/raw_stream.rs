//! Streams that other libraries put work on too.
//!
//! To work on another library's stream, one of ours is redirected to it. When the last handle goes, ours is ordered
//! after that work and takes over again, so nothing waits, and nothing uses the other stream afterwards. It is then
//! kept, with its cached memory, for the next handle to the same stream.

use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use impel_driver as raw;

use super::Device;
use super::driver::Event;
use super::hardware::convert;
use super::stream::Stream;
use crate::{Error, Result, lock};

/// How many streams are kept that no handle uses.
const MOST_IDLE: usize = 16;

/// The streams of one GPU that have been redirected, each with the other stream's address, the latest last.
#[derive(Default)]
pub(super) struct SharedStreams(Mutex<Vec<(usize, Arc<Stream>)>>);

/// The time for which a stream is redirected. The handles that use it share this.
pub(super) struct Tenancy(Arc<Stream>);

impl Device {
    /// A handle to the same GPU whose work goes on another library's `CUstream` or `hipStream_t`. Null is the legacy
    /// default stream. The stream is never destroyed here, and dropping the handle does not wait.
    ///
    /// The library's work and the stream's other work run in the order in which they were queued. Whatever others
    /// queue there counts as writing each vector that this handle made, so other streams and the host wait for it.
    ///
    /// Calls also work while the stream is being captured into a graph, which then keeps their memory for as long as it
    /// lives.
    ///
    /// The CPU and the simulator have no such streams, and return [`Error::Unsupported`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// if dev.raw_stream().is_some() {
    ///     // SAFETY: the default stream lasts as long as the process.
    ///     let default = unsafe { dev.with_raw_stream(std::ptr::null_mut()) }?;
    ///     assert_eq!(default.range(1..5).sum()?, 10);
    /// }
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// # Safety
    /// `stream` belongs to this GPU's primary context, which is the one that the vendors' runtimes use. It outlives the
    /// handle, its clones, and the vectors, events and graphs that they make. If the last of those is dropped during a
    /// capture of the stream, their work from before the capture has ended.
    ///
    /// A captured graph is launched after the work that was on the stream before, and nothing reads its outputs until then.
    #[doc(alias("par.on", "cudaStream_t", "hipStream_t", "CUstream"))]
    pub unsafe fn with_raw_stream(&self, stream: *mut c_void) -> Result<Self> {
        let Some(own) = self.placement().stream.as_ref().filter(|own| own.timeline.queue.native().is_some())
        else {
            return Err(Error::Unsupported(format!("a raw stream on {self}, which has no driver")));
        };
        let Some(foreign) = raw::Stream::canonical(stream) else {
            let reason = "the per-thread default stream differs between threads, and a handle may go to any";
            return Err(Error::InvalidArgument(reason.into()));
        };
        if own.timeline.is_shared() && own.native().as_raw() == foreign {
            return Ok(self.0.derive(Some(own.clone()), self.0.allocator.clone()));
        }
        let mut known = lock(&own.context.shared_streams.0);
        let found = known.iter().enumerate().rev().find_map(|(position, (address, stream))| {
            let current = (*address == foreign.addr()).then(|| lock(&stream.tenancy).upgrade())?;
            // One whose tenancy is ending on another thread is passed over.
            (current.is_some() || stream.native().as_raw() != foreign).then_some((position, current))
        });
        let (stream, current) = match found {
            Some((position, current)) => (known.remove(position).1, current),
            None => (Arc::new(Stream::new(own.context.clone())?), None),
        };
        known.push((foreign.addr(), stream.clone()));
        // SAFETY: the caller's promise is passed on.
        let _tenancy = current.map_or_else(|| unsafe { Tenancy::begin(&stream, foreign) }, Ok)?;
        let is_idle = |(_, stream): &mut (usize, Arc<Stream>)| Arc::strong_count(stream) == 1;
        let surplus =
            known.iter_mut().map(is_idle).filter(|&is_idle| is_idle).count().saturating_sub(MOST_IDLE);
        let _evicted: Vec<_> = known.extract_if(.., is_idle).take(surplus).collect();
        drop(known);
        Ok(self.0.derive(Some(stream), self.0.allocator.clone()))
    }

    /// The `CUstream` or `hipStream_t` that this handle's work goes on, or `None` on the CPU and the simulator. It is
    /// valid for as long as the handle.
    ///
    /// From now on, others may put work on it, as described for [`with_raw_stream`](Self::with_raw_stream).
    ///
    /// ```
    /// assert_eq!(impel::Device::cpu().raw_stream(), None);
    /// ```
    pub fn raw_stream(&self) -> Option<*mut c_void> {
        let timeline = &self.placement().stream.as_ref()?.timeline;
        let stream = timeline.queue.native()?;
        timeline.share();
        Some(stream.as_raw())
    }
}

impl Stream {
    fn native(&self) -> &raw::Stream {
        self.timeline.queue.native().expect("only the streams of a real GPU are shared")
    }
}

impl Tenancy {
    /// # Safety
    /// `foreign` is a stream of the same GPU, and outlives the result.
    unsafe fn begin(stream: &Arc<Stream>, foreign: *mut c_void) -> Result<Arc<Self>> {
        let (timeline, native) = (&stream.timeline, stream.native());
        let _routing = lock(&timeline.routing);
        let earlier = timeline.queue.record()?;
        timeline.share();
        // SAFETY: the caller's promise is passed on, and the stream is taken back below or by `drop`.
        unsafe { native.redirect(Some(foreign)) };
        // A stream that is being captured cannot wait for work outside its graph.
        let ordered = native.capture().map_err(convert).and_then(|capture| match capture {
            Some(_) => earlier.wait(),
            None => timeline.queue.follow(&*earlier),
        });
        // SAFETY: the first stream is its own.
        ordered.inspect_err(|_| unsafe { native.redirect(None) })?;
        let tenancy = Arc::new(Self(stream.clone()));
        *lock(&stream.tenancy) = Arc::downgrade(&tenancy);
        Ok(tenancy)
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        let (timeline, native) = (&self.0.timeline, self.0.native());
        let _routing = lock(&timeline.routing);
        let is_captured = matches!(native.capture(), Ok(Some(_)));
        // If the streams cannot be ordered, the host waits instead.
        let record = || timeline.queue.record().map(Some).or_else(|_| timeline.queue.wait().map(|()| None));
        let last = if is_captured { Ok(None) } else { record() };
        // SAFETY: the first stream is its own.
        unsafe { native.redirect(None) };
        let follow = |last: Box<dyn Event>| timeline.queue.follow(&*last).or_else(|_| last.wait());
        if last.and_then(|last| last.map_or(Ok(()), follow)).is_err() {
            native.lose_track();
        }
    }
}
