//! Calls that are recorded once and replayed.

use std::fmt::Debug;
use std::sync::Arc;
use std::thread;

use impel::prelude::*;
use impel::{Error, Result};

use crate::allocators::Watched;
use crate::devices::{devices, gpus, is_real_gpu, is_simulated};
use crate::inputs::{SEVERAL_TILES, items, word};
use crate::reference::{assert_same, inclusive};

#[track_caller]
pub fn assert_refused<T: Debug>(outcome: Result<T>, reason: &str) {
    assert!(matches!(&outcome, Err(Error::Graph(why)) if why.contains(reason)), "{outcome:?}");
}

/// Takes scratch, a zeroed area, a tagged one, and a vector that it drops.
pub fn sort_and_scan(v: &mut DeviceVec<u32>) -> Result<DeviceVec<u32>> {
    let mut copy = v.try_clone()?;
    copy.sort()?;
    copy.iter().inclusive_scan(op!(|a, b| a ^ b)).collect()
}

pub fn sorted_and_scanned(mut items: Vec<u32>) -> Vec<u32> {
    items.sort();
    inclusive(items, |a, b| a ^ b).collect()
}

/// The divisors, and then the quotients of two steps that can each fault.
pub type Division = [DeviceVec<u32>; 3];

pub fn divide([divisors, first, second]: &mut Division) -> Result<()> {
    divisors.iter().map(op!(|n| 60 / n)).write_to(&mut *first)?;
    first.iter().map(op!(|n| divisors[n as usize / 30])).write_to(second)
}

pub fn division(dev: &Device) -> Result<Division> {
    Ok([dev.upload(&[2, 3])?, dev.upload(&[0; 2])?, dev.upload(&[0; 2])?])
}

#[test]
fn a_graph_keeps_its_memory_from_other_calls_and_gives_it_all_back() -> Result<()> {
    for dev in devices() {
        let allocator = Arc::new(Watched::default());
        let dev = dev.with_allocator(allocator.clone());
        let len = if is_real_gpu(&dev) { 500_001 } else { SEVERAL_TILES / 2 };
        let mut v = dev.upload(&vec![0; len])?;
        let mut graph = dev.record(&mut v, sort_and_scan)?;
        for lap in 1..3 {
            let input = Vec::from_iter(items(len, word).into_iter().map(|n| n / lap));
            v.copy_from_slice(&input)?;
            let bystanders = [dev.upload(&input)?, dev.upload(&input)?];
            assert_same(&graph.replay(&mut v)?.to_vec()?, &sorted_and_scanned(input.clone()));
            bystanders.iter().try_for_each(|v| v.to_vec().map(|found| assert_same(&found, &input)))?;
        }
        drop((graph, v));
        assert_eq!(allocator.bytes_in_use(), 0);
    }
    Ok(())
}

#[test]
fn a_replay_neither_waits_nor_allocates_and_is_ordered_with_other_streams() -> Result<()> {
    for dev in gpus() {
        let side = dev.with_new_stream()?;
        let len = if is_real_gpu(&dev) { 1 << 24 } else { 100 };
        let mut v = dev.upload(&vec![0u32; len])?;
        let mut graph = dev.record(&mut v, sort_and_scan)?;
        let (before, mut copies) = (dev.counters(), Vec::new());
        for lap in 1..5 {
            v.on_mut(&side)?.fill(lap)?;
            copies.push(graph.replay(&mut v)?.slice(len - 2..).on(&side)?.to_device_vec()?);
        }
        let after = dev.counters();
        assert_eq!((after.waits, after.driver_allocations), (before.waits, before.driver_allocations));
        assert_eq!(after.launches, before.launches + 4);
        for (lap, copy) in (1..).zip(copies) {
            assert_eq!(copy.to_vec()?, [lap, 0]);
        }
    }
    Ok(())
}

