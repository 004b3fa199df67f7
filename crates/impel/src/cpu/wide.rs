//! Moves items of a few words through registers.
//!
//! The compiler would move them as blocks of bytes, by way of the stack. A load that straddles two stores there waits
//! for both to reach the cache, which takes several times as long as the move.

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;

use crate::iter::Chain;
use crate::operator::Mode;

/// Smaller items are in registers anyway, and larger ones would not fit.
const SIZES: std::ops::RangeInclusive<usize> = 12..=128;
/// Up to this size, an item is moved in one vector.
pub(super) const MAX_NARROW_BYTES: usize = 32;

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

/// The same for two items' places. The compiler would go back to choosing between the items if they fit registers, and
/// x86 chooses between floats by a branch. So it is not shown where the place comes from.
#[inline(always)]
pub(super) fn select_place<T>(condition: bool, a: *const T, b: *const T) -> *const T {
    let place = select_unpredictable(condition, a, b);
    #[cfg(target_arch = "x86_64")]
    if const { size_of::<T>() <= 2 * size_of::<f64>() } {
        return place.map_addr(|mut address| {
            // SAFETY: there is no instruction.
            unsafe { std::arch::asm!("/* {} */", inout(reg) address, options(pure, nomem, nostack, preserves_flags)) };
            address
        });
    }
    place
}

/// The same item.
#[inline(always)]
pub(super) fn unpacked<T: Copy>(item: T) -> T {
    select(true, item, item)
}

/// As [`std::ptr::read`], but a wide item is in words from the start. Unlike [`unpacked`], this leaves a loop that
/// stores it either way free of branches.
///
/// # Safety
/// The same.
#[inline(always)]
pub(crate) unsafe fn read<T: Copy>(item: *const T) -> T {
    // SAFETY: the caller's promise is passed on, and the words are as aligned as the item.
    unsafe {
        if const { suits_words::<T, u64>() } {
            in_words::<T, u64>(item)
        } else if const { suits_words::<T, u32>() } {
            in_words::<T, u32>(item)
        } else {
            item.read()
        }
    }
}

/// In a loop that makes wide items, this keeps the compiler from taking several at once. To deal their fields out to
/// the lanes of vectors, and back, takes longer than to work on the neighbouring fields of one.
#[inline(always)]
pub(super) fn one_at_a_time<T>() {
    if const { size_of::<T>() > MAX_NARROW_BYTES } {
        not_in_vectors();
    }
}

/// Whether the compiler would gather the fields of the chain's sources into vectors. That is slow outside the caches.
#[inline(always)]
pub(crate) fn is_gathered<M: Mode>(chain: &impl Chain<M>) -> bool {
    chain.widest_read() > MAX_NARROW_BYTES
}

/// Keeps the loop that it is in from being vectorised.
#[inline(always)]
pub(crate) fn not_in_vectors() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: there is no instruction.
    unsafe {
        std::arch::asm!("", options(nomem, nostack, preserves_flags))
    };
}

const fn suits_words<T, W>() -> bool {
    align_of::<T>() >= size_of::<W>()
        && size_of::<T>() > MAX_NARROW_BYTES
        && size_of::<T>() <= 16 * size_of::<W>()
}

/// # Safety
/// As for [`read`], and the type [`suits_words`].
#[inline(always)]
unsafe fn in_words<T, W: Copy>(item: *const T) -> T {
    let mut copy = MaybeUninit::<T>::uninit();
    let (from, to) = (item.cast::<MaybeUninit<W>>(), copy.as_mut_ptr().cast::<MaybeUninit<W>>());
    // A loop would be turned back into one move.
    macro_rules! copy {
        ($($word:literal)*) => {$(
            if const { $word < size_of::<T>() / size_of::<W>() } {
                // SAFETY: the word is within the item.
                unsafe { *to.add($word) = *from.add($word) };
            }
        )*};
    }
    copy!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    // SAFETY: those were all its words.
    unsafe { copy.assume_init() }
}
