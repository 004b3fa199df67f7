//! The work that one call puts on a stream.

use std::sync::{Arc, MutexGuard};
use std::time::Instant;

use super::driver::Queue;
use super::faults::{FAULT_HEADER_BYTES, Run};
use super::graph::{Recorder, Step};
use super::history::{self, Outcome};
use super::stream::{Desk, Milestone};
use super::workspace::{Area, Workspace};
use super::{Answer, Gpu, LoadedKernel, Use, debug, profile};
use crate::{Error, Result, lock};

/// A call's hold on its stream. All that it hands out is aligned to 256 bytes, and lasts until its work has
/// run.
pub(crate) struct Batch<'a, 'u> {
    gpu: Gpu<'a>,
    uses: &'u [Use<'u>],
    /// The runs of unknown fate that the inputs depend on.
    parents: Vec<Arc<Run>>,
    /// Stands for those, and for the launches so far.
    pub(super) run: Option<Arc<Run>>,
    /// The last ticket from before this batch.
    earlier: u64,
    has_started: bool,
    /// Whether some of its work may be on the stream.
    has_queued: bool,
    is_complete: bool,
    /// Set while the work goes into a graph.
    recorder: Option<Recorder>,
    desk: MutexGuard<'a, Desk>,
}

impl<'a, 'u> Batch<'a, 'u> {
    pub(super) fn open(gpu: Gpu<'a>, uses: &'u [Use<'u>]) -> Result<Self> {
        let recorder = Recorder::of(gpu, uses)?;
        let desk = lock(&gpu.stream.desk);
        let mut parents = history::begin(gpu.device, uses)?;
        if recorder.as_ref().is_some_and(Recorder::is_capture) {
            // The graph will read what its inputs hold when it is launched.
            parents.clear();
        }
        let (run, earlier) = (parents.first().cloned(), gpu.stream.timeline.latest());
        let mut batch = Self {
            gpu,
            uses,
            parents,
            run,
            earlier,
            has_started: false,
            has_queued: false,
            is_complete: false,
            recorder,
            desk,
        };
        if batch.parents.len() > 1 {
            batch.desk.make_room_for_run(gpu)?;
            batch.run = Some(gpu.stream.ledger.push(batch.parents.clone(), None));
        }
        Ok(batch)
    }

    pub(super) fn complete(mut self) {
        self.is_complete = true;
    }

    /// Poisons the outputs if the driver has left them half done, as a sort that has lost items would be.
    pub(super) fn break_off(&self, error: &Error) {
        if self.has_queued && matches!(error, Error::Driver(_)) {
            history::spoil(self.uses, error);
        }
    }

    /// Memory with arbitrary contents.
    pub(crate) fn scratch(&mut self, bytes: usize) -> Result<u64> {
        let gpu = self.gpu;
        self.workspace().scratch(gpu, bytes)
    }

    /// Scratch that holds `bytes`, which must not be in pinned memory.
    pub(crate) fn upload(&mut self, bytes: &[u8]) -> Result<u64> {
        let gpu = self.gpu;
        self.workspace().upload(gpu, bytes)
    }

    /// Memory that is all zero, and that the batch must leave so, even after a fault.
    pub(crate) fn zeroed(&mut self, bytes: usize) -> Result<u64> {
        let gpu = self.gpu;
        self.workspace().area(gpu, Area::Zeroed, bytes)
    }

    /// Memory that began all zero, and holds what earlier batches left. They tag its words with an epoch that
    /// they keep in its first word, and it begins afresh after 2^30 calls.
    pub(crate) fn tagged(&mut self, bytes: usize) -> Result<u64> {
        let gpu = self.gpu;
        self.workspace().area(gpu, Area::Tagged, bytes)
    }

    fn workspace(&mut self) -> &mut dyn Workspace {
        match &mut self.recorder {
            Some(recorder) => recorder,
            None => &mut *self.desk,
        }
    }

    /// Room in host memory for a result of the batch's last launch.
    pub(crate) fn answer(&mut self, bytes: usize) -> Result<Answer<'a>> {
        if self.recorder.is_some() {
            return Recorder::refuse_wait();
        }
        let answer = Answer::new(self.gpu, bytes)?;
        self.desk.mailboxes.push(answer.mailbox.clone());
        Ok(answer)
    }

