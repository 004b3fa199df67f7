//! The notes that a thread takes of its batches while it records a graph.

use std::cell::{Cell, RefCell};
use std::mem;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::data::Listing;
use super::memory::GraphMemory;
use super::refusal;
use crate::device::driver::Queue;
use crate::device::history::Era;
use crate::device::{Access, Gpu, LoadedKernel, Use};
use crate::memory::Allocation;
use crate::{Result, lock};

thread_local! {
    static CURRENT: RefCell<Option<Arc<Mutex<Recording>>>> = const { RefCell::new(None) };
    /// Says the same with no destructor, so it is quick to read, and is there while the thread ends.
    static IS_RECORDING: Cell<bool> = const { Cell::new(false) };
}

/// One piece of work on a stream.
pub(in crate::device) enum Step {
    Launch { kernel: LoadedKernel, blocks: u32, arguments: Vec<u8> },
    Copy { to: u64, from: u64, bytes: usize },
    Zero { address: u64, bytes: usize },
}

impl Step {
    /// # Safety
    /// Its addresses are valid for their uses until it has run.
    pub(in crate::device) unsafe fn put_on(&self, queue: &dyn Queue) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            match *self {
                Self::Launch { ref kernel, blocks, ref arguments } => {
                    queue.launch(&*kernel.function, blocks, arguments)
                }
                Self::Copy { to, from, bytes } => queue.copy(to, from, bytes),
                Self::Zero { address, bytes } => queue.zero(address, bytes),
            }
        }
    }
}

/// What the calls have done to one vector.
pub(super) struct Touch {
    pub(super) allocation: Arc<Allocation>,
    /// As if they were one call. It is `None` until one of them uses the vector.
    pub(super) access: Option<Access>,
    /// Whether it had never been written before.
    pub(super) is_new: bool,
    /// How many writes its history has if no other thread has written it.
    pub(super) writes: u64,
}

#[derive(Default)]
pub(in crate::device) struct Recording {
    stream: usize,
    /// It began with the recording.
    era: Era,
    pub(super) steps: Vec<Step>,
    pub(super) memory: GraphMemory,
    pub(super) touches: FxHashMap<usize, Touch>,
    /// Whether a call broke off after some of its steps.
    pub(super) is_broken: bool,
}

/// The thread records until this is dropped.
pub(super) struct Session(Arc<Mutex<Recording>>);

impl Recording {
    pub(super) fn begin(gpu: Gpu<'_>, data: &Listing<'_>) -> Result<Session> {
        Self::check_outermost(gpu)?;
        let mut recording = Self { stream: gpu.stream.id(), era: Era::begin(), ..Self::default() };
        for allocation in data.allocations() {
            recording.touch(allocation).is_new = false;
        }
        let recording = Arc::new(Mutex::new(recording));
        CURRENT.set(Some(recording.clone()));
        IS_RECORDING.set(true);
        Ok(Session(recording))
    }

    /// Fails while the stream's work goes into a graph already.
    pub(super) fn check_outermost(gpu: Gpu<'_>) -> Result<()> {
        if IS_RECORDING.get() || gpu.stream.timeline.capture_id()?.is_some() {
            return refusal(
                "one cannot be recorded or replayed inside another; make its calls there instead",
            );
        }
        Ok(())
    }

    #[inline]
    pub(super) fn current() -> Option<Arc<Mutex<Self>>> {
        if IS_RECORDING.get() { CURRENT.with_borrow(Option::clone) } else { None }
    }

    pub(super) fn admit(&mut self, gpu: Gpu<'_>, uses: &[Use<'_>]) -> Result<()> {
        if gpu.stream.id() != self.stream {
            return refusal(
                "a call is on another stream than the one that records; move it with `on` or `on_mut`",
            );
        }
        for usage in uses {
            let Some(allocation) = usage.allocation else {
                return refusal("a call uses borrowed or raw memory, which might be gone by the next replay");
            };
            self.touch(allocation);
        }
        Ok(())
    }

    pub(super) fn end_batch(&mut self, uses: &[Use<'_>], is_broken: bool) {
        self.is_broken |= is_broken;
        // A call that overwrites what it reads does not replace it.
        let (replacing, others): (Vec<&Use<'_>>, _) =
            uses.iter().partition(|usage| usage.access == Access::Overwrite && usage.is_whole);
        for usage in others.into_iter().chain(replacing) {
            let Some(touch) = usage.allocation.map(|allocation| self.touch(allocation)) else { continue };
            touch.writes += u64::from(usage.access != Access::Read);
            touch.access = Some(match (touch.access, usage.access) {
                (Some(Access::Overwrite), _) => Access::Overwrite,
                (None, Access::Overwrite) if usage.is_whole => Access::Overwrite,
                (None | Some(Access::Read), Access::Read) => Access::Read,
                _ => Access::Update,
            });
        }
    }

    pub(super) fn touch(&mut self, allocation: &Arc<Allocation>) -> &mut Touch {
        self.touches.entry(Arc::as_ptr(allocation).addr()).or_insert_with(|| {
            // A vector that was made meanwhile should have only the writes that are noted here.
            let history = &allocation.history;
            let writes = if history.began_in(self.era) { 0 } else { history.writes() };
            Touch { allocation: allocation.clone(), access: None, is_new: writes == 0, writes }
        })
    }
}

impl Session {
    pub(super) fn end(self) -> Recording {
        mem::take(&mut lock(&self.0))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        IS_RECORDING.set(false);
        CURRENT.take();
    }
}
