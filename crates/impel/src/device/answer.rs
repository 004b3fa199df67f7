//! Small results that a kernel writes straight into host memory.

use std::mem;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::Gpu;
use super::driver::Mapped;
use super::stream::Milestone;
use crate::{Error, Result, lock};

/// The size of the largest answer.
pub(crate) const MAX_ANSWER_BYTES: usize = 16384;

/// Spinning saves the few microseconds of a stream wait, which do not matter to longer work.
const SPIN_LIMIT: Duration = Duration::from_millis(1);
const SPINS_PER_CLOCK_READING: u32 = 64;

/// Room for an answer, followed by its flag.
pub(super) struct Mailbox {
    memory: Box<dyn Mapped>,
    /// The flag's value for the current answer. A late kernel of an abandoned answer stores an older one.
    ready: AtomicU32,
    /// Set as the batch ends.
    pub(super) milestone: Mutex<Milestone>,
}

/// Where the last launch of a batch leaves a result. Wait for it after `submit` has returned.
pub(crate) struct Answer<'a> {
    gpu: Gpu<'a>,
    pub(super) mailbox: Arc<Mailbox>,
    bytes: usize,
}

impl<'a> Answer<'a> {
    pub(super) fn new(gpu: Gpu<'a>, bytes: usize) -> Result<Self> {
        if bytes > MAX_ANSWER_BYTES {
            return Err(Error::Unsupported(format!("a result of {bytes} bytes, over {MAX_ANSWER_BYTES}")));
        }
        let idle = lock(&gpu.stream.idle_mailboxes).pop();
        let mailbox = match idle {
            Some(mailbox) => mailbox,
            None => {
                gpu.tally().driver_allocations.increment();
                let memory = gpu.stream.context.driver.mapped(MAX_ANSWER_BYTES + size_of::<u32>())?;
                Arc::new(Mailbox { memory, ready: AtomicU32::new(0), milestone: Mutex::default() })
            }
        };
        mailbox.ready.store(mailbox.ready.load(Relaxed) % u32::MAX + 1, Relaxed);
        Ok(Self { gpu, mailbox, bytes })
    }

    /// The device address of the bytes, which is aligned to 256.
    pub(crate) fn address(&self) -> u64 {
        self.mailbox.memory.address()
    }

    /// The device address of the `u32` flag.
    pub(crate) fn flag_address(&self) -> u64 {
        self.address() + MAX_ANSWER_BYTES as u64
    }

    /// What the kernel stores in the flag, with a release at system scope, once the bytes are written and all
    /// its faults are reported. It is never 0.
    pub(crate) fn flag_value(&self) -> u32 {
        self.mailbox.ready.load(Relaxed)
    }

    /// Waits for the flag, and gives the bytes or the fault.
    pub(crate) fn wait(self) -> Result<Vec<u8>> {
        if self.spin() {
            self.gpu.tally().waits.increment();
            self.gpu.stream.reach(self.take_milestone())?;
        } else {
            self.gpu.stream.wait(self.take_milestone().run, self.gpu.tally())?;
            assert!(self.is_ready(), "a kernel ended with neither an answer nor a fault");
        }
        Ok(self.contents())
    }

    /// Waits for the whole stream instead, so that the kernel need not store the flag.
    pub(crate) fn wait_for_stream(self) -> Result<Vec<u8>> {
        self.gpu.stream.wait(self.take_milestone().run, self.gpu.tally())?;
        Ok(self.contents())
    }

    fn take_milestone(&self) -> Milestone {
        mem::take(&mut lock(&self.mailbox.milestone))
    }

    fn spin(&self) -> bool {
        let start = Instant::now();
        loop {
            for _ in 0..SPINS_PER_CLOCK_READING {
                if self.is_ready() {
                    return true;
                }
                std::hint::spin_loop();
            }
            if start.elapsed() > SPIN_LIMIT {
                return false;
            }
        }
    }

    fn is_ready(&self) -> bool {
        // SAFETY: the flag is an aligned word of the mailbox.
        unsafe { self.mailbox.memory.acquire(MAX_ANSWER_BYTES) == self.flag_value() }
    }

    fn contents(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.bytes];
        // SAFETY: the answer fits the mailbox, and its kernel has finished writing it.
        unsafe { self.mailbox.memory.read(0, &mut bytes) };
        bytes
    }
}

impl Drop for Answer<'_> {
    fn drop(&mut self) {
        lock(&self.gpu.stream.idle_mailboxes).push(self.mailbox.clone());
    }
}
