//! The pool's limits and statistics, and what it leaves to others.

use impel::{Device, DeviceVec, Error, Memory, Result};

use crate::child::rerun_alone;
use crate::devices::devices;

const MIB: usize = 1 << 20;

fn bytes(dev: &Device, mebibytes: usize) -> Result<DeviceVec<u8>> {
    DeviceVec::with_capacity(dev, mebibytes * MIB)
}

#[test]
fn statistics_follow_the_vectors_and_the_cache_makes_way_within_the_limit() -> Result<()> {
    // Other tests would share the pool.
    if rerun_alone(&[]).is_some() {
        return Ok(());
    }
    for dev in devices() {
        let pool = dev.pool();
        let held = || [pool.statistics().in_use, pool.statistics().cached].map(|bytes| bytes / MIB);
        pool.set_limit(10 * MIB);
        let (kept, dropped) = (bytes(&dev, 2)?, bytes(&dev.with_new_stream()?, 1)?);
        drop((dropped, bytes(&dev, 6)?));
        assert_eq!(bytes(&dev, 9).unwrap_err(), Error::OutOfMemory { bytes: 9 * MIB });
        assert_eq!(held()[0], 2);

        let other = bytes(&dev, 8)?;
        assert_eq!((held(), pool.statistics().peak_in_use), ([10, 0], 10 * MIB));
        drop(other);
        assert_eq!((held(), pool.trim(), held()), ([2, 8], 8 * MIB, [2, 0]));

        pool.set_limit(MIB);
        drop(kept);
        assert_eq!(held(), [0, 0]);
        pool.set_limit(usize::MAX);
    }
    Ok(())
}

#[test]
fn what_was_dropped_is_left_to_others_with_no_call_to_trim() -> Result<()> {
    let dev = Device::simulator();
    let all = dev.available_memory()?.unwrap();
    drop([bytes(&dev, 100)?, bytes(&dev, 60)?, bytes(&dev, 1)?]);
    assert_eq!(dev.available_memory()?, Some(all - 61 * MIB as u64));
    Ok(())
}

#[test]
fn every_kind_s_cache_is_given_back_before_memory_runs_out() -> Result<()> {
    let dev = Device::simulator();
    drop(DeviceVec::<u8>::with_capacity_in(&dev, 4 * MIB, Memory::Managed)?);
    // With the streams' own memory, this is more than the simulator has.
    assert_eq!(bytes(&dev, 1024).unwrap_err(), Error::OutOfMemory { bytes: 1024 * MIB });
    assert_eq!(dev.pool_in(Memory::Managed).statistics().cached, 0);
    Ok(())
}

#[test]
fn short_vectors_that_were_dropped_do_not_count_against_the_cpus_limit() -> Result<()> {
    if crate::child::rerun_alone(&[]).is_some() {
        return Ok(());
    }
    let cpu = Device::cpu();
    drop(cpu.upload(&[1u8; 3000])?);
    cpu.pool().set_limit(4096);
    drop(cpu.upload(&[2u8; 4096])?);
    assert_eq!(cpu.upload(&[3u8; 2048])?.to_vec()?, [3; 2048]);
    Ok(())
}
