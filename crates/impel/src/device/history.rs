//! What has happened to a buffer: which streams used it, and which runs its contents depend on.

use std::mem;
use std::sync::{Arc, Mutex};

use super::Device;
use super::faults::Run;
use super::timeline::Timeline;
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
    pub(crate) history: Option<&'a History>,
    pub(crate) access: Access,
    /// Whether the slice covers its vector's whole length.
    pub(crate) is_whole: bool,
}

/// Kept for each allocation. Disjoint slices of it may be in use on several threads at once.
pub(crate) struct History(Mutex<Record>);

struct Record {
    /// On a GPU, the first is that of the stream which owns the memory.
    visits: Vec<Visit>,
    /// The contents are poisoned if any of these has faulted.
    runs: Vec<Arc<Run>>,
}

/// The tickets of one stream's last write and last use.
struct Visit {
    timeline: Arc<Timeline>,
    written: u64,
    used: u64,
}

impl Visit {
    /// The ticket that an access must come after.
    fn last_conflict(&self, access: Access) -> u64 {
        if access == Access::Read { self.written } else { self.used }
    }
}

impl History {
    /// The history of memory that `device`'s allocator has just given out.
    pub(crate) fn new(device: &Device) -> Self {
        // Earlier work on the stream may still be using this memory for something else.
        let visit = device.placement().stream.as_ref().map(|stream| {
            let ticket = stream.timeline.latest();
            Visit { timeline: stream.timeline.clone(), written: ticket, used: ticket }
        });
        Self(Mutex::new(Record { visits: Vec::from_iter(visit), runs: Vec::new() }))
    }

    /// Whether the contents are known not to be poisoned.
    pub(crate) fn is_sound(&self) -> bool {
        lock(&self.0).runs.iter().all(|run| run.is_clean())
    }

    /// Whether the contents are sound, and the host has seen the end of all work that conflicts with `access`.
    pub(super) fn is_settled(&self, access: Access) -> bool {
        let has_ended = |visit: &Visit| visit.timeline.has_completed(visit.last_conflict(access));
        self.is_sound() && lock(&self.0).note_foreign_work(None).visits.iter().all(has_ended)
    }

    /// Notes that the host has seen the end of that work. It holds a borrow that has let no more of it start.
    pub(super) fn settle(&self, access: Access) {
        lock(&self.0).visits.iter().for_each(|visit| visit.timeline.complete(visit.last_conflict(access)));
    }

    /// Forgets any poison, once no contents are left.
    pub(crate) fn clear(&self) {
        lock(&self.0).runs.clear();
    }

    /// Orders `device`'s stream after every use, so that the memory can be freed in its order.
    pub(crate) fn retire(&mut self, device: &Device) -> Result<()> {
        let Some(stream) = &device.placement().stream else { return Ok(()) };
        for visit in lock(&self.0).visits.iter().filter(|v| !Arc::ptr_eq(&v.timeline, &stream.timeline)) {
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
        let Some(history) = usage.history else { continue };
        let mut record = lock(&history.0);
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
        let Some(history) = usage.history else { continue };
        let mut record = lock(&history.0);
        if let Some((timeline, ticket)) = outcome.ticket {
            record.visit(timeline, ticket, usage.access);
        }
        if usage.access != Access::Read {
            let is_replaced = usage.access == Access::Overwrite && usage.is_whole && outcome.is_complete;
            record.runs.retain(|run| !is_replaced && !outcome.parents.iter().any(|p| Arc::ptr_eq(p, run)));
            // One known fault says all that there is to say, and keeps the list short.
            if record.runs.iter().all(|run| run.fault().is_none()) {
                record.runs.extend(outcome.run.cloned());
            }
        }
    }
}

/// Poisons what `uses` writes.
pub(super) fn poison(uses: &[Use<'_>], fault: &Fault) {
    let run = Run::faulted(fault.clone());
    end(uses, &Outcome { run: Some(&run), parents: &[], is_complete: false, ticket: None });
}

impl Record {
    /// Where the owner's stream is shared, takes it that all which others have put there writes this memory. The
    /// `observer`'s own work needs no such note.
    fn note_foreign_work(&mut self, observer: Option<&Arc<Timeline>>) -> &Self {
        if let Some(home) = self.visits.first_mut()
            && home.timeline.is_shared()
            && observer.is_none_or(|observer| !Arc::ptr_eq(observer, &home.timeline))
        {
            home.used = home.timeline.issue();
            home.written = home.used;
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
            self.visits.retain(|visit| mem::take(&mut is_home) || !visit.timeline.has_completed(visit.used));
            self.visits.push(Visit { timeline: timeline.clone(), written, used: ticket });
        }
    }
}
