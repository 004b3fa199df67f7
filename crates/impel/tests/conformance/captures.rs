//! Calls inside another library's capture of a stream, which only a real GPU has.

use std::sync::Arc;
use std::thread;

use impel::prelude::*;
use impel::{Error, Result};
use impel_driver::{CaptureMode, Gpu, Graph, PinnedMemory, Stream, Vendor};

use crate::allocators::Watched;
use crate::events::{dawdle, real_gpus_alone};
use crate::graphs::{
    assert_refused, divide, division, look_up_in_large_tables, sort_and_scan, sorted_and_scanned,
};
use crate::inputs::{items, word};
use crate::reference::assert_same;

/// A stream that the library knows nothing of.
pub fn stream_of(dev: &Device) -> Stream {
    let (kind, rest) = dev.name().split_once(':').unwrap();
    let vendor = if kind == "cuda" { Vendor::Nvidia } else { Vendor::Amd };
    Stream::new(&Gpu::open(vendor, rest.split(' ').next().unwrap().parse().unwrap()).unwrap()).unwrap()
}

fn capture(stream: &Stream, mode: CaptureMode, calls: impl FnOnce() -> Result<()>) -> Result<Graph> {
    Graph::capture_on(stream, mode, calls).expect("the capture is not spoilt")
}

fn launch(graph: &Graph, stream: &Stream) {
    // SAFETY: the library keeps the memory for as long as the graph, and orders its calls after the stream's work.
    unsafe { graph.launch(stream) }.unwrap();
}

fn in_mode(mode: CaptureMode) -> Result<()> {
    for dev in real_gpus_alone() {
        let (allocator, stream) = (Arc::new(Watched::default()), stream_of(&dev));
        // The first capture compiles its kernels and fills the pool, and the second is warm.
        for len in [500_001; 2] {
            // SAFETY: the stream outlives the handle and its vectors.
            let shared = unsafe { dev.with_raw_stream(stream.as_raw()) }?.with_allocator(allocator.clone());
            let (mut v, mut counter, mut output) =
                (shared.upload(&vec![0; len])?, shared.upload(&[0])?, None);
            let graph = capture(&stream, mode, || {
                look_up_in_large_tables(&mut counter)?;
                sort_and_scan(&mut v).map(|scanned| output = Some(scanned))
            })?;
            for lap in 1..4 {
                let input = Vec::from_iter(items(len, word).into_iter().map(|n| n / lap));
                v.copy_from_slice(&input)?;
                let bystanders = [shared.upload(&input)?, shared.upload(&input)?];
                launch(&graph, &stream);
                assert_same(
                    &output.as_ref().unwrap().on(&dev)?.to_vec()?,
                    &sorted_and_scanned(input.clone()),
                );
                bystanders.iter().try_for_each(|v| v.to_vec().map(|found| assert_same(&found, &input)))?;
                assert_eq!(counter.to_vec()?, [3 * lap]);
            }
            let in_use = allocator.bytes_in_use();
            drop((v, counter, output, shared));
            assert_eq!(allocator.bytes_in_use(), in_use, "the graph still uses the vectors");
            drop(graph);
            // The driver lets go on a thread of its own.
            while allocator.bytes_in_use() > 0 {
                thread::yield_now();
                dev.sync()?;
            }
        }
    }
    Ok(())
}

#[test]
fn cold_and_warm_calls_are_captured_in_the_global_mode() -> Result<()> {
    in_mode(CaptureMode::Global)
}

#[test]
fn cold_and_warm_calls_are_captured_in_the_thread_local_mode() -> Result<()> {
    in_mode(CaptureMode::ThreadLocal)
}

#[test]
fn cold_and_warm_calls_are_captured_in_the_relaxed_mode() -> Result<()> {
    in_mode(CaptureMode::Relaxed)
}

#[test]
fn a_capture_survives_refusals_late_inputs_brief_handles_and_work_on_other_streams() -> Result<()> {
    for dev in real_gpus_alone() {
        let (stream, mut state, mut v) = (stream_of(&dev), dev.upload(&[1])?, dev.upload(&[0u32; 3])?);
        dawdle(&dev, &mut state)?;
        v.fill(1)?;
        let graph = capture(&stream, CaptureMode::Global, || {
            // SAFETY: the stream outlives the handle.
            let shared = unsafe { dev.with_raw_stream(stream.as_raw()) }?;
            v.on_mut(&shared)?.inclusive_scan_in_place(op!(|a, b| a + b))?;
            assert_refused(v.on(&shared)?.iter().sum(), "has to wait");
            assert_refused(v.on(&shared)?.to_vec(), "has to wait");
            assert_refused(shared.sync(), "has to wait");
            assert_refused(shared.record(&mut (), |()| Ok(())), "inside another");
            assert_refused(v.to_vec(), "is being captured");
            // It makes a stream, allocates, transfers, waits, and gives its memory back to the driver.
            assert_eq!(dev.with_new_stream()?.upload(&vec![1u32; 1 << 20])?.iter().sum()?, 1 << 20);
            Ok(())
        })?;
        launch(&graph, &stream);
        stream.synchronize().unwrap();
        assert_eq!(v.to_vec()?, [1, 2, 3]);
    }
    Ok(())
}

#[test]
fn a_fault_in_any_launch_of_the_callers_graph_is_reported() -> Result<()> {
    for dev in real_gpus_alone() {
        // SAFETY: the handle outlives this view of its stream.
        let stream = unsafe { Stream::from_raw(stream_of(&dev).gpu(), dev.raw_stream().unwrap()) };
        let mut data = division(&dev)?;
        let graph = capture(&stream, CaptureMode::Global, || divide(&mut data))?;
        for (divisors, cause) in [([2, 0], "divide by zero"), ([1, 2], "the index is 2")] {
            data[0].copy_from_slice(&[2, 3])?;
            data[2].fill(0)?;
            launch(&graph, &stream);
            assert_eq!(data[2].to_vec()?, [3, 2]);

            data[0].copy_from_slice(&divisors)?;
            launch(&graph, &stream);
            assert!(matches!(data[2].to_vec(), Err(Error::Fault(fault)) if fault.cause.contains(cause)));
            assert!(matches!(data[2].to_vec(), Err(Error::Poisoned(_))));
        }
    }
    Ok(())
}

/// The pool counts on that, since a wait of its own for the whole GPU would spoil a capture.
#[test]
fn the_driver_frees_memory_only_after_earlier_work_even_during_a_capture() -> Result<()> {
    for dev in real_gpus_alone() {
        let (stream, mut state) = (stream_of(&dev), dev.upload(&[1])?);
        for (is_pinned, is_in_capture) in [(false, false), (true, false), (false, true), (true, true)] {
            let gpu = stream.gpu();
            let block = if is_pinned {
                Err(PinnedMemory::new(gpu, 1 << 22).unwrap())
            } else {
                Ok(gpu.allocate(1 << 22).unwrap())
            };
            dawdle(&dev, &mut state)?;
            let busy = dev.event()?;
            let free = || {
                // SAFETY: nothing uses the block.
                drop(block.map(|address| unsafe { gpu.free(address) }.unwrap()));
                busy.is_done()
                    .map(|is_done| assert!(is_done, "pinned: {is_pinned}, in a capture: {is_in_capture}"))
            };
            if is_in_capture { capture(&stream, CaptureMode::Global, free).map(drop) } else { free() }?;
        }
    }
    Ok(())
}
