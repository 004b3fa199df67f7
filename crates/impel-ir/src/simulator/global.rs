//! Device memory, and which of its bytes have been written.

use std::ops::Range;

use super::Mistake;
use super::visibility::Mark;

const CAPACITY: usize = 1 << 30;

/// Each allocation has a window of addresses to itself that is never used again, so a stray or stale
/// pointer cannot land in another allocation.
const WINDOW_BITS: u32 = 33;

/// Where an allocation starts in its window: just below a multiple of 2^32, so that a kernel which drops
/// the carry out of an address's low half goes wrong.
const START: u64 = (1 << 32) - 256;

pub(super) struct Allocation {
    pub(super) bytes: Vec<u8>,
    /// One flag for each byte that is in bounds.
    pub(super) written: Vec<bool>,
    /// Empty until the running launch touches the allocation.
    pub(super) marks: Vec<Mark>,
}

#[derive(Default)]
pub(super) struct Global {
    /// Window `n + 1` holds allocation `n`, which leaves null out of bounds.
    allocations: Vec<Option<Box<Allocation>>>,
    used: usize,
}

impl Global {
    pub(super) fn allocate(&mut self, bytes: usize) -> Option<u64> {
        self.used = self.used.checked_add(bytes).filter(|&used| used <= CAPACITY)?;
        let allocation =
            Allocation { bytes: vec![0xA5; bytes], written: vec![false; bytes], marks: Vec::new() };
        self.allocations.push(Some(Box::new(allocation)));
        Some(((self.allocations.len() as u64) << WINDOW_BITS) + START)
    }

    pub(super) fn available(&self) -> usize {
        CAPACITY - self.used
    }

    pub(super) fn free(&mut self, address: u64) {
        self.used -= self.starting_at(address).bytes.len();
        self.allocations[window(address) - 1] = None;
    }

    pub(super) fn recycle(&mut self, address: u64, bytes: usize) {
        let allocation = self.starting_at(address);
        assert!(bytes <= allocation.bytes.len(), "the allocation at {address:#x} is under {bytes} bytes");
        allocation.bytes[..bytes].fill(0xA5);
        allocation.written.clear();
        allocation.written.resize(bytes, false);
    }

    pub(super) fn end_launch(&mut self) {
        self.allocations.iter_mut().flatten().for_each(|allocation| allocation.marks = Vec::new());
    }

    fn starting_at(&mut self, address: u64) -> &mut Allocation {
        match self.find(address, 0) {
            Ok((allocation, range)) if range.start == 0 => allocation,
            _ => panic!("no allocation starts at {address:#x}"),
        }
    }

    /// The allocation that holds `size` bytes at `address`, and where they are in it.
    #[inline]
    pub(super) fn find(
        &mut self,
        address: u64,
        size: usize,
    ) -> Result<(&mut Allocation, Range<usize>), Mistake> {
        let slot = self.allocations.get_mut(window(address).wrapping_sub(1)).ok_or(Mistake::OutOfBounds)?;
        let allocation = slot.as_mut().ok_or(Mistake::UseAfterFree)?;
        let start = (address % (1 << WINDOW_BITS)).wrapping_sub(START) as usize;
        let end = start.checked_add(size).filter(|&end| end <= allocation.written.len());
        Ok((allocation, start..end.ok_or(Mistake::OutOfBounds)?))
    }

    /// The bytes of a transfer by the host, and their flags.
    pub(super) fn transfer(&mut self, address: u64, size: usize) -> (&mut [u8], &mut [bool]) {
        if size == 0 {
            return (&mut [], &mut []);
        }
        match self.find(address, size) {
            Ok((allocation, range)) => (&mut allocation.bytes[range.clone()], &mut allocation.written[range]),
            Err(mistake) => panic!("{mistake} in a transfer of {size} bytes at {address:#x}"),
        }
    }
}

fn window(address: u64) -> usize {
    (address >> WINDOW_BITS) as usize
}
