//! Runs a recording again, as one batch.
//!
//! A launch in a graph has the same arguments each time, so it cannot report to the stream's ring of fault records.
//! Instead each has a record in the graph's memory, and a relay after the graph moves the first fault to the ring.

use std::sync::Arc;

use impel_driver as raw;
use smallvec::SmallVec;

use super::data::Listing;
use super::memory::GraphMemory;
use super::recording::{Recording, Step, Touch};
use super::refusal;
use crate::Result;
use crate::device::driver::Queue;
use crate::device::faults::{self, RECORD_BYTES};
use crate::device::hardware::convert;
use crate::device::workspace::TAGGED_USES;
use crate::device::{Access, Gpu, Use};
use crate::gpu::FaultRelay;
use crate::memory::Allocation;

pub(super) struct Replay {
    /// The simulator has none, and takes the steps one by one.
    native: Option<raw::Graph>,
    steps: Vec<Step>,
    /// What it does to each vector of the listing.
    accesses: Vec<Option<Access>>,
    /// The vectors that nothing else has.
    own: Vec<(Arc<Allocation>, Access)>,
    records: Option<Records>,
    memory: GraphMemory,
    /// How many epochs the tagged areas have left. It is `None` after a run that broke off.
    epochs: Option<u64>,
}

/// Where the launches report faults.
struct Records {
    relay: FaultRelay,
    address: u64,
    blank: Vec<u8>,
}

impl Replay {
    /// `listing` has the data, and then the output.
    pub(super) fn new(gpu: Gpu<'_>, mut recording: Recording, listing: &Listing<'_>) -> Result<Self> {
        if recording.is_broken {
            return refusal("a call failed midway, and its error was ignored");
        }
        let accesses = listing.allocations().map(|allocation| access(recording.touch(allocation)));
        let accesses: Vec<_> = accesses.collect::<Result<_>>()?;
        listing.check_access(&accesses)?;
        let Recording { mut steps, mut memory, mut touches, .. } = recording;
        listing.allocations().for_each(|allocation| _ = touches.remove(&Arc::as_ptr(allocation).addr()));
        let mut own = Vec::new();
        for touch in touches.into_values() {
            let Some(access) = access(&touch)? else { continue };
            if Arc::strong_count(&touch.allocation) > 1 {
                return refusal(
                    "a call uses a vector that is neither in the data nor returned; add it to the data",
                );
            }
            own.push((touch.allocation, access));
        }
        let records = Records::new(gpu, &mut steps, &mut memory)?;
        let capture = |stream: &raw::Stream| {
            // SAFETY: nothing runs until the graph is launched.
            raw::Graph::capture(stream.gpu(), |queue| unsafe { play(&steps, queue) }).map_err(convert)?
        };
        let native = gpu.queue().native().filter(|_| !steps.is_empty()).map(capture).transpose()?;
        let epochs = u64::from(TAGGED_USES).checked_sub(memory.tagged_uses);
        Ok(Self { native, steps, accesses, own, records, memory, epochs })
    }

    /// # Safety
    /// `gpu` recorded it, and `listing` has the same vectors as then, which nothing else may use in conflict.
    pub(super) unsafe fn submit(&mut self, gpu: Gpu<'_>, listing: &Listing<'_>) -> Result<()> {
        Recording::check_outermost(gpu)?;
        let lent = listing
            .allocations()
            .zip(&self.accesses)
            .filter_map(|(vector, access)| Some((vector, (*access)?)));
        let all = lent.chain(self.own.iter().map(|(vector, access)| (vector, *access)));
        let usage =
            |(vector, access)| Use { device: gpu.device, allocation: Some(vector), access, is_whole: true };
        let uses: SmallVec<[Use<'_>; 16]> = all.map(usage).collect();
        gpu.submit(&uses, |batch| {
            let (queue, needed) = (batch.start(), self.memory.tagged_uses);
            let epochs = match self.epochs.take().and_then(|left| left.checked_sub(needed)) {
                Some(left) => left,
                None => {
                    self.memory.zero_areas(queue)?;
                    self.records.iter().try_for_each(|records| records.clear(queue))?;
                    u64::from(TAGGED_USES).saturating_sub(needed)
                }
            };
            gpu.tally().launches.increment();
            // SAFETY: the steps touch only the graph's own memory, and the vectors as `uses` declares.
            unsafe {
                match self.native.as_ref().zip(queue.native()) {
                    Some((graph, stream)) => graph.launch(stream).map_err(convert)?,
                    None => play(&self.steps, queue)?,
                }
                if let Some(Records { relay, address, blank }) = &self.records {
                    relay.launch(batch, *address, blank.len())?;
                }
            }
            self.epochs = Some(epochs);
            Ok(())
        })
    }
}

/// What a replay does to a vector. One that the calls made holds nothing from an earlier run.
fn access(touch: &Touch) -> Result<Option<Access>> {
    if touch.writes != touch.allocation.history.writes() {
        return refusal("another thread wrote a vector, and only the calls of this one are recorded");
    }
    Ok(touch
        .access
        .map(|access| if touch.is_new && access != Access::Read { Access::Overwrite } else { access }))
}

/// # Safety
/// As for [`Step::put_on`].
unsafe fn play(steps: &[Step], queue: &dyn Queue) -> Result<()> {
    // SAFETY: the caller's promise is passed on.
    steps.iter().try_for_each(|step| unsafe { step.put_on(queue) })
}

impl Records {
    /// Gives a record to each launch that can fault, if there is any.
    fn new(gpu: Gpu<'_>, steps: &mut [Step], memory: &mut GraphMemory) -> Result<Option<Self>> {
        let fallible = steps.iter_mut().filter_map(|step| match step {
            Step::Launch { kernel, arguments, .. } => Some((kernel.fault_sites.as_ref()?, arguments)),
            _ => None,
        });
        let fallible: Vec<_> = fallible.collect();
        if fallible.is_empty() {
            return Ok(None);
        }
        let address = memory.reserve(gpu.device, (1 + fallible.len()) * RECORD_BYTES)?;
        let (mut blank, mut all_sites) = (vec![0; RECORD_BYTES], Vec::new());
        for (sites, arguments) in fallible {
            faults::write_header(arguments, address + blank.len() as u64, address, 1);
            blank.extend(FaultRelay::blank_record(all_sites.len()));
            all_sites.extend_from_slice(sites);
        }
        let records = Self { relay: FaultRelay::new(gpu, all_sites.into())?, address, blank };
        records.clear(gpu.queue())?;
        Ok(Some(records))
    }

    fn clear(&self, queue: &dyn Queue) -> Result<()> {
        // SAFETY: the block is this long, and bytes that are not pinned have been read when this returns.
        unsafe { queue.upload(self.address, self.blank.as_ptr(), self.blank.len()) }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Program;
    use crate::prelude::*;

    #[test]
    fn tagged_areas_begin_afresh_when_their_epochs_run_out() -> crate::Result<()> {
        let dev = Device::simulator();
        let mut ones = dev.upload(&[1u32; 20_000])?;
        let mut graph = dev.record(&mut ones, |v| v.iter().inclusive_scan(op!(|a, b| a + b)).collect())?;
        let Program::Gpu(replay) = &mut graph.program else { unreachable!() };
        assert_eq!(replay.memory.tagged_uses, 1);
        replay.epochs = Some(0);
        ones.fill(2)?;
        assert!(graph.replay(&mut ones)?.to_vec()?.into_iter().eq((1..=20_000).map(|n| 2 * n)));
        assert!(matches!(&graph.program, Program::Gpu(replay) if replay.epochs > Some(0)));
        Ok(())
    }
}
