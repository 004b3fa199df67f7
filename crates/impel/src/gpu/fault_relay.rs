//! Moves the first fault of a graph's run from the graph's own records to the one of its batch.
//!
//! The records come after a claim word that takes the place of one. Each ends in the number of sites that the
//! launches before its own have.

use std::sync::Arc;

use impel_ir::FaultSite;
use impel_macros::kernel;

use super::intrinsics::*;
use super::launch::{self, Blocks, fault_header};
use super::trace_call;
use crate::device::{Batch, Gpu, LoadedKernel, RECORD_BYTES};
use crate::plan::Plan;
use crate::{Element, Result};

const STRIDE: u64 = RECORD_BYTES as u64;
const EARLIER_SITES: u64 = STRIDE - 4;

#[derive(Clone, Copy, Element)]
struct Records {
    start: u64,
    end: u64,
}

pub(crate) struct FaultRelay(LoadedKernel);

impl FaultRelay {
    /// `sites` are those of all the launches, in order.
    pub(crate) fn new(gpu: Gpu<'_>, sites: Arc<[FaultSite]>) -> Result<Self> {
        let blocks = Blocks { threads: gpu.target().warp_width, resident: 0, items: 1 };
        let body = |_, records| trace_call!(relay(records));
        let kernel =
            launch::kernel::<Records>(gpu, &Plan::default(), ("relay_graph_fault", ()), blocks, body)?;
        let mut kernel = LoadedKernel::clone(&kernel);
        kernel.fault_sites = Some(sites);
        Ok(Self(kernel))
    }

    pub(crate) fn blank_record(earlier_sites: usize) -> [u8; RECORD_BYTES] {
        let mut record = [0; RECORD_BYTES];
        record[EARLIER_SITES as usize..].copy_from_slice(&(earlier_sites as u32).to_le_bytes());
        record
    }

    /// Leaves the records and the claim word blank.
    ///
    /// # Safety
    /// They are these `bytes` at `start`, and last until it has run.
    pub(crate) unsafe fn launch(&self, batch: &mut Batch<'_, '_>, start: u64, bytes: usize) -> Result<()> {
        // SAFETY: the kernel touches nothing else but the batch's own record.
        unsafe {
            launch::launch(batch, &self.0, &Plan::default(), 1, &Records { start, end: start + bytes as u64 })
        }
    }
}

#[kernel]
fn relay(records: Records) {
    if thread() == 0 {
        let claim = global::<u32>(records.start);
        if claim.read() != 0 {
            claim.write(0);
            let ((to, _, _), mut from) = (fault_header(), records.start + STRIDE);
            while from < records.end {
                let site = global::<u32>(from).read();
                if site != 0 {
                    global::<u32>(from).write(0);
                    global::<u32>(to).write(site + global::<u32>(from + EARLIER_SITES).read());
                    global::<[u64; 2]>(to + 8).write(global::<[u64; 2]>(from + 8).read());
                }
                from += STRIDE;
            }
            host_fence();
        }
    }
}
