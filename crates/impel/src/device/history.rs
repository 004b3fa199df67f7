//! What has happened to a buffer: which streams used it, and which runs its contents depend on.

use std::mem;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::Device;
use super::faults::Run;
use super::graph::Keepsake;
use super::timeline::Timeline;
use crate::memory::Allocation;
use crate::{Error, Fault, Result, lock};

/// What a call does to a slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// Reads and writes, or writes only some of the items.
    Update,
    /// Writes every item, and reads none.
    Overwrite,
}

/// One slice's part in a call.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub(crate) device: &'a Device,
    /// Memory from a raw pointer has none.
    pub(crate) allocation: Option<&'a Arc<Allocation>>,
    pub(crate) access: Access,
    /// Whether the slice covers its vector's whole length.
    pub(crate) is_whole: bool,
}

impl<'a> Use<'a> {
    #[inline]
    pub(super) fn history(&self) -> Option<&'a History> {
        self.allocation.map(|allocation| &allocation.history)
    }

    /// Whether it is the host's and has never been poisoned, so that a call needs no more than `count_write`.
    #[inline]
    pub(super) fn is_plain_on_host(&self) -> bool {
        self.device.is_host() && self.history().is_none_or(History::is_spotless)
    }

    #[inline]
    pub(super) fn count_write(&self) {
        if let Some(history) = self.history().filter(|_| self.access != Access::Read) {
            history.summary.writes.store(history.writes() + 1, Relaxed);
        }
    }
}

/// Kept for each allocation. Disjoint slices of it may be in use on several threads at once.
#[derive(Default)]
pub(crate) struct History {
    record: Mutex<Record>,
    summary: Summary,
    era: Era,
}

/// Tells the buffers that are made after some moment from those that were made before it.
#[derive(Clone, Copy, Default)]
pub(super) struct Era(u64);

static LATEST_ERA: AtomicU64 = AtomicU64::new(0);

impl Era {
    pub(super) fn begin() -> Self {
        Self(LATEST_ERA.fetch_add(1, Relaxed) + 1)
    }
}

/// What a short call on the CPU needs, without the lock.
#[derive(Default)]
struct Summary {
    /// It grows when a use writes. On the CPU, uses that overlap may count as one.
    writes: AtomicU64,
    /// Whether the record has ever held a run.
    has_had_runs: AtomicBool,
}

#[derive(Default)]
struct Record {
    /// On a GPU, the first is that of the stream which owns the memory.
    visits: Vec<Visit>,
    /// The contents are poisoned if any of these has faulted.
    runs: Vec<Arc<Run>>,
    /// Alive while a graph that another library has captured may use the memory.
    keepsake: Weak<Keepsake>,
}

/// The tickets of one stream's last write and last use.
struct Visit {
    timeline: Arc<Timeline>,
    written: u64,
    used: u64,
    /// What graphs that were captured on the stream do to the memory.
    captured: Option<Access>,
}

impl Visit {
    /// The ticket that an access must come after.
    fn last_conflict(&self, access: Access) -> u64 {
        if access == Access::Read { self.written } else { self.used }
    }
}

impl History {
    /// The history of memory that `device`'s allocator has just given out.
    #[inline(always)]
    pub(crate) fn new(device: &Device) -> Self {
        // Earlier work on the stream may still be using this memory for something else.
        let visit = device.placement().stream.as_ref().map(|stream| {
            let ticket = stream.timeline.latest();
            Visit { timeline: stream.timeline.clone(), written: ticket, used: ticket, captured: None }
        });
        let record = Record { visits: visit.map_or_else(Vec::new, |visit| vec![visit]), ..Record::default() };
        Self { record: Mutex::new(record), summary: Summary::default(), era: Era(LATEST_ERA.load(Relaxed)) }
    }

    /// Whether it began in that era or a later one.
    pub(super) fn began_in(&self, era: Era) -> bool {
        self.era.0 >= era.0
    }

    /// On the CPU, whether a new vector could have it.
    #[inline]
    pub(crate) fn is_as_new(&self) -> bool {
        self.is_spotless() && self.began_in(Era(LATEST_ERA.load(Relaxed)))
    }

