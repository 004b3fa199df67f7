//! Runs kernels on the CPU, a warp at a time, and reports the rules that they break.

mod access;
mod global;
mod instruction;
mod lanes;
mod launch;
mod program;
mod shared;
mod violation;
mod visibility;
mod warp;
mod watchdog;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use global::Global;
pub use program::Program;
pub use violation::{Mistake, Violation};

/// A simulated device with 1 GiB of memory. Its calls take turns, and each is complete when it returns.
///
/// A kernel's mistake is a [`Violation`]. The host's own, such as a transfer out of bounds or a second
/// `free`, is a panic.
pub struct Simulator {
    seed: u64,
    launches: AtomicU64,
    memory: Mutex<Global>,
}

impl Simulator {
    /// A device whose scheduling depends on `seed` and on the calls made to it alone.
    pub fn new(seed: u64) -> Self {
        Self { seed, launches: AtomicU64::new(0), memory: Mutex::default() }
    }

    /// The address of `bytes` unwritten bytes, aligned to 256, or `None` if they do not fit.
    pub fn allocate(&self, bytes: usize) -> Option<u64> {
        self.memory().allocate(bytes)
    }

    /// How many bytes are not allocated.
    pub fn available(&self) -> usize {
        self.memory().available()
    }

    /// Ends the allocation that starts at `address`.
    pub fn free(&self, address: u64) {
        self.memory().free(address);
    }

    /// Notes that a pool has handed out the allocation at `address` again: its contents are unwritten,
    /// and only the first `bytes` are in bounds.
    pub fn recycle(&self, address: u64, bytes: usize) {
        self.memory().recycle(address, bytes);
    }

    /// Copies `source` to the device.
    pub fn write(&self, address: u64, source: &[u8]) {
        let mut memory = self.memory();
        let (bytes, written) = memory.transfer(address, source.len());
        bytes.copy_from_slice(source);
        written.fill(true);
    }

    /// Copies from the device, whether or not the bytes were written.
    pub fn read(&self, address: u64, destination: &mut [u8]) {
        destination.copy_from_slice(self.memory().transfer(address, destination.len()).0);
    }

    /// Copies within the device. What was unwritten at `from` is unwritten at `to`.
    pub fn copy(&self, to: u64, from: u64, bytes: usize) {
        let mut memory = self.memory();
        let source = memory.transfer(from, bytes);
        let source = (source.0.to_vec(), source.1.to_vec());
        let destination = memory.transfer(to, bytes);
        destination.0.copy_from_slice(&source.0);
        destination.1.copy_from_slice(&source.1);
    }

    /// Sets `bytes` bytes to `value`.
    pub fn fill(&self, address: u64, value: u8, bytes: usize) {
        let mut memory = self.memory();
        let (bytes, written) = memory.transfer(address, bytes);
        bytes.fill(value);
        written.fill(true);
    }

    /// Runs `blocks` blocks of `program` to the end, or to their first violation.
    ///
    /// `arguments` holds at least the kernel's `argument_bytes`.
    pub fn launch(&self, program: &Program, blocks: u32, arguments: &[u8]) -> Result<(), Violation> {
        let mut memory = self.memory();
        let seed = self.seed.rotate_left(32) ^ self.launches.fetch_add(1, Ordering::Relaxed);
        let outcome = launch::run(program, blocks, arguments, &mut memory, seed);
        memory.end_launch();
        outcome
    }

    fn memory(&self) -> MutexGuard<'_, Global> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
