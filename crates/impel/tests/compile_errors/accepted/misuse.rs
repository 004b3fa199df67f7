//! The twins of `refused_misuse.rs`.

use impel::prelude::*;
use impel::{Memory, Result};

fn use_after_free(v: DeviceVec<u32>) -> Result<u32> {
    let total = v.iter().sum();
    drop(v);
    total
}

fn capture_after_free(v: DeviceVec<u32>, dev: &Device) -> Result<u32> {
    let item = op!(|i: usize| v[i]);
    let total = dev.range(0..3).map(item).sum();
    drop(v);
    total
}

fn slice_across_growth(mut v: DeviceVec<u32>) -> Result<u32> {
    v.push(4)?;
    v.slice(1..).iter().sum()
}

fn one_output_twice(mut v: DeviceVec<u32>, dev: &Device) -> Result<u32> {
    let mut other = v.try_clone()?;
    dev.repeat((1, 2), 3).write_to((&mut v, &mut other))?;
    v.iter().dot(&other)
}

fn overlapping_outputs(mut v: DeviceVec<u32>) -> Result<u32> {
    v.slice_mut(1..).split_at_mut(1).sort()?;
    v.read(1)
}

fn output_is_input(mut v: DeviceVec<u32>) -> Result<u32> {
    v.try_clone()?.iter().rev().write_to(&mut v)?;
    v.read(0)
}

fn output_is_captured(mut v: DeviceVec<u32>) -> Result<u32> {
    let (first, mut rest) = v.split_at_mut(1);
    let first = first.as_slice();
    rest.iter_mut().for_each(op!(|n| *n += first[0]))?;
    v.read(2)
}

fn slice_outlives_vector(v: &DeviceVec<u32>) -> DeviceSlice<'_, u32> {
    v.slice(1..)
}

fn host_view_outlives_vector(v: DeviceVec<u32>) -> Result<u32> {
    let first = v.host()?[0];
    drop(v);
    Ok(first)
}

fn slice_outlives_stream(v: DeviceVec<u32>) -> Result<u32> {
    let side = v.device().with_new_stream()?;
    let total = v.on(&side)?.iter().sum();
    drop(side);
    total
}

pub fn run(dev: &Device) -> Result<()> {
    let v = || dev.upload_in(&[1, 2, 3], Memory::Pinned);
    assert_eq!(
        [use_after_free(v()?)?, capture_after_free(v()?, dev)?, slice_across_growth(v()?)?],
        [6, 6, 9]
    );
    assert_eq!([one_output_twice(v()?, dev)?, overlapping_outputs(v()?)?], [6, 2]);
    assert_eq!([output_is_input(v()?)?, output_is_captured(v()?)?], [3, 4]);
    assert_eq!(slice_outlives_vector(&v()?).read(0)?, 2);
    assert_eq!([host_view_outlives_vector(v()?)?, slice_outlives_stream(v()?)?], [1, 6]);
    Ok(())
}
