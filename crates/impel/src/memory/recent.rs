//! Each thread keeps the last few short vectors of the CPU that it dropped, whole, to make the next of.
//!
//! To go through the pool would take several times as long as a short pass.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{ALIGNMENT, Allocation};
use crate::{Device, Memory, Result};

/// AddressSanitizer has to see each vector end where its items do.
const MAX_KEPT: usize = if cfg!(impel_asan) { 0 } else { 8 };
const MAX_BYTES: usize = 4096;

/// Under a limit, what one thread kept might be what another lacks.
static IS_LIMITED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Each has its size, and the newest is last.
    static KEPT: RefCell<Vec<(usize, Arc<Allocation>)>> = const { RefCell::new(Vec::new()) };
}

/// A vector's share of its allocation.
pub(super) struct Share {
    allocation: ManuallyDrop<Arc<Allocation>>,
    /// Its size, if it may be kept.
    short_bytes: Option<u16>,
}

impl Share {
    pub(super) fn of(allocation: Allocation) -> Self {
        Self { allocation: ManuallyDrop::new(Arc::new(allocation)), short_bytes: None }
    }

    /// Room for so many items.
    #[inline]
    pub(super) fn new<T>(device: &Device, capacity: usize, memory: Memory) -> Result<Self> {
        let bytes = capacity.saturating_mul(size_of::<T>());
        let is_short = MAX_KEPT > 0 && bytes <= MAX_BYTES && align_of::<T>() <= ALIGNMENT;
        if is_short && memory == Memory::Device && device.handle().is_plain_host() {
            return Self::short(device, bytes.next_multiple_of(ALIGNMENT));
        }
        Allocation::new::<T>(device, capacity, memory).map(Self::of)
    }

    #[inline]
    fn short(device: &Device, bytes: usize) -> Result<Self> {
        let allocation = match take_kept(device, bytes) {
            Some(allocation) => allocation,
            None => Arc::new(Allocation::new::<u8>(device, bytes, Memory::Device)?),
        };
        Ok(Self { allocation: ManuallyDrop::new(allocation), short_bytes: Some(bytes as u16) })
    }
}

impl Deref for Share {
    type Target = Arc<Allocation>;

    #[inline(always)]
    fn deref(&self) -> &Arc<Allocation> {
        &self.allocation
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let mut allocation = unsafe { ManuallyDrop::take(&mut self.allocation) };
        if let Some(bytes) = self.short_bytes
            && !IS_LIMITED.load(Relaxed)
            && Arc::get_mut(&mut allocation).is_some()
        {
            _ = KEPT.try_with(|kept| {
                let mut kept = kept.borrow_mut();
                if kept.len() == MAX_KEPT {
                    kept.remove(0);
                }
                kept.push((bytes.into(), allocation));
            });
        }
    }
}

fn take_kept(device: &Device, bytes: usize) -> Option<Arc<Allocation>> {
    let take = |kept: &mut Vec<(usize, Arc<Allocation>)>| {
        let fits = |entry: &(usize, Arc<Allocation>)| {
            entry.0 == bytes && std::ptr::eq(entry.1.device.handle(), device.handle())
        };
        let index = kept.iter().rposition(fits)?;
        if index + 1 == kept.len() { kept.pop() } else { Some(kept.remove(index)) }
    };
    let (_, allocation) = KEPT.try_with(|kept| take(&mut kept.borrow_mut())).ok()??;
    allocation.history.is_as_new().then_some(allocation)
}

pub(super) fn set_limited(is_limited: bool) {
    IS_LIMITED.store(is_limited, Relaxed);
    release();
}

/// Gives the pool what this thread has kept.
pub(super) fn release() {
    _ = KEPT.try_with(RefCell::take);
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;

    fn address<T: Element>(vec: &DeviceVec<T>) -> u64 {
        vec.as_device_ptr().address()
    }

    #[test]
    #[cfg_attr(impel_asan, ignore = "nothing is kept")]
    fn a_dropped_vector_serves_only_its_own_handle_and_size() -> crate::Result<()> {
        let (cpu, seq) = (Device::cpu(), Device::seq());
        let first = address(&cpu.upload(&[1u32; 70])?);
        assert_eq!(super::KEPT.with_borrow(Vec::len), 1);
        assert_ne!(address(&cpu.upload(&[1u32; 200])?), first);
        assert_ne!(address(&seq.upload(&[1u32; 70])?), first);
        cpu.pool().statistics();
        assert_eq!(super::KEPT.with_borrow(Vec::len), 0);

        let first = address(&cpu.upload(&[1u32; 70])?);
        assert_eq!(address(&cpu.upload(&[2u8; 300])?), first);
        Ok(())
    }

    #[test]
    fn poison_does_not_pass_to_the_next_vector() -> crate::Result<()> {
        let (cpu, zero) = (Device::cpu(), 0);
        let mut poisoned = cpu.upload(&[1u32; 3])?;
        assert!(poisoned.iter_mut().for_each(op!(|item| *item /= zero)).is_err());
        drop(poisoned);
        let mut next = DeviceVec::with_capacity(&cpu, 3)?;
        next.push(4u32)?;
        assert_eq!(next.to_vec()?, [4]);
        Ok(())
    }
}
