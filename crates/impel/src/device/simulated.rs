//! The simulator behind the runtime's traits. Its work is complete as soon as it is queued.

use std::slice;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use impel_driver as raw;
use impel_ir::simulator::{Program, Simulator};
use impel_ir::{Dialect, Kernel};
use impel_macros::refusable;

use super::Device;
use super::counters::Tally;
use super::driver::{Driver, Event, Function, Mapped, Pinned, Queue, own};
use super::gpu::Context;
use super::handle::Handle;
use super::hardware::convert;
use super::target::{Architecture, Target, Vendor};
use crate::memory::{Heap, HostHeap};
use crate::{Error, Memory, Result};

const TOTAL_MEMORY: u64 = 1 << 30;

/// Few, so that small inputs already outnumber the blocks that fit at once.
const MULTIPROCESSORS: u32 = 4;

impl Device {
    /// A new simulated H100. It runs the real kernels on the CPU, slowly, and reports their races and stray
    /// accesses as [`Error::Violation`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::simulator().range(1..5).sum()?, 10);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn simulator() -> Self {
        Self::simulator_of("sm_90", 0).expect("the architecture is known")
    }

    /// A new simulated GPU with the warps, shared memory and tuning of an architecture such as `sm_75` or
    /// `gfx942`. Its blocks take turns in an order that `seed` decides.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert!(Device::simulator_of("gfx942", 7)?.name().starts_with("sim:gfx942"));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn simulator_of(architecture: &str, seed: u64) -> Result<Self> {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let Architecture { dialect, warp_width, max_shared_bytes, .. } =
            Architecture::named(architecture, "the simulator")?;
        let ordinal = MADE.fetch_add(1, Relaxed);
        let name = format!("sim:{architecture} (number {ordinal}, seed {seed})");
        let target = Target {
            vendor: Vendor::Simulator,
            architecture: architecture.into(),
            warp_width,
            multiprocessors: MULTIPROCESSORS,
            max_shared_bytes,
            total_memory: TOTAL_MEMORY,
        };
        let vendor = if dialect == Dialect::Cuda { raw::Vendor::Nvidia } else { raw::Vendor::Amd };
        let supply = raw::Supply::new(vendor, architecture);
        let driver = Simulated { simulator: Arc::new(Simulator::new(seed)), dialect, ordinal, supply };
        Handle::of_gpu(Context::new(name, target, Box::new(driver)))
    }
}

/// Fails if a test has this call fail. `#[refusable]` puts it at the start of each method.
pub(super) fn unless_refused(call: &'static str) -> Result<()> {
    match raw::refusal(call) {
        None => Ok(()),
        Some(raw::OUT_OF_MEMORY) => Err(Error::OutOfMemory { bytes: usize::MAX }),
        Some(status) => Err(Error::Driver(format!("{call} failed with error {status}"))),
    }
}

struct Simulated {
    simulator: Arc<Simulator>,
    dialect: Dialect,
    ordinal: usize,
    supply: raw::Supply,
}

#[refusable]
impl Heap for Simulated {
    fn allocate(&self, bytes: usize) -> Result<u64> {
        self.simulator.allocate(bytes).ok_or(Error::OutOfMemory { bytes })
    }

    unsafe fn free(&self, address: u64, _: usize) {
        self.simulator.free(address);
    }

    fn recycle(&self, address: u64, bytes: usize) {
        self.simulator.recycle(address, bytes);
    }

    fn available(&self) -> Result<Option<u64>> {
        Ok(Some(self.simulator.available() as u64))
    }
}

