//! A real GPU behind the runtime's traits.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Acquire;
use std::sync::{Arc, Mutex};

use impel_driver as raw;
use impel_ir::{Dialect, Kernel};

use super::Device;
use super::counters::Tally;
use super::driver::{Driver, Event, Function, Mapped, Pinned, Queue, own};
use super::gpu::Context;
use super::handle::Handle;
use super::heaps::{self, ManagedHeap, PinnedHeap};
use super::target::{Architecture, Target, Vendor};
use crate::memory::Heap;
use crate::{Error, Memory, Result, lock};

/// Why a GPU did not open.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(super) enum Unusable {
    Driver(#[from] raw::Error),
    Runtime(#[from] Error),
}

impl Unusable {
    /// Whether there is no such GPU at all, as opposed to one that needs mending.
    pub(super) fn is_absent(&self) -> bool {
        matches!(self, Self::Driver(error) if error.is_absent())
    }

    pub(super) fn into_error(self) -> Error {
        match self {
            Self::Runtime(error @ Error::NoDevice(_)) => error,
            Self::Driver(error @ raw::Error::Bundle(_)) => convert(error),
            other => Error::NoDevice(other.to_string()),
        }
    }
}

/// Fails on a bad setting, which would otherwise pass for an unusable GPU.
pub(super) fn check_settings() -> Result<()> {
    Architecture::forced()?;
    raw::Bundle::is_any_imported().map(drop).map_err(convert)
}

/// A card's default handle, which is made once and lasts as long as the process.
pub(super) fn open(vendor: raw::Vendor, ordinal: usize) -> Result<Device, Unusable> {
    static OPEN: Mutex<Vec<(raw::Gpu, Device)>> = Mutex::new(Vec::new());
    let forced = Architecture::forced()?;
    let gpu = raw::Gpu::open(vendor, ordinal)?;
    let mut open = lock(&OPEN);
    if let Some((_, device)) = open.iter().find(|(other, _)| *other == gpu) {
        return Ok(device.clone());
    }
    let (prefix, vendor, dialect) = match vendor {
        raw::Vendor::Nvidia => ("cuda", Vendor::Nvidia, Dialect::Cuda),
        raw::Vendor::Amd => ("hip", Vendor::Amd, Dialect::Hip),
    };
    let raw::Properties {
        name,
        architecture,
        warp_width,
        multiprocessors,
        max_shared_bytes,
        total_memory,
        ..
    } = gpu.properties().clone();
    let target = Target { vendor, architecture, warp_width, multiprocessors, max_shared_bytes, total_memory };
    let (name, target) = match forced {
        Some(other) => (format!("{name}, tuned as {}", other.name), target.tuned_as(&other)),
        None => (name, target),
    };
    let supply = raw::Supply::new(gpu.vendor(), &gpu.properties().architecture);
    supply.check()?;
    let (pinned, managed) = (PinnedHeap::new(gpu.clone()), ManagedHeap(gpu.clone()));
    let card = Card { gpu: gpu.clone(), dialect, supply, pinned, managed };
    let device =
        Handle::of_gpu(Context::new(format!("{prefix}:{ordinal} ({name})"), target, Box::new(card)))?;
    open.push((gpu, device.clone()));
    Ok(device)
}

/// Not a `From`, which would make the driver's error part of the public interface.
pub(super) fn convert(error: raw::Error) -> Error {
    match error {
        raw::Error::OutOfMemory { bytes: Some(bytes), .. } => Error::OutOfMemory { bytes },
        raw::Error::Compile { .. } => Error::Compile(error.to_string()),
        raw::Error::NoCompiler { .. } => Error::Compile(error.to_string()),
        raw::Error::Bundle(flaw) => Error::Bundle(flaw),
        _ => Error::Driver(error.to_string()),
    }
}

struct Card {
    gpu: raw::Gpu,
    dialect: Dialect,
    supply: raw::Supply,
    pinned: PinnedHeap,
    managed: ManagedHeap,
}

impl Heap for Card {
    fn allocate(&self, bytes: usize) -> Result<u64> {
        self.gpu.allocate(bytes).map_err(convert)
    }

    unsafe fn free(&self, address: u64, _: usize) {
        // SAFETY: the caller's promise is passed on.
        unsafe { heaps::free(&self.gpu, address) }
    }

    fn available(&self) -> Result<Option<u64>> {
        self.gpu.available_memory().map(Some).map_err(convert)
    }
}

impl Driver for Card {
    fn heap(&self, memory: Memory) -> &dyn Heap {
        match memory {
            Memory::Device => self,
            Memory::Pinned => &self.pinned,
            Memory::Managed => &self.managed,
        }
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(raw::Stream::new(&self.gpu).map_err(convert)?))
    }

    fn mapped(&self, bytes: usize) -> Result<Box<dyn Mapped>> {
        let memory = raw::PinnedMemory::new(&self.gpu, bytes).map_err(convert)?;
        // SAFETY: the memory is new, and this long.
        unsafe { memory.clear(0, bytes) };
        Ok(Box::new(memory))
    }

    fn pinned(&self, bytes: usize) -> Result<Box<dyn Pinned>> {
        Ok(Box::new(raw::PinnedMemory::new(&self.gpu, bytes).map_err(convert)?))
    }

    fn ordinal(&self) -> usize {
        self.gpu.ordinal()
    }

    fn max_blocks(&self, threads: u32) -> u32 {
        self.gpu.max_blocks(threads)
    }

    fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn supply(&self) -> &raw::Supply {
        &self.supply
    }

    fn load(&self, kernel: &Kernel, source: &str, tally: &Tally) -> Result<Arc<dyn Function>> {
        let (binary, origin) = self.supply.get(&kernel.name, source).map_err(convert)?;
        tally.count_kernel(origin);
        let convert = |error| match error {
            raw::Error::OutOfMemory { .. } => Error::OutOfMemory { bytes: binary.bytes().len() },
            other => convert(other),
        };
        let module = raw::Module::load(&self.gpu, &binary).map_err(convert)?;
        Ok(Arc::new(Compiled {
            function: module.function(&kernel.name, kernel.shared_bytes).map_err(convert)?,
            threads: kernel.threads,
            shared_bytes: kernel.shared_bytes,
            parameter_bytes: kernel.parameter_bytes() as usize,
        }))
    }
}

