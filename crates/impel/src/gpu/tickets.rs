//! Phases within one launch. Blocks wait only for work that a running block holds, so they need not all be on the GPU at
//! once.

use impel_macros::kernel;

use super::intrinsics::*;
use super::warp::opaque;

const POLL_PAUSE_NANOSECONDS: u32 = 40;

/// Has some block call `work` with each number below `count`, and waits until all have returned. `progress` is two
/// words that start as zeros.
#[kernel]
pub(super) fn share_out(progress: Pointer<u32>, count: u32, mut work: impl FnMut(u32)) {
    if count == 0 {
        return;
    }
    let (drawn, done, slots) = (progress, progress.add(1), shared(0u32, 2));
    let mut taken = 0;
    loop {
        if thread() == 0 {
            slots.add(taken % 2).write(drawn.fetch_add(1));
        }
        barrier();
        let ticket = opaque(slots.add(taken % 2).read());
        if ticket >= count {
            break;
        }
        work(ticket);
        taken += 1;
    }
    if thread() == 0 {
        let mut finished = done.fetch_add_ordered(taken) + taken;
        while finished < count {
            sleep(POLL_PAUSE_NANOSECONDS);
            finished = done.acquiring().read();
        }
    }
    barrier();
}
