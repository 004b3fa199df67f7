//! Points in a stream's work, which the host, other streams and async tasks can wait for.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use impel_driver as raw;

use super::graph::check_may_wait;
use super::hardware::convert;
use super::stream::Milestone;
use crate::{Device, Error, Result, lock};

/// The end of the work that a stream had been given when [`Device::event`] was called.
///
/// It is also a [`Future`], on any runtime, whose output is that of [`wait`](Self::wait). While it is pending, a
/// thread sleeps in the driver on its behalf. Dropping it cancels no work.
///
/// ```
/// # use impel::prelude::*;
/// async fn sorted(dev: &Device, items: &[i32]) -> impel::Result<Vec<i32>> {
///     let mut v = dev.upload(items)?;
///     v.sort()?;
///     dev.event()?.await?;
///     v.to_vec()
/// }
///
/// assert_eq!(pollster::block_on(sorted(&Device::best()?, &[2, 1]))?, [1, 2]);
/// # Ok::<(), impel::Error>(())
/// ```
#[doc(alias("cudaEvent_t", "device_event", "device_future"))]
#[must_use = "an event does nothing unless it is waited for"]
pub struct Event {
    device: Device,
    mark: Mark,
    /// The stream's last ticket and last run.
    ticket: u64,
    serial: u64,
    watch: Option<Arc<Mutex<Watch>>>,
}

enum Mark {
    Native(Arc<raw::Event>),
    /// On the CPU and the simulator, work is complete when its call returns.
    Passed(Instant),
}

/// What a task shares with the thread that waits for it.
enum Watch {
    Waiting(Waker),
    Ended(Result<()>),
}

#[impel_macros::profiled]
impl Device {
    /// Marks the end of the work that is on this handle's stream so far. It does not wait.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let start = dev.event()?;
    /// let squares = dev.range(0..1000).map(op!(|n| n * n)).collect()?;
    /// let end = dev.event()?;
    /// println!("{:?}", end.duration_since(&start)?);
    /// assert!(end.is_done()?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("cudaEventRecord", "record_event"))]
    pub fn event(&self) -> Result<Event> {
        let mut event = Event {
            device: self.clone(),
            mark: Mark::Passed(Instant::now()),
            ticket: 0,
            serial: 0,
            watch: None,
        };
        let Some(stream) = &self.placement().stream else { return Ok(event) };
        check_may_wait(stream)?;
        (event.ticket, event.serial) = (stream.timeline.latest(), stream.ledger.latest());
        if let Some(queue) = stream.timeline.queue.native() {
            let native = raw::Event::timed(queue.gpu()).map_err(convert)?;
            native.record(queue).map_err(convert)?;
            event.mark = Mark::Native(Arc::new(native));
        }
        Ok(event)
    }

    /// Holds later work on this handle's stream back until `event`. Vectors are ordered without this, so it is for
    /// memory that is reached through raw pointers, and for scheduling.
    ///
    /// The host does not wait, unless the event is of a real GPU and this device is not one of the same vendor.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (side, event) = (dev.with_new_stream()?, dev.event()?);
    /// side.follow(&event)?;
    /// side.sync()?;
    /// assert!(event.is_done()?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("cudaStreamWaitEvent", "after", "wait_event"))]
    pub fn follow(&self, event: &Event) -> Result<()> {
        let stream = self.placement().stream.as_ref();
        stream.map_or(Ok(()), |stream| check_may_wait(stream))?;
        let Mark::Native(native) = &event.mark else { return Ok(()) };
        match stream.and_then(|stream| stream.timeline.queue.native()) {
            Some(queue) if queue.gpu().vendor() == native.gpu().vendor() => {
                queue.wait_for(native).map_err(convert)
            }
            _ => event.block(),
        }
    }
}

