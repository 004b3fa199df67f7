//! The atomic updates that are more than one instruction, and those of floats.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

use impel::Result;
use impel::prelude::*;

use crate::devices::devices;

#[test]
fn exchanges_and_updates_lose_nothing() -> Result<()> {
    macro_rules! of {
        ($($ty:ty),*) => {$(
            for dev in devices() {
                let mut cells = dev.upload::<$ty>(&[0, 0, 0, 0, 1, 5])?;
                let atomics = cells.as_atomic();
                let successes = dev.range::<$ty>(1..201).map(op!(|v| {
                    let mut seen = atomics[1].load(Relaxed);
                    while let Err(now) = atomics[1].compare_exchange_weak(seen, seen + v, Release, Acquire) {
                        seen = now;
                    }
                    atomics[3].update(AcqRel, Acquire, |old| old + 2);
                    atomics[4].fetch_nand(!0, Relaxed);
                    let is_first = atomics[0].compare_exchange(0, 9, SeqCst, Relaxed) == Ok(0);
                    let was_below = atomics[2].try_update(Relaxed, Relaxed, |old| (old < 50).then_some(old + 1));
                    let refusal = atomics[5].fetch_update(SeqCst, SeqCst, |_| None);
                    1000 * u32::from(is_first) + u32::from(was_below.is_ok()) + u32::from(refusal != Err(5))
                }));
                assert_eq!(successes.sum()?, 1050);
                assert_eq!(cells.to_vec()?, [9, 20100, 50, 400, 1, 5]);
            }
        )*};
    }
    of!(u32, i64);
    Ok(())
}

#[test]
fn floats_are_updated_and_keep_their_subnormals() -> Result<()> {
    macro_rules! of {
        ($($ty:ty),*) => {$(
            for dev in devices() {
                let tiny = <$ty>::from_bits(1);
                let mut cells = dev.upload(&[0.0, 0.0, <$ty>::NAN, -1.0, 0.0, tiny, 1.0, -0.0, 0.0])?;
                let atomics = cells.as_atomic();
                dev.range(0..200u32).for_each(op!(|i| {
                    let v = i as $ty;
                    atomics[0].fetch_add(v, Relaxed);
                    atomics[1].fetch_sub(0.25, AcqRel);
                    atomics[2].fetch_min(v - 7.0, Relaxed);
                    atomics[3].fetch_max(if i == 3 { <$ty>::NAN } else { v }, SeqCst);
                    atomics[4].fetch_add(tiny, Relaxed);
                    atomics[5].fetch_add(0.0, Relaxed);
                    _ = atomics[6].fetch_update(Relaxed, Relaxed, |old| (old < 1000.0).then_some(old * 2.0));
                    if i == 5 && atomics[7].compare_exchange(0.0, 1.0, Relaxed, Relaxed).is_err() {
                        atomics[8].store(atomics[7].swap(2.5, Relaxed) + atomics[7].load(Relaxed), Relaxed);
                    }
                }))?;
                assert_eq!(cells.to_vec()?, [19900.0, -50.0, -7.0, 199.0, 200.0 * tiny, tiny, 1024.0, 2.5, 2.5]);
            }
        )*};
    }
    of!(f32, f64);
    Ok(())
}