#[test]
fn each_replay_has_its_own_fault_and_poison() -> Result<()> {
    for dev in devices() {
        let mut data = division(&dev)?;
        let mut graph = dev.record(&mut data, divide)?;
        for (divisors, cause) in
            [([2, 0], "divide by zero"), ([1, 2], "the index is 2"), ([1, 2], "the index is 2")]
        {
            data[0].copy_from_slice(&divisors)?;
            let outcome = graph.replay(&mut data).and_then(|()| dev.sync());
            let is_it = |fault: &impel::Fault| fault.cause.contains(cause) && fault.file == file!();
            assert!(matches!(&outcome, Err(Error::Fault(fault)) if is_it(fault)), "{outcome:?}");
            assert!(data[1..].iter().any(|v| matches!(v.to_vec(), Err(Error::Poisoned(_)))));
            assert_eq!(data[0].to_vec()?, divisors);
        }
        data[0].copy_from_slice(&[2, 3])?;
        graph.replay(&mut data)?;
        assert_eq!(data[2].to_vec()?, [3, 2]);
    }
    Ok(())
}

#[test]
fn a_fault_leaves_no_earlier_result_readable_and_the_graph_usable() -> Result<()> {
    for dev in devices() {
        let mut data = (division(&dev)?, dev.upload(&[0u32; 2])?);
        let mut graph = dev.record(&mut data, |(division, copy)| {
            divide(division)?;
            division[2].iter().collect_into_vec(copy)?;
            copy.try_clone()
        })?;
        data.0[0].fill(0)?;
        assert!(matches!(graph.replay(&mut data).and_then(|_| dev.sync()), Err(Error::Fault(_))));
        assert!([&data.1, graph.output()].iter().all(|v| matches!(v.to_vec(), Err(Error::Poisoned(_)))));
        data.0[0].fill(2)?;
        assert_eq!(graph.replay(&mut data)?.to_vec()?, [2, 2]);

        let mut graph =
            dev.record(&mut data, |(division, copy)| division[2].iter().collect_into_vec(copy))?;
        data.0[0].copy_from_slice(&[1, 2])?;
        assert!(divide(&mut data.0).and(dev.sync()).is_err());
        assert!(matches!(graph.replay(&mut data), Err(Error::Poisoned(_))));
        data.0[2].fill(7)?;
        graph.replay(&mut data)?;
        assert_eq!(data.1.to_vec()?, [7, 7]);
    }
    Ok(())
}

#[test]
fn one_faulty_replay_among_more_than_the_ring_holds_spoils_only_its_own_results() -> Result<()> {
    for dev in gpus() {
        let mut data = division(&dev)?;
        let mut graph = dev.record(&mut data, divide)?;
        let (mut copies, waits) = (Vec::new(), dev.counters().waits);
        for lap in 0..2200 {
            if let 1499..=1501 = lap {
                data[0].fill(if lap == 1500 { 0 } else { 2 })?;
                copies.push(graph.replay(&mut data).cloned().and_then(|()| data[2].try_clone())?);
            }
            graph.replay(&mut data)?;
        }
        assert!(dev.counters().waits == waits || !is_simulated(&dev), "the simulator is never behind");
        assert!(matches!(dev.sync(), Err(Error::Fault(_))));
        assert_eq!(Vec::from_iter(copies.iter().map(|copy| copy.to_vec().is_ok())), [true, false, true]);
        assert_eq!(data[2].to_vec()?, [2, 2]);
    }
    Ok(())
}

#[test]
fn data_that_has_changed_its_shape_is_refused() -> Result<()> {
    for dev in devices() {
        let mut pair = [dev.upload(&[1u32, 2])?, dev.upload(&[3, 4])?];
        let mut graph = dev.record(&mut pair, |[to, from]| to.copy_from(&*from))?;
        pair.swap(0, 1);
        assert_refused(graph.replay(&mut pair), "resized or replaced");
        pair.swap(0, 1);
        graph.replay(&mut pair)?;
        pair[1].truncate(1);
        assert_refused(graph.replay(&mut pair), "resized or replaced");
        assert_refused(dev.record(&mut pair, |[to, from]| to.append(from)), "by the recorded calls");
        assert_eq!(pair[0].to_vec()?, [3, 4, 3]);
    }
    Ok(())
}

fn copy_on_another_thread(v: &mut DeviceVec<u32>) -> Result<DeviceVec<u32>> {
    thread::scope(|scope| scope.spawn(|| v.try_clone()).join().unwrap())
}