#[refusable]
impl Driver for Simulated {
    fn heap(&self, _: Memory) -> &dyn Heap {
        self
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Immediate(self.simulator.clone())))
    }

    fn mapped(&self, bytes: usize) -> Result<Box<dyn Mapped>> {
        let address = self.allocate(bytes)?;
        self.simulator.fill(address, 0, bytes);
        Ok(Box::new(Window { simulator: self.simulator.clone(), address }))
    }

    fn pinned(&self, bytes: usize) -> Result<Box<dyn Pinned>> {
        Ok(Box::new(HostBlock { address: HostHeap.allocate(bytes)?, bytes }))
    }

    fn ordinal(&self) -> usize {
        self.ordinal
    }

    fn max_blocks(&self, _: u32) -> u32 {
        i32::MAX as u32
    }

    fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn supply(&self) -> &raw::Supply {
        &self.supply
    }

    fn load(&self, kernel: &Kernel, source: &str, tally: &Tally) -> Result<Arc<dyn Function>> {
        // It runs no machine code, but given a bundle it is as strict as a card.
        tally.count_kernel(match raw::Bundle::is_any_imported().map_err(convert)? {
            true => self.supply.origin(&kernel.name, source).map_err(convert)?,
            false => raw::Origin::Compiled,
        });
        Ok(Arc::new(Decoded {
            program: Program::new(kernel),
            argument_bytes: kernel.argument_bytes as usize,
        }))
    }
}

struct Decoded {
    program: Program,
    argument_bytes: usize,
}

impl Function for Decoded {}

struct Immediate(Arc<Simulator>);

#[refusable]
impl Queue for Immediate {
    unsafe fn launch(&self, function: &dyn Function, blocks: u32, arguments: &[u8]) -> Result<()> {
        let Decoded { program, argument_bytes } = own(function);
        let launched = self.0.launch(program, blocks, &arguments[..*argument_bytes]);
        launched.map_err(|violation| Error::Violation(violation.to_string()))
    }

    unsafe fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        self.0.copy(to, from, bytes);
        Ok(())
    }

    unsafe fn copy_from_peer(&self, to: u64, peer: &dyn Queue, from: u64, bytes: usize) -> Result<()> {
        let mut passing = vec![0; bytes];
        // SAFETY: the caller vouches for both ranges, and the peer is a simulator, whose copy is done on return.
        unsafe {
            peer.download(passing.as_mut_ptr(), from, bytes)?;
            self.upload(to, passing.as_ptr(), bytes)
        }
    }

    unsafe fn upload(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range, and has initialised all of it for the simulator.
        self.0.write(to, unsafe { slice::from_raw_parts(from, bytes) });
        Ok(())
    }

    unsafe fn download(&self, to: *mut u8, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range, which is initialised before it is borrowed.
        let to = unsafe {
            to.write_bytes(0, bytes);
            slice::from_raw_parts_mut(to, bytes)
        };
        self.0.read(from, to);
        Ok(())
    }

    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        self.0.fill(address, 0, bytes);
        Ok(())
    }

    fn record(&self) -> Result<Box<dyn Event>> {
        Ok(Box::new(Passed))
    }

    fn follow(&self, _: &dyn Event) -> Result<()> {
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }
}

struct Passed;

#[refusable]
impl Event for Passed {
    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }
}

/// Ordinary memory that stands in for pinned memory.
struct HostBlock {
    address: u64,
    bytes: usize,
}

impl Pinned for HostBlock {
    fn start(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address as usize)
    }
}

impl Drop for HostBlock {
    fn drop(&mut self) {
        // SAFETY: the heap gave this block, and no copy outlasts its call.
        unsafe { HostHeap.free(self.address, self.bytes) }
    }
}

/// Simulated memory that stands in for mapped host memory.
struct Window {
    simulator: Arc<Simulator>,
    address: u64,
}

impl Mapped for Window {
    fn address(&self) -> u64 {
        self.address
    }

    unsafe fn read(&self, offset: usize, to: &mut [u8]) {
        self.simulator.read(self.address + offset as u64, to);
    }

    unsafe fn clear(&self, offset: usize, bytes: usize) {
        self.simulator.fill(self.address + offset as u64, 0, bytes);
    }

    unsafe fn acquire(&self, offset: usize) -> u32 {
        let mut word = [0; 4];
        self.simulator.read(self.address + offset as u64, &mut word);
        u32::from_le_bytes(word)
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.simulator.free(self.address);
    }
}
