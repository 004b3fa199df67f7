//! Tensors imported and exported by DLPack.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dlpark::ffi::{DLDataType, DLDevice, DLManagedTensor, DLManagedTensorVersioned};
use dlpark::metadata::Dynamic;
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use impel::prelude::*;
use impel::{Error, Result};

use crate::allocators::Watched;
use crate::devices::{devices, gpus};
use crate::faults::{invert, with_zero_at};

/// Another library's six `u32` in host memory, which counts the calls of its deleter.
struct Foreign {
    items: Vec<u32>,
    deletions: Arc<AtomicUsize>,
}

impl Drop for Foreign {
    fn drop(&mut self) {
        self.deletions.fetch_add(1, Relaxed);
    }
}

struct Description {
    shape: Vec<i64>,
    strides: Vec<i64>,
    byte_offset: u64,
    dtype: DLDataType,
    device: DLDevice,
    flags: DlpackFlags,
}

fn matrix() -> Description {
    let (dtype, device, flags) = (DLDataType::U32, DLDevice::CPU, DlpackFlags::empty());
    Description { shape: vec![2, 3], strides: vec![3, 1], byte_offset: 0, dtype, device, flags }
}

fn foreign<M: ManagedTensorBase>(description: Description) -> (Managed<M>, Arc<AtomicUsize>) {
    let deletions = Arc::new(AtomicUsize::new(0));
    let mut owner = Box::new(Foreign { items: vec![5, 4, 3, 2, 1, 0], deletions: deletions.clone() });
    let data = owner.items.as_mut_ptr().cast();
    let mut tensor = Dynamic::new(description.shape, description.strides).initialize_as::<M>(owner).unwrap();
    tensor.set_data(data).set_byte_offset(description.byte_offset);
    tensor.set_dtype(description.dtype).set_device(description.device).set_flags(description.flags).unwrap();
    // SAFETY: the tensor owns the items, and one that misdescribes them is never read.
    (unsafe { tensor.finish() }, deletions)
}

fn import<M: ManagedTensorBase>(description: Description) -> (Result<DeviceVec<u32>>, Arc<AtomicUsize>) {
    let (tensor, deletions) = foreign::<M>(description);
    // SAFETY: nothing else has the items.
    (unsafe { DeviceVec::from_dlpack(&Device::cpu(), tensor) }, deletions)
}

#[test]
fn a_tensor_is_sorted_where_it_lies() -> Result<()> {
    let (dev, (mut tensor, deletions)) = (Device::cpu(), foreign::<DLManagedTensorVersioned>(matrix()));
    // SAFETY: nothing else has the items, and the CPU's work ends with its call.
    unsafe {
        DeviceSliceMut::<u32>::from_dlpack(&dev, &mut tensor)?.sort()?;
        assert_eq!(tensor.validate().unwrap().cpu_slice::<u32>().unwrap(), [0, 1, 2, 3, 4, 5]);
    }
    assert_eq!(deletions.load(Relaxed), 0);
    Ok(())
}

#[test]
fn the_deleter_is_called_once_when_the_vector_leaves_the_memory() -> Result<()> {
    for (v, deletions) in [import::<DLManagedTensorVersioned>(matrix()), import::<DLManagedTensor>(matrix())]
    {
        let mut v = v?;
        assert_eq!(v.pop()?, Some(0));
        v.push(9)?;
        assert_eq!(deletions.load(Relaxed), 0);
        v.push(8)?;
        assert_eq!((v.to_vec()?, deletions.load(Relaxed)), (vec![5, 4, 3, 2, 1, 9, 8], 1));
        drop(v);
        assert_eq!(deletions.load(Relaxed), 1);
    }
    Ok(())
}

