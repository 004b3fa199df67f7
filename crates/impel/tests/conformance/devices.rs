//! The devices that each test runs on.
//!
//! `IMPEL_TEST_DEVICES`, a comma-separated list of names such as `seq`, `cpu`, `sim:gfx1100`, `cuda` and `hip`,
//! replaces them. A missing GPU is skipped with a note, unless that list or `IMPEL_REQUIRE=gpu` asks for it.

use std::sync::LazyLock;
use std::{env, thread, vec};

use impel::Device;

/// Each device in turn, with counters and a stream of its own.
pub fn devices() -> Devices {
    let setting = env::var("IMPEL_TEST_DEVICES").unwrap_or_default();
    let list = if setting.is_empty() { "seq,cpu,sim:sm_90,sim:gfx942,any" } else { &setting };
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

/// Whether tests give it their large inputs. Under a slow tool, `IMPEL_TEST_SMALL=1` gives it the simulator's.
pub fn is_real_gpu(dev: &Device) -> bool {
    !is_host(dev) && !is_simulated(dev) && env::var_os("IMPEL_TEST_SMALL").is_none()
}

pub fn is_simulated(dev: &Device) -> bool {
    dev.name().starts_with("sim")
}

fn open(name: &str) -> Option<Device> {
    static ANY_GPU: LazyLock<Option<Device>> =
        LazyLock::new(|| impel_driver::available_or_skip("gpu", Device::gpu()));
    let device = if name == "any" { ANY_GPU.clone()? } else { name.parse().unwrap() };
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
