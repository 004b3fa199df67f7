//! Buffers borrowed from cudarc, and vectors lent to it. These need an NVIDIA GPU.

use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaStream};
use impel::Error;
use impel::prelude::*;

use crate::devices::devices;
use crate::faults::invert;

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Long enough that work which is not ordered overlaps.
const LEN: usize = 1 << 23;

/// A buffer's stream and the one that next uses it: the default alone, where cudarc tracks nothing, and then two others.
fn on_each_gpu(test: impl Fn(&Device, &Arc<CudaStream>, &Arc<CudaStream>) -> Outcome) -> Outcome {
    for dev in devices().filter(|dev| dev.name().starts_with("cuda")) {
        let context = CudaContext::new(dev.ordinal().unwrap())?;
        test(&dev, &context.default_stream(), &context.default_stream())?;
        test(&dev, &context.new_stream()?, &context.new_stream()?)?;
    }
    Ok(())
}

#[test]
fn work_on_a_borrowed_buffer_comes_between_cudarc_s_with_no_wait() -> Outcome {
    let descending = Vec::from_iter((0..LEN as u32).rev());
    on_each_gpu(|dev, home, other| {
        let (source, mut buffer) = (home.clone_htod(&descending)?, home.alloc_zeros::<u32>(LEN)?);
        for _ in 0..3 {
            for _ in 0..50 {
                other.memset_zeros(&mut buffer)?;
            }
            other.memcpy_dtod(&source, &mut buffer)?;
            let waits = dev.counters().waits;
            dev.borrow_cudarc_mut(&mut buffer, |mut items| items.sort())?;
            assert_eq!(dev.counters().waits, waits);
            assert!(other.clone_dtoh(&other.clone_dtod(&buffer)?)?.into_iter().eq(0..LEN as u32));
        }
        assert_eq!(dev.borrow_cudarc(&buffer.slice(5..8), |items| items.to_vec())?, [5, 6, 7]);
        assert_eq!(dev.borrow_cudarc(&home.null::<u32>()?, |items| items.to_vec())?, []);
        Ok(())
    })
}

#[test]
fn cudarc_s_work_on_a_lent_vector_comes_between_ours() -> Outcome {
    on_each_gpu(|dev, home, other| {
        let mut v = dev.upload(&Vec::from_iter(0..LEN as u32))?;
        (0..50).try_for_each(|_| v.rotate_left(1))?;
        let copy = v.as_slice().lend_to_cudarc(home, |view| other.clone_dtod(&view))??;
        v.slice_mut(1..).lend_to_cudarc(home, |mut view| {
            (0..50).try_for_each(|_| other.memcpy_dtod(&copy.slice(1..), &mut view))?;
            other.memset_zeros(&mut view)
        })??;
        assert_eq!(v.iter().sum()?, 50);
        assert!(other.clone_dtoh(&copy)?.into_iter().eq((50..LEN as u32).chain(0..50)));
        Ok(())
    })
}

#[test]
fn a_fault_is_returned_by_the_borrow_and_poison_is_not_lent() -> Outcome {
    on_each_gpu(|dev, home, _| {
        let (divisors, mut buffer) = (dev.upload(&[1, 0])?, home.clone_htod(&[7, 7])?);
        let outcome =
            dev.borrow_cudarc_mut(&mut buffer, |items| divisors.iter().map(invert()).write_to(items));
        assert!(matches!(outcome, Err(Error::Fault(_))), "{outcome:?}");
        let poisoned = divisors.iter().map(invert()).collect()?;
        assert!(matches!(poisoned.as_slice().lend_to_cudarc(home, |_| unreachable!()), Err(Error::Fault(_))));
        Ok(dev.sync()?)
    })
}

#[test]
fn another_device_refuses_a_buffer_and_a_stream() -> Outcome {
    on_each_gpu(|_, home, _| {
        for other in [Device::cpu(), Device::simulator()] {
            let borrowed = other.borrow_cudarc(&home.clone_htod(&[1u8])?, |_| Ok(()));
            let lent = other.upload(&[1u8])?.as_slice().lend_to_cudarc(home, |_| ());
            assert!(
                [borrowed, lent].iter().all(|outcome| matches!(outcome, Err(Error::DeviceMismatch { .. })))
            );
        }
        Ok(())
    })
}
