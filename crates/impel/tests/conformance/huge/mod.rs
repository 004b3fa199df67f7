//! The tests that need much memory or time, or the GPU to themselves. `--skip huge` leaves them out.

mod busy_stream;
mod far_indices;
mod many_tiles;
mod past_32_bits;
mod prefixes;
mod ranks_and_bins;
mod runs;
mod segments;
mod shared_gpu;
mod sorted;
mod sorts;
mod under_load;
mod warm_up;

use impel::Device;
use impel_driver::available_or_skip;

use crate::devices::{devices, is_real_gpu};

/// Each device with its size of a test. The small size keeps the test's kernels in use where there is no GPU.
fn sizes<T: Copy>(on_real_gpus: T, elsewhere: T) -> impl Iterator<Item = (Device, T)> {
    if !devices().any(|dev| is_real_gpu(&dev)) {
        available_or_skip("a real GPU", Err::<(), _>("only a small form of it ran"));
    }
    devices().map(move |dev| {
        let size = if is_real_gpu(&dev) { on_real_gpus } else { elsewhere };
        (dev, size)
    })
}
