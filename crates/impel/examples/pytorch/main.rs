//! A shared library through which Python sorts tensors in place, and receives new ones, by DLPack.
//!
//! ```sh
//! cargo build --release --features dlpack --example pytorch
//! crates/impel/examples/pytorch/demo.py target/release/examples/libpytorch.so
//! ```

use std::error::Error;
use std::ffi::{c_int, c_void};
use std::ptr;

use dlpark::ffi::DLManagedTensorVersioned;
use dlpark::versioned::Dlpack;
use impel::prelude::*;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// The CPU if `gpu` is negative, or else that GPU with PyTorch's stream.
///
/// # Safety
/// `stream` is a stream of that GPU. PyTorch never destroys its own.
unsafe fn device(gpu: c_int, stream: *mut c_void) -> impel::Result<Device> {
    let Ok(ordinal) = gpu.try_into() else { return Ok(Device::cpu()) };
    // SAFETY: the caller's promise is passed on.
    unsafe { Device::cuda(ordinal)?.with_raw_stream(stream) }
}

fn reported<T>(work: impl FnOnce() -> Outcome<T>) -> Option<T> {
    work().inspect_err(|error| eprintln!("impel: {error}")).ok()
}

/// Sorts a tensor of `float32` in place, calls its deleter, and says whether it succeeded.
///
/// # Safety
/// `tensor` is the caller's to give, and is ready on `stream`, which is the one that it was allocated on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sort(
    tensor: *mut DLManagedTensorVersioned,
    gpu: c_int,
    stream: *mut c_void,
) -> bool {
    // SAFETY: the work is on the tensor's own stream, in whose order PyTorch uses and frees it.
    let sorted = reported(|| unsafe {
        let mut tensor = Dlpack::from_raw(tensor)?;
        Ok(DeviceSliceMut::<f32>::from_dlpack(&device(gpu, stream)?, &mut tensor)?.sort()?)
    });
    sorted.is_some()
}

/// A new tensor of the distinct values in one of `float32`, in order, or null. It calls the input's deleter.
///
/// # Safety
/// As for [`sort`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn unique(
    tensor: *mut DLManagedTensorVersioned,
    gpu: c_int,
    stream: *mut c_void,
) -> *mut DLManagedTensorVersioned {
    let unique = reported(|| {
        // SAFETY: the caller's promises are passed on.
        let (tensor, dev) = unsafe { (Dlpack::from_raw(tensor)?, device(gpu, stream)?) };
        // SAFETY: as in `sort`.
        let mut values = unsafe { DeviceSlice::<f32>::from_dlpack(&dev, &tensor) }?.to_device_vec()?;
        values.sort()?;
        values.dedup()?;
        Ok(values.take_dlpack(&[values.len()], &dev)?)
    });
    unique.map_or(ptr::null_mut(), Dlpack::into_raw)
}
