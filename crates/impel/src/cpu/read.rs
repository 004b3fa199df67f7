//! Reads an item so that the compiler can keep it in registers.

use std::mem::MaybeUninit;

/// As [`std::ptr::read`].
///
/// An item that is wider than a vector is else moved whole from one temporary to the next, by loads and stores that
/// overlap, each of which stalls on the last. Read a word at a time, it is taken apart, and unused fields cost nothing.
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

const fn suits_words<T, W>() -> bool {
    align_of::<T>() >= size_of::<W>() && size_of::<T>() > 32 && size_of::<T>() <= 16 * size_of::<W>()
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
