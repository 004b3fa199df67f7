//! Events, and the order of work that is really late.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Wake, Waker};
use std::thread;

use impel::prelude::*;
use impel::{Error, Event, Memory, Result};

use crate::child::rerun_alone;
use crate::devices::{devices, gpus, is_real_gpu};

/// Keeps a real GPU's stream busy for a tenth of a second or more.
pub fn dawdle(dev: &Device, state: &mut DeviceVec<u32>) -> Result<()> {
    let steps = if is_real_gpu(dev) { 40_000_000 } else { 4 };
    state.on_mut(dev)?.iter_mut().for_each(op!(|n| {
        let mut bits = *n;
        for _ in 0..steps {
            bits = bits.wrapping_mul(bits) ^ 0x9e37_79b9;
        }
        *n = bits;
    }))
}

/// The real GPUs, in a process where no other test makes the driver wait. The calling test runs again there.
pub fn real_gpus_alone() -> impl Iterator<Item = Device> {
    let is_alone = gpus().any(|dev| is_real_gpu(&dev)) && rerun_alone(&[]).is_none();
    gpus().filter(move |dev| is_alone && is_real_gpu(dev))
}

#[test]
fn an_event_reports_the_faults_before_it_and_no_later_ones() -> Result<()> {
    for dev in gpus() {
        let (mut data, before) = (crate::graphs::division(&dev)?, dev.event()?);
        data[0].fill(0)?;
        crate::graphs::divide(&mut data)?;
        let after = dev.event()?;
        assert_eq!(pollster::block_on(before), Ok(()));
        assert!(
            matches!(pollster::block_on(after), Err(Error::Fault(fault)) if fault.cause.contains("zero"))
        );
        assert_eq!(dev.event()?.wait(), Ok(()));
    }
    Ok(())
}

#[test]
fn an_event_that_is_seen_to_be_done_spares_the_host_a_wait_and_keeps_its_fault() -> Result<()> {
    for dev in gpus() {
        let (mut data, mut reply) = (crate::graphs::division(&dev)?, dev.upload_in(&[0; 2], Memory::Pinned)?);
        let mut waits_to_read_after = |finish: fn(&Event) -> Result<()>| -> Result<u64> {
            crate::graphs::divide(&mut data)?;
            reply.copy_from(&data[2])?;
            finish(&dev.event()?)?;
            let before = dev.counters().waits;
            assert_eq!(*reply.host()?, [3, 2]);
            Ok(dev.counters().waits - before)
        };
        assert_eq!(waits_to_read_after(poll_until_done)?, waits_to_read_after(Event::wait)?);

        data[0].fill(0)?;
        crate::graphs::divide(&mut data)?;
        poll_until_done(&dev.event()?)?;
        assert!(matches!(dev.sync(), Err(Error::Fault(_))));
    }
    Ok(())
}

fn poll_until_done(event: &Event) -> Result<()> {
    while !event.is_done()? {
        thread::yield_now();
    }
    Ok(())
}

#[test]
fn events_time_the_work_between_them_and_any_device_can_follow_one() -> Result<()> {
    for dev in devices() {
        let (mut state, start) = (dev.upload(&[1])?, dev.event()?);
        dawdle(&dev, &mut state)?;
        let end = dev.event()?;
        Device::cpu().follow(&end)?;
        assert!(start.is_done()? && end.is_done()?);
        assert!(!end.duration_since(&start)?.is_zero() && start.duration_since(&end)?.is_zero());
        let elsewhere = Device::simulator().event()?;
        assert!(matches!(end.duration_since(&elsewhere), Err(Error::DeviceMismatch { .. })));
    }
    Ok(())
}

