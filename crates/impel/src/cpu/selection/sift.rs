//! Finds the few items that pass a test.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;

/// Items that are tested together.
pub(super) const STRETCH: usize = 64;

/// Takes up to so many positions off the start.
#[inline(always)]
pub(super) fn take_off(positions: &mut Range<usize>, count: usize) -> Range<usize> {
    let end = positions.start + count.min(positions.len());
    std::mem::replace(&mut positions.start, end)..end
}

/// Gives `take` the items of a stretch that pass, in order and in runs, each with the position of its first.
///
/// `by_vector` is a constant that says whether vector instructions could load, test and store the items.
#[inline(always)]
pub(super) fn sift<T: Copy>(
    (positions, by_vector): (Range<usize>, bool),
    item_at: impl Fn(usize) -> Option<T>,
    mut passes: impl FnMut(T) -> bool,
    mut take: impl FnMut(&[T], usize),
) {
    if const { size_of::<T>() <= 16 } && by_vector && positions.len() == STRETCH {
        let (start, mut items) = (positions.start, [MaybeUninit::uninit(); STRETCH]);
        let (mut flags, mut any) = ([0u8; STRETCH], false);
        for offset in 0..STRETCH {
            if let Some(item) = item_at(start + offset) {
                let is_passing = passes(*items[offset].write(item));
                (flags[offset], any) = (is_passing.into(), any | is_passing);
            }
        }
        let mut bits = if any { bits_of(&flags) } else { return };
        if bits == u64::MAX {
            // SAFETY: the items that pass have been written.
            return take(unsafe { items.assume_init_ref() }, start);
        }
        while bits != 0 {
            let offset = bits.trailing_zeros() as usize;
            // SAFETY: as above.
            take(slice::from_ref(unsafe { items[offset].assume_init_ref() }), start + offset);
            bits &= bits - 1;
        }
    } else {
        for position in positions {
            if let Some(item) = item_at(position)
                && passes(item)
            {
                take(&[item], position);
            }
        }
    }
}

/// A bit for each flag, which is 0 or 1.
#[inline(always)]
fn bits_of(flags: &[u8; STRETCH]) -> u64 {
    let mut bits = 0;
    for (number, &eight) in flags.as_chunks().0.iter().enumerate() {
        // The product has a bit for each of eight flags in its top byte.
        bits |= u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56 << (8 * number);
    }
    bits
}
