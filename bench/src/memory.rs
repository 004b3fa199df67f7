//! The family of transfers between the host and the device.

use std::time::{Duration, Instant};

use impel::Memory;
use impel::prelude::*;

use crate::harness::{Case, Drawn, Entry, Outcome};

pub const CASES: [Entry; 7] = [
    ("upload u32", |case| upload(case, true)),
    ("upload u32 until the call returns", |case| upload(case, false)),
    ("upload u32 to a new vector", upload_to_new),
    ("download u32", download),
    ("download u32 to a new vector", download_to_new),
    ("upload u32 pinned", |case| pinned(case, true)),
    ("download u32 pinned", |case| pinned(case, false)),
];

const CANDIDATE_ITEMS: usize = 1 << 26;
const MOST_CANDIDATES: usize = 16;
const TRIALS: usize = 4;

fn upload(case: &Case, is_waited_for: bool) -> Outcome {
    let from = Vec::from_iter(u32::on_host(case.n, 1));
    let mut to = DeviceVec::from_elem(case.dev, 0, case.n)?;
    let wait = || if is_waited_for { case.dev.sync() } else { Ok(()) };
    case.time_value(|| to.copy_from_slice(&from).and_then(|()| wait()))?;
    verify(case, to.as_slice())
}

fn upload_to_new(case: &Case) -> Outcome {
    let (from, mut to) = (Vec::from_iter(u32::on_host(case.n, 1)), DeviceVec::new(case.dev));
    case.time(|| case.dev.upload(&from).map(|new| to = new))?;
    verify(case, to.as_slice())
}

fn download(case: &Case) -> Outcome {
    let (from, mut to) = (u32::on_device(case.dev, case.n, 1)?, vec![1; case.n]);
    case.time_value(|| from.copy_to_slice(&mut to))?;
    verify(case, Device::cpu().upload(&to)?.as_slice())
}

fn download_to_new(case: &Case) -> Outcome {
    let (from, mut to) = (u32::on_device(case.dev, case.n, 1)?, Vec::new());
    let free = |to: &mut Vec<u32>| {
        *to = Vec::new();
        Ok(())
    };
    case.sample(&mut to, free, |to| from.to_vec().map(|new| *to = new))?;
    verify(case, Device::cpu().upload(&to)?.as_slice())
}

/// Where in the host a pinned block happens to lie changes its speed by a tenth, so each side uses its best of several.
fn pinned(case: &Case, is_upload: bool) -> Outcome {
    let mut on_device = u32::on_device(case.dev, case.n, 1)?;
    let mut blocks = Vec::new();
    for _ in 0..(CANDIDATE_ITEMS / case.n).clamp(1, MOST_CANDIDATES) {
        let mut block = DeviceVec::with_capacity_in(case.dev, case.n, Memory::Pinned)?;
        block.extend_from_device_slice(&on_device)?;
        let mut least = Duration::MAX;
        for _ in 0..TRIALS {
            let start = Instant::now();
            on_device.copy_from(&block).and_then(|()| case.dev.sync())?;
            least = least.min(start.elapsed());
        }
        blocks.push((least, block));
    }
    let (_, mut block) = blocks.into_iter().min_by_key(|block| block.0).expect("there is one at least");
    let (from, to) = if is_upload { (&block, &mut on_device) } else { (&on_device, &mut block) };
    to.fill(0)?;
    case.time(|| to.copy_from(from))?;
    verify(case, to.as_slice())
}

fn verify(case: &Case, output: DeviceSlice<u32>) -> Outcome {
    case.digest(output)?;
    case.check(output, u32::on_host(case.n, 1))
}
