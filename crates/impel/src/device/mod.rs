//! Devices, and the runtime behind them.
//!
//! An algorithm lists the slices that it touches as [`Use`]s, and asks [`Device::backend`] where it is.
//!
//! On the CPU it runs inside [`Device::on_host`]. On a [`Gpu`] it fetches its kernels with [`Gpu::kernel`],
//! tuned by the [`Target`], and launches them inside [`Gpu::submit`], whose [`Batch`] also gives it memory:
//!
//! | method | memory |
//! |---|---|
//! | [`Batch::scratch`], [`Batch::upload`] | its own until its work has run |
//! | [`Batch::zeroed`], [`Batch::tagged`] | kept by the handle, so that no call has to clear it |
//! | [`Batch::answer`] | on the host; [`Answer::wait`] gives the result after `submit` has returned |
//!
//! Both paths check the devices and keep track of poison. Only `hardware` and `simulated` know which kind of
//! GPU it is; the rest is written once, against the traits in `driver`.
//!
//! # Streams
//!
//! Each submission takes a ticket from its stream's `timeline`, and each buffer's `history` keeps the tickets
//! of its last write and last use on each stream. An event is recorded only when a stream meets another's
//! ticket that it does not yet follow, and that the host has not seen complete.
//!
//! Other libraries' streams are in `raw_stream`, and the recording and replaying of batches in `graph`.
//!
//! # Faults
//!
//! The arguments of a kernel that can fault begin with a header of [`FAULT_HEADER_BYTES`]:
//!
//! | offset | holds |
//! |---|---|
//! | 0 | the address of the launch's record, in host memory: a `u32` site, 4 unused bytes, two `u64` details |
//! | 8 | the address of the stream's `u32` claim word |
//! | 16 | a non-zero `u32` that no recent launch has had |
//!
//! A faulting thread swaps that number into the claim word, and writes the record if it found another there.
//!
//! The host cannot know a launch's fate until it waits, so such a launch gets a run (see `faults`), whose
//! parents are the runs behind its inputs, and its outputs point at it. Any wait resolves the stream's runs
//! in order.

mod answer;
mod batch;
mod bundles;
mod counters;
mod debug;
mod driver;
mod event;
mod exchange;
mod faults;
mod gpu;
mod graph;
mod handle;
mod hardware;
mod heaps;
mod history;
mod kernels;
mod profile;
mod raw_stream;
mod select;
mod simulated;
mod stream;
mod target;
#[cfg(test)]
mod tests;
mod timeline;
mod transfer;
mod workspace;

use std::fmt;
use std::sync::Arc;

pub(crate) use answer::Answer;
pub(crate) use batch::Batch;
pub(crate) use counters::Counter;
pub use counters::Counters;
pub use event::Event;
pub(crate) use faults::{FAULT_HEADER_BYTES, RECORD_BYTES};
pub(crate) use gpu::Gpu;
pub use graph::{Graph, GraphData};
pub(crate) use graph::{Listing, free_vector};
use handle::Handle;
pub use handle::Placement;
use history::Outcome;
pub(crate) use history::{Access, History, Use, spoil};
pub(crate) use kernels::LoadedKernel;
pub(crate) use profile::profile_call;
use simulated::unless_refused;
use stream::Stream;
pub(crate) use target::{Target, Vendor};

use crate::{Allocator, Error, Result};

/// Where data lives and algorithms run: a GPU, the CPU or a simulated GPU, with a stream and an allocator.
///
/// It is a handle, cheap to clone and to share between threads. Vectors keep the one that made them.
///
/// ```
/// let dev = impel::Device::best()?;
/// let v = dev.upload(&[1, 2, 3])?;
///
/// // Work on another stream is ordered after whatever wrote its input.
/// let side = dev.with_new_stream()?;
/// let copy = v.on(&side)?.to_device_vec()?;
/// assert_eq!(copy.to_vec()?, [1, 2, 3]);
/// # Ok::<(), impel::Error>(())
/// ```
///
/// # Settings
///
/// | variable | effect |
/// |---|---|
/// | `IMPEL_DEVICE` | Chooses [`best`](Self::best): `gpu`, `cuda`, `cuda:1`, `hip`, `cpu`, `seq`, `sim` or `sim:gfx942`. |
/// | `IMPEL_TRACE=1` | Waits after each kernel, and reports its name, size and time on standard error. |
/// | `IMPEL_DUMP=DIR` | Writes each kernel's generated source to that directory. |
/// | `IMPEL_BUNDLE=FILE` | Takes kernels from a file that holds what [`export_kernels`](Self::export_kernels) gave. |
#[derive(Clone)]
#[doc(alias = "execution_policy")]
pub struct Device(Arc<Handle>);

/// What runs a device's work.
#[derive(Clone, Copy)]
pub(crate) enum Backend<'a> {
    Host { parallel: bool },
    Gpu(Gpu<'a>),
}

