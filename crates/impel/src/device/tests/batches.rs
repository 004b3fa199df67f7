//! The kernel cache, and the memory that a batch hands out.

use std::thread;

use super::kernel::{ask_for_half, halve, launch, odd, program};
use super::{gpu, gpus};
use crate::device::{Access, Batch};
use crate::{Device, Error, Result};

/// Halves the first word at the address that `input` gives, and returns the half.
fn half_of(device: &Device, input: impl FnOnce(&mut Batch<'_, '_>) -> Result<u64>) -> Result<u32> {
    let gpu = gpu(device);
    let answer = gpu.submit(&[], |batch| {
        let (input, answer) = (input(batch)?, batch.answer(4)?);
        launch(gpu, batch, input, answer.address(), Some(&answer))?;
        Ok(answer)
    })?;
    Ok(u32::from_le_bytes(answer.wait()?.try_into().unwrap()))
}

#[test]
fn a_key_is_built_once_and_a_source_is_compiled_once() {
    let dev = Device::simulator();
    let gpu = gpu(&dev);
    gpu.kernel(&[1], || Ok(program(gpu, "first"))).unwrap();
    gpu.kernel(&[1], || panic!("a hit builds nothing")).unwrap();
    gpu.kernel(&[1, 0], || Ok(program(gpu, "first"))).unwrap();
    gpu.kernel(&[2], || Ok(program(gpu, "second"))).unwrap();
    assert_eq!(dev.counters().compilations, 2);
}

#[test]
fn one_source_is_loaded_for_each_size_of_shared_memory() {
    let dev = Device::simulator();
    for (key, shared_bytes) in [(1, 16), (2, 32), (3, 16)] {
        let mut program = program(gpu(&dev), "roomy");
        program.kernel.shared_bytes = shared_bytes;
        gpu(&dev).kernel(&[key], || Ok(program)).unwrap();
    }
    assert_eq!(dev.counters().compilations, 2);
}

#[test]
fn a_kernel_that_needs_too_much_shared_memory_is_refused() {
    let dev = Device::simulator_of("gfx942", 0).unwrap();
    let mut program = program(gpu(&dev), "greedy");
    program.kernel.shared_bytes = (64 << 10) + 1;
    assert!(matches!(gpu(&dev).kernel(&[0], || Ok(program)), Err(Error::Unsupported(_))));
}

#[test]
fn a_warm_call_is_one_launch_and_one_wait_and_asks_the_driver_for_nothing() {
    for dev in gpus() {
        let call = || half_of(&dev, |batch| batch.upload(&10u32.to_le_bytes()));
        assert_eq!(call(), Ok(5));
        let mut expected = dev.counters();
        (expected.launches, expected.waits) = (expected.launches + 1, expected.waits + 1);
        assert_eq!((call(), dev.counters()), (Ok(5), expected));
    }
}

#[test]
fn the_areas_begin_zeroed_and_are_cleared_again_only_when_they_grow() {
    for dev in gpus() {
        let gpu = gpu(&dev);
        let write_tag = |batch: &mut Batch<'_, '_>| {
            let (input, area) = (batch.upload(&24u32.to_le_bytes())?, batch.tagged(1000)?);
            launch(gpu, batch, input, area, None)
        };
        assert_eq!(half_of(&dev, |batch| batch.tagged(1000)), Ok(0));
        gpu.submit(&[], write_tag).unwrap();
        assert_eq!(half_of(&dev, |batch| Ok(batch.zeroed(1000)? + 996)), Ok(0));
        assert_eq!(half_of(&dev, |batch| batch.tagged(4)), Ok(6));
        assert_eq!(half_of(&dev, |batch| batch.tagged(5000)), Ok(0));
    }
}

#[test]
fn a_batch_that_runs_out_of_memory_changes_nothing() {
    for dev in gpus() {
        let [three, mut bad, mut good] = [3, 0, 8].map(|value| dev.upload(&[value]).unwrap());
        halve(&mut bad, &three).unwrap();
        let uses = [bad.as_mut_slice().usage(Access::Overwrite), good.as_mut_slice().usage(Access::Update)];
        let result = gpu(&dev).submit(&uses, |batch| batch.scratch(1 << 50));
        assert_eq!(result, Err(Error::OutOfMemory { bytes: 1 << 50 }));
        assert_eq!(dev.sync(), Err(Error::Fault(odd(3))));
        assert_eq!((bad.read(0), good.read(0)), (Err(Error::Poisoned(odd(3))), Ok(8)));
    }
}

#[test]
fn threads_that_share_a_stream_each_get_their_own_answers() {
    for dev in gpus() {
        let numbers = dev.upload(&Vec::from_iter((0..200).map(|half| 2 * half))).unwrap();
        thread::scope(|scope| {
            for first in 0..4 {
                let numbers = &numbers;
                scope.spawn(move || {
                    for half in (first..200).step_by(4) {
                        let answer = ask_for_half(numbers.slice(half as usize..)).unwrap();
                        assert_eq!(answer.wait().unwrap(), u32::to_le_bytes(half));
                    }
                });
            }
        });
    }
}

#[test]
fn the_simulator_sees_the_bounds_and_the_blankness_of_pooled_scratch() {
    let dev = Device::simulator();
    let violation = |result: Result<u32>| result.unwrap_err().to_string();
    assert_eq!(half_of(&dev, |batch| batch.upload(&[0; 8])), Ok(0));
    assert!(violation(half_of(&dev, |batch| Ok(batch.upload(&[0; 4])? + 4))).contains("out of bounds"));
    assert!(violation(half_of(&dev, |batch| batch.scratch(8))).contains("never written"));
}