#[test]
fn what_a_gpu_cannot_replay_is_refused_and_leaves_everything_usable() -> Result<()> {
    for dev in gpus() {
        let (side, other, mut v) = (dev.with_new_stream()?, dev.upload(&[5u32, 6])?, dev.upload(&[2u32, 1])?);
        // SAFETY: the vector outlives the view, and is never written.
        let raw = unsafe { DeviceSlice::from_raw_parts(&dev, other.as_device_ptr(), 2) };
        type Call<'a> = &'a (dyn Fn(&mut DeviceVec<u32>) -> Result<()> + Sync);
        let cases: [(Call<'_>, _); 11] = [
            (&|v| v.iter().sum().map(drop), "has to wait"),
            (&|v| v.to_vec().map(drop), "has to wait"),
            (&|v| v.copy_from_slice(&[8, 9]), "has to wait"),
            (&|_| dev.sync(), "has to wait"),
            (&|_| dev.event().map(drop), "has to wait"),
            (&|v| v.on_mut(&side)?.fill(7), "another stream"),
            (&|v| dev.record(v, |v| v.fill(7)).map(drop), "inside another"),
            (&|_| other.try_clone().map(drop), "add it to the data"),
            (&|v| thread::scope(|scope| scope.spawn(|| v.sort()).join().unwrap()), "another thread"),
            (&|v| copy_on_another_thread(v)?.try_clone().map(drop), "another thread"),
            (&|v| v.copy_from(raw), "raw memory"),
        ];
        for (call, reason) in cases {
            v.copy_from_slice(&[2, 1])?;
            assert_refused(dev.record(&mut v, |v| v.sort().and_then(|()| call(v))), reason);
            assert_eq!(v.to_vec()?, [1, 2]);
        }
        let kept = std::sync::OnceLock::new();
        let shared = dev.record(&mut v, |v| v.try_clone().map(|copy| kept.get_or_init(|| copy)));
        assert_refused(shared, "shared reference");
        assert_refused(dev.record(&mut v, copy_on_another_thread), "another thread");

        let mut on_cpu = Device::cpu().upload(&[1u32])?;
        assert!(matches!(dev.record(&mut on_cpu, |_| Ok(())), Err(Error::DeviceMismatch { .. })));
        assert!(matches!(dev.record(&mut (), |()| on_cpu.try_clone()), Err(Error::DeviceMismatch { .. })));
    }
    Ok(())
}

#[test]
fn a_recording_that_runs_out_of_memory_loses_none() -> Result<()> {
    for dev in gpus() {
        let allocator = Arc::new(Watched::default());
        let dev = dev.with_allocator(allocator.clone());
        let mut data = division(&dev)?;
        let (in_use, calls) =
            (allocator.bytes_in_use(), |data: &mut Division| divide(data).and(sort_and_scan(&mut data[2])));
        for granted in 0.. {
            allocator.refuse_after(granted);
            match dev.record(&mut data, calls) {
                Ok(graph) => {
                    assert!(granted >= 3 && graph.output().to_vec()? == [2, 1]);
                    break;
                }
                Err(error) => assert!(matches!(error, Error::OutOfMemory { .. }), "{error}"),
            }
            assert_eq!(allocator.bytes_in_use(), in_use);
        }
    }
    Ok(())
}

/// Its captures are too large for a launch's arguments.
pub fn look_up_in_large_tables(v: &mut DeviceVec<u32>) -> Result<()> {
    let (low, high) = ([1u32; 600], [2u32; 600]);
    v.iter_mut().for_each(op!(|n| *n += low[*n as usize % 600] + high[*n as usize % 600]))
}

#[test]
fn large_captures_are_kept_with_the_graph() -> Result<()> {
    for dev in devices() {
        let mut v = dev.upload(&[0u32])?;
        let mut graph = dev.record(&mut v, look_up_in_large_tables)?;
        let _bystander = dev.upload(&[9u32; 1204])?;
        graph.replay(&mut v)?;
        assert_eq!(v.to_vec()?, [6]);
    }
    Ok(())
}