#[impel_macros::profiled]
impl Event {
    /// Waits for the work before the event, asleep. Like [`Device::sync`], it returns the first fault of the stream's
    /// work up to then that no call has returned yet.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let outcome = dev.range(0..2).for_each(op!(|n| assert!(n < 1))).and_then(|()| dev.event()?.wait());
    /// assert!(matches!(outcome, Err(impel::Error::Fault(_))));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "cudaEventSynchronize")]
    pub fn wait(&self) -> Result<()> {
        self.block()?;
        self.reach()
    }

    /// Whether the work before the event has run. It neither waits nor reports a fault.
    ///
    /// ```
    /// let event = impel::Device::best()?.event()?;
    /// event.wait()?;
    /// assert!(event.is_done()?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "cudaEventQuery")]
    pub fn is_done(&self) -> Result<bool> {
        let is_done = match &self.mark {
            Mark::Native(native) => native.is_done().map_err(convert)?,
            Mark::Passed(_) => true,
        };
        if is_done {
            self.pass();
        }
        Ok(is_done)
    }

    /// The time that the device took from `earlier` to this event, or zero if that came later. It waits for both, and
    /// reports no fault.
    ///
    /// ```
    /// let dev = impel::Device::best()?;
    /// let (first, second) = (dev.event()?, dev.event()?);
    /// assert!(first.duration_since(&second)?.is_zero());
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("cudaEventElapsedTime", "elapsed"))]
    pub fn duration_since(&self, earlier: &Event) -> Result<Duration> {
        self.device.check_same(&earlier.device)?;
        earlier.block()?;
        self.block()?;
        match (&self.mark, &earlier.mark) {
            (Mark::Native(end), Mark::Native(start)) => end.duration_since(start).map_err(convert),
            (Mark::Passed(end), Mark::Passed(start)) => Ok(end.duration_since(*start)),
            _ => unreachable!("a device has one kind of event"),
        }
    }

    fn block(&self) -> Result<()> {
        if let Mark::Native(native) = &self.mark {
            self.device.placement().tally.waits.increment();
            native.synchronize().map_err(convert)?;
        }
        self.pass();
        Ok(())
    }

    /// The event has passed, so the host can use what came before it with no wait for the stream's later work.
    fn pass(&self) {
        self.device.placement().stream.iter().for_each(|stream| stream.pass(&self.milestone()));
    }

    /// The same, with any new fault.
    fn reach(&self) -> Result<()> {
        self.device.placement().stream.as_ref().map_or(Ok(()), |stream| stream.reach(self.milestone()))
    }

    fn milestone(&self) -> Milestone {
        Milestone { ticket: self.ticket, serial: self.serial, run: None }
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        if let Some(watch) = &self.watch {
            match &mut *lock(watch) {
                Watch::Ended(outcome) => outcome.clone()?,
                Watch::Waiting(waker) => {
                    waker.clone_from(context.waker());
                    return Poll::Pending;
                }
            }
        } else if let Mark::Native(native) = &self.mark
            && !self.is_done()?
        {
            self.watch = Some(watch(native.clone(), context.waker().clone())?);
            return Poll::Pending;
        }
        Poll::Ready(self.reach())
    }
}

/// A callback on the stream would need no thread. But it would hold up later work, would never come after a crash,
/// and could not safely run a waker that calls the driver.
fn watch(event: Arc<raw::Event>, waker: Waker) -> Result<Arc<Mutex<Watch>>> {
    let watch = Arc::new(Mutex::new(Watch::Waiting(waker)));
    let shared = Arc::downgrade(&watch);
    let wait = move || {
        let ended = Watch::Ended(event.synchronize().map_err(convert));
        if let Some(Watch::Waiting(waker)) =
            shared.upgrade().map(|watch| std::mem::replace(&mut *lock(&watch), ended))
        {
            waker.wake();
        }
    };
    let spawned = thread::Builder::new().name("impel-event".into()).spawn(wait);
    spawned.map_err(|error| Error::Unsupported(format!("one more thread, to await an event: {error}")))?;
    Ok(watch)
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").field("device", &self.device).finish_non_exhaustive()
    }
}
