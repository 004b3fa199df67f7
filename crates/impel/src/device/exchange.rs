//! Uses of memory from outside its own device's batches: by other libraries, and by other GPUs.

use super::graph::check_not_recording;
use super::history::{self, Outcome};
use super::{Backend, Device, Gpu, Use};
use crate::{Error, Result, lock};

impl Device {
    /// The number of a GPU among those of its vendor, as [`cuda`](Self::cuda) and [`hip`](Self::hip) take it, or of a
    /// simulator among the simulators. The CPU has none.
    ///
    /// ```
    /// # use impel::Device;
    /// assert_eq!(Device::cpu().ordinal(), None);
    /// assert_ne!(Device::simulator().ordinal(), Device::simulator().ordinal());
    /// ```
    pub fn ordinal(&self) -> Option<usize> {
        self.placement().stream.as_ref().map(|stream| stream.context.driver.ordinal())
    }

    /// Orders the stream for a use that poison cannot follow, and fails if the contents are poisoned. It waits only if
    /// that is not yet known.
    pub(crate) fn admit(&self, usage: Use<'_>) -> Result<()> {
        let Backend::Gpu(gpu) = self.backend() else { return self.access_on_host(&[usage], || Ok(())) };
        check_not_recording()?;
        match gpu.submit(&[usage], |batch| Ok(batch.run.clone()))? {
            None => Ok(()),
            run => gpu.stream.wait(run, gpu.tally()),
        }
    }

    /// Waits for the stream, and leaves any fault for a later call to report.
    #[cfg(any(feature = "cudarc", feature = "dlpack"))]
    pub(crate) fn drain(&self) -> Result<()> {
        let Backend::Gpu(gpu) = self.backend() else { return Ok(()) };
        super::graph::check_may_wait(gpu.stream)?;
        gpu.tally().waits.increment();
        gpu.queue().wait()
    }

    /// Takes all that is on the stream by now for such a use.
    pub(crate) fn note_use(&self, usage: Use<'_>) {
        let Some(stream) = &self.placement().stream else { return };
        let _desk = lock(&stream.desk);
        let ticket = Some((&stream.timeline, stream.timeline.issue()));
        history::end(&[usage], &Outcome { run: None, parents: &[], is_complete: false, ticket });
    }
}

impl Use<'_> {
    /// Poisons what this writes, if `source` is known to be poisoned.
    pub(crate) fn inherit_poison(self, source: Use<'_>) {
        if let Some(fault) = source.history().and_then(history::History::fault) {
            history::poison(&[self], &fault);
        }
    }

    /// Poisons what this writes, if the driver may have broken off a copy halfway. A copy that is refused has not begun.
    pub(crate) fn spoil_if_lost(self, error: &Error) {
        if let Error::Driver(_) = error {
            history::spoil(&[self], error);
        }
    }
}

impl Gpu<'_> {
    /// Whether the streams of the two can follow each other, and one driver copies between them.
    pub(crate) fn is_peer_of(self, other: Gpu<'_>) -> bool {
        let kind = |gpu: Gpu<'_>| (gpu.target().vendor, gpu.stream.context.driver.dialect());
        kind(self) == kind(other)
    }

    /// Copies from the own memory of a [peer](Self::is_peer_of) to this GPU's, on this stream.
    ///
    /// # Safety
    /// The ranges are valid for the accesses that their uses declare.
    pub(crate) unsafe fn copy_from_peer(
        self,
        (written, to): (Use<'_>, u64),
        peer: Gpu<'_>,
        (read, from): (Use<'_>, u64),
        bytes: usize,
    ) -> Result<()> {
        let (ours, theirs) = (&self.stream.timeline, &peer.stream.timeline);
        // Memory from a raw pointer counts on the order of its own stream, and nothing else.
        let is_raw = read.allocation.is_none();
        if is_raw {
            ours.follow(theirs, theirs.issue())?;
        }
        // Histories and runs know streams and not devices, so they order and poison this as any other copy.
        self.submit(&[written, Use { device: self.device, ..read }], |batch| {
            // SAFETY: the caller vouches for the ranges, and the uses keep them from being freed too soon.
            batch.transfer(bytes, |queue| unsafe { queue.copy_from_peer(to, &*theirs.queue, from, bytes) })
        })?;
        if is_raw { theirs.follow(ours, ours.latest()) } else { Ok(()) }
    }
}
