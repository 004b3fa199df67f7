//! Adds two sparse vectors: a merge by key, then a reduction of each run of keys.

use impel::prelude::*;

struct Sparse {
    /// They count up.
    indices: DeviceVec<u32>,
    values: DeviceVec<f32>,
}

impl Sparse {
    fn entries(&self) -> impl IndexedChain<Item = (u32, f32)> + Clone {
        self.indices.iter().zip(&self.values)
    }

    fn add(&self, other: &Self) -> impel::Result<Self> {
        let by_index = self.entries().assume_sorted_by_key(op!(|(index, _)| index));
        let (indices, values) = by_index.merge(other.entries()).unzip()?;

        // An index that both have is now a run of two.
        let (indices, values) = indices.iter().runs().reduce(&values, op!(|a, b| a + b)).unzip()?;
        Ok(Self { indices, values })
    }
}

/// Runs the example, and checks its result.
pub fn run(dev: &Device) -> impel::Result<()> {
    let a = Sparse { indices: dev.upload(&[1, 4, 9, 700])?, values: dev.upload(&[0.5, 2.0, -1.0, 8.0])? };
    let b = Sparse { indices: dev.upload(&[0, 4, 700])?, values: dev.upload(&[3.0, 0.25, -2.0])? };

    let sum = a.add(&b)?.entries().collect()?.to_vec()?;
    println!("{sum:?}");
    assert_eq!(sum, [(0, 3.0), (1, 0.5), (4, 2.25), (9, -1.0), (700, 6.0)]);
    Ok(())
}

fn main() -> impel::Result<()> {
    run(&Device::best()?)
}
