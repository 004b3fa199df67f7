//! Pointers, references to single items, and raw allocation.

use impel::{DevicePtr, DeviceRef, DeviceRefMut, DeviceSlice, DeviceSliceMut};

use crate::devices::devices;

#[test]
fn pointer_arithmetic_counts_items() {
    let start = DevicePtr::<[u16; 3]>::from_address(0x1000);
    let later = start + 5;
    assert_eq!((later.address(), later - 5, later.offset(-2)), (0x101e, start, start + 3));
    assert_eq!((later.offset_from(start), start.offset_from(later)), (5, -5));
    assert_eq!(later.cast::<u8>().offset_from(start.cast()), 30);
    assert!(start < later && !start.is_null() && DevicePtr::<u8>::default().is_null());
    assert_eq!(DevicePtr::from_raw(later.as_raw()), later);
    assert_eq!(format!("{later:p} {start:?}"), "0x101e 0x1000");
}

#[test]
fn references_read_write_and_swap_single_items() {
    for dev in devices() {
        let mut v = dev.upload(&[1.5f64, 2.5, 3.5]).unwrap();
        assert_eq!(v.get(2).unwrap().as_device_ptr(), v.as_device_ptr() + 2);
        v.get_mut(1).unwrap().write(9.0).unwrap();
        let (mut front, mut back) = v.split_at_mut(1);
        front.get_mut(0).unwrap().swap(&mut back.get_mut(1).unwrap()).unwrap();
        assert_eq!(v.get(0).unwrap().read(), Ok(3.5));
        assert_eq!(v.to_vec().unwrap(), [3.5, 9.0, 1.5]);
    }
}

#[test]
fn raw_memory_serves_as_slices_and_references() {
    for dev in devices() {
        let ptr = dev.allocate::<u32>(4).unwrap();
        // SAFETY: the memory is this test's alone, is written first, and has one view at a time.
        unsafe {
            DeviceSliceMut::from_raw_parts(&dev, ptr, 4).copy_from_slice(&[1, 2, 3, 4]).unwrap();
            DeviceRefMut::from_raw(&dev, ptr + 2).write(30).unwrap();
            assert_eq!(DeviceRef::from_raw(&dev, ptr + 3).read(), Ok(4));
            assert_eq!(DeviceSlice::from_raw_parts(&dev, ptr + 1, 2).to_vec().unwrap(), [2, 30]);
            dev.free(ptr, 4);
        }
    }
}

#[test]
fn allocations_have_256_byte_alignment_or_their_type_s() {
    #[repr(align(8192))]
    struct Page {
        _byte: u8,
    }

    fn is_aligned<T>(dev: &impel::Device, len: usize, alignment: u64) -> bool {
        let ptrs = [(); 3].map(|()| dev.allocate::<T>(len).unwrap());
        // SAFETY: each was just allocated with this length.
        ptrs.iter().for_each(|&ptr| unsafe { dev.free(ptr, len) });
        ptrs.iter().all(|ptr| !ptr.is_null() && ptr.address().is_multiple_of(alignment))
    }

    for dev in devices() {
        for len in [0, 1, 3] {
            assert!(is_aligned::<u8>(&dev, len, 256) && is_aligned::<Page>(&dev, len, 8192), "{len} items");
        }
    }
}
