//! Moves items of a few words through registers.
//!
//! The compiler would move them as blocks of bytes, by way of the stack. A load that straddles two stores there waits
//! for both to reach the cache, which takes several times as long as the move.

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;

/// Smaller items are in registers anyway, and larger ones would not fit.
const SIZES: std::ops::RangeInclusive<usize> = 12..=128;

/// `a` if the condition holds, and else `b`, with no branch.
#[inline(always)]
pub(super) fn select<T: Copy>(condition: bool, a: T, b: T) -> T {
    #[inline(always)]
    fn by_words<W: Copy, T: Copy>(condition: bool, a: T, b: T) -> T {
        let mut chosen = MaybeUninit::<T>::uninit();
        for word in 0..size_of::<T>() / size_of::<W>() {
            // SAFETY: the words make up the items, and may hold any bytes.
            unsafe {
                let [a, b] = [&raw const a, &raw const b]
                    .map(|item| item.cast::<MaybeUninit<W>>().add(word).read_unaligned());
                chosen
                    .as_mut_ptr()
                    .cast::<MaybeUninit<W>>()
                    .add(word)
                    .write_unaligned(select_unpredictable(condition, a, b));
            }
        }
        // SAFETY: it is a copy of one of the items.
        unsafe { chosen.assume_init() }
    }

    if const {
        size_of::<T>() < *SIZES.start() || size_of::<T>() > *SIZES.end() || !size_of::<T>().is_multiple_of(4)
    } {
        select_unpredictable(condition, a, b)
    } else if const { size_of::<T>().is_multiple_of(8) && align_of::<T>() >= 8 } {
        by_words::<u64, T>(condition, a, b)
    } else {
        by_words::<u32, T>(condition, a, b)
    }
}

/// The same item.
#[inline(always)]
pub(super) fn unpacked<T: Copy>(item: T) -> T {
    select(true, item, item)
}