#[impel_macros::profiled]
impl Device {
    /// A handle to the same device with a stream of its own, whose work can overlap that of the others.
    ///
    /// On the CPU every call is complete when it returns, so only the counters are new.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let side = dev.with_new_stream()?;
    /// assert_eq!(dev.upload(&[7, 8])?.on(&side)?.iter().sum()?, 15);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "cudaStream_t")]
    pub fn with_new_stream(&self) -> Result<Self> {
        let stream = self.placement().stream.as_ref().map(|stream| Stream::new(stream.context.clone()));
        Ok(self.0.derive(stream.transpose()?.map(Arc::new), self.0.allocator.clone()))
    }

    /// A handle to the same device and stream that takes its vectors and scratch from `allocator`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let pooled = Device::best()?.with_allocator(impel::Pool);
    /// assert_eq!(pooled.upload(&[7, 8])?.to_vec()?, [7, 8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn with_allocator(&self, allocator: impl Allocator) -> Self {
        self.0.derive(self.placement().stream.clone(), Arc::new(allocator))
    }

    /// Waits for all the work on this handle's stream, and returns the first fault that no call has yet.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let outcome = dev.range(0..2).for_each(op!(|n| assert!(n < 1))).and_then(|()| dev.sync());
    /// assert!(matches!(outcome, Err(impel::Error::Fault(_))));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "synchronize")]
    pub fn sync(&self) -> Result<()> {
        let Placement { stream, tally } = self.placement();
        stream.as_ref().map_or(Ok(()), |stream| stream.wait(None, tally))
    }

    /// What the device is, such as `cpu` or `cuda:0 (NVIDIA H100 80GB HBM3)`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::cpu().name(), "cpu");
    /// ```
    pub fn name(&self) -> &str {
        match self.backend() {
            Backend::Host { parallel: true } => "cpu",
            Backend::Host { parallel: false } => "seq",
            Backend::Gpu(gpu) => &gpu.stream.context.name,
        }
    }

    /// What this handle and its clones have done. A handle made by a `with_` method starts from zero.
    ///
    /// ```
    /// let dev = impel::Device::best()?.with_new_stream()?;
    /// drop(dev.upload(&[0u8; 1000])?);
    /// let warm = dev.counters();
    /// drop(dev.upload(&[1u8; 1000])?);
    /// assert_eq!(dev.counters().driver_allocations, warm.driver_allocations);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn counters(&self) -> Counters {
        self.placement().tally.read()
    }

    #[inline]
    pub(crate) fn backend(&self) -> Backend<'_> {
        match &self.placement().stream {
            Some(stream) => Backend::Gpu(Gpu { device: self, stream }),
            None => Backend::Host { parallel: self.0.is_parallel },
        }
    }

    #[inline]
    pub(crate) fn is_host(&self) -> bool {
        self.placement().is_host()
    }

    /// Fails unless both handles reach the same memory.
    #[inline]
    pub(crate) fn check_same(&self, other: &Self) -> Result<()> {
        let context = |device: &Self| device.placement().stream.as_ref().map(|s| Arc::as_ptr(&s.context));
        if context(self) == context(other) {
            return Ok(());
        }
        Err(self.mismatch(other))
    }

    #[cold]
    fn mismatch(&self, other: &Self) -> Error {
        Error::DeviceMismatch { left: self.name().into(), right: other.name().into() }
    }

    /// Runs one pass of an algorithm on the CPU, given every slice that it touches.
    ///
    /// A poisoned input stops it from running. That, or an [`Error::Fault`] from `pass`, poisons what it
    /// writes.
    #[inline(always)]
    pub(crate) fn on_host<R>(&self, uses: &[Use<'_>], pass: impl FnOnce() -> Result<R>) -> Result<R> {
        self.access_on_host(
            uses,
            #[inline(always)]
            || {
                self.placement().tally.launches.increment();
                pass()
            },
        )
    }

    /// As [`on_host`](Self::on_host), for work that does not count as a launch.
    #[inline(always)]
    pub(crate) fn access_on_host<R>(&self, uses: &[Use<'_>], work: impl FnOnce() -> Result<R>) -> Result<R> {
        debug_assert!(self.is_host());
        let mut is_plain = true;
        for usage in uses {
            is_plain &= usage.is_plain_on_host();
        }
        if !is_plain {
            history::begin(self, uses)?;
        }
        let result = match work() {
            Ok(result) => result,
            Err(error) => return Err(history::poison_if_fault(uses, error)),
        };
        if is_plain {
            uses.iter().for_each(Use::count_write);
        } else {
            history::end(uses, &Outcome { run: None, parents: &[], is_complete: true, ticket: None });
        }
        Ok(result)
    }

    #[inline]
    pub(crate) fn handle(&self) -> &Handle {
        &self.0
    }

    #[inline]
    pub(crate) fn placement(&self) -> &Placement {
        &self.0.placement
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
