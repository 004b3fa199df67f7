//! The devices that each test runs on.
//!
//! `IMPEL_TEST_DEVICES`, a comma-separated list of `seq`, `cpu`, `sim`, `sim:64`, `gpu`, `cuda` and `hip`,
//! narrows them. A missing GPU is skipped with a note, unless that list or `IMPEL_REQUIRE=gpu` asks for it.

use std::sync::LazyLock;
use std::{env, thread, vec};

use impel::Device;

/// Each device in turn, with counters and a stream of its own.
pub fn devices() -> Devices {
    let setting = env::var("IMPEL_TEST_DEVICES").unwrap_or_default();
    let list = if setting.is_empty() { "seq,cpu,sim,sim:64,any" } else { &setting };
    let devices: Vec<_> = list.split(',').filter_map(|name| open(name.trim())).collect();
    Devices { rest: devices.into_iter(), current: None }
}

/// Those of [`devices`] that have streams: the GPUs, real and simulated.
pub fn gpus() -> impl Iterator<Item = Device> {
    devices().filter(|dev| !is_host(dev))
}

pub fn is_host(dev: &Device) -> bool {
    matches!(dev.name(), "seq" | "cpu")
}

fn open(name: &str) -> Option<Device> {
    static ANY_GPU: LazyLock<Option<Device>> =
        LazyLock::new(|| impel_driver::available_or_skip("gpu", Device::gpu()));
    let device = match name {
        "seq" => Device::seq(),
        "cpu" => Device::cpu(),
        "sim" => Device::simulator_with(32, 1),
        "sim:64" => Device::simulator_with(64, 2),
        "any" => ANY_GPU.clone()?,
        "gpu" => Device::gpu().unwrap(),
        "cuda" => Device::cuda(0).unwrap(),
        "hip" => Device::hip(0).unwrap(),
        _ => panic!("IMPEL_TEST_DEVICES names an unknown device, `{name}`"),
    };
    Some(device.with_new_stream().unwrap())
}

/// If a test fails while this is alive, it says on which device.
pub struct Devices {
    rest: vec::IntoIter<Device>,
    current: Option<String>,
}

impl Iterator for Devices {
    type Item = Device;

    fn next(&mut self) -> Option<Device> {
        let device = self.rest.next();
        self.current = device.as_ref().map(Device::to_string);
        device
    }
}

impl Drop for Devices {
    fn drop(&mut self) {
        if let Some(name) = self.current.as_ref().filter(|_| thread::panicking()) {
            eprintln!("the test failed on {name}");
        }
    }
}
