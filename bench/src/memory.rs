//! The family of transfers between pinned memory and the device.

use impel::Memory;
use impel::prelude::*;

use crate::harness::{Case, Drawn, Entry, Outcome};

pub const CASES: [Entry; 2] = [
    ("upload u32 pinned", |case| transfer(case, Memory::Pinned, Memory::Device)),
    ("download u32 pinned", |case| transfer(case, Memory::Device, Memory::Pinned)),
];

fn transfer(case: &Case, from: Memory, to: Memory) -> Outcome {
    let (mut from, mut to) = (
        DeviceVec::with_capacity_in(case.dev, case.n, from)?,
        DeviceVec::with_capacity_in(case.dev, case.n, to)?,
    );
    from.extend_from_device_slice(u32::on_device(case.dev, case.n, 1)?)?;
    to.resize(case.n, 0)?;
    case.time(|| to.copy_from(&from))?;
    case.digest(to.as_slice())?;
    case.check(to.as_slice(), u32::on_host(case.n, 1))
}
