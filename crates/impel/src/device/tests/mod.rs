//! The runtime, driven with a kernel that is built by hand.

mod batches;
mod faults;
mod kernel;
mod settings;
mod streams;

use super::{Backend, Device, Gpu};

/// The simulator, and a real GPU if there is one, each on a stream of its own.
fn gpus() -> impl Iterator<Item = Device> {
    let real = impel_driver::available_or_skip("gpu", Device::gpu());
    [Device::simulator()].into_iter().chain(real.map(|device| device.with_new_stream().unwrap()))
}

fn gpu(device: &Device) -> Gpu<'_> {
    let Backend::Gpu(gpu) = device.backend() else { panic!("{device} is not a GPU") };
    gpu
}
