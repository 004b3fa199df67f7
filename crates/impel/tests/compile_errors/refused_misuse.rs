//! Each function has a twin of the same name in `accepted/misuse.rs`.

use impel::Result;
use impel::prelude::*;

fn use_after_free(v: DeviceVec<u32>) -> Result<u32> {
    let chain = v.iter();
    drop(v);
    chain.sum()
}

fn capture_after_free(v: DeviceVec<u32>, dev: &Device) -> Result<u32> {
    let item = op!(|i: usize| v[i]);
    drop(v);
    dev.range(0..3).map(item).sum()
}

fn slice_across_growth(mut v: DeviceVec<u32>) -> Result<u32> {
    let tail = v.slice(1..);
    v.push(4)?;
    tail.iter().sum()
}

fn one_output_twice(mut v: DeviceVec<u32>, dev: &Device) -> Result<()> {
    dev.repeat((1, 2), 3).write_to((&mut v, &mut v))
}

fn overlapping_outputs(mut v: DeviceVec<u32>) -> Result<()> {
    (v.slice_mut(..2), v.slice_mut(1..)).sort()
}

fn output_is_input(mut v: DeviceVec<u32>) -> Result<()> {
    v.iter().rev().write_to(&mut v)
}

fn output_is_captured(mut v: DeviceVec<u32>) -> Result<()> {
    v.iter_mut().for_each(op!(|n| *n += v[0]))
}

fn slice_outlives_vector(dev: &Device) -> Result<DeviceSlice<'_, u32>> {
    let v = dev.upload(&[1, 2, 3])?;
    Ok(v.slice(1..))
}

fn host_view_outlives_vector(v: DeviceVec<u32>) -> Result<u32> {
    let items = v.host()?;
    drop(v);
    Ok(items[0])
}

fn slice_outlives_stream(v: DeviceVec<u32>) -> Result<u32> {
    let side = v.device().with_new_stream()?;
    let there = v.on(&side)?;
    drop(side);
    there.iter().sum()
}

fn main() {}
