//! Tensors imported and exported by DLPack.

mod element;
mod export;
mod import;

use dlpark::ffi::{DLDevice, DLDeviceType};
pub use element::TensorElement;

use crate::Device;
use crate::device::{Backend, Vendor};

/// What DLPack calls a device's own memory.
fn own_memory(device: &Device) -> DLDevice {
    let Backend::Gpu(gpu) = device.backend() else { return DLDevice::CPU };
    let device_type = match gpu.target().vendor {
        Vendor::Nvidia => DLDeviceType::CUDA,
        Vendor::Amd => DLDeviceType::ROCM,
        Vendor::Simulator => DLDeviceType::EXTDEV,
    };
    DLDevice { device_type, device_id: device.ordinal().unwrap_or_default() as i32 }
}
