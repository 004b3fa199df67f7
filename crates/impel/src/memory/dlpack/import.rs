//! Other libraries' tensors as vectors and slices.

use dlpark::ffi::{DLDevice, DLDeviceType};
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};

use super::element::name_of;
use super::{TensorElement, own_memory};
use crate::device::Access;
use crate::memory::Block;
use crate::{Device, DevicePtr, DeviceSlice, DeviceSliceMut, DeviceVec, Error, Result};

impl<T: TensorElement> DeviceVec<T> {
    /// Takes over a tensor of any shape as a vector of its items, with no copy. Needs the `dlpack` feature.
    ///
    /// The tensor must be of `T`, on `device`, aligned, writable, and contiguous in row-major order. Its deleter is called
    /// once: on an error, or when the vector is dropped or moves to grow. That first waits for the work on the items,
    /// since their owner may reuse the memory on any stream. The slices' `from_dlpack` never wait.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let tensor = dev.upload(&[3, 1, 2, 0])?.take_dlpack(&[2, 2], &dev)?;
    /// // SAFETY: the tensor was made ready on this stream, and nothing else has its memory.
    /// let mut v = unsafe { DeviceVec::<i32>::from_dlpack(&dev, tensor) }?;
    /// v.sort()?;
    /// assert_eq!(v.to_vec()?, [0, 1, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// # Safety
    /// The tensor describes valid items, which are ready for work on `device`'s stream: in Python, pass
    /// [`raw_stream`](Device::raw_stream) to `__dlpack__`. Nothing else uses them while the vector does.
    pub unsafe fn from_dlpack<M: ManagedTensorBase>(device: &Device, tensor: Managed<M>) -> Result<Self> {
        let (ptr, len) = items_of::<T, M>(device, &tensor, Access::Update)?;
        // SAFETY: the caller vouches for the items, and their owner keeps them until the deleter is called.
        Ok(unsafe { Self::from_foreign(device, ptr.address(), len, Block::Foreign(tensor.into_deleter())) })
    }
}

impl<'a, T: TensorElement> DeviceSlice<'a, T> {
    /// Views a tensor, which may be read-only, as [`from_raw_parts`](Self::from_raw_parts) would. It makes the other
    /// checks of [`DeviceVec::from_dlpack`]. Needs the `dlpack` feature.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let tensor = dev.upload(&[1u8, 2, 3])?.take_dlpack(&[3], &dev)?;
    /// // SAFETY: the tensor is ready on this stream, and the sum is waited for.
    /// assert_eq!(unsafe { DeviceSlice::<u8>::from_dlpack(&dev, &tensor) }?.iter().sum()?, 6);
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// # Safety
    /// The tensor describes valid items, which are ready for work on `device`'s stream. Nothing writes or frees them
    /// for `'a`, or before the work that was given the slice has run.
    pub unsafe fn from_dlpack<M: ManagedTensorBase>(
        device: &'a Device,
        tensor: &'a Managed<M>,
    ) -> Result<Self> {
        let (ptr, len) = items_of(device, tensor, Access::Read)?;
        // SAFETY: the pointer is aligned and not null, and the caller vouches for the rest.
        Ok(unsafe { Self::from_raw_parts(device, ptr, len) })
    }
}

impl<'a, T: TensorElement> DeviceSliceMut<'a, T> {
    /// As [`DeviceSlice::from_dlpack`], to write. A read-only tensor is an error.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut tensor = dev.upload(&[2.0f32, 1.0])?.take_dlpack(&[2], &dev)?;
    /// // SAFETY: the tensor is ready on this stream, and the work is waited for.
    /// let mut items = unsafe { DeviceSliceMut::<f32>::from_dlpack(&dev, &mut tensor) }?;
    /// items.sort()?;
    /// assert_eq!(items.to_vec()?, [1.0, 2.0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// # Safety
    /// As there, and nothing reads the items meanwhile either.
    pub unsafe fn from_dlpack<M: ManagedTensorBase>(
        device: &'a Device,
        tensor: &'a mut Managed<M>,
    ) -> Result<Self> {
        let (ptr, len) = items_of(device, tensor, Access::Update)?;
        // SAFETY: the pointer is aligned and not null, and the caller vouches for the rest.
        Ok(unsafe { Self::from_raw_parts(device, ptr, len) })
    }
}

/// Where a tensor's items are and how many, if they can be a slice of `device`.
fn items_of<T: TensorElement, M: ManagedTensorBase>(
    device: &Device,
    managed: &Managed<M>,
    access: Access,
) -> Result<(DevicePtr<T>, usize)> {
    let flaw = |flaw| Error::InvalidArgument(format!("the tensor {flaw}"));
    let tensor = managed.validate().map_err(|error| flaw(format!("is malformed: {error}")))?;
    if !reaches(device, tensor.device()) {
        return Err(Error::DeviceMismatch { left: device.name().into(), right: place_name(tensor.device()) });
    }
    if tensor.dtype() != T::DTYPE {
        return Err(flaw(format!("holds {}, not {}", name_of(tensor.dtype()), name_of(T::DTYPE))));
    }
    if access != Access::Read && managed.flags().contains(DlpackFlags::READ_ONLY) {
        return Err(flaw("is read-only; view it with `DeviceSlice::from_dlpack`".into()));
    }
    if tensor.num_elements() == 0 {
        return Ok((DevicePtr::from_address(align_of::<T>() as u64), 0));
    }
    if let Some(strides) = tensor.strides().filter(|strides| !is_contiguous(tensor.shape(), strides)) {
        let shape = tensor.shape();
        return Err(flaw(format!(
            "is not contiguous in row-major order: its shape is {shape:?} and its strides {strides:?}"
        )));
    }
    let address = DevicePtr::from_raw(tensor.data_ptr()).address().wrapping_add(tensor.byte_offset());
    if tensor.data_ptr().is_null() {
        return Err(flaw("has items but no data".into()));
    }
    if !address.is_multiple_of(align_of::<T>() as u64) {
        return Err(flaw(format!(
            "starts at {address:#x}, which is not aligned to {} bytes",
            align_of::<T>()
        )));
    }
    Ok((DevicePtr::from_address(address), tensor.num_elements()))
}

/// Producers give any stride to an axis of one item.
fn is_contiguous(shape: &[i64], strides: &[i64]) -> bool {
    let step = |dense: i64, (&len, &stride)| (len == 1 || stride == dense).then(|| dense.checked_mul(len))?;
    shape.iter().zip(strides).rev().try_fold(1, step).is_some()
}

fn reaches(device: &Device, place: DLDevice) -> bool {
    let own = own_memory(device);
    match place.device_type {
        DLDeviceType::CPU | DLDeviceType::CUDAHOST | DLDeviceType::ROCMHOST => device.is_host(),
        DLDeviceType::CUDAMANAGED => own == DLDevice::cuda(place.device_id),
        _ => own == place,
    }
}

fn place_name(DLDevice { device_type, device_id }: DLDevice) -> String {
    match device_type {
        DLDeviceType::CPU => "cpu".into(),
        DLDeviceType::CUDAHOST | DLDeviceType::ROCMHOST => "cpu (pinned)".into(),
        DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => format!("cuda:{device_id}"),
        DLDeviceType::ROCM => format!("hip:{device_id}"),
        DLDeviceType(kind) => format!("DLPack device {device_id} of type {kind}"),
    }
}
