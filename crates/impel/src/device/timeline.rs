//! The order of work within a stream, and between streams.

use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, Weak};

use super::driver::Queue;
use crate::{Result, lock};

/// Numbers the work on a queue with tickets. A ticket is issued only after its work is on the queue, so an
/// event or a wait covers every ticket that was read before it.
pub(super) struct Timeline {
    pub(super) queue: Box<dyn Queue>,
    issued: AtomicU64,
    /// The last ticket that the host knows to have run.
    completed: AtomicU64,
    /// The tickets of other timelines that later work here already comes after.
    followed: Mutex<Vec<(Weak<Timeline>, u64)>>,
    /// Whether others may put work on the queue, which has no tickets.
    is_shared: AtomicBool,
    /// Held to use the queue with no handle of its own, and to send its work elsewhere.
    pub(super) routing: Mutex<()>,
}

impl Timeline {
    pub(super) fn new(queue: Box<dyn Queue>) -> Self {
        let (issued, completed, followed, is_shared, routing) = Default::default();
        Self { queue, issued, completed, followed, is_shared, routing }
    }

    pub(super) fn share(&self) {
        self.is_shared.store(true, Release);
    }

    pub(super) fn is_shared(&self) -> bool {
        self.is_shared.load(Acquire)
    }

    pub(super) fn issue(&self) -> u64 {
        self.issued.fetch_add(1, AcqRel) + 1
    }

    pub(super) fn latest(&self) -> u64 {
        self.issued.load(Acquire)
    }

    pub(super) fn complete(&self, ticket: u64) {
        self.completed.fetch_max(ticket, AcqRel);
    }

    pub(super) fn has_completed(&self, ticket: u64) -> bool {
        self.completed.load(Acquire) >= ticket
    }

    /// Whether later work here is sure to come after `ticket` of `other`.
    pub(super) fn is_after(&self, other: &Timeline, ticket: u64) -> bool {
        ptr::eq(self, other)
            || other.has_completed(ticket)
            || lock(&self.followed)
                .iter()
                .any(|(known, through)| ptr::eq(known.as_ptr(), other) && *through >= ticket)
    }

    /// Orders later work here after `ticket` of `other`. An event is recorded only when nothing else does
    /// that.
    pub(super) fn follow(&self, other: &Arc<Timeline>, ticket: u64) -> Result<()> {
        if self.is_after(other, ticket) {
            return Ok(());
        }
        let through = other.latest();
        let event = {
            let _routing = lock(&other.routing);
            other.queue.record()?
        };
        self.queue.follow(&*event)?;
        let mut followed = lock(&self.followed);
        followed.retain(|(known, _)| known.as_ptr() != Arc::as_ptr(other) && known.strong_count() > 0);
        followed.push((Arc::downgrade(other), through));
        Ok(())
    }
}
