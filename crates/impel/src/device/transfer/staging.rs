//! The pinned buffers that all the transfers of one GPU share.

use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use crate::device::Gpu;
use crate::device::driver::{Event, Pinned};
use crate::device::graph::check_may_wait;
use crate::device::timeline::Timeline;
use crate::{Error, Result, lock};

/// The bus is no faster with longer chunks. With much shorter ones it finds their lines in a core's cache, and slows.
const BUFFER_BYTES: usize = 4 << 20;

pub(super) const BUFFERS_PER_TRANSFER: usize = 8;

/// Beyond this many, a buffer is made only for a transfer that has none.
const PLENTY_OF_BUFFERS: usize = 16;
const MOST_BUFFERS: usize = 32;

/// An event would add much to a transfer this short, so a few buffers may go without.
const SHORT_BYTES: usize = 64 << 10;
const MOST_WITHOUT_EVENT: usize = 4;

const ALIGNMENT: usize = 256;

#[derive(Default)]
pub(in crate::device) struct Staging(Mutex<Stock>);

#[derive(Default)]
struct Stock {
    /// Those that no call holds, with the most recently used last.
    shelved: Vec<Buffer>,
    /// How many there are in all.
    count: usize,
}

struct Buffer {
    memory: Box<dyn Pinned>,
    traffic: Option<Traffic>,
}

/// The copies of one stream that may still be using the start of a buffer. That stream can go on to use the rest.
struct Traffic {
    bytes: usize,
    timeline: Arc<Timeline>,
    ticket: u64,
    /// Without one, the buffer is freed when the host next waits for the stream.
    end: Option<Box<dyn Event>>,
}

impl Buffer {
    fn used(&self) -> usize {
        self.traffic.as_ref().map_or(0, |traffic| traffic.bytes)
    }

    fn has_room(&self, timeline: &Arc<Timeline>, bytes: usize) -> bool {
        let is_ours = self.traffic.as_ref().is_none_or(|traffic| Arc::ptr_eq(&traffic.timeline, timeline));
        is_ours && bytes <= BUFFER_BYTES - self.used()
    }

    /// Asks the driver if need be. A query that fails has the same cause as the copy that comes next.
    fn is_idle(&mut self) -> bool {
        self.traffic.take_if(|traffic| traffic.end.as_ref().is_some_and(|end| end.is_done() == Ok(true)));
        self.traffic.is_none()
    }
}

/// Where the bytes of one transfer are staged. One that is longer than the ring goes round it.
#[derive(Clone)]
pub(super) struct Ring(SmallVec<[*mut u8; BUFFERS_PER_TRANSFER]>);

impl Ring {
    pub(super) fn len(&self) -> usize {
        self.0.len() * BUFFER_BYTES
    }

    /// A power of two, such that no chunk straddles two buffers, and one that is reused has several to a turn.
    pub(super) fn longest_chunk(&self, bytes: usize) -> usize {
        if bytes <= self.len() || self.0.len() >= 4 { BUFFER_BYTES } else { BUFFER_BYTES / 4 }
    }

    pub(super) fn at(&self, offset: usize) -> *mut u8 {
        self.0[offset / BUFFER_BYTES % self.0.len()].wrapping_add(offset % BUFFER_BYTES)
    }
}

/// One call's buffers. They go back as busy with whatever is on its stream by then.
pub(super) struct Hold<'a> {
    gpu: Gpu<'a>,
    bytes: usize,
    buffers: SmallVec<[Buffer; 1]>,
    ring: Ring,
}

impl<'a> Hold<'a> {
    /// Takes up to `most` buffers, and never waits. There is no hold if none is wanted, or if every buffer is busy and
    /// no more can be made.
    pub(super) fn take(gpu: Gpu<'a>, bytes: usize, most: usize) -> Result<Option<Self>> {
        let wanted = bytes.div_ceil(BUFFER_BYTES).min(most);
        if wanted == 0 {
            return Ok(None);
        }
        // A graph would go on using the buffers.
        check_may_wait(gpu.stream)?;
        let mut hold = Self { gpu, bytes, buffers: SmallVec::new(), ring: Ring(SmallVec::new()) };
        hold.take_shelved(wanted);
        while hold.buffers.len() < wanted && hold.make_buffer()? {}
        hold.ring
            .0
            .extend(hold.buffers.iter().map(|buffer| buffer.memory.start().wrapping_add(buffer.used())));
        Ok((!hold.buffers.is_empty()).then_some(hold))
    }

    pub(super) fn ring(&self) -> &Ring {
        &self.ring
    }

    fn stock(&self) -> &'a Mutex<Stock> {
        &self.gpu.stream.context.staging.0
    }

    fn take_shelved(&mut self, wanted: usize) {
        let shelved = &mut lock(self.stock()).shelved;
        for buffer in &mut *shelved {
            buffer.traffic.take_if(|traffic| traffic.timeline.has_completed(traffic.ticket));
        }
        match shelved.iter().rposition(|buffer| buffer.has_room(&self.gpu.stream.timeline, self.bytes)) {
            Some(index) => self.buffers.push(shelved.remove(index)),
            None => self.buffers.extend(shelved.extract_if(.., Buffer::is_idle).take(wanted)),
        }
    }

    /// Adds a new buffer, if the bound and the driver allow it.
    fn make_buffer(&mut self) -> Result<bool> {
        let mut stock = lock(self.stock());
        if stock.count >= if self.buffers.is_empty() { MOST_BUFFERS } else { PLENTY_OF_BUFFERS } {
            return Ok(false);
        }
        stock.count += 1;
        drop(stock);
        let made = self.gpu.stream.context.driver.pinned(BUFFER_BYTES);
        match made.inspect_err(|_| lock(self.stock()).count -= 1) {
            Ok(memory) => self.buffers.push(Buffer { memory, traffic: None }),
            Err(Error::OutOfMemory { .. }) => return Ok(false),
            Err(error) => return Err(error),
        }
        Ok(true)
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let timeline = &self.gpu.stream.timeline;
        let ticket = timeline.latest();
        let shelved = &mut lock(self.stock()).shelved;
        let without_event =
            shelved.iter().flat_map(|buffer| &buffer.traffic).filter(|t| t.end.is_none()).count();
        let is_short = self.bytes <= SHORT_BYTES && without_event < MOST_WITHOUT_EVENT;
        for mut buffer in self.buffers.drain(..) {
            let bytes = (buffer.used() + self.bytes.next_multiple_of(ALIGNMENT)).min(BUFFER_BYTES);
            buffer.traffic = (!timeline.has_completed(ticket)).then(|| {
                let needs_event = !is_short || bytes > BUFFER_BYTES - SHORT_BYTES;
                let end = needs_event.then(|| timeline.queue.record().ok()).flatten();
                Traffic { bytes, timeline: timeline.clone(), ticket, end }
            });
            shelved.push(buffer);
        }
    }
}
