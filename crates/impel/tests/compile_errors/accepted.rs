//! The refused programs, mended.

#![forbid(unsafe_code)]
#![deny(warnings, missing_debug_implementations, missing_copy_implementations, unused_qualifications)]

#[path = "accepted/misuse.rs"]
mod misuse;

use std::mem;
use std::ops::Add;
use std::sync::atomic::Ordering::Relaxed;

use impel::Result;
use impel::prelude::*;

/// A length.
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Element)]
pub struct Meters(u32);

#[device]
impl Add for Meters {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

/// Which way.
#[derive(Clone, Copy, Debug, PartialEq, Element, Key)]
pub enum Side {
    /// This.
    Left,
    /// That.
    Right,
}

trait Scored {
    fn score(&self) -> u32 {
        0
    }
}

impl Scored for Meters {}

#[device]
impl Meters {
    fn score(self) -> u32 {
        self.0
    }
}

#[device]
pub fn factorial(n: u32) -> u32 {
    let mut product = 1;
    let mut times = |factor| product *= factor;
    for factor in 1..=n {
        times(factor);
    }
    product
}

fn syntax(v: &DeviceVec<u32>) -> Result<()> {
    let mended = op!(|mut x: u32| {
        let (is_small, is_one) = (matches!(x, 1.. if x < 5), x as f32 == 1.0);
        let mut y = x.wrapping_add(1);
        mem::swap(&mut x, &mut y);
        if is_small && is_one { y } else { x }
    });
    assert_eq!(v.iter().map(mended).collect()?.to_vec()?, [1, 3, 4]);

    let (mut total, mut out) = (v.device().upload(&[0u32])?, v.device().upload(&[0u32; 4])?);
    let (sum, marks) = (total.as_atomic(), out.as_shared());
    v.iter().for_each(op!(|x| marks.store(x, u32::from(sum[0].fetch_add(x, Relaxed) < 99))))?;
    assert_eq!((total.to_vec()?, out.to_vec()?), (vec![6], vec![0, 1, 1, 1]));
    Ok(())
}

fn calls(v: &DeviceVec<u32>) -> Result<()> {
    assert_eq!(v.iter().map(op!(|x| Meters(factorial(x)))).reduce(op!(|a, b| a + b))?, Some(Meters(9)));
    let inner = op!(|x: u32| if Meters(x) < Meters(2) { Side::Left } else { Side::Right });
    assert_eq!(v.iter().filter(op!(|x| inner(x) == Side::Right)).count()?, 2);
    assert_eq!((v.iter().map(op!(|x| Meters(x).score())).sum()?, Scored::score(&Meters(1))), (6, 0));
    let shadowed = op!(|x: u32| {
        let factorial = |x: u32| x + 2;
        factorial(x)
    });
    assert_eq!(v.iter().map(shadowed).sum()?, 12);
    Ok(())
}

fn types(v: &DeviceVec<u32>) -> Result<()> {
    let (bytes, mut sums) = (v.device().upload(&[200u8; 3])?, v.device().upload(&[0u32; 3])?);
    assert_eq!(v.iter().map(op!(|i| bytes[i - 1])).max()?, Some(200));
    assert_eq!(v.iter().zip(v).filter(op!(|(x, _)| x > 1)).count()?, 2);
    assert_eq!(v.iter().rev().inclusive_scan(op!(|a, b| a + b)).collect()?.to_vec()?, [3, 5, 6]);
    bytes.iter().map(op!(|x| u32::from(x))).inclusive_scan(op!(|a, b| a + b)).write_to(&mut sums)?;
    assert_eq!(sums.to_vec()?, [200, 400, 600]);
    Ok(())
}

#[test]
fn the_mended_programs_run() -> Result<()> {
    let v = Device::simulator().upload(&[1, 2, 3])?;
    syntax(&v).and(calls(&v)).and(types(&v)).and(misuse::run(v.device()))
}