#[test]
fn a_pending_event_wakes_its_latest_task_once() -> Result<()> {
    struct Task(AtomicUsize, thread::Thread);

    impl Wake for Task {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, SeqCst);
            self.1.unpark();
        }
    }

    for dev in real_gpus_alone() {
        let mut state = dev.upload(&[1])?;
        dawdle(&dev, &mut state)?;
        let (mut event, tasks) =
            (pin!(dev.event()?), [(); 2].map(|()| Arc::new(Task(0.into(), thread::current()))));
        let mut poll =
            |task: &Arc<Task>| event.as_mut().poll(&mut Context::from_waker(&Waker::from(task.clone())));
        assert!(tasks.iter().all(|task| poll(task).is_pending()));
        while tasks[1].0.load(SeqCst) == 0 {
            thread::park();
        }
        assert_eq!(poll(&tasks[1]), Ok(()).into());
        assert_eq!(tasks.map(|task| task.0.load(SeqCst)), [0, 1]);
    }
    Ok(())
}

#[test]
fn a_busy_stream_holds_back_only_what_depends_on_it() -> Result<()> {
    for dev in real_gpus_alone() {
        let [free, reader, writer, follower] = [(); 4].map(|()| dev.with_new_stream().unwrap());
        let (mut state, mut ones) = (dev.upload(&[1])?, free.upload(&[1u32; 1000])?);
        let [mut written, mut read, mut copy, dropped] = [1u32, 2, 0, 3].map(|n| dev.upload(&[n]).unwrap());
        let mut scan = || ones.inclusive_scan_in_place(op!(|a, b| a ^ b)).and_then(|()| free.sync());
        scan()?;
        let (mut seen, mut last, nine) = (reader.upload(&[0])?, reader.upload(&[0])?, writer.upload(&[9])?);
        let late = reader.upload(&[4u32])?;
        dev.sync()?;

        dawdle(&dev, &mut state)?;
        written.copy_from(&dropped)?;
        copy.copy_from(&read)?;
        last.on_mut(&dev)?.copy_from(&late)?;
        let busy = dev.event()?;
        scan()?;
        seen.copy_from(&written)?;
        read.on_mut(&writer)?.copy_from(&nine)?;
        let address = late.as_device_ptr();
        drop(late);
        let heir = nine.on(&reader)?.to_device_vec()?;
        follower.follow(&busy)?;
        assert!(heir.as_device_ptr() == address && !busy.is_done()?);

        follower.sync()?;
        assert!(busy.is_done()?);
        assert_eq!([seen, copy, read, last].map(|v| v.read(0).unwrap()), [3, 2, 9, 4]);
    }
    Ok(())
}

#[test]
fn what_others_put_on_a_stream_counts_as_writing_its_vectors() -> Result<()> {
    for dev in real_gpus_alone() {
        let (side, mut state) = (dev.with_new_stream()?, dev.upload(&[1])?);
        let theirs = crate::captures::stream_of(&dev);
        for raw in [theirs.as_raw(), std::ptr::null_mut()] {
            // SAFETY: both streams outlive the handle and its vector. The fills are within that, and end before it.
            let (shared, stream) =
                unsafe { (dev.with_raw_stream(raw)?, impel_driver::Stream::from_raw(theirs.gpu(), raw)) };
            let v = shared.upload_in(&[0u8], Memory::Pinned)?;
            for value in [1, 2] {
                dawdle(&shared, &mut state)?;
                // SAFETY: as above.
                unsafe { stream.fill(v.as_device_ptr().address(), value, 1) }.unwrap();
                assert_eq!(if value == 1 { v.host()?[0] } else { v.on(&side)?.read(0)? }, value);
            }
            assert_eq!(shared.raw_stream(), Some(raw));
        }
        // SAFETY: as above.
        dawdle(&unsafe { dev.with_raw_stream(theirs.as_raw()) }?, &mut state)?;
        let end = impel_driver::Event::new(theirs.gpu()).unwrap();
        end.record(&theirs).unwrap();
        assert_eq!(end.is_done(), Ok(false), "dropping the handle does not wait");
        state.read(0)?;
        assert_eq!(end.is_done(), Ok(true));
    }
    // SAFETY: null is a stream of every GPU.
    let on_cpu = unsafe { Device::cpu().with_raw_stream(std::ptr::null_mut()) };
    assert!(matches!(on_cpu, Err(Error::Unsupported(_))));
    Ok(())
}
