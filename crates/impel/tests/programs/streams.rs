//! Programs that leave the host free while the device works.

use std::thread;

use impel::prelude::*;

use crate::on_every_device;

#[test]
fn async_reduce() {
    on_every_device(|dev| {
        let (v, mut total) = (dev.range(1..101).collect()?, dev.upload(&[0])?);

        // The total stays on the device, so nothing waits until it is read.
        let before = dev.counters().waits;
        v.iter().chunks(v.len()).sum().write_to(&mut total)?;
        assert_eq!(dev.counters().waits, before);
        assert_eq!(total.read(0)?, 5050);

        // Or another thread does the waiting, on a stream of its own.
        let side = dev.with_new_stream()?;
        assert_eq!(thread::scope(|scope| scope.spawn(|| v.on(&side)?.iter().sum()).join().unwrap())?, 5050);
        Ok(())
    });
}

#[test]
fn explicit_cuda_stream() {
    on_every_device(|dev| {
        let (mut v, side) = (dev.upload(&[0; 10])?, dev.with_new_stream()?);
        let before = dev.counters().launches;

        side.range(1..11).write_to(v.on_mut(&side)?)?;
        v.on_mut(&side)?.inclusive_scan_in_place(op!(|a, b| a + b))?;
        assert_eq!(v.on(&side)?.iter().sum()?, 220);
        assert_eq!(dev.counters().launches, before);

        // Its own stream follows whichever wrote it.
        assert_eq!(v.last()?, Some(55));
        Ok(())
    });
}
