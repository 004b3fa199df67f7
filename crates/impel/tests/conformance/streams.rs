//! Data that moves between threads and streams.

use std::thread;

use impel::Result;
use impel::prelude::*;

use crate::devices::{devices, gpus};
use crate::inputs::{SEVERAL_TILES, items, word};
use crate::reference::assert_same;

#[test]
fn a_vector_moves_to_a_new_thread_and_is_dropped_there() {
    for dev in devices() {
        let v = dev.upload(&[1, 2, 3]).unwrap();
        drop(dev);
        assert_eq!(thread::spawn(move || v.to_vec()).join().unwrap().unwrap(), [1, 2, 3]);
    }
}

#[test]
fn threads_write_parts_of_one_vector_on_their_own_streams() {
    let items: Vec<u32> = (0..200_000).collect();
    for dev in devices() {
        let (source, mut v) = (dev.upload(&items).unwrap(), dev.upload(&vec![0; items.len()]).unwrap());
        let streams = [(); 2].map(|()| dev.with_new_stream().unwrap());
        let ((front, back), (head, tail)) = (v.split_at_mut(70_001), source.split_at(70_001));
        thread::scope(|scope| {
            for ((to, from), stream) in [(front, head), (back, tail)].into_iter().zip(&streams) {
                scope.spawn(move || to.on(stream).unwrap().copy_from(from).unwrap());
            }
        });
        assert!(v.to_vec().unwrap() == items);
    }
}

#[test]
fn a_relay_across_streams_keeps_its_data_and_never_waits() {
    let items: Vec<u32> = (0..1 << 18).collect();
    for dev in gpus() {
        let streams = [(); 3].map(|()| dev.with_new_stream().unwrap());
        let (mut baton, noise) = (dev.upload(&items).unwrap(), dev.upload(&vec![7; items.len()]).unwrap());
        for stream in streams.iter().cycle().take(30) {
            let next = baton.on(stream).unwrap().to_device_vec().unwrap();
            // The overwrite is on the stream before, and must wait for the copy.
            let mut old = std::mem::replace(&mut baton, next);
            old.copy_from(&noise).unwrap();
        }
        assert!(streams.iter().all(|stream| stream.counters().waits == 0));
        assert!(baton.to_vec().unwrap() == items);
    }
}

#[test]
fn a_captured_vector_is_ordered_and_freed_like_one_that_is_iterated() -> Result<()> {
    let input = items(SEVERAL_TILES, word);
    for dev in gpus() {
        let streams = [dev.with_new_stream()?, dev.with_new_stream()?, dev.with_new_stream()?];
        let mut baton = dev.upload(&input)?;
        for (lap, stream) in streams.iter().cycle().take(12).enumerate() {
            let turned =
                stream.range(0..SEVERAL_TILES).map(op!(|i| baton[(i + 1) % SEVERAL_TILES])).collect()?;
            // On the stream before, the old baton is either overwritten or freed for reuse.
            let mut old = std::mem::replace(&mut baton, turned);
            if lap % 2 == 0 {
                old.fill(0)?;
            } else {
                let owner = old.device().clone();
                drop(old);
                drop(DeviceVec::from_elem(&owner, 0u32, SEVERAL_TILES)?);
            }
        }
        assert!(streams.iter().all(|stream| stream.counters().waits == 0));
        assert_same(&baton.to_vec()?, &[&input[12..], &input[..12]].concat());
    }
    Ok(())
}
