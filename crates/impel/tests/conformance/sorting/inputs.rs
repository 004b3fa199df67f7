//! Keys as real data has them, in the lengths that each device can afford.

use std::thread;

use impel::Device;

use crate::devices::{is_host, is_real_gpu};
use crate::inputs::scramble;

/// The key at an index, for a length. Narrower keys are its low bits.
type Distribution = fn(usize, usize) -> u64;

const UNIFORM: (&str, Distribution) = ("uniform", |i, len| random(len + i));
const FEW_VALUES: (&str, Distribution) = ("few values", |i, len| random(random(len + i) as usize % 16));

const SKEWED: [(&str, Distribution); 12] = [
    FEW_VALUES,
    ("constant", |_, len| random(len)),
    ("sorted", |i, _| 3 * i as u64),
    ("reversed", |i, _| !(i as u64 / 2)),
    ("sorted but for the end", |i, len| if i + 1 < len { i as u64 + 1 } else { 0 }),
    ("low entropy", |i, _| (0..4).fold(u64::MAX, |bits, draw| bits & random(4 * i + draw))),
    ("Zipf-like", |i, _| random((random(2 * i) >> (44 + random(2 * i + 1) % 20)) as usize)),
    ("every magnitude", |i, _| random(2 * i) >> (random(2 * i + 1) % 64)),
    ("small range", |i, _| (1 << 40) - 500 + random(i) % 1000),
    ("middle bits", |i, _| random(i) & 0x3ff_e000),
    ("one outlier", |i, len| if i == len / 3 { u64::MAX } else { random(i) % 5000 }),
    ("half equal", |i, _| if random(2 * i) & 1 == 0 { 0x5555_5555_5555_5555 } else { random(2 * i + 1) }),
];

/// Keys that a sample shows as even enough to be sorted from the top digit, but that have surprises in store.
const DECEPTIVE: [(&str, Distribution); 5] = [
    ("constant", |_, len| random(len)),
    ("an outlier among few bits", |i, len| if i == len / 3 { u64::MAX } else { random(i) % 4096 }),
    ("an outlier among many bits", |i, len| if i == len / 3 { u64::MAX } else { random(i) >> 12 }),
    ("repeated digits, then low entropy", |i, _| repeated_digits(i) | SKEWED[5].1(i, 0) >> 32),
    ("repeated digits, then few values", |i, _| repeated_digits(i) | FEW_VALUES.1(i, 0) >> 32),
];

/// One of two top bytes, and then one random byte three times.
fn repeated_digits(index: usize) -> u64 {
    random(!index / 4) & 1 << 63 | ((random(!index / 4) & 0xff) * 0x01_0101) << 32
}

/// Around the sizes of warps and tiles, and those at which a sort changes its method.
const EDGES: [usize; 15] = [0, 1, 2, 3, 33, 127, 128, 1025, 4607, 4608, 4609, 8703, 8704, 8705, 9217];

pub fn random(seed: usize) -> u64 {
    scramble(2 * seed) << 32 ^ scramble(2 * seed + 1)
}

/// If a test fails while this is alive, it says on which input.
pub struct Input {
    distribution: (&'static str, Distribution),
    len: usize,
}

impl Input {
    /// Makes each item from a key and its index.
    pub fn items<T>(&self, item: fn(u64, usize) -> T) -> Vec<T> {
        (0..self.len).map(|index| item(self.distribution.1(index, self.len), index)).collect()
    }
}

impl Drop for Input {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("an input still to pass: {} keys, {}", self.len, self.distribution.0);
        }
    }
}

/// Enough items for a device to use all its machinery.
pub fn long(dev: &Device) -> usize {
    match dev {
        _ if is_real_gpu(dev) => 1_200_007,
        _ if is_host(dev) => 70_001,
        _ => 30_011,
    }
}

pub fn uniform(len: usize) -> Input {
    Input { distribution: UNIFORM, len }
}

pub fn few_values(len: usize) -> Input {
    Input { distribution: FEW_VALUES, len }
}

pub fn some(dev: &Device) -> Vec<Input> {
    vec![uniform(2), few_values(777), uniform(long(dev))]
}

pub fn skewed(len: usize) -> impl Iterator<Item = Input> {
    SKEWED.into_iter().map(move |distribution| Input { distribution, len })
}

pub fn every_distribution(dev: &Device) -> Vec<Input> {
    skewed(long(dev)).chain([uniform(4 * long(dev))]).collect()
}

/// These are too many for a GPU's cache, and so for its simpler way to sort.
pub fn deceptive(dev: &Device) -> Vec<Input> {
    DECEPTIVE.into_iter().map(|distribution| Input { distribution, len: 4 * long(dev) + 999 }).collect()
}

pub fn every_length(_: &Device) -> Vec<Input> {
    EDGES.into_iter().map(uniform).chain([few_values(4609)]).collect()
}

/// A third are zeros, infinities, NaNs and subnormals, of either sign.
pub fn special_float(bits: u64) -> f64 {
    let special = [0.0, f64::INFINITY, f64::NAN, f64::from_bits(u64::MAX >> 1), 5e-324, 1e-45];
    let magnitude = special.get((bits >> 8) as usize % 18).copied().unwrap_or((bits >> 40) as f64 / 1024.0);
    if bits & 1 == 0 { magnitude } else { -magnitude }
}
