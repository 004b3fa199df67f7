//! Copies between a GPU and ordinary host memory.
//!
//! The bus reaches only pinned memory, and one core copies at a fraction of its speed. So a transfer passes through
//! the pinned buffers of `staging` in chunks, and while the bus moves one chunk, a `crew` of threads copies others.
//! Only the calling thread speaks to the driver, and it takes the stream's lock for one chunk at a time.

mod crew;
mod direct;
mod host_copy;
mod staging;

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;

use crew::{Crew, Job};
pub(super) use staging::Staging;
use staging::{BUFFERS_PER_TRANSFER, Hold};

use super::driver::Event;
use super::faults::Run;
use super::{Gpu, Use};
use crate::Result;

/// Each chunk costs the host and the bus a few microseconds.
const SMALLEST_CHUNK: usize = 256 << 10;

/// A longer upload is worth keeping out of the cache.
const CACHED_UPLOAD_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Up,
    Down,
    /// To pages that have probably never been touched.
    DownToNew,
}

/// The ranges of one transfer. They are valid for as long as it lasts.
#[derive(Clone, Copy)]
struct Transfer<'a> {
    gpu: Gpu<'a>,
    usage: Use<'a>,
    direction: Direction,
    host: *mut u8,
    address: u64,
    bytes: usize,
}

impl Gpu<'_> {
    /// Copies from the host. It waits only if the bytes do not fit the staging buffers that are free.
    ///
    /// # Safety
    /// `from` is valid for reads, padding included on the simulator, and `to` lies within the slice of `usage`.
    pub(crate) unsafe fn upload(self, usage: Use<'_>, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        let Some(hold) = Hold::take(self, bytes, BUFFERS_PER_TRANSFER)? else {
            // SAFETY: the caller's promise is passed on.
            return unsafe { self.upload_unstaged(usage, to, from, bytes) };
        };
        let (direction, host) = (Direction::Up, from.cast_mut());
        let transfer = Transfer { gpu: self, usage, direction, host, address: to, bytes };
        if transfer.is_long() {
            // A failure between two chunks leaves some of the old items among the new.
            return transfer.pipeline(&hold).map(drop).inspect_err(|error| usage.spoil_if_lost(error));
        }
        // SAFETY: the caller vouches for `from`, and the hold has room for it.
        unsafe { host_copy::copy(hold.ring().at(0), from, bytes, bytes > CACHED_UPLOAD_BYTES) };
        transfer.issue(&hold, 0, bytes).map(drop)
    }

    /// Copies to the host, and waits. After an error, `to` may hold anything.
    ///
    /// # Safety
    /// `to` is valid for writes, and `from` lies within the slice of `usage`.
    pub(crate) unsafe fn download(
        self,
        usage: Use<'_>,
        to: *mut u8,
        from: u64,
        bytes: usize,
        is_new: bool,
    ) -> Result<()> {
        // The driver is the faster on one thread, and two do best with a ring that stays in the cache.
        let buffers = match crew::threads_for(bytes) {
            Some(1) => 0,
            Some(2) => 1,
            _ => BUFFERS_PER_TRANSFER,
        };
        let Some(hold) = Hold::take(self, bytes, buffers)? else {
            // SAFETY: the caller's promise is passed on.
            return unsafe { self.download_unstaged(usage, to, from, bytes) };
        };
        let direction = if is_new { Direction::DownToNew } else { Direction::Down };
        let transfer = Transfer { gpu: self, usage, direction, host: to, address: from, bytes };
        if transfer.is_long() {
            return self.stream.wait(transfer.pipeline(&hold)?, self.tally());
        }
        self.stream.wait(transfer.issue(&hold, 0, bytes)?, self.tally())?;
        // SAFETY: the caller vouches for `to`, and the bytes have arrived.
        unsafe { to.copy_from_nonoverlapping(hold.ring().at(0), bytes) };
        Ok(())
    }
}

impl Transfer<'_> {
    fn is_long(&self) -> bool {
        self.bytes > SMALLEST_CHUNK
    }

    /// Puts one chunk's passage over the bus on the stream, and returns what a download's bytes depend on.
    fn issue(&self, hold: &Hold<'_>, offset: usize, bytes: usize) -> Result<Option<Arc<Run>>> {
        // Only the last chunk completes an overwrite, and so may clear poison.
        let usage = Use { is_whole: self.usage.is_whole && offset + bytes == self.bytes, ..self.usage };
        let (address, staged) = (self.address + offset as u64, hold.ring().at(offset));
        // SAFETY: the chunk is within the slice, and within one buffer, which is not lent again until it is idle.
        unsafe {
            match self.direction {
                Direction::Up => self.gpu.start_upload(usage, address, staged, bytes).map(|()| None),
                Direction::Down | Direction::DownToNew => {
                    self.gpu.start_download(usage, staged, address, bytes)
                }
            }
        }
    }

    /// Returns once the host's side of every chunk is done, and the bus's side is on the stream.
    fn pipeline(&self, hold: &Hold<'_>) -> Result<Option<Arc<Run>>> {
        let Self { direction, host, bytes, .. } = *self;
        let ring = hold.ring().clone();
        let chunk = (bytes / 8).next_power_of_two().clamp(SMALLEST_CHUNK, ring.longest_chunk(bytes));
        let (chunks, slots) = (bytes.div_ceil(chunk), ring.len() / chunk);
        let fits = bytes <= ring.len();
        // The side that fills the ring may be this many chunks ahead of the side that empties it.
        let lead = if fits { chunks } else { slots };
        let (host_lead, bus_lead) = if direction == Direction::Up { (lead, 0) } else { (0, lead) };
        if direction == Direction::Up && !fits {
            self.gpu.tally().waits.increment();
        }

        // SAFETY: the transfer's ranges and the hold outlive the crew, and the loop opens a chunk to it only while the
        // bus has no use for that chunk's slot.
        let mut crew = unsafe { Crew::new(Job { direction, host, ring, bytes }, chunk) };
        let mut in_flight: VecDeque<Box<dyn Event>> = VecDeque::new();
        let (mut issued, mut landed, mut run) = (0, 0, None);
        loop {
            crew.open(landed + host_lead);
            let copied = crew.chunks_copied();
            if issued < chunks.min(copied + bus_lead) {
                run = self.issue(hold, issued * chunk, chunk.min(bytes - issued * chunk))?;
                if issued + host_lead < chunks {
                    in_flight.push_back(self.gpu.queue().record()?);
                }
                issued += 1;
            } else if copied == chunks {
                return Ok(run);
            } else if let Some(oldest) = in_flight.front()
                && (if crew.is_idle() { oldest.wait().map(|()| true) } else { oldest.is_done() })?
            {
                in_flight.pop_front();
                landed += 1;
            } else if !crew.lend_a_hand() {
                thread::yield_now();
            }
        }
    }
}
