//! What another library's capture of a stream needs of ours, for as long as its graph lives.
//!
//! The driver says when that graph is gone, on a thread that may not free anything. So it only raises flags, and the
//! next batch or wait gives the memory back. The graph's launches take no tickets, so each wait also looks for faults.

use std::mem::{self, ManuallyDrop};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::{Arc, Mutex, Weak};

use impel_ir::FaultSite;
use rustc_hash::FxHashMap;

use super::memory::GraphMemory;
use crate::device::driver::Mapped;
use crate::device::faults::{self, Ledger, RECORD_BYTES};
use crate::device::hardware::convert;
use crate::device::stream::Stream;
use crate::device::timeline::Timeline;
use crate::device::{Access, Gpu, History, Use, history};
use crate::memory::{Allocation, Block};
use crate::{Device, Error, Fault, Result, lock};

const PAGE_BYTES: usize = 4096;

/// The captures of one GPU whose graphs may still be alive.
#[derive(Default)]
pub(in crate::device) struct Captures {
    live: Mutex<Vec<Arc<Mutex<Capture>>>>,
    /// Vectors that could not be ordered after a stream, because it was being captured.
    delayed: Mutex<Vec<Orphan>>,
    /// To free one would wait for the whole GPU.
    idle_pages: Mutex<Vec<Box<dyn Mapped>>>,
    has_had_any: AtomicBool,
    needs_sweep: Arc<AtomicBool>,
}

/// One stream's part in a capture.
pub(in crate::device) struct Capture {
    id: u64,
    ledger: Weak<Ledger>,
    has_ended: Arc<AtomicBool>,
    pub(super) memory: GraphMemory,
    /// The graph copies them in each run.
    pub(super) uploads: Vec<Vec<u8>>,
    keepsakes: FxHashMap<usize, Arc<Keepsake>>,
    written: FxHashMap<usize, Weak<Allocation>>,
    /// The claim word, in the place of a record, and then the records.
    pages: Vec<Box<dyn Mapped>>,
    sites: Vec<Arc<[FaultSite]>>,
}

/// The driver drops this with the graph.
struct Farewell([Arc<AtomicBool>; 2]);

impl Drop for Farewell {
    fn drop(&mut self) {
        self.0.iter().for_each(|flag| flag.store(true, Release));
    }
}

impl Captures {
    /// The capture that takes the stream's work, if there is one.
    #[inline]
    pub(super) fn find(&self, stream: &Stream) -> Result<Option<Arc<Mutex<Capture>>>> {
        let native = if stream.timeline.is_shared() { stream.timeline.queue.native() } else { None };
        let Some(capture) = native.map(|native| native.capture()).transpose().map_err(convert)?.flatten()
        else {
            self.sweep();
            return Ok(None);
        };
        let (id, ledger) = (capture.id(), Arc::downgrade(&stream.ledger));
        let is_it = |known: &Capture| known.id == id && known.ledger.ptr_eq(&ledger);
        if let Some(known) = lock(&self.live).iter().rev().find(|known| is_it(&lock(known))) {
            return Ok(Some(known.clone()));
        }
        let (has_ended, memory, uploads, keepsakes, written, pages, sites) = Default::default();
        // SAFETY: the capture was just found, and whoever began it cannot end it while work is put on its stream.
        unsafe { capture.keep(Farewell([Arc::clone(&has_ended), self.needs_sweep.clone()])) }
            .map_err(convert)?;
        let new = Capture { id, ledger, has_ended, memory, uploads, keepsakes, written, pages, sites };
        self.has_had_any.store(true, Release);
        Ok(Some(lock(&self.live).push_mut(Arc::new(Mutex::new(new))).clone()))
    }

    /// Follows a wait: reports the faults of the graphs' runs so far.
    #[inline]
    pub(in crate::device) fn look_for_faults(&self) {
        if self.has_had_any.load(Acquire) {
            let live = lock(&self.live).clone();
            live.iter().for_each(|capture| Capture::report_fault(capture));
        }
        self.sweep();
    }

    /// Gives back what the graphs that are gone have held.
    #[inline]
    fn sweep(&self) {
        if self.needs_sweep.load(Acquire) && self.needs_sweep.swap(false, AcqRel) {
            let has_ended = |capture: &mut Arc<Mutex<Capture>>| lock(capture).has_ended.load(Acquire);
            let ended: Vec<_> = lock(&self.live).extract_if(.., has_ended).collect();
            for capture in ended {
                Capture::report_fault(&capture);
                let mut pages = mem::take(&mut lock(&capture).pages);
                lock(&self.idle_pages).append(&mut pages);
            }
            let delayed = mem::take(&mut *lock(&self.delayed));
            drop(delayed);
        }
    }
}

