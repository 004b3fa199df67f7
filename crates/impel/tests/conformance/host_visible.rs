//! Pinned and managed vectors, which the host and the device take turns at.

use impel::prelude::*;
use impel::{Error, Memory, Result};

use crate::devices::{devices, gpus, is_real_gpu};
use crate::inputs::{items, word};

const KINDS: [Memory; 2] = [Memory::Pinned, Memory::Managed];

#[test]
fn each_side_sees_what_the_other_wrote() -> Result<()> {
    for (dev, memory) in devices().flat_map(|dev| KINDS.map(|memory| (dev.clone(), memory))) {
        let mut expected = items(20_001, word);
        let mut v = dev.upload_in(&expected, memory)?;
        v.host_mut()?[7] = 0;
        v.sort()?;
        expected[7] = 0;
        expected.sort();
        assert_eq!(*v.host()?, expected);

        let mut own = v.to_device_vec()?;
        own.slice_mut(..1).copy_from(v.slice(20_000..))?;
        v.copy_from(&own)?;
        assert_eq!(
            (own.memory(), v.host()?[0], v.read(0)?),
            (Memory::Device, expected[20_000], expected[20_000])
        );
    }
    Ok(())
}

#[test]
fn a_vector_keeps_its_kind_and_a_warm_one_is_not_allocated() -> Result<()> {
    for (dev, memory) in devices().flat_map(|dev| KINDS.map(|memory| (dev.clone(), memory))) {
        let mut v = DeviceVec::with_capacity_in(&dev, 0, memory)?;
        assert!(v.host()?.is_empty());
        dev.range(0..300u32).collect_into_vec(&mut v)?;
        v.push(300)?;
        let tail = v.split_off(299)?.try_clone()?;
        v.shrink_to_fit()?;
        assert_eq!((v.memory(), tail.memory(), v.host()?[298]), (memory, memory, 298));
        assert_eq!(*tail.host()?, [299, 300]);

        drop(v);
        let warm = dev.counters().driver_allocations;
        dev.upload_in(&[0u32; 299], memory)?;
        // The CPU's pool is shared with the other tests.
        assert!(dev.counters().driver_allocations == warm || crate::devices::is_host(&dev));
    }
    Ok(())
}

#[test]
fn the_host_waits_for_writers_and_readers_on_other_streams() -> Result<()> {
    for (dev, memory) in gpus().flat_map(|dev| KINDS.map(|memory| (dev.clone(), memory))) {
        let (side, rounds) = (dev.with_new_stream()?, if is_real_gpu(&dev) { 1 << 21 } else { 8u32 });
        let stir = |mut v: DeviceSliceMut<u32>| {
            v.iter_mut().for_each(op!(|n| for _ in 0..rounds {
                *n = n.rotate_left(7).wrapping_mul(0x9e37_79b1);
            }))
        };
        let stirred = (0..rounds).fold(1u32, |n, _| n.rotate_left(7).wrapping_mul(0x9e37_79b1));

        let mut v = dev.upload_in(&[1], memory)?;
        stir(v.on_mut(&side)?)?;
        assert_eq!(*v.host()?, [stirred]);

        let mut copy = side.upload(&[1])?;
        stir(copy.as_mut_slice())?;
        copy.copy_from(&v)?;
        let waits = dev.counters().waits;
        assert_eq!(v.host()?[0], stirred);
        // The simulator waits to make its copy.
        assert!(dev.counters().waits == waits || !is_real_gpu(&dev), "a reader holds up another reader");
        v.host_mut()?[0] = 0;
        assert_eq!(copy.to_vec()?, [stirred]);
    }
    Ok(())
}

#[test]
fn the_host_is_refused_poisoned_items_and_a_gpus_own_memory() -> Result<()> {
    for dev in devices() {
        let mut v = dev.upload_in(&[4, 0], Memory::Pinned)?;
        let outcome = v.iter_mut().for_each(op!(|n| *n = 12 / *n)).and_then(|()| v.host().map(drop));
        assert!(matches!(outcome, Err(Error::Fault(_))));
        assert!(matches!(v.host_mut().map(drop), Err(Error::Poisoned(_))));
    }
    for dev in gpus() {
        assert!(
            matches!(dev.upload(&[1])?.host(), Err(Error::Unsupported(text)) if text.contains("Memory::Pinned"))
        );
        let refused = DeviceVec::<u8>::with_capacity_in(&dev, 1 << 50, Memory::Managed).map(drop);
        assert_eq!(refused, Err(Error::OutOfMemory { bytes: 1 << 50 }));
    }
    Ok(())
}