struct Compiled {
    function: raw::Function,
    threads: u32,
    shared_bytes: u32,
    parameter_bytes: usize,
}

impl Function for Compiled {}

impl Queue for raw::Stream {
    unsafe fn launch(&self, function: &dyn Function, blocks: u32, arguments: &[u8]) -> Result<()> {
        let Compiled { function, threads, shared_bytes, parameter_bytes } = own(function);
        let padded;
        let parameter = match arguments.get(..*parameter_bytes) {
            Some(parameter) => parameter,
            None => {
                padded = [arguments, &vec![0; parameter_bytes - arguments.len()]].concat();
                &padded
            }
        };
        // SAFETY: an emitted kernel has one parameter, of this size. The caller vouches for the rest.
        unsafe { Self::launch(self, function, blocks, *threads, *shared_bytes, parameter) }.map_err(convert)
    }

    unsafe fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { Self::copy(self, to, from, bytes) }.map_err(convert)
    }

    unsafe fn copy_from_peer(&self, to: u64, peer: &dyn Queue, from: u64, bytes: usize) -> Result<()> {
        let peer = peer.native().expect("a real GPU's peers are real").gpu();
        // SAFETY: the caller's promise is passed on.
        unsafe { Self::copy_from_peer(self, to, peer, from, bytes) }.map_err(convert)
    }

    unsafe fn upload(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise is passed on. Both drivers stage pageable memory before they return.
        unsafe { Self::upload(self, to, from, bytes) }.map_err(convert)
    }

    unsafe fn download(&self, to: *mut u8, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { Self::download(self, to, from, bytes) }.map_err(convert)
    }

    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.fill(address, 0, bytes) }.map_err(convert)
    }

    fn record(&self) -> Result<Box<dyn Event>> {
        let event = raw::Event::new(self.gpu()).map_err(convert)?;
        event.record(self).map_err(convert)?;
        Ok(Box::new(event))
    }

    fn follow(&self, event: &dyn Event) -> Result<()> {
        self.wait_for(own(event)).map_err(convert)
    }

    fn wait(&self) -> Result<()> {
        self.synchronize().map_err(convert)
    }

    fn native(&self) -> Option<&raw::Stream> {
        Some(self)
    }
}

impl Event for raw::Event {
    fn wait(&self) -> Result<()> {
        self.synchronize().map_err(convert)
    }

    fn is_done(&self) -> Result<bool> {
        Self::is_done(self).map_err(convert)
    }
}

impl Pinned for raw::PinnedMemory {
    fn start(&self) -> *mut u8 {
        self.as_ptr()
    }
}

impl Mapped for raw::PinnedMemory {
    fn address(&self) -> u64 {
        self.device_address()
    }

    unsafe fn read(&self, offset: usize, to: &mut [u8]) {
        // SAFETY: the caller vouches for the range, all of which was cleared at the start.
        unsafe { self.as_ptr().add(offset).copy_to_nonoverlapping(to.as_mut_ptr(), to.len()) }
    }

    unsafe fn clear(&self, offset: usize, bytes: usize) {
        // SAFETY: the caller vouches for the range.
        unsafe { self.as_ptr().add(offset).write_bytes(0, bytes) }
    }

    unsafe fn acquire(&self, offset: usize) -> u32 {
        // SAFETY: the caller vouches for the word.
        unsafe { AtomicU32::from_ptr(self.as_ptr().add(offset).cast()) }.load(Acquire)
    }
}
