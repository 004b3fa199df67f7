//! Holds the searches, merge and the set operations against serial code.

mod combine;
mod search;

use crate::inputs::scramble;

/// Enough needles, in a large enough table, for a GPU to group them.
pub fn grouped_sizes(dev: &impel::Device) -> (usize, usize) {
    if crate::devices::is_real_gpu(dev) { (600_011, 2_400_013) } else { (70_001, 66_003) }
}

/// Keys below `values`, in no order.
pub fn scattered(len: usize, values: u32, seed: usize) -> Vec<u32> {
    (0..len).map(|index| (scramble(seed << 32 | index) % u64::from(values)) as u32).collect()
}

/// The same in order. Counting them is quick even without optimisation.
pub fn ascending(len: usize, values: u32, seed: usize) -> Vec<u32> {
    let mut counts = vec![0; values as usize];
    scattered(len, values, seed).into_iter().for_each(|key| counts[key as usize] += 1);
    (0..values).zip(counts).flat_map(|(key, count)| std::iter::repeat_n(key, count)).collect()
}
