//! A stream of a GPU, and what the host learns by waiting for it.

use std::alloc::Layout;
use std::sync::{Arc, Mutex, Weak};

use super::answer::Mailbox;
use super::counters::Tally;
use super::driver::Event;
use super::faults::{Ledger, RING_RECORDS, Run};
use super::gpu::{Context, Gpu};
use super::graph::check_may_wait;
use super::raw_stream::Tenancy;
use super::timeline::Timeline;
use crate::{Error, Memory, Result};

const CLAIM_BYTES: usize = size_of::<u32>();

pub(super) struct Stream {
    pub(super) timeline: Arc<Timeline>,
    pub(super) ledger: Arc<Ledger>,
    /// Held while a batch is put on the stream.
    pub(super) desk: Mutex<Desk>,
    pub(super) idle_mailboxes: Mutex<Vec<Arc<Mailbox>>>,
    /// Set while the work goes to another library's stream.
    pub(super) tenancy: Mutex<Weak<Tenancy>>,
    claim: u64,
    pub(super) context: Arc<Context>,
}

/// The working state of a batch. It is kept with the stream so that a warm batch allocates nothing.
#[derive(Default)]
pub(super) struct Desk {
    pub(super) scratch: Vec<(u64, Layout)>,
    pub(super) mailboxes: Vec<Arc<Mailbox>>,
    /// Recorded when the ring of fault records last came to its start or its middle.
    pub(super) half_turn: Option<Box<dyn Event>>,
}

impl Desk {
    /// Before runs enter one half of the ring of fault records, those of its last turn must be resolved.
    pub(super) fn make_room_for_run(&mut self, gpu: Gpu<'_>) -> Result<()> {
        const HALF: u64 = RING_RECORDS / 2;
        let ledger = &gpu.stream.ledger;
        let latest = ledger.latest();
        if !(latest + 1).is_multiple_of(HALF) {
            return Ok(());
        }
        let last_turn = latest.saturating_sub(HALF);
        if let Some(event) = &self.half_turn
            && !ledger.is_resolved_through(last_turn)
        {
            if !event.is_done()? {
                gpu.tally().waits.increment();
                event.wait()?;
            }
            ledger.resolve_through(last_turn);
        }
        self.half_turn = Some(gpu.queue().record()?);
        Ok(())
    }
}

/// A point on a stream that the host may wait for.
#[derive(Default)]
pub(super) struct Milestone {
    /// The work that has finished by then.
    pub(super) ticket: u64,
    /// The runs that have reported by then.
    pub(super) serial: u64,
    /// What the awaited data depends on.
    pub(super) run: Option<Arc<Run>>,
}

impl Stream {
    pub(super) fn new(context: Arc<Context>) -> Result<Self> {
        let timeline = Arc::new(Timeline::new(context.driver.queue()?));
        let ring = context.with_room(|| context.driver.mapped(Ledger::RING_BYTES))?;
        let claim = context.with_room(|| context.driver.allocate(CLAIM_BYTES))?;
        let ledger = Arc::new(Ledger::new(ring, claim));
        let stream = Self {
            timeline,
            ledger,
            desk: Mutex::default(),
            idle_mailboxes: Mutex::default(),
            tenancy: Mutex::default(),
            claim,
            context,
        };
        // SAFETY: the word lives until the stream is dropped, which waits first.
        unsafe { stream.timeline.queue.zero(claim, CLAIM_BYTES) }?;
        Ok(stream)
    }

    /// Tells this stream's cached memory from that of the others.
    pub(super) fn id(&self) -> usize {
        Arc::as_ptr(&self.timeline).addr()
    }

    /// Waits for all the work so far, then does as [`Self::reach`].
    pub(super) fn wait(&self, run: Option<Arc<Run>>, tally: &Tally) -> Result<()> {
        check_may_wait(self)?;
        let milestone = Milestone { ticket: self.timeline.latest(), serial: self.ledger.latest(), run };
        tally.waits.increment();
        self.timeline.queue.wait()?;
        self.reach(milestone)
    }

    /// Takes note that the stream has come to `milestone`, and leaves any fault for a wait to return.
    pub(super) fn pass(&self, milestone: &Milestone) {
        self.timeline.complete(milestone.ticket);
        self.ledger.resolve_through(milestone.serial);
    }

    /// Does the same, but returns a new fault or else the data's poison.
    pub(super) fn reach(&self, milestone: Milestone) -> Result<()> {
        self.pass(&milestone);
        self.context.captures.look_for_faults();
        let poison = milestone.run.as_ref().and_then(|run| run.resolve());
        match (self.ledger.take_unreported(), poison) {
            (Some(fault), _) => Err(Error::Fault(fault)),
            (None, Some(fault)) => Err(Error::Poisoned(fault.clone())),
            (None, None) => Ok(()),
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // A wait fails only on a device that runs nothing any more, and nobody is left to tell.
        let _ = self.timeline.queue.wait();
        self.timeline.complete(u64::MAX);
        self.ledger.resolve_through(u64::MAX);
        for (blocks, heap) in Memory::ALL.map(|memory| self.context.pool(memory)) {
            blocks.release_stream(heap, self.id());
        }
        // SAFETY: `new` allocated the word, and no kernel is left to use it.
        unsafe { self.context.driver.free(self.claim, CLAIM_BYTES) };
    }
}