impl Capture {
    /// Keeps the memory of the vectors from any other use, even if they are dropped.
    pub(super) fn keep(&mut self, timeline: &Arc<Timeline>, uses: &[Use<'_>]) {
        for (allocation, access) in uses.iter().filter_map(|usage| Some((usage.allocation?, usage.access))) {
            let keepsake = allocation.history.note_capture(timeline, access);
            self.keepsakes.insert(Arc::as_ptr(&keepsake).addr(), keepsake);
            if access != Access::Read {
                self.written.insert(Arc::as_ptr(allocation).addr(), Arc::downgrade(allocation));
            }
        }
    }

    /// Fills in the fault header of a launch.
    pub(super) fn add_record(
        &mut self,
        gpu: Gpu<'_>,
        sites: &Arc<[FaultSite]>,
        header: &mut [u8],
    ) -> Result<()> {
        let (context, (page, offset)) = (&gpu.stream.context, place_of(self.sites.len()));
        if page == self.pages.len() {
            let idle = lock(&context.captures.idle_pages).pop();
            self.pages.push(idle.map_or_else(|| context.driver.mapped(PAGE_BYTES), Ok)?);
        }
        faults::write_header(header, self.pages[page].address() + offset as u64, self.pages[0].address(), 1);
        self.sites.push(sites.clone());
        Ok(())
    }

    /// Poisons what the graph writes, and tells the captured stream and the streams of those vectors.
    fn report_fault(this: &Mutex<Self>) {
        let capture = lock(this);
        let Some(fault) = capture.take_fault() else { return };
        let written: Vec<_> = capture.written.values().filter_map(Weak::upgrade).collect();
        capture.ledger.upgrade().inspect(|ledger| ledger.report(&fault));
        drop(capture);
        for allocation in &written {
            let device = &allocation.device;
            let usage = Use { device, allocation: Some(allocation), access: Access::Update, is_whole: false };
            history::poison(&[usage], &fault);
            device.placement().stream.iter().for_each(|stream| stream.ledger.report(&fault));
        }
    }

    fn take_fault(&self) -> Option<Fault> {
        // SAFETY: the claim word is the first of its page.
        let claim = self.pages.first().filter(|page| unsafe { page.acquire(0) } != 0)?;
        let fault = self.sites.iter().enumerate().find_map(|(index, sites)| {
            let (page, offset) = place_of(index);
            // SAFETY: the record is in the page. Once it has a site, no other thread has a claim to write it.
            unsafe {
                (self.pages[page].acquire(offset) != 0)
                    .then(|| faults::take_record(&*self.pages[page], offset, sites))?
            }
        })?;
        // SAFETY: a kernel only swaps the word, and any value that it finds there is safe.
        unsafe { claim.clear(0, size_of::<u32>()) };
        Some(fault)
    }
}

/// The page of a launch's record, and its offset there.
fn place_of(index: usize) -> (usize, usize) {
    let offset = (index + 1) * RECORD_BYTES;
    (offset / PAGE_BYTES, offset % PAGE_BYTES)
}

/// Shared by the captures that use a vector. It takes the vector's memory if that is dropped before they are.
#[derive(Default)]
pub(in crate::device) struct Keepsake(Mutex<Option<Orphan>>);

struct Orphan {
    device: Device,
    history: History,
    block: Block,
}

impl Drop for Orphan {
    fn drop(&mut self) {
        // SAFETY: `free_vector` was given all this, and has not freed it.
        unsafe { free_vector(&self.device, &mut self.history, &mut self.block) };
    }
}

/// Frees a vector's memory after every use on any stream, and in any graph that has been captured.
///
/// # Safety
/// The block, whose history this is, is `device`'s, and no later call uses it.
pub(crate) unsafe fn free_vector(device: &Device, history: &mut History, block: &mut Block) {
    let orphan = |history, block| Orphan {
        device: device.0.detached(),
        history: mem::take(history),
        block: mem::take(block),
    };
    if let Some(keepsake) = history.keepsake() {
        *lock(&keepsake.0) = Some(orphan(history, block));
        return;
    }
    // Nobody can be told of a failure here, and ordering is harmless to repeat.
    let retired = history.retire(device).or_else(|_| history.retire(device));
    // SAFETY: the stream comes after every use once the history is retired.
    match (retired.and_then(|()| unsafe { block.release(device) }), &device.placement().stream) {
        (Err(Error::Graph(_)), Some(stream)) => {
            lock(&stream.context.captures.delayed).push(orphan(history, block));
            stream.context.captures.needs_sweep.store(true, Release);
        }
        // Memory that another stream may still be using is better lost than lent again.
        _ => _ = ManuallyDrop::new(mem::take(block)),
    }
}
