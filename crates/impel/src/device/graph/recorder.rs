//! What a batch does differently while its work goes into a graph.

use std::sync::{Arc, Mutex};

use super::capture::Capture;
use super::memory::GraphMemory;
use super::recording::{Recording, Step};
use super::refusal;
use crate::device::stream::Stream;
use crate::device::workspace::{Area, Workspace};
use crate::device::{Gpu, LoadedKernel, Use};
use crate::{Result, lock};

pub(in crate::device) enum Recorder {
    /// The work runs, and is noted for a [`Graph`](super::Graph).
    Recording(Arc<Mutex<Recording>>),
    /// The work does not run, but goes into another library's graph.
    Capture(Arc<Mutex<Capture>>),
}

/// Fails if the host may not wait for `stream` now.
pub(in crate::device) fn check_may_wait(stream: &Stream) -> Result<()> {
    if Recording::current().is_some() || stream.timeline.capture_id()?.is_some() {
        Recorder::refuse_wait()
    } else {
        Ok(())
    }
}

/// Fails while the thread records, since no replay would repeat what other code does with the memory.
pub(in crate::device) fn check_not_recording() -> Result<()> {
    match Recording::current() {
        Some(_) => refusal("memory is lent, borrowed or copied to another device; do that outside the graph"),
        None => Ok(()),
    }
}

impl Recorder {
    /// The recorder of a batch that is about to open, if it has one.
    #[inline]
    pub(in crate::device) fn of(gpu: Gpu<'_>, uses: &[Use<'_>]) -> Result<Option<Self>> {
        if let Some(recording) = Recording::current() {
            lock(&recording).admit(gpu, uses)?;
            return Ok(Some(Self::Recording(recording)));
        }
        Ok(gpu.stream.context.captures.find(gpu.stream)?.map(Self::Capture))
    }

    pub(in crate::device) fn refuse_wait<T>() -> Result<T> {
        refusal(
            "this call has to wait for the device or to reach the host's memory, which no replay could do. \
             Transfer data outside the graph, and use `sum_deferred` and its kin inside it",
        )
    }

    pub(in crate::device) fn is_capture(&self) -> bool {
        matches!(self, Self::Capture(_))
    }

    fn with_memory<R>(&self, work: impl FnOnce(&mut GraphMemory) -> R) -> R {
        match self {
            Self::Recording(recording) => work(&mut lock(recording).memory),
            Self::Capture(capture) => work(&mut lock(capture).memory),
        }
    }

    /// Tells a captured kernel where to report a fault.
    pub(in crate::device) fn prepare_launch(
        &self,
        gpu: Gpu<'_>,
        kernel: &LoadedKernel,
        arguments: &mut [u8],
    ) -> Result<()> {
        match (self, &kernel.fault_sites) {
            (Self::Capture(capture), Some(sites)) => lock(capture).add_record(gpu, sites, arguments),
            _ => Ok(()),
        }
    }

    /// Notes work that has been put on the stream.
    pub(in crate::device) fn note(&self, step: Step) {
        if let Self::Recording(recording) = self {
            lock(recording).steps.push(step);
        }
    }

    /// Follows the batch's entry in the histories, if it has made one.
    pub(in crate::device) fn note_uses(&self, gpu: Gpu<'_>, uses: &[Use<'_>], is_broken: bool) {
        match self {
            Self::Recording(recording) => lock(recording).end_batch(uses, is_broken),
            Self::Capture(capture) => lock(capture).keep(&gpu.stream.timeline, uses),
        }
    }
}

impl Workspace for Recorder {
    fn scratch(&mut self, gpu: Gpu<'_>, bytes: usize) -> Result<u64> {
        self.with_memory(|memory| memory.scratch(gpu.device, bytes))
    }

    /// The memory holds `bytes` in every run of the graph.
    fn upload(&mut self, gpu: Gpu<'_>, bytes: &[u8]) -> Result<u64> {
        let address = self.with_memory(|memory| memory.reserve(gpu.device, bytes.len()))?;
        let from = match self {
            Self::Recording(_) => bytes.as_ptr(),
            Self::Capture(capture) => lock(capture).uploads.push_mut(bytes.to_vec()).as_ptr(),
        };
        // SAFETY: the block is as long as the bytes. They are read now, or kept for as long as the capture's graph.
        unsafe { gpu.queue().upload(address, from, bytes.len()) }?;
        Ok(address)
    }

    fn area(&mut self, gpu: Gpu<'_>, area: Area, bytes: usize) -> Result<u64> {
        self.with_memory(|memory| memory.area(gpu, area, bytes))
    }

    fn end_batch(&mut self, _: Gpu<'_>, is_broken: bool) {
        self.with_memory(|memory| memory.end_batch(is_broken));
    }
}