    #[inline]
    fn is_spotless(&self) -> bool {
        !self.summary.has_had_runs.load(Relaxed)
    }

    /// Whether the contents are known not to be poisoned.
    #[inline(always)]
    pub(crate) fn is_sound(&self) -> bool {
        self.is_spotless() || self.has_only_clean_runs()
    }

    fn has_only_clean_runs(&self) -> bool {
        lock(&self.record).runs.iter().all(|run| run.is_clean())
    }

    /// Whether the contents are sound, and the host has seen the end of all work that conflicts with `access`.
    pub(super) fn is_settled(&self, access: Access) -> bool {
        let has_ended = |visit: &Visit| visit.timeline.has_completed(visit.last_conflict(access));
        self.is_sound() && lock(&self.record).note_foreign_work(None).visits.iter().all(has_ended)
    }

    /// Notes that the host has seen the end of that work. It holds a borrow that has let no more of it start.
    pub(super) fn settle(&self, access: Access) {
        lock(&self.record)
            .visits
            .iter()
            .for_each(|visit| visit.timeline.complete(visit.last_conflict(access)));
    }

    #[inline]
    pub(super) fn writes(&self) -> u64 {
        self.summary.writes.load(Relaxed)
    }

    /// Notes that the last use on `timeline` went into a graph, which must hold the result while it lives.
    pub(super) fn note_capture(&self, timeline: &Arc<Timeline>, access: Access) -> Arc<Keepsake> {
        let mut record = lock(&self.record);
        for visit in record.visits.iter_mut().filter(|visit| Arc::ptr_eq(&visit.timeline, timeline)) {
            visit.captured = visit.captured.filter(|_| access == Access::Read).or(Some(access));
        }
        let keepsake = record.keepsake.upgrade().unwrap_or_default();
        record.keepsake = Arc::downgrade(&keepsake);
        keepsake
    }

    pub(super) fn keepsake(&mut self) -> Option<Arc<Keepsake>> {
        self.record.get_mut().unwrap_or_else(PoisonError::into_inner).keepsake.upgrade()
    }

    /// The fault that is known to poison the contents.
    pub(super) fn fault(&self) -> Option<Fault> {
        lock(&self.record).runs.iter().find_map(|run| run.fault().cloned())
    }

    /// Forgets any poison, once no contents are left.
    #[inline]
    pub(crate) fn clear(&self) {
        if !self.is_spotless() {
            lock(&self.record).runs.clear();
        }
    }

    /// Orders `device`'s stream after every use, so that the memory can be freed in its order.
    pub(super) fn retire(&mut self, device: &Device) -> Result<()> {
        let Some(stream) = &device.placement().stream else { return Ok(()) };
        for visit in lock(&self.record).visits.iter().filter(|v| !Arc::ptr_eq(&v.timeline, &stream.timeline))
        {
            stream.timeline.follow(&visit.timeline, visit.used)?;
            // The memory's next owner may be on a third stream, and must find something to follow.
            stream.timeline.issue();
        }
        Ok(())
    }
}

/// How a call ended, for the slices that it wrote.
pub(super) struct Outcome<'a> {
    /// What the written items now depend on.
    pub(super) run: Option<&'a Arc<Run>>,
    /// What `begin` returned, all of which `run` depends on.
    pub(super) parents: &'a [Arc<Run>],
    /// Whether every write was made, or is on its way.
    pub(super) is_complete: bool,
    /// The call's place on its stream.
    pub(super) ticket: Option<(&'a Arc<Timeline>, u64)>,
}

