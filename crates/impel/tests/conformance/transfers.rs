//! Uploads and downloads, at the sizes where staging changes its ways.

use std::sync::Barrier;
use std::thread;

use impel::prelude::*;
use impel::{Error, Memory, Result};

use crate::devices::{devices, gpus, is_real_gpu};
use crate::faults::{invert, with_zero_at};

/// Few items of this make a long transfer, and their ends fall anywhere in its chunks.
type Row = [u128; 61];

/// Rows that differ from each other and from those of other seeds, and fill a little over `bytes`.
pub fn rows(bytes: usize, seed: u128) -> Vec<Row> {
    Vec::from_iter(
        (0..=bytes / size_of::<Row>()).map(|i| [(i as u128 + 1) * 0x0123_4567_89ab_cdef_0123 + seed; _]),
    )
}

fn round_trip(dev: &Device, bytes: usize, seed: u128) -> Result<()> {
    let items = rows(bytes, seed);
    assert!(dev.upload(&items)?.to_vec()? == items, "{bytes} bytes");
    Ok(())
}

#[test]
fn unaligned_bytes_arrive_whole_and_spare_their_neighbours() -> Result<()> {
    let bytes = (0..251).collect::<Vec<u8>>().repeat(4_400);
    for dev in devices() {
        for len in [0, 1, 4096, 256 << 10, (256 << 10) + 1, 1_100_003] {
            let mut v = dev.upload(&vec![255u8; len + 8])?;
            v.slice_mut(3..3 + len).copy_from_slice(&bytes[5..5 + len])?;
            assert!(v.to_vec()? == [&[255; 3], &bytes[5..5 + len], &[255; 5]].concat(), "{len} bytes up");
            let mut back = vec![254; len + 2];
            v.slice(3..3 + len).copy_to_slice(&mut back[1..=len])?;
            assert!(back == [&[254], &bytes[5..5 + len], &[254]].concat(), "{len} bytes down");
        }
    }
    Ok(())
}

#[test]
fn a_transfer_longer_than_its_buffers_goes_round_them() -> Result<()> {
    gpus().try_for_each(|dev| round_trip(&dev, if is_real_gpu(&dev) { 300 << 20 } else { 37 << 20 }, 0))
}

#[test]
fn an_upload_does_not_wait_and_is_done_with_its_source() -> Result<()> {
    for dev in gpus() {
        let mut source = dev.upload_in(&[0u64; 5000], Memory::Pinned)?;
        let (side, mut uploaded) = (dev.with_new_stream()?, Vec::new());
        for round in 0..150 {
            source.host_mut()?.fill(round);
            uploaded.push(side.upload(&source.host()?)?);
        }
        // A real GPU's buffers are shared with the other tests, which may hold them all.
        assert!(side.counters().waits == 0 || is_real_gpu(&dev));
        for (round, v) in (0..).zip(uploaded) {
            assert_eq!(v.to_vec()?, [round; 5000]);
        }
    }
    Ok(())
}

#[test]
fn more_threads_than_buffers_transfer_at_once() {
    const THREADS: usize = 40;
    for dev in gpus() {
        let (start, bytes) = (Barrier::new(THREADS), if is_real_gpu(&dev) { 40 << 20 } else { 300 << 10 });
        thread::scope(|scope| {
            for seed in 0..THREADS as u128 {
                let (dev, start) =
                    (if seed % 4 == 0 { dev.clone() } else { dev.with_new_stream().unwrap() }, &start);
                scope.spawn(move || {
                    start.wait();
                    round_trip(&dev, bytes, seed).unwrap();
                });
            }
        });
    }
}

#[test]
fn a_transfer_needs_no_other_thread_of_its_pool() {
    for dev in gpus() {
        for threads in [1, 2, 3] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let end = Barrier::new(threads);
            pool.broadcast(|context| {
                let outcome = (context.index() == 0).then(|| round_trip(&dev, 5 << 20, 1));
                end.wait();
                outcome.transpose().unwrap();
            });
        }
    }
}

#[test]
fn a_long_download_is_refused_for_poison_and_a_long_upload_clears_it() -> Result<()> {
    for dev in devices() {
        let (divisors, items) = (with_zero_at(&dev, 0), vec![7; 300_000]);
        let mut v = dev.upload(&items)?;
        let written = divisors.iter().map(invert()).write_to(v.slice_mut(..divisors.len()));
        assert!(matches!(written.and_then(|()| v.to_vec()), Err(Error::Fault(_))));
        v.slice_mut(1..).copy_from_slice(&items[1..])?;
        let mut back = vec![9; items.len()];
        assert!(matches!(v.copy_to_slice(&mut back), Err(Error::Poisoned(_))));
        assert!(back == vec![9; items.len()]);
        v.copy_from_slice(&items)?;
        assert!(v.to_vec()? == items);
    }
    Ok(())
}
