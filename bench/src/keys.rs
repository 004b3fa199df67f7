//! Distributions of keys to sort. Each gives key `index` of `n`, and has a twin in `peers/sort.cu`.

use std::f64::consts::TAU;

use bytemuck::NoUninit;
use impel::prelude::*;

use crate::harness::draw;

#[device]
pub fn word(index: u64, seed: u64) -> u64 {
    draw(index, seed, 0)
}

/// Evenly spread over `0.0..1.0`.
#[device]
pub fn fraction(index: u64, seed: u64) -> f64 {
    (word(index, seed) >> 11) as f64 / (1u64 << 53) as f64
}

/// The standard normal distribution, by the Box-Muller transform.
#[device]
pub fn normal(index: u64) -> f64 {
    (-2.0 * (1.0 - fraction(index, 1)).ln()).sqrt() * (TAU * fraction(index, 2)).cos()
}

/// A rank from 1 to `n`, whose chance is close to proportional to its inverse.
#[device]
pub fn zipf(index: u64, n: u64) -> u64 {
    (n as f64).powf(fraction(index, 1)) as u64
}

/// Even steps through all the values of a `u32`.
#[device]
pub fn ascending(index: u64, n: u64) -> u64 {
    (index << 32) / n
}

/// Each further word halves the chance that a bit is set.
#[device]
pub fn and_of(index: u64, words: u64) -> u64 {
    let mut bits = u64::MAX;
    for seed in 1..=words {
        bits &= word(index, seed);
    }
    bits
}

/// Nanoseconds since 1970, anywhere in one day.
#[device]
pub fn timestamp(index: u64) -> u64 {
    1_700_000_000_000_000_000 + word(index, 1) % 86_400_000_000_000
}

/// The 30-bit Morton code of a point in one of 64 clusters, each an eighth as wide as the space.
#[device]
pub fn morton(index: u64) -> u64 {
    let cluster = word(index, 1) % 64;
    let mut code = 0u64;
    for axis in 0..3u64 {
        let jitter = word(index, 2 + axis);
        let coordinate = word(cluster, 5 + axis) % 896 + jitter % 64 + (jitter >> 6) % 64;
        for bit in 0..10u64 {
            code |= (coordinate >> bit & 1) << (3 * bit + axis);
        }
    }
    code
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Element)]
#[repr(C)]
pub struct Row {
    pub group: u32,
    pub score: u32,
    pub id: u64,
}

// SAFETY: its fields are numbers, and as `repr(C)` lays them out there is no padding.
unsafe impl NoUninit for Row {}

#[device]
pub fn row(index: u64) -> Row {
    Row { group: (word(index, 1) % 1000) as u32, score: word(index, 2) as u32, id: index }
}
