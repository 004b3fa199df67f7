//! Programs about vectors, pointers and allocators.

use std::alloc::Layout;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use impel::prelude::*;
use impel::{Allocator, DevicePtr, Memory, Placement, Pool};

use crate::child::rerun_alone;
use crate::{digits, on_every_device};

#[test]
fn basic_vector() {
    on_every_device(|dev| {
        let mut v = dev.upload(&[5, 6, 7, 8])?;
        v.resize(2, 0)?;
        v.resize(3, -1)?;
        let copy = v.try_clone()?;
        v.write(0, 50)?;
        assert_eq!((v.len(), v.read(0)?), (3, 50));
        assert_eq!(copy.to_vec()?, [5, 6, -1]);
        Ok(())
    });
}

/// The default allocator is the cache that Thrust's program has to write.
#[test]
fn custom_temporary_allocation() {
    // Other tests would take blocks from the CPU's pool.
    if rerun_alone(&[]).is_some() {
        return;
    }
    let numbers = digits(6000);
    on_every_device(|dev| {
        let mut v = dev.upload(&numbers)?;
        v.sort()?;
        let warm = dev.counters().driver_allocations;
        v.copy_from_slice(&numbers)?;
        v.sort()?;
        assert_eq!(dev.counters().driver_allocations, warm);
        assert!(v.to_vec()?.is_sorted());
        Ok(())
    });
}

#[test]
fn device_ptr() {
    on_every_device(|dev| {
        let start = dev.allocate::<i32>(10)?;
        let middle = start + 5;
        assert_eq!(middle.offset_from(start), 5);
        assert_eq!(DevicePtr::from_raw(middle.as_raw()), middle);

        // SAFETY: the memory is ours alone, and this writes it without reading it.
        dev.range(0..10).write_to(unsafe { DeviceSliceMut::from_raw_parts(dev, start, 10) })?;
        // SAFETY: these items have been written, and nothing changes them.
        assert_eq!(unsafe { DeviceSlice::from_raw_parts(dev, middle, 5) }.iter().sum()?, 35);
        // SAFETY: it came from this handle with this length, and is not used again.
        unsafe { dev.free(start, 10) };
        Ok(())
    });
}

/// Rust never drops a static, so nothing is freed after the driver has shut down.
#[test]
fn global_device_vector() {
    static TABLES: Mutex<Vec<DeviceVec<i32>>> = Mutex::new(Vec::new());

    on_every_device(|dev| {
        TABLES.lock().unwrap().push(dev.upload(&[1, 2, 3])?);
        Ok(())
    });
    for table in TABLES.lock().unwrap().iter() {
        assert_eq!(table.iter().sum(), Ok(6));
    }
}

#[test]
fn mr_basic() {
    /// Adds up the bytes that it is asked for.
    struct Metered(Arc<AtomicUsize>);

    // SAFETY: all the memory comes from the pool.
    unsafe impl Allocator for Metered {
        fn allocate(&self, layout: Layout, placement: &Placement) -> impel::Result<DevicePtr<u8>> {
            self.0.fetch_add(layout.size(), Relaxed);
            Pool.allocate(layout, placement)
        }

        unsafe fn deallocate(&self, ptr: DevicePtr<u8>, layout: Layout, placement: &Placement) {
            // SAFETY: the pool gave out this memory.
            unsafe { Pool.deallocate(ptr, layout, placement) }
        }
    }

    on_every_device(|dev| {
        let bytes = Arc::new(AtomicUsize::new(0));
        let v = dev.with_allocator(Metered(bytes.clone())).upload(&[7; 25])?;
        assert_eq!(bytes.load(Relaxed), 100);

        let mut pinned = dev.upload_in(&[0; 25], Memory::Pinned)?;
        pinned.copy_from(&v)?;
        assert_eq!(*pinned.host()?, [7; 25]);
        Ok(())
    });
}

#[test]
fn uninitialized_vector() {
    on_every_device(|dev| {
        let before = dev.counters().launches;
        let mut v = DeviceVec::with_capacity(dev, 100)?;
        assert_eq!(dev.counters().launches, before);

        let memory = v.as_device_ptr();
        dev.range(0..100).collect_into_vec(&mut v)?;
        assert_eq!((v.as_device_ptr(), v.last()?), (memory, Some(99)));
        Ok(())
    });
}

#[test]
fn unwrap_pointer() {
    on_every_device(|dev| {
        let v = dev.upload(&[1u16, 2, 3])?;
        let (first, third): (*mut u16, *mut u16) =
            (v.as_device_ptr().as_raw(), v.slice(2..).as_device_ptr().as_raw());
        assert_eq!(first.wrapping_add(2), third);
        Ok(())
    });
}

#[test]
fn wrap_pointer() {
    on_every_device(|dev| {
        // It stands for memory that another library owns.
        let owner = dev.upload(&[1, 2, 3])?;
        let raw: *mut i32 = owner.as_device_ptr().as_raw();

        // SAFETY: the owner outlives the slice, and is not used until the slice has gone.
        unsafe { DeviceSliceMut::from_raw_parts(dev, DevicePtr::from_raw(raw), 2) }.fill(0)?;
        assert_eq!(owner.to_vec()?, [0, 0, 3]);
        Ok(())
    });
}
