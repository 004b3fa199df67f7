//! Which streams wait for which. Results cannot show that on the simulator, whose work is never late.

use super::gpu;
use crate::{Device, DeviceVec};

fn streams<const N: usize>() -> [Device; N] {
    let device = Device::simulator();
    [(); N].map(|()| device.with_new_stream().unwrap())
}

/// Whether later work of `device` comes after all that `other` has been given.
fn is_after(device: &Device, other: &Device) -> bool {
    let other = &gpu(other).stream.timeline;
    gpu(device).stream.timeline.is_after(other, other.latest())
}

/// Copies, on `device`'s stream, without waiting.
fn copy(device: &Device, to: &mut DeviceVec<u8>, from: &DeviceVec<u8>) {
    to.on_mut(device).unwrap().copy_from(from).unwrap();
}

fn vectors<const N: usize>(device: &Device) -> [DeviceVec<u8>; N] {
    let vectors = [(); N].map(|()| device.upload(&[0]).unwrap());
    device.sync().unwrap();
    vectors
}

#[test]
fn a_read_follows_the_last_write() {
    let [a, b] = streams();
    let [x, mut y, mut z] = vectors(&a);
    copy(&a, &mut y, &x);
    assert!(!is_after(&b, &a));
    copy(&b, &mut z, &y);
    assert!(is_after(&b, &a));
}

#[test]
fn a_write_follows_every_read_and_a_read_follows_none() {
    let [a, b, c] = streams();
    let [mut x, mut y, mut z, w] = vectors(&a);
    copy(&a, &mut y, &x);
    copy(&b, &mut z, &x);
    assert!(!is_after(&b, &a));
    copy(&c, &mut x, &w);
    assert!(is_after(&c, &a) && is_after(&c, &b));
}

#[test]
fn a_stream_does_not_follow_work_that_came_after_what_it_reads() {
    let [a, b] = streams();
    let [x, mut y, mut z, mut unrelated] = vectors(&a);
    copy(&a, &mut y, &x);
    copy(&b, &mut z, &y);
    copy(&a, &mut unrelated, &x);
    copy(&b, &mut z, &y);
    assert!(!is_after(&b, &a));
}

#[test]
fn memory_is_reused_only_after_its_last_use_on_any_stream() {
    let [a, b, c] = streams();
    let [x, mut y, z] = vectors(&a);
    let address = x.as_device_ptr();
    copy(&b, &mut y, &x);
    assert!(!is_after(&a, &b));
    drop(x);
    assert!(is_after(&a, &b) && !is_after(&c, &a));

    let mut reused = DeviceVec::<u8>::with_capacity(&a, 1).unwrap();
    assert_eq!(reused.as_device_ptr(), address);
    reused.spare_mut(1).on(&c).unwrap().copy_from(&z).unwrap();
    assert!(is_after(&c, &a));
}

#[test]
fn a_copy_between_gpus_follows_its_source_s_writer_and_holds_back_the_next() {
    let ([a], [b]) = (streams(), streams());
    let ([x, mut y], [mut z]) = (vectors(&a), vectors(&b));
    copy(&a, &mut y, &x);
    z.copy_from_device(&y).unwrap();
    assert!(is_after(&b, &a) && !is_after(&a, &b));
    drop(y);
    assert!(is_after(&a, &b));
}

#[test]
fn a_loan_is_ordered_as_any_other_use() {
    let [a, b, c] = streams();
    let [x, mut y, mut z] = vectors(&a);
    copy(&a, &mut y, &x);
    assert!(y.on(&b).unwrap().lend(|_| is_after(&b, &a)).unwrap());
    copy(&c, &mut z, &y);
    assert!(!is_after(&c, &b));
    assert!(y.lend_mut(|_| is_after(&a, &b) && is_after(&a, &c)).unwrap());
    assert!(!is_after(&b, &a));
    y.on(&b).unwrap().lend(drop).unwrap();
    assert!(is_after(&b, &a));
}
