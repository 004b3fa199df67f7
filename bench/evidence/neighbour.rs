//! What the pool leaves to another library in the process, with its default settings. It needs an idle GPU.

use std::time::Instant;

use impel::prelude::*;
use impel_driver::{Gpu, Vendor};

use crate::jobs::mix;
use crate::{Outcome, require};

pub fn run() -> Outcome {
    let dev = Device::gpu()?;
    let driver = Gpu::open(if dev.name().starts_with("cuda") { Vendor::Nvidia } else { Vendor::Amd }, 0)?;
    let percent = driver.properties().total_memory as usize / 100;
    let report = |moment: &str| {
        let pool = dev.pool().statistics();
        println!(
            "{moment}: {}% of the card in use, {}% cached",
            pool.in_use / percent,
            pool.cached / percent
        );
    };
    let plain_allocation = |share: usize| -> Outcome {
        let address = driver.allocate(share * percent)?;
        println!("a plain allocation of {share}% succeeds");
        // SAFETY: the driver has just given it, and nothing has used it.
        Ok(unsafe { driver.free(address) }?)
    };

    let mut keys =
        dev.range(0..44 * percent / 8).map(op!(|i| (mix(i as u32) as u64) << 32 | i as u64)).collect()?;
    keys.sort()?;
    let cold = dev.counters().driver_allocations;
    keys.sort()?;
    require(dev.counters().driver_allocations == cold, "a warm sort asked the driver for memory")?;
    require(keys.is_sorted()?, "the keys are not sorted")?;
    report("after two sorts, of which the second asked the driver for nothing");
    let start = Instant::now();
    drop(keys);
    report(&format!("after a drop of {:.1?}", start.elapsed()));
    plain_allocation(95)?;

    let pieces = (0..92).map(|_| DeviceVec::<u8>::with_capacity(&dev, percent));
    drop(pieces.collect::<impel::Result<Vec<_>>>()?);
    report("after dropping 92 vectors of 1% each");
    plain_allocation(85)?;

    let _nearly_all = DeviceVec::<u8>::with_capacity(&dev, 95 * percent)?;
    report("after a request that fits only without the cache");
    Ok(())
}
