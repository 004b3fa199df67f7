//! The events that order one stream after another.

use std::ffi::c_uint;
use std::time::Duration;

use crate::api::{self, Handle};
use crate::gpu::call_on;
use crate::{Gpu, Result, Stream};

/// A point in a stream's work. One that was never recorded counts as done.
#[derive(Debug)]
pub struct Event {
    gpu: Gpu,
    pub(crate) handle: Handle,
}

impl Event {
    /// Makes an event. It keeps no time, which makes it cheaper to record.
    pub fn new(gpu: &Gpu) -> Result<Event> {
        Self::with_flags(gpu, api::EVENT_WITHOUT_TIMING)
    }

    /// Makes an event that keeps the time, and for which a thread waits asleep.
    pub fn timed(gpu: &Gpu) -> Result<Event> {
        Self::with_flags(gpu, api::EVENT_BLOCKING)
    }

    fn with_flags(gpu: &Gpu, flags: c_uint) -> Result<Event> {
        let mut handle = Handle::NULL;
        // SAFETY: `handle` is valid for the write.
        unsafe { call_on!(gpu, event_create, &mut handle, flags) }?;
        Ok(Event { gpu: gpu.clone(), handle })
    }

    /// The GPU that it is of.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Moves the event to the end of what `stream` has queued so far.
    ///
    /// # Panics
    ///
    /// If the stream is on another GPU.
    pub fn record(&self, stream: &Stream) -> Result<()> {
        assert_eq!(&self.gpu, stream.gpu(), "an event is recorded on its own GPU");
        stream.regain_track()?;
        // SAFETY: both handles are alive, and are this GPU's.
        unsafe { call_on!(self.gpu, event_record, self.handle, stream.handle()) }
    }

    /// Waits until the work before the event is done.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.gpu.despite_captures(|| unsafe { call_on!(self.gpu, event_synchronize, self.handle) })
    }

    /// Whether the work before the event is done.
    pub fn is_done(&self) -> Result<bool> {
        let (driver, query) = (self.gpu.driver(), self.gpu.driver().api.event_query);
        // SAFETY: the event is alive.
        self.gpu.despite_captures(|| driver.is_ready(query.name, unsafe { (query.function)(self.handle) }))
    }

    /// The time from `earlier` to this event, or zero if it came later. Both must be [timed](Self::timed) and done.
    ///
    /// # Panics
    ///
    /// If they are of different GPUs.
    pub fn duration_since(&self, earlier: &Event) -> Result<Duration> {
        assert_eq!(self.gpu, earlier.gpu, "each GPU has its own clock");
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive, and `milliseconds` is valid for the write.
        unsafe { call_on!(self.gpu, event_elapsed, &mut milliseconds, earlier.handle, self.handle) }?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: we own the event, and the driver keeps it while streams wait for it.
        let _ = unsafe { call_on!(self.gpu, event_destroy, self.handle) };
    }
}
