//! A handle's view of a GPU, real or simulated.

use std::sync::Arc;

use impel_ir::{Dialect, Program};

use super::counters::Tally;
use super::driver::{Driver, Queue};
use super::graph::{Captures, check_may_wait};
use super::kernels::{KernelCache, LoadedKernel};
use super::raw_stream::SharedStreams;
use super::stream::Stream;
use super::target::Target;
use super::transfer::Staging;
use super::{Batch, Device, Use};
use crate::memory::{BlockCache, Heap};
use crate::{Error, Memory, Result};

/// What all the handles and streams of one GPU share.
pub(super) struct Context {
    pub(super) name: String,
    target: Target,
    pub(super) kernels: KernelCache,
    /// One for each of [`Memory::ALL`].
    blocks: [BlockCache; 3],
    pub(super) shared_streams: SharedStreams,
    pub(super) captures: Captures,
    pub(super) staging: Staging,
    pub(super) driver: Box<dyn Driver>,
}

impl Context {
    pub(super) fn new(name: String, target: Target, driver: Box<dyn Driver>) -> Self {
        let blocks = Memory::ALL.map(|memory| {
            if memory == Memory::Pinned {
                BlockCache::of_host()
            } else {
                BlockCache::new(target.total_memory)
            }
        });
        Self {
            name,
            target,
            kernels: KernelCache::default(),
            blocks,
            captures: Captures::default(),
            shared_streams: SharedStreams::default(),
            staging: Staging::default(),
            driver,
        }
    }

    /// The cache of blocks of this kind, and the heap behind it.
    pub(super) fn pool(&self, memory: Memory) -> (&BlockCache, &dyn Heap) {
        (&self.blocks[memory as usize], self.driver.heap(memory))
    }

    /// Runs `work`, which asks the driver for memory. If there is none, every pool gives back its cache for a second try.
    pub(super) fn with_room<R>(&self, work: impl Fn() -> Result<R>) -> Result<R> {
        match work() {
            Err(Error::OutOfMemory { .. }) => {
                self.trim_pools();
                work()
            }
            outcome => outcome,
        }
    }

    pub(super) fn trim_pools(&self) {
        for (blocks, heap) in Memory::ALL.map(|memory| self.pool(memory)) {
            blocks.trim(heap);
        }
    }
}

/// A [`Device`] that is known to be a GPU.
#[derive(Clone, Copy)]
pub(crate) struct Gpu<'a> {
    pub(super) device: &'a Device,
    pub(super) stream: &'a Stream,
}

impl<'a> Gpu<'a> {
    pub(crate) fn target(self) -> &'a Target {
        &self.stream.context.target
    }

    /// The most blocks of `threads` threads that one launch can have.
    pub(crate) fn max_blocks(self, threads: u32) -> u32 {
        self.stream.context.driver.max_blocks(threads)
    }

    /// The most bytes that one store writes as a whole, even in a race.
    pub(crate) fn widest_atomic_store(self) -> u64 {
        match self.stream.context.driver.dialect() {
            Dialect::Cuda => 16,
            Dialect::Hip => 8,
        }
    }

    pub(super) fn queue(self) -> &'a dyn Queue {
        &*self.stream.timeline.queue
    }

    pub(super) fn tally(self) -> &'a Tally {
        &self.device.placement().tally
    }

    /// The kernel for `key`, which must decide everything that `build` makes. Only a miss calls `build`.
    pub(crate) fn kernel(
        self,
        key: &[u64],
        build: impl FnOnce() -> Result<Program>,
    ) -> Result<Arc<LoadedKernel>> {
        match self.stream.context.kernels.get(key) {
            Some(kernel) => Ok(kernel),
            None => self.load(key, build()?),
        }
    }

    fn load(self, key: &[u64], program: Program) -> Result<Arc<LoadedKernel>> {
        let context @ Context { name, target, kernels, driver, .. } = &*self.stream.context;
        let (needed, most) = (program.kernel.shared_bytes, target.max_shared_bytes);
        if needed > most {
            let kernel = &program.kernel.name;
            let reason = format!("`{kernel}` needs {needed} bytes of shared memory, and {name} has {most}");
            return Err(Error::Unsupported(reason));
        }
        context.with_room(|| kernels.load(key, &program, &**driver, self.tally()))
    }

    /// Puts the work of one call on the stream, given every slice that it touches.
    ///
    /// `work` runs under the stream's lock, so it must not submit or transfer anything itself. If it fails,
    /// no poison is cleared.
    pub(crate) fn submit<R>(
        self,
        uses: &[Use<'_>],
        work: impl FnOnce(&mut Batch<'a, '_>) -> Result<R>,
    ) -> Result<R> {
        let mut batch = Batch::open(self, uses)?;
        let result = work(&mut batch).inspect_err(|error| batch.break_off(error))?;
        batch.complete();
        Ok(result)
    }

    /// Copies between ranges of device memory.
    ///
    /// # Safety
    /// The ranges are disjoint, and are valid for the accesses that `uses` declares.
    pub(crate) unsafe fn copy(self, uses: &[Use<'_>], to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the ranges, and `uses` keeps them from being freed too soon.
        self.submit(uses, |batch| unsafe { batch.copy(to, from, bytes) })
    }

    /// Waits until no work on any stream conflicts with the host's use of a whole vector, and fails if it is poisoned.
    pub(crate) fn wait_for(self, usage: Use<'_>) -> Result<()> {
        check_may_wait(self.stream)?;
        let Some(history) = usage.history().filter(|history| !history.is_settled(usage.access)) else {
            return Ok(());
        };
        let run = self.submit(&[usage], |batch| Ok(batch.run.clone()))?;
        self.stream.wait(run, self.tally())?;
        history.settle(usage.access);
        Ok(())
    }
}
