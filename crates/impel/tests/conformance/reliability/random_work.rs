//! Threads that run random jobs on shared vectors and streams, and hold each result against plain code.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{iter, thread};

use impel::prelude::*;
use impel::random::Philox;
use impel::{Memory, Result};

use super::jobs::JOBS;

const STREAMS: usize = 4;
const VECTORS_PER_THREAD: usize = 3;
/// How often a run reports its progress.
const REPORTS: u32 = 10;

pub struct Load {
    pub threads: usize,
    /// The most items of a vector.
    pub longest: usize,
    pub duration: Duration,
    pub seed: u64,
}

/// A vector, and what it must hold.
struct Twins {
    on_device: DeviceVec<u32>,
    expected: Vec<u32>,
}

impl Load {
    /// Says how many jobs ran, and now and then tells `report` how many have so far. It panics on a wrong result, and
    /// if the pools, which must serve nobody else, are left with more in use.
    pub fn run(&self, dev: &Device, mut report: impl FnMut(u64)) -> Result<u64> {
        let in_use =
            || [Memory::Device, Memory::Pinned, Memory::Managed].map(|m| dev.pool_in(m).statistics().in_use);
        let (before, steps, mut random) = (in_use(), AtomicU64::new(0), Philox::new(self.seed));
        let streams =
            iter::repeat_with(|| dev.with_new_stream()).take(STREAMS).collect::<Result<Vec<_>>>()?;
        let vectors = iter::repeat_with(|| self.draw(&streams, &mut random).map(Mutex::new));
        let vectors = vectors.take(VECTORS_PER_THREAD * self.threads).collect::<Result<Vec<_>>>()?;
        let start = Instant::now();
        let work = |number| {
            let mut random = Philox::new(self.seed).stream(number);
            loop {
                let twins = &mut pick(&vectors, &mut random).lock().expect("another thread has failed");
                self.step(twins, &streams, &mut random)?;
                steps.fetch_add(1, Relaxed);
                if start.elapsed() > self.duration {
                    return Ok(());
                }
            }
        };
        thread::scope(|scope| {
            let threads = Vec::from_iter((1..=self.threads as u64).map(|n| scope.spawn(move || work(n))));
            for number in 1..=REPORTS {
                thread::sleep((self.duration * number / REPORTS).saturating_sub(start.elapsed()));
                report(steps.load(Relaxed));
                if threads.iter().all(|thread| thread.is_finished()) {
                    break;
                }
            }
            threads.into_iter().try_for_each(|thread| -> Result<()> { thread.join().unwrap() })
        })?;
        vectors.into_iter().try_for_each(|twins| twins.into_inner().unwrap().check(&streams[0]))?;
        drop(streams);
        assert_eq!(in_use(), before, "the pools have lost memory");
        Ok(steps.into_inner())
    }

    /// Short vectors are as common as long ones.
    fn draw(&self, streams: &[Device], random: &mut Philox) -> Result<Twins> {
        let most = self.longest >> below(self.longest.max(1).ilog2() as usize + 1, random);
        let (len, mask) = (below(most + 1, random), *pick(&[u32::MAX, u32::MAX, 0xff, 0xc000_0003], random));
        let expected = Vec::from_iter((0..len).map(|_| random.next_u64() as u32 & mask));
        Ok(Twins { on_device: pick(streams, random).upload(&expected)?, expected })
    }

    /// Most steps do not wait, so a vector's jobs queue up on several streams before it is looked at or dropped.
    fn step(&self, twins: &mut Twins, streams: &[Device], random: &mut Philox) -> Result<()> {
        let (job, stream, len) = (pick(JOBS, random), pick(streams, random), twins.expected.len());
        let start = usize::from(len > 0 && below(4, random) == 0);
        let found = (job.run)(twins.on_device.on_mut(stream)?.try_into_slice(start..)?)?;
        assert!(
            found == (job.serial)(&mut twins.expected[start..]),
            "{} of {start}..{len} is wrong",
            job.name
        );
        match below(1000, random) {
            0 => _ = stream.pool().trim(),
            1..100 => *twins = self.draw(streams, random)?,
            100..350 => twins.check(pick(streams, random))?,
            _ => {}
        }
        Ok(())
    }
}

impl Twins {
    fn check(&self, stream: &Device) -> Result<()> {
        let len = self.expected.len();
        assert!(self.on_device.on(stream)?.to_vec()? == self.expected, "a vector of {len} items is wrong");
        Ok(())
    }
}

fn below(end: usize, random: &mut Philox) -> usize {
    random.uniform_u64(0..end as u64) as usize
}

fn pick<'a, T>(items: &'a [T], random: &mut Philox) -> &'a T {
    &items[below(items.len(), random)]
}
