//! A warm-up with no upper bound leaves no length at which a sort stops to compile.

use impel::Result;
use impel::prelude::*;

use super::sizes;
use crate::child::rerun_alone;
use crate::devices::is_real_gpu;
use crate::inputs::scramble;

fn sort_both_ways(dev: &Device, len: usize) -> Result<bool> {
    let mut v = dev.range(0..len).map(op!(|i| (i as u32).wrapping_mul(0x9e37_79b1))).collect()?;
    v.sort_by(op!(|a, b| b.cmp(&a)))?;
    v.sort()?;
    v.is_sorted()
}

#[test]
fn sorts_of_any_length_find_their_kernels() -> Result<()> {
    // Other tests would load kernels too, and be held to the limit.
    let gpus = sizes(1 << 28, 0).filter(|(dev, _)| is_real_gpu(dev));
    if rerun_alone(&[]).is_some() {
        return Ok(());
    }
    for (dev, longest) in gpus {
        dev.pool().set_limit(9 * longest);
        dev.warm_up(.., sort_both_ways)?;
        for seed in 0..2000 {
            let len = scramble(seed) as usize % (longest >> (seed % 28));
            assert!(sort_both_ways(&dev, len)?);
            assert_eq!(dev.counters().compilations + dev.counters().cache_loads, 0, "at {len} items");
        }
    }
    Ok(())
}
