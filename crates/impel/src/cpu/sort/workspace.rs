//! Memory that a thread uses again for bucket after bucket.

use std::mem::MaybeUninit;

use smallvec::SmallVec;

/// A small sort's is on the stack.
pub(super) struct Workspace(SmallVec<[u64; 512]>);

impl Workspace {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self(SmallVec::new())
    }

    /// Room for so many words, which must be `u64`s or narrower.
    #[inline]
    pub(super) fn words<W>(&mut self, count: usize) -> &mut [MaybeUninit<W>] {
        const { assert!(align_of::<W>() <= align_of::<u64>()) };
        let wanted = (count * size_of::<W>()).div_ceil(size_of::<u64>());
        if wanted > self.0.capacity() {
            self.0 = SmallVec::with_capacity(wanted + wanted / 4);
        }
        // SAFETY: the vector is empty, and has that capacity.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), count) }
    }
}
