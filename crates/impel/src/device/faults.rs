//! How the host learns of a kernel's fault, and what else that fault spoils.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use impel_ir::FaultSite;

use super::driver::Mapped;
use crate::{Fault, lock};

/// The bytes at the start of a launch's arguments that say where to report a fault.
pub(crate) const FAULT_HEADER_BYTES: usize = 32;

/// How many runs of a stream can be unresolved at once. Each has a record, in a ring.
pub(super) const RING_RECORDS: u64 = 2048;

pub(crate) const RECORD_BYTES: usize = 32;

/// A launch that can fault, or the meeting of several. It is spoilt by its own fault or by a parent's.
pub(super) struct Run {
    verdict: OnceLock<Option<Fault>>,
    /// A ledger resolves all its runs before it goes.
    ledger: Weak<Ledger>,
    serial: u64,
}

impl Run {
    pub(super) fn faulted(fault: Fault) -> Arc<Self> {
        Arc::new(Self { verdict: OnceLock::from(Some(fault)), ledger: Weak::new(), serial: 0 })
    }

    pub(super) fn is_clean(&self) -> bool {
        matches!(self.verdict.get(), Some(None))
    }

    pub(super) fn fault(&self) -> Option<&Fault> {
        self.verdict.get()?.as_ref()
    }

    /// Reaches the verdict. The run must have reported.
    pub(super) fn resolve(&self) -> Option<&Fault> {
        if self.verdict.get().is_none()
            && let Some(ledger) = self.ledger.upgrade()
        {
            ledger.resolve_through(self.serial);
        }
        self.fault()
    }
}

/// The unresolved runs of one stream, in order.
pub(super) struct Ledger {
    ring: Box<dyn Mapped>,
    /// The device address of the word through which faulting threads agree on who writes the record.
    claim: u64,
    latest: AtomicU64,
    book: Mutex<Book>,
}

#[derive(Default)]
struct Book {
    pending: VecDeque<Pending>,
    /// The first fault that no call has returned yet.
    unreported: Option<Fault>,
}

struct Pending {
    run: Arc<Run>,
    parents: Vec<Arc<Run>>,
    sites: Option<Arc<[FaultSite]>>,
}

impl Ledger {
    pub(super) const RING_BYTES: usize = RING_RECORDS as usize * RECORD_BYTES;

    pub(super) fn new(ring: Box<dyn Mapped>, claim: u64) -> Self {
        Self { ring, claim, latest: AtomicU64::new(0), book: Mutex::default() }
    }

    /// The serial number of the last run, whose launch is already on the stream.
    pub(super) fn latest(&self) -> u64 {
        self.latest.load(Acquire)
    }

    /// Tells the kernel of the next run where to report.
    pub(super) fn write_header(&self, header: &mut [u8]) {
        let serial = self.latest() + 1;
        let record = self.ring.address() + record_offset(serial) as u64;
        let claim_value = (serial % u64::from(u32::MAX)) as u32 + 1;
        write_header(header, record, self.claim, claim_value);
    }

    /// Enters the next run, after its launch. The caller holds the stream's lock, and has made room.
    pub(super) fn push(
        self: &Arc<Self>,
        parents: Vec<Arc<Run>>,
        sites: Option<Arc<[FaultSite]>>,
    ) -> Arc<Run> {
        let serial = self.latest() + 1;
        let run = Arc::new(Run { verdict: OnceLock::new(), ledger: Arc::downgrade(self), serial });
        lock(&self.book).pending.push_back(Pending { run: run.clone(), parents, sites });
        self.latest.store(serial, Release);
        run
    }

    pub(super) fn is_resolved_through(&self, serial: u64) -> bool {
        lock(&self.book).pending.front().is_none_or(|first| first.run.serial > serial)
    }

    /// Gives their verdicts to the runs up to `serial`, all of which must have reported.
    pub(super) fn resolve_through(&self, serial: u64) {
        let mut book = lock(&self.book);
        while let Some(first) = book.pending.front().filter(|first| first.run.serial <= serial) {
            if let Some(parent) = first.parents.iter().find(|run| run.verdict.get().is_none()).cloned() {
                // The parent is on another stream, whose ledger may be looking into this one.
                drop(book);
                parent.resolve();
                book = lock(&self.book);
                continue;
            }
            let inherited = first.parents.iter().find_map(|run| run.fault()).cloned();
            let offset = record_offset(first.run.serial);
            // SAFETY: the record is in the ring, its run has reported, and no later run has it before this is resolved.
            let own =
                first.sites.as_ref().and_then(|sites| unsafe { take_record(&*self.ring, offset, sites) });
            let new = own.filter(|_| inherited.is_none());
            first.run.verdict.get_or_init(|| inherited.or_else(|| new.clone()));
            book.unreported = book.unreported.take().or(new);
            book.pending.pop_front();
        }
    }

    pub(super) fn take_unreported(&self) -> Option<Fault> {
        lock(&self.book).unreported.take()
    }

    /// Has the next wait return a fault that is no run's.
    pub(super) fn report(&self, fault: &Fault) {
        lock(&self.book).unreported.get_or_insert_with(|| fault.clone());
    }
}

/// Tells a kernel the addresses of its record and its claim word, and what to swap into that.
pub(super) fn write_header(header: &mut [u8], record: u64, claim: u64, claim_value: u32) {
    header[..8].copy_from_slice(&record.to_le_bytes());
    header[8..16].copy_from_slice(&claim.to_le_bytes());
    header[16..20].copy_from_slice(&claim_value.to_le_bytes());
}

/// Reads a record, and leaves it blank for its next use.
///
/// # Safety
/// It is inside `memory`, and its launch has finished reporting.
pub(super) unsafe fn take_record(memory: &dyn Mapped, offset: usize, sites: &[FaultSite]) -> Option<Fault> {
    let mut words = [[0; 8]; 3];
    // SAFETY: the caller's promise is passed on.
    unsafe { memory.read(offset, words.as_flattened_mut()) };
    let [site, first, second] = words.map(u64::from_le_bytes);
    let site = &sites[(site as u32).checked_sub(1)? as usize];
    // SAFETY: as above.
    unsafe { memory.clear(offset, RECORD_BYTES) };
    let cause = site.cause.replace("{0}", &first.to_string()).replace("{1}", &second.to_string());
    Some(Fault { cause, file: site.file, line: site.line })
}

fn record_offset(serial: u64) -> usize {
    (serial % RING_RECORDS) as usize * RECORD_BYTES
}
