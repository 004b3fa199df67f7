//! The order of work within a stream, and between streams.

use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, Weak};

use super::driver::Queue;
use super::hardware::convert;
use crate::{Error, Result, lock};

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

    /// The capture that takes the queue's work, if another library has begun one.
    pub(super) fn capture_id(&self) -> Result<Option<u64>> {
        let _routing = self.is_shared().then(|| lock(&self.routing));
        self.capture_id_as_routed()
    }

    fn capture_id_as_routed(&self) -> Result<Option<u64>> {
        match self.queue.native() {
            Some(native) if self.is_shared() => {
                Ok(native.capture().map_err(convert)?.map(|capture| capture.id()))
            }
            _ => Ok(None),
        }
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
        let own_capture = self.capture_id()?;
        let (event, is_captured) = {
            let _routing = lock(&other.routing);
            let capture = other.capture_id_as_routed()?;
            if capture.is_some() && capture != own_capture {
                let reason = "a vector was last used on a stream that is being captured, and this call is outside that capture";
                return Err(Error::Graph(reason.into()));
            }
            (other.queue.record()?, capture.is_some())
        };
        if own_capture.is_some() && !is_captured {
            // A graph cannot wait for work outside it, and is launched only after this returns.
            return event.wait().map(|()| other.complete(through));
        }
        {
            let _routing = lock(&self.routing);
            self.queue.follow(&*event)?;
        }
        if is_captured {
            // That order holds only within the graph.
            return Ok(());
        }
        let mut followed = lock(&self.followed);
        followed.retain(|(known, _)| known.as_ptr() != Arc::as_ptr(other) && known.strong_count() > 0);
        followed.push((Arc::downgrade(other), through));
        Ok(())
    }
}
