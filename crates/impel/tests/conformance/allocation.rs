//! The pool, the user's own allocator, and running out of memory.

use std::sync::Arc;

use impel::{Device, DeviceVec, Error, Result};

use crate::allocators::Watched;
use crate::devices::{devices, is_host};

#[test]
fn repeated_work_asks_the_driver_for_nothing() {
    for dev in devices() {
        let items = vec![7u8; 77_777];
        let work = || dev.upload(&items)?.rotate_left(5);
        work().unwrap();
        let warm = dev.counters().driver_allocations;
        (0..100).try_for_each(|_| work()).unwrap();
        // The CPU has no streams to keep other tests from taking a block now and then.
        let allowed = if is_host(&dev) { 20 } else { 0 };
        assert!(dev.counters().driver_allocations - warm <= allowed);
    }
}

#[test]
fn vectors_and_scratch_come_from_the_user_s_allocator_and_go_back_to_it() {
    for dev in devices() {
        let allocator = Arc::new(Watched::default());
        let dev = dev.with_allocator(allocator.clone()).with_new_stream().unwrap();
        let mut v = dev.upload(&[1u32, 2, 3]).unwrap();
        assert_eq!((allocator.requests(), allocator.bytes_in_use()), (1, 12));
        // The CPU rotates in place.
        let requests = if is_host(&dev) { 1 } else { 2 };
        v.rotate_left(1).unwrap();
        assert_eq!((allocator.requests(), allocator.bytes_in_use()), (requests, 12));
        drop((v, dev.upload::<u32>(&[]).unwrap(), dev.upload(&[(); 5]).unwrap()));
        assert_eq!((allocator.requests(), allocator.bytes_in_use()), (requests, 0));
    }
}

#[test]
fn an_impossible_request_is_an_error_between_two_that_work() {
    for dev in devices() {
        let mut v = dev.upload(&[1u64, 2]).unwrap();
        let out_of_memory = |bytes| Err(Error::OutOfMemory { bytes });
        assert_eq!(v.reserve((1 << 57) - 2), out_of_memory(1 << 60));
        assert_eq!(v.reserve(1 << 62), out_of_memory(usize::MAX));
        assert_eq!(v.reserve(usize::MAX), out_of_memory(usize::MAX));
        v.push(3).unwrap();
        assert_eq!(v.to_vec().unwrap(), [1, 2, 3]);
    }
}

#[test]
fn each_allocation_refused_in_turn_leaves_the_vector_intact() {
    type Edit = fn(&mut DeviceVec<u8>) -> Result<()>;
    let edits: [Edit; 5] = [
        |v| v.insert(1, 9),
        |v| v.remove(0).map(drop),
        |v| v.split_off(1).map(drop),
        |v| v.rotate_left(2),
        |v| v.extend_from_slice(&[9; 10]),
    ];
    for dev in devices() {
        for (number, edit) in edits.into_iter().enumerate() {
            let mut errors = 0;
            for granted in 0..3 {
                let allocator = Arc::new(Watched::default());
                let mut v = dev.with_allocator(allocator.clone()).upload(&[1, 2, 3]).unwrap();
                allocator.refuse_after(granted);
                if let Err(error) = edit(&mut v) {
                    assert!(matches!(error, Error::OutOfMemory { .. }), "{error}");
                    assert_eq!(v.to_vec().unwrap(), [1, 2, 3], "edit {number}");
                    errors += 1;
                }
                drop(v);
                assert_eq!(allocator.bytes_in_use(), 0, "edit {number}");
            }
            // The CPU moves a vector's items in place.
            assert!(errors > 0 || is_host(&dev) && [0, 1, 3].contains(&number), "edit {number}");
        }
    }
}

#[test]
fn handles_count_apart_and_clones_together() {
    let dev = Device::simulator();
    let (clone, other) = (dev.clone(), dev.with_allocator(impel::Pool));
    assert_eq!(clone.upload(&[1]).unwrap().read(0), Ok(1));
    assert_eq!((dev.counters().driver_allocations, dev.counters().waits), (1, 1));
    assert_eq!(other.counters(), impel::Counters::default());
}