#[test]
fn offsets_scalars_empty_tensors_and_axes_of_one_item_are_understood() -> Result<()> {
    for (shape, strides, byte_offset, expected) in [
        (vec![2], vec![1], 12, vec![2, 1]),
        (vec![], vec![], 4, vec![4]),
        (vec![0, 3], vec![7, 7], 1, vec![]),
        (vec![1, 3, 1], vec![1, 1, 9], 0, vec![5, 4, 3]),
    ] {
        let (v, _) =
            import::<DLManagedTensorVersioned>(Description { shape, strides, byte_offset, ..matrix() });
        assert_eq!(v?.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn a_tensor_that_does_not_fit_is_refused_with_its_flaw_and_deleted_once() {
    for (description, flaw) in [
        (Description { dtype: DLDataType::F32, ..matrix() }, "holds float32, not uint32"),
        (Description { device: DLDevice::cuda(1), ..matrix() }, "the devices differ: cpu and cuda:1"),
        (Description { strides: vec![1, 2], ..matrix() }, "its shape is [2, 3] and its strides [1, 2]"),
        (Description { strides: vec![0, 1], ..matrix() }, "not contiguous"),
        (Description { shape: vec![1, 3], byte_offset: 2, ..matrix() }, "not aligned to 4 bytes"),
        (Description { flags: DlpackFlags::READ_ONLY, ..matrix() }, "read-only"),
    ] {
        let (v, deletions) = import::<DLManagedTensorVersioned>(description);
        let error = v.unwrap_err().to_string();
        assert!(error.contains(flaw), "{error}");
        assert_eq!(deletions.load(Relaxed), 1);
    }
}

#[test]
fn a_read_only_tensor_can_be_read() -> Result<()> {
    let (mut tensor, _) =
        foreign::<DLManagedTensorVersioned>(Description { flags: DlpackFlags::READ_ONLY, ..matrix() });
    // SAFETY: nothing writes the items.
    unsafe {
        assert_eq!(DeviceSlice::<u32>::from_dlpack(&Device::seq(), &tensor)?.read(1)?, 4);
        assert!(DeviceSliceMut::<u32>::from_dlpack(&Device::seq(), &mut tensor).is_err());
    }
    Ok(())
}

#[test]
fn a_vector_goes_out_and_comes_back_with_no_copy_and_is_freed_once() -> Result<()> {
    for dev in devices() {
        let (allocator, consumer) = (Arc::new(Watched::default()), dev.with_new_stream()?);
        let mut v = dev.with_allocator(allocator.clone()).upload(&[true, false, false, true, true, true])?;
        let address = v.as_device_ptr();
        let tensor = v.take_dlpack(&[3, 2], &consumer)?;
        assert_eq!((v.len(), consumer.counters().waits, tensor.version().major), (0, 0, 1));
        let described = tensor.validate_export().unwrap();
        assert_eq!((described.shape(), described.dtype()), (&[3, 2][..], DLDataType::BOOL));

        // SAFETY: the tensor is ready on this stream, and nothing else has its memory.
        let mut back = unsafe { DeviceVec::<bool>::from_dlpack(&consumer, tensor) }?;
        back.rotate_left(1)?;
        assert_eq!((back.as_device_ptr(), allocator.bytes_in_use()), (address, 6));
        assert_eq!(back.to_vec()?, [false, false, true, true, true, true]);
        drop(back);
        assert_eq!(allocator.bytes_in_use(), 0);
    }
    Ok(())
}

#[test]
fn a_failed_export_leaves_the_vector() -> Result<()> {
    for dev in devices() {
        let mut v = dev.upload(&[1u32; 4])?;
        assert_eq!(v.take_dlpack(&[5], &dev).err(), Some(Error::LengthMismatch { left: 4, right: 5 }));
        assert!(matches!(v.take_dlpack(&[4], &Device::simulator()), Err(Error::DeviceMismatch { .. })));
        assert_eq!(v.to_vec()?, [1; 4]);
        let written = with_zero_at(&dev, 0).slice(..4).iter().map(invert()).write_to(&mut v);
        assert!(matches!(written.and_then(|()| v.take_dlpack(&[4], &dev)), Err(Error::Fault(_))));
        assert!(matches!(v.take_dlpack(&[4], &dev), Err(Error::Poisoned(_))));
    }
    Ok(())
}

#[test]
fn a_tensor_of_one_gpu_is_refused_by_another_device() -> Result<()> {
    for dev in gpus() {
        let tensor = dev.upload(&[1u8])?.take_dlpack(&[], &dev)?;
        for other in [Device::cpu(), Device::simulator()] {
            // SAFETY: the view is refused.
            let view = unsafe { DeviceSlice::<u8>::from_dlpack(&other, &tensor) };
            assert!(matches!(view, Err(Error::DeviceMismatch { .. })));
        }
    }
    Ok(())
}