    /// Launches `blocks` blocks. If the kernel can fault, the header of `arguments` is filled in first.
    /// Arguments whose length is a multiple of 16 are passed on without a copy.
    ///
    /// # Safety
    /// With these arguments the kernel touches only the batch's own memory, and its slices as declared.
    pub(crate) unsafe fn launch(
        &mut self,
        kernel: &LoadedKernel,
        blocks: u32,
        arguments: &mut [u8],
    ) -> Result<()> {
        assert!(arguments.len() >= kernel.argument_bytes as usize, "`{}` needs more arguments", kernel.name);
        if blocks == 0 {
            return Ok(());
        }
        let (queue, ledger) = (self.gpu.queue(), &self.gpu.stream.ledger);
        let is_captured = self.recorder.as_ref().is_some_and(Recorder::is_capture);
        let has_run = kernel.fault_sites.is_some() && !is_captured;
        if has_run {
            self.desk.make_room_for_run(self.gpu)?;
            ledger.write_header(&mut arguments[..FAULT_HEADER_BYTES]);
        }
        if let Some(recorder) = &self.recorder {
            recorder.prepare_launch(self.gpu, kernel, arguments)?;
        }
        let _range = profile::profile_launch(&kernel.name);
        let is_traced = debug::is_tracing() && !is_captured;
        let start = is_traced.then(|| queue.wait().map(|()| Instant::now())).transpose()?;
        self.has_started = true;
        self.gpu.tally().launches.increment();
        // SAFETY: the caller vouches for the kernel, and the header points into the stream's or the graph's memory.
        let launched = unsafe { queue.launch(&*kernel.function, blocks, arguments) };
        // Even a launch that failed may have used its record.
        if has_run {
            self.run = Some(ledger.push(Vec::from_iter(self.run.take()), kernel.fault_sites.clone()));
        }
        launched?;
        self.has_queued = true;
        if let Some(recorder) = &self.recorder {
            recorder.note(Step::Launch { kernel: kernel.clone(), blocks, arguments: arguments.to_vec() });
        }
        if let Some(start) = start {
            queue.wait()?;
            let (device, LoadedKernel { name, threads, .. }) = (self.gpu.device, kernel);
            eprintln!(
                "impel: {device}: {name}, {blocks} blocks of {threads} threads, {:.1?}",
                start.elapsed()
            );
        }
        Ok(())
    }

    /// Copies between ranges of device memory.
    ///
    /// # Safety
    /// The ranges are disjoint, and each is the batch's own memory or within its slices as declared.
    pub(crate) unsafe fn copy(&mut self, to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.step(bytes, Step::Copy { to, from, bytes }) }
    }

    /// Sets a range of device memory to zero.
    ///
    /// # Safety
    /// It is the batch's own memory, or within its slices as declared.
    pub(crate) unsafe fn clear(&mut self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.step(bytes, Step::Zero { address, bytes }) }
    }

    /// # Safety
    /// As for [`Step::put_on`].
    unsafe fn step(&mut self, bytes: usize, step: Step) -> Result<()> {
        let queue = self.start();
        if bytes > 0 {
            // SAFETY: the caller's promise is passed on.
            unsafe { step.put_on(queue) }?;
            if let Some(recorder) = &self.recorder {
                recorder.note(step);
            }
        }
        Ok(())
    }

    /// Puts a copy to or from the host on the queue, unless it is empty. No graph can hold one.
    pub(super) fn transfer(
        &mut self,
        bytes: usize,
        copy: impl FnOnce(&dyn Queue) -> Result<()>,
    ) -> Result<()> {
        if self.recorder.is_some() && bytes > 0 {
            return Recorder::refuse_wait();
        }
        let queue = self.start();
        if bytes == 0 { Ok(()) } else { copy(queue) }
    }

    /// The queue, for work that may write the slices. A recorder takes no note of it.
    pub(super) fn start(&mut self) -> &'a dyn Queue {
        (self.has_started, self.has_queued) = (true, true);
        self.gpu.queue()
    }
}

/// The bookkeeping is here so that it also follows an error or a panic.
impl Drop for Batch<'_, '_> {
    fn drop(&mut self) {
        let gpu @ Gpu { stream, .. } = self.gpu;
        let ticket = Some((&stream.timeline, stream.timeline.issue()));
        let has_entry = self.has_started || self.is_complete;
        if has_entry {
            let (run, is_complete) = (self.run.as_ref(), self.is_complete);
            history::end(self.uses, &Outcome { run, parents: &self.parents, is_complete, ticket });
        }
        let is_broken = self.has_started && !self.is_complete;
        if let Some(recorder) = &self.recorder {
            recorder.note_uses(gpu, if has_entry { self.uses } else { &[] }, is_broken);
        }
        for mailbox in self.desk.mailboxes.drain(..) {
            let (ticket, serial) = (self.earlier, stream.ledger.latest());
            *lock(&mailbox.milestone) = Milestone { ticket, serial, run: self.run.clone() };
        }
        self.workspace().end_batch(gpu, is_broken);
    }
}
