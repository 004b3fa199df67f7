//! A very few best items, which are kept in order as they come.

use std::mem::MaybeUninit;
use std::ops::Range;

use crate::Key;

/// The most items that a podium holds.
pub(super) const PLACES: usize = 16;
/// The entries move up through this many slots, so that a new best moves no other.
const SLOTS: usize = 4 * PLACES;

/// Room for items and their positions.
pub(super) type Podium<T> = [MaybeUninit<(T, usize)>; SLOTS];

/// The first `k` of the items that precede any `bound`, from the last of them to the first. `k` is from 1 to [`PLACES`].
#[inline(always)]
pub(super) fn fill<T: Copy, K: Key>(
    slots: &mut Podium<T>,
    (positions, item_at): (Range<usize>, impl Fn(usize) -> Option<T>),
    key_of: impl Fn(T) -> K,
    (k, mut bound): (usize, Option<K>),
) -> &[(T, usize)] {
    assert!((1..=PLACES).contains(&k));
    let (slots, mut first, mut end) = (slots.as_mut_ptr().cast::<(T, usize)>(), 0, 0);
    // SAFETY: the entries from `first` to `end` have been written, and are at most `k`.
    unsafe {
        for position in positions {
            let Some(item) = item_at(position) else { continue };
            let key = key_of(item);
            if bound.is_some_and(|bound| !key.precedes(&bound)) {
                continue;
            }
            if end == SLOTS {
                slots.copy_from(slots.add(first), end - first);
                (first, end) = (0, end - first);
            }
            let mut slot = end;
            while slot > first && !key.precedes(&key_of((*slots.add(slot - 1)).0)) {
                slots.add(slot).write(slots.add(slot - 1).read());
                slot -= 1;
            }
            slots.add(slot).write((item, position));
            end += 1;
            if end - first >= k {
                first = end - k;
                bound = Some(key_of((*slots.add(first)).0));
            }
        }
        std::slice::from_raw_parts(slots.add(first), end - first)
    }
}
