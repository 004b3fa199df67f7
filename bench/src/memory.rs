//! The family of transfers between the host and the device.

use impel::Memory;
use impel::prelude::*;

use crate::harness::{Case, Drawn, Entry, Outcome};

pub const CASES: [Entry; 6] = [
    ("upload u32", upload),
    ("upload u32 to a new vector", upload_to_new),
    ("download u32", download),
    ("download u32 to a new vector", download_to_new),
    ("upload u32 pinned", |case| transfer(case, Memory::Pinned, Memory::Device)),
    ("download u32 pinned", |case| transfer(case, Memory::Device, Memory::Pinned)),
];

fn upload(case: &Case) -> Outcome {
    let from = Vec::from_iter(u32::on_host(case.n, 1));
    let mut to = DeviceVec::from_elem(case.dev, 0, case.n)?;
    case.time(|| to.copy_from_slice(&from))?;
    verify(case, to.as_slice())
}

fn upload_to_new(case: &Case) -> Outcome {
    let (from, mut to) = (Vec::from_iter(u32::on_host(case.n, 1)), DeviceVec::new(case.dev));
    case.time(|| case.dev.upload(&from).map(|new| to = new))?;
    verify(case, to.as_slice())
}

fn download(case: &Case) -> Outcome {
    let (from, mut to) = (u32::on_device(case.dev, case.n, 1)?, vec![1; case.n]);
    case.time(|| from.copy_to_slice(&mut to))?;
    verify(case, Device::cpu().upload(&to)?.as_slice())
}

fn download_to_new(case: &Case) -> Outcome {
    let (from, mut to) = (u32::on_device(case.dev, case.n, 1)?, Vec::new());
    let free = |to: &mut Vec<u32>| {
        *to = Vec::new();
        Ok(())
    };
    case.time_in_place(&mut to, free, |to| from.to_vec().map(|new| *to = new))?;
    verify(case, Device::cpu().upload(&to)?.as_slice())
}

fn transfer(case: &Case, from: Memory, to: Memory) -> Outcome {
    let (mut from, mut to) = (
        DeviceVec::with_capacity_in(case.dev, case.n, from)?,
        DeviceVec::with_capacity_in(case.dev, case.n, to)?,
    );
    from.extend_from_device_slice(u32::on_device(case.dev, case.n, 1)?)?;
    to.resize(case.n, 0)?;
    case.time(|| to.copy_from(&from))?;
    verify(case, to.as_slice())
}

fn verify(case: &Case, output: DeviceSlice<u32>) -> Outcome {
    case.digest(output)?;
    case.check(output, u32::on_host(case.n, 1))
}
