//! What the runtime needs of a GPU. A real one and the simulator both stand behind these traits.

use std::any::Any;
use std::sync::Arc;

use impel_ir::{Dialect, Kernel};

use super::counters::Tally;
use crate::memory::Heap;
use crate::{Memory, Result};

pub(super) trait Driver: Heap + Any {
    /// The driver itself is the heap of the device's own memory. The host finds the others at the same addresses.
    fn heap(&self, memory: Memory) -> &dyn Heap;
    fn queue(&self) -> Result<Box<dyn Queue>>;
    /// Zeroed host memory that kernels can address, aligned to 256 bytes.
    fn mapped(&self, bytes: usize) -> Result<Box<dyn Mapped>>;
    /// Host memory with arbitrary contents, which copies reach at full speed and without blocking the host.
    fn pinned(&self, bytes: usize) -> Result<Box<dyn Pinned>>;
    /// Its number among the GPUs of its vendor, or among the simulators.
    fn ordinal(&self) -> usize;
    fn max_blocks(&self, threads: u32) -> u32;
    fn dialect(&self) -> Dialect;
    /// Where machine code for its architecture comes from.
    fn supply(&self) -> &impel_driver::Supply;
    /// Makes `kernel` ready to launch, given its source in this dialect.
    fn load(&self, kernel: &Kernel, source: &str, tally: &Tally) -> Result<Arc<dyn Function>>;
}

/// Work that a GPU runs in order, apart from the host. Events and functions must be of the same driver.
///
/// The unsafe methods need every address to be valid for its use until the work has run.
pub(super) trait Queue: Send + Sync {
    unsafe fn launch(&self, function: &dyn Function, blocks: u32, arguments: &[u8]) -> Result<()>;
    /// Copies between device ranges that do not overlap.
    unsafe fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()>;
    /// Copies from the own memory of the GPU of `peer`, which is of the same vendor and dialect.
    unsafe fn copy_from_peer(&self, to: u64, peer: &dyn Queue, from: u64, bytes: usize) -> Result<()>;
    /// Memory that is not pinned has been read by the time this returns. The simulator needs even
    /// padding to be initialised.
    unsafe fn upload(&self, to: u64, from: *const u8, bytes: usize) -> Result<()>;
    unsafe fn download(&self, to: *mut u8, from: u64, bytes: usize) -> Result<()>;
    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()>;
    /// Marks the end of the work so far.
    fn record(&self) -> Result<Box<dyn Event>>;
    /// Holds later work back until `event`, without blocking the host.
    fn follow(&self, event: &dyn Event) -> Result<()>;
    /// Blocks the host until the work so far has run.
    fn wait(&self) -> Result<()>;
    /// The vendor's stream behind it, unless it is simulated.
    fn native(&self) -> Option<&impel_driver::Stream> {
        None
    }
}

pub(super) trait Event: Any + Send {
    /// Blocks the host until the work before the event has run.
    fn wait(&self) -> Result<()>;
    /// Whether that work has run.
    fn is_done(&self) -> Result<bool>;
}

pub(super) trait Pinned: Send {
    fn start(&self) -> *mut u8;
}

pub(super) trait Function: Any + Send + Sync {}

/// Host memory that kernels can address. The unsafe methods need their range to lie inside it.
pub(super) trait Mapped: Send + Sync {
    /// Where kernels find it.
    fn address(&self) -> u64;
    /// Copies out bytes that nothing is writing.
    unsafe fn read(&self, offset: usize, to: &mut [u8]);
    /// Zeroes bytes that nothing is using.
    unsafe fn clear(&self, offset: usize, bytes: usize);
    /// Loads an aligned word that a kernel may be storing atomically.
    unsafe fn acquire(&self, offset: usize) -> u32;
}

/// Recovers a driver's own type from one of its events or functions.
pub(super) fn own<T: Any>(object: &dyn Any) -> &T {
    object.downcast_ref().expect("the object belongs to another device")
}