/// Checks `uses` and orders `device`'s stream after them. Returns the runs of unknown fate that the inputs
/// depend on. An input that is known to be poisoned is an error, and poisons the outputs.
pub(super) fn begin(device: &Device, uses: &[Use<'_>]) -> Result<Vec<Arc<Run>>> {
    uses.iter().try_for_each(|usage| device.check_same(usage.device))?;
    let mut parents: Vec<Arc<Run>> = Vec::new();
    for usage in uses {
        let Some(history) = usage.history() else { continue };
        let mut record = lock(&history.record);
        if let Some(stream) = &device.placement().stream {
            for visit in &record.note_foreign_work(Some(&stream.timeline)).visits {
                stream.timeline.follow(&visit.timeline, visit.last_conflict(usage.access))?;
            }
        }
        record.runs.retain(|run| !run.is_clean());
        if usage.access != Access::Overwrite {
            parents.extend_from_slice(&record.runs);
        }
    }
    parents.dedup_by(|a, b| Arc::ptr_eq(a, b));
    match parents.iter().find_map(|run| run.fault()) {
        Some(fault) => {
            poison(uses, fault);
            Err(Error::Poisoned(fault.clone()))
        }
        None => Ok(parents),
    }
}

/// Notes a call's outcome in the history of each of its slices.
pub(super) fn end(uses: &[Use<'_>], outcome: &Outcome<'_>) {
    for usage in uses {
        let Some(history) = usage.history() else { continue };
        let mut record = lock(&history.record);
        if let Some((timeline, ticket)) = outcome.ticket {
            record.visit(timeline, ticket, usage.access);
        }
        if usage.access != Access::Read {
            usage.count_write();
            let is_replaced = usage.access == Access::Overwrite && usage.is_whole && outcome.is_complete;
            record.runs.retain(|run| !is_replaced && !outcome.parents.iter().any(|p| Arc::ptr_eq(p, run)));
            // One known fault says all that there is to say, and keeps the list short.
            if record.runs.iter().all(|run| run.fault().is_none()) {
                record.runs.extend(
                    outcome.run.cloned().inspect(|_| history.summary.has_had_runs.store(true, Relaxed)),
                );
            }
        }
    }
}

/// Poisons what `uses` writes, which a call that broke off may have left half done.
pub(crate) fn spoil(uses: &[Use<'_>], error: &Error) {
    // A fault has done so already.
    if !matches!(error, Error::Fault(_) | Error::Poisoned(_)) {
        poison(uses, &Fault { cause: error.to_string(), file: "", line: 0 });
    }
}

#[cold]
pub(super) fn poison_if_fault(uses: &[Use<'_>], error: Error) -> Error {
    if let Error::Fault(fault) = &error {
        poison(uses, fault);
    }
    error
}

/// Poisons what `uses` writes.
pub(super) fn poison(uses: &[Use<'_>], fault: &Fault) {
    let run = Run::faulted(fault.clone());
    end(uses, &Outcome { run: Some(&run), parents: &[], is_complete: false, ticket: None });
}

impl Record {
    /// Work that others put on a shared stream has no tickets, so this issues one for all of it. It counts as a write
    /// on the owner's stream, and elsewhere as the launch of any graph that was captured there. The `observer`'s own
    /// stream needs no such note.
    fn note_foreign_work(&mut self, observer: Option<&Arc<Timeline>>) -> &Self {
        // No order can be made across the edge of a capture.
        let is_captured = |timeline: &Timeline| matches!(timeline.capture_id(), Ok(Some(_)));
        for (index, visit) in self.visits.iter_mut().enumerate() {
            if !visit.timeline.is_shared() || observer.is_some_and(|own| Arc::ptr_eq(own, &visit.timeline)) {
                continue;
            }
            let captured = visit.captured.filter(|_| self.keepsake.strong_count() > 0);
            if let Some(access) = if index == 0 { Some(Access::Update) } else { captured }
                && !is_captured(&visit.timeline)
                && !observer.is_some_and(|own| is_captured(own))
            {
                visit.used = visit.timeline.issue();
                visit.written = if access == Access::Read { visit.written } else { visit.used };
            }
        }
        self
    }

    fn visit(&mut self, timeline: &Arc<Timeline>, ticket: u64, access: Access) {
        let written = if access == Access::Read { 0 } else { ticket };
        if let Some(visit) = self.visits.iter_mut().find(|visit| Arc::ptr_eq(&visit.timeline, timeline)) {
            visit.written = visit.written.max(written);
            visit.used = visit.used.max(ticket);
        } else {
            let mut is_home = true;
            let is_captured = |visit: &Visit| visit.captured.is_some() && self.keepsake.strong_count() > 0;
            self.visits.retain(|visit| {
                mem::take(&mut is_home) || is_captured(visit) || !visit.timeline.has_completed(visit.used)
            });
            self.visits.push(Visit { timeline: timeline.clone(), written, used: ticket, captured: None });
        }
    }
}
