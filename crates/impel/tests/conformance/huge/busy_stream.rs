//! Work on one stream does not wait for a kernel on another.

use std::sync::atomic::Ordering::Relaxed;

use impel::Result;
use impel::prelude::*;

use super::sizes;
use crate::child::rerun_alone;

/// Some seconds' worth, after which the busy kernel gives up.
const MOST_POLLS: u32 = 1 << 24;

/// Scans on `free`, and only then opens the gate that a kernel on `busy` is polling. Says whether it saw that.
fn scan_beside_busy_stream(busy: &Device, free: &Device, starts_open: bool) -> Result<bool> {
    let (mut gate, mut ones) = (busy.upload(&[u32::from(starts_open), 0])?, free.upload(&[1u32; 1000])?);
    // SAFETY: the vector outlives the slice, and both streams access the gate atomically.
    let mut unordered = unsafe { DeviceSliceMut::from_raw_parts(free, gate.as_device_ptr(), 1) };
    let (polled, latch) = (gate.as_atomic(), unordered.as_atomic());
    busy.parallel_for(
        0..1,
        op!(|_| {
            let mut polls = 0;
            while polled[0].load(Relaxed) == 0 && polls < MOST_POLLS {
                polls += 1;
            }
            polled[1].store(polled[0].load(Relaxed), Relaxed);
        }),
    )?;
    ones.inclusive_scan_in_place(op!(|a, b| a ^ b))?;
    assert_eq!(ones.iter().sum()?, 500);
    free.parallel_for(0..1, op!(|_| latch[0].store(1, Relaxed)))?;
    free.sync()?;
    Ok(gate.read(1)? == 1)
}

#[test]
fn a_warm_scan_finishes_while_another_stream_is_busy() -> Result<()> {
    // Another test that loads a kernel or frees memory could make the driver wait for every stream.
    let devices = sizes(true, false);
    if rerun_alone(&[]).is_some() {
        return Ok(());
    }
    for (busy, streams_overlap) in devices {
        let free = busy.with_new_stream()?;
        assert!(scan_beside_busy_stream(&busy, &free, true)?);
        assert!(scan_beside_busy_stream(&busy, &free, !streams_overlap)?);
    }
    Ok(())
}
