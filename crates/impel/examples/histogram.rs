//! Counts how often each value occurs: in a bin for every possible value, or only for those that are there.

use std::collections::BTreeMap;

use impel::bins;
use impel::prelude::*;
use impel::random::Philox;

const BINS: usize = 40;

/// Nothing is sorted. A sample with no bin is not counted.
fn dense(samples: &DeviceVec<u32>) -> impel::Result<DeviceVec<u32>> {
    samples.iter().histogram(bins::by_index(BINS))
}

/// Sorting brings equal samples together, however far apart their values are.
fn sparse(samples: &DeviceVec<u32>) -> impel::Result<DeviceVec<(u32, u32)>> {
    samples.iter().sorted()?.iter().runs().lengths().collect()
}

/// Runs the example, and checks its result.
pub fn run(dev: &Device) -> impel::Result<()> {
    let mut rng = Philox::new(3);
    let samples = Vec::from_iter((0..500).map(|_| rng.normal_f32(20.0, 3.0) as u32));
    let mut expected = BTreeMap::new();
    for &sample in &samples {
        *expected.entry(sample).or_insert(0) += 1;
    }

    let samples = dev.upload(&samples)?;
    let (counts, pairs) = (dense(&samples)?.to_vec()?, sparse(&samples)?.to_vec()?);
    println!("dense: {counts:?}\nsparse: {pairs:?}");
    assert_eq!(counts, Vec::from_iter((0..BINS as u32).map(|bin| *expected.get(&bin).unwrap_or(&0))));
    assert_eq!(pairs, Vec::from_iter(expected));
    Ok(())
}

fn main() -> impel::Result<()> {
    run(&Device::best()?)
}
