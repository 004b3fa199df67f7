//! Copies from one device to another.

use impel::prelude::*;
use impel::{Error, Memory, Result};

use crate::devices::{devices, is_host};
use crate::faults::{invert, with_zero_at};
use crate::transfers::rows;

/// Each device, to and from the CPU and a simulated GPU of each vendor.
fn pairs() -> impl Iterator<Item = (Device, Device)> {
    let others = ["cpu", "sim:sm_90", "sim:gfx942"].map(|name| name.parse::<Device>().unwrap());
    devices()
        .flat_map(move |dev| others.clone().map(|other| [(dev.clone(), other.clone()), (other, dev.clone())]))
        .flatten()
}

#[test]
fn a_copy_reaches_any_device_and_knows_where_it_is() -> Result<()> {
    for (here, there) in pairs() {
        for memory in [Memory::Device, Memory::Pinned] {
            let source = here.upload_in(&[(1u8, 10u32), (2, 20), (3, 30)], memory)?;
            let mut copy = source.to_device(&there)?;
            copy.slice_mut(..1).copy_from_device(source.slice(2..))?;
            assert_eq!(
                copy.copy_from_device(source.slice(1..)),
                Err(Error::LengthMismatch { left: 3, right: 2 })
            );
            assert_eq!(source.slice(..0).to_device(&there)?.len(), 0);
            drop(source);
            assert_eq!(copy.device().name(), there.name());
            assert_eq!(copy.to_vec()?, [(3, 30), (2, 20), (3, 30)], "from {here} to {there}");
        }
        assert_eq!(here.upload(&[(); 5])?.to_device(&there)?.len(), 5);
    }
    Ok(())
}

#[test]
fn two_gpus_of_one_vendor_exchange_without_a_wait() -> Result<()> {
    let (first, second) = (Device::simulator(), Device::simulator());
    let mut there = first.upload(&[3u32, 1, 2])?.to_device(&second)?;
    there.rotate_left(1)?;
    let back = there.to_device(&first)?;
    assert_eq!((first.counters().waits, second.counters().waits), (0, 0));
    drop((there, second));
    assert_eq!(back.to_vec()?, [1, 2, 3]);
    Ok(())
}

#[test]
fn a_long_copy_between_vendors_passes_in_parts() -> Result<()> {
    let items = rows(33 << 20, 0);
    let copy = Device::simulator().upload(&items)?.to_device(&"sim:gfx942".parse()?)?;
    assert!(copy.to_vec()? == items);
    Ok(())
}

#[test]
fn poison_crosses_with_a_copy_and_a_whole_copy_clears_it() -> Result<()> {
    for (here, there) in pairs() {
        let divisors = with_zero_at(&here, 0);
        let (mut source, mut copy) = (here.upload(&[5; 4])?, there.upload(&[6; 4])?);
        let written = divisors.slice(..4).iter().map(invert()).write_to(&mut source);
        assert_eq!(written.is_err(), is_host(&here));
        // Peers start the copy before the host knows of the fault.
        assert!(copy.copy_from_device(&source).and_then(|()| copy.read(0)).is_err());
        assert!(matches!(copy.to_vec(), Err(Error::Poisoned(_))), "from {here} to {there}");
        assert!(matches!(here.sync(), Ok(()) | Err(Error::Fault(_))));

        copy.slice_mut(1..).copy_from_device(divisors.slice(1..4))?;
        assert!(matches!(copy.to_vec(), Err(Error::Poisoned(_))));
        copy.copy_from_device(divisors.slice(..4))?;
        assert_eq!(copy.to_vec()?, [0, 1, 1, 1]);
    }
    Ok(())
}

#[test]
fn the_list_of_gpus_starts_with_the_default_one() {
    let first = Device::gpus().flatten().next();
    assert_eq!(first.as_ref().map(Device::name), Device::gpu().ok().as_ref().map(Device::name));
    assert!(first.is_none_or(|gpu| gpu.ordinal() == Some(0)));
}
