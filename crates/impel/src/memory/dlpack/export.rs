//! Vectors as tensors for other libraries.

use std::{mem, ptr};

use dlpark::ffi::{DLDevice, DLDeviceType};
use dlpark::metadata::Dynamic;
use dlpark::versioned::Dlpack;

use super::{TensorElement, own_memory};
use crate::device::{Access, Backend};
use crate::{Device, DeviceVec, Element, Error, Memory, Result};

impl<T: TensorElement> DeviceVec<T> {
    /// Moves the items into a row-major tensor of this `shape`, with no copy, and leaves the vector empty. After an
    /// error it is as it was. Needs the `dlpack` feature.
    ///
    /// The tensor is lent, as by [`lend_mut`](Self::lend_mut), to the stream of `consumer`, until its deleter is called.
    /// That is a handle of the same device, usually one [`with_raw_stream`](Device::with_raw_stream). A pinned vector
    /// becomes a tensor of the host, so its work is waited for.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let tensor = dev.range(0..6i64).collect()?.take_dlpack(&[2, 3], &dev)?;
    /// assert_eq!(tensor.validate()?.strides(), Some(&[3, 1][..]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("to_dlpack", "into_dlpack"))]
    pub fn take_dlpack(&mut self, shape: &[usize], consumer: &Device) -> Result<Dlpack> {
        let len = shape.iter().fold(1, |len: usize, &axis| len.saturating_mul(axis));
        Error::check_lengths(self.len(), len)?;
        let metadata = Dynamic::compact(shape).prepare();
        let metadata =
            metadata.map_err(|error| Error::InvalidArgument(format!("a shape of {shape:?}: {error}")))?;
        let usage = self.on(consumer)?.usage(Access::Update);
        consumer.admit(usage)?;
        let mut place = own_memory(consumer);
        if let (Backend::Gpu(gpu), Memory::Pinned) = (consumer.backend(), self.memory()) {
            gpu.wait_for(usage)?;
            place = pinned_memory(place);
        }
        let data = if len == 0 { ptr::null_mut() } else { self.as_device_ptr().as_raw().cast() };
        let vec = mem::replace(self, self.sibling(0)?);
        let mut tensor = metadata.initialize(Box::new(Exported { vec, consumer: consumer.clone() }));
        tensor.set_data(data).set_dtype(T::DTYPE).set_device(place);
        // SAFETY: the fields describe the vector, which the tensor now owns.
        Ok(unsafe { tensor.finish() })
    }
}

fn pinned_memory(own: DLDevice) -> DLDevice {
    match own.device_type {
        DLDeviceType::CUDA => DLDevice { device_type: DLDeviceType::CUDAHOST, device_id: 0 },
        DLDeviceType::ROCM => DLDevice { device_type: DLDeviceType::ROCMHOST, device_id: 0 },
        _ => own,
    }
}

/// What a tensor's deleter drops.
struct Exported<T: Element> {
    vec: DeviceVec<T>,
    consumer: Device,
}

impl<T: Element> Drop for Exported<T> {
    fn drop(&mut self) {
        // Consumers call the deleter while their work is still queued.
        self.consumer.note_use(self.vec.as_slice().usage(Access::Update));
    }
}
