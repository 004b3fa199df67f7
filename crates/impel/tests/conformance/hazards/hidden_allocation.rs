//! Warm calls ask the driver for no memory.

use impel::Result;
use impel::prelude::*;

use crate::child::rerun_alone;
use crate::devices::devices;
use crate::inputs::{items, word};

#[test]
fn warm_passes_reuse_their_scratch_and_results() -> Result<()> {
    // Other tests would take blocks from the CPU's pool.
    if rerun_alone(&[]).is_some() {
        return Ok(());
    }
    for dev in devices() {
        let (v, limit) = (dev.upload(&items(17_000, word))?, u32::MAX / 9);
        let passes = || {
            let totals = v.iter().inclusive_scan(op!(|a, b| a ^ b)).collect()?;
            totals.iter().filter(op!(|n| n < limit)).collect()?.iter().sum()
        };
        let (first, warm) = (passes()?, dev.counters().driver_allocations);
        for _ in 0..10 {
            assert_eq!(passes()?, first);
        }
        assert_eq!(dev.counters().driver_allocations, warm);
    }
    Ok(())
}
