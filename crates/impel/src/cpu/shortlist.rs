//! The best items that one thread has seen of a segment.
//!
//! It gathers the items that beat its bound, and whenever it has twice what it needs, drops the worse half and tightens
//! the bound.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::Progress;
use crate::{Key, key_cmp};

/// Room for at least so many more than are needed, since tightening the bound has a fixed cost too.
const MIN_SLACK: usize = 32;
/// Up to so many entries are kept in order, so that the bound is always the tightest.
pub(super) const MAX_ORDERED: usize = 16;
/// Items that are held against the bound together, by vector instructions, unless they and their keys are larger.
const SCREENED: usize = 64;
const MAX_SCREENED_BYTES: usize = 64;
/// The same for those that are kept on the stack until there is a first bound.
const PRIMED_STRETCHES: usize = 16;
const MAX_PRIMED_BYTES: usize = 16;

/// A key, a position and an item.
type Entry<K, T> = (K, usize, T);

pub(super) struct Shortlist<K, T> {
    pub(super) segment: usize,
    pub(super) entries: Vec<Entry<K, T>>,
    /// Enough entries are known that do not come after this.
    pub(super) bound: Option<(K, usize)>,
}

impl<K: Key, T: Copy> Shortlist<K, T> {
    pub(super) fn new() -> Self {
        Self { segment: 0, entries: Vec::new(), bound: None }
    }

    /// Takes the first stretches off the positions, if the list is short and new. Item by item, most of the early ones
    /// would be let in only to be pushed out. But `k` of the best keys of so many columns bound them from the start.
    #[inline(always)]
    pub(super) fn prime(
        &mut self,
        positions: &mut Range<usize>,
        item_at: impl Fn(usize) -> T,
        key_of: impl Fn(T) -> K,
        k: usize,
        ahead: &mut impl Progress,
    ) {
        let (start, stretches) = (positions.start, (positions.len() / SCREENED).min(PRIMED_STRETCHES));
        if const { size_of::<(K, T)>() <= MAX_PRIMED_BYTES }
            && stretches > 0
            && (1..=MAX_ORDERED).contains(&k)
            && self.entries.is_empty()
        {
            const LEN: usize = PRIMED_STRETCHES * SCREENED;
            let (mut keys, mut items) = ([MaybeUninit::uninit(); LEN], [MaybeUninit::uninit(); LEN]);
            for first in (0..stretches).map(|stretch| stretch * SCREENED) {
                for offset in first..first + SCREENED {
                    keys[offset].write(key_of(*items[offset].write(item_at(start + offset))));
                }
                ahead.advance(SCREENED);
            }
            let len = stretches * SCREENED;
            // SAFETY: that many have been written.
            let (keys, items) = unsafe { (keys[..len].assume_init_ref(), items[..len].assume_init_ref()) };
            let bound = loose_bound(keys.as_chunks().0, k);
            for (stretch, some) in keys.as_chunks::<SCREENED>().0.iter().enumerate() {
                let mut reaches = [0; SCREENED];
                for offset in 0..SCREENED {
                    reaches[offset] = u8::from(!bound.precedes(&some[offset]));
                }
                for offset in offsets_of_ones(&reaches).map(|offset| stretch * SCREENED + offset) {
                    self.consider((keys[offset], start + offset, items[offset]), k);
                }
            }
            positions.start += len;
        }
    }

    /// Considers the items at some positions, and is quick to pass over those that the bound rules out.
    #[inline(always)]
    pub(super) fn screen(
        &mut self,
        mut positions: Range<usize>,
        item_at: impl Fn(usize) -> Option<T>,
        key_of: impl Fn(T) -> K,
        k: usize,
        ahead: &mut impl Progress,
    ) {
        while !positions.is_empty() {
            let start = positions.start;
            // No tie with such a bound can win.
            let earlier = self.bound.filter(|&(_, position)| position < start);
            if const { size_of::<(K, T)>() <= MAX_SCREENED_BYTES }
                && let Some((bound, _)) = earlier
                && positions.len() >= SCREENED
            {
                let (mut keys, mut items) =
                    ([MaybeUninit::uninit(); SCREENED], [MaybeUninit::uninit(); SCREENED]);
                let (mut beats, mut any) = ([0u8; SCREENED], false);
                for offset in 0..SCREENED {
                    if let Some(item) = item_at(start + offset) {
                        items[offset].write(item);
                        let is_better = keys[offset].write(key_of(item)).precedes(&bound);
                        (beats[offset], any) = (is_better.into(), any | is_better);
                    }
                }
                positions.start += SCREENED;
                ahead.advance(SCREENED);
                if any {
                    for offset in offsets_of_ones(&beats) {
                        // SAFETY: the items that beat the bound have been written, and their keys.
                        self.consider(
                            unsafe {
                                (keys[offset].assume_init(), start + offset, items[offset].assume_init())
                            },
                            k,
                        );
                    }
                }
            } else {
                positions.start = positions.end.min(start + SCREENED / 2);
                for position in start..positions.start {
                    if let Some(item) = item_at(position) {
                        self.consider((key_of(item), position, item), k);
                    }
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn consider(&mut self, entry: Entry<K, T>, k: usize) {
        if self.bound.is_none_or(|bound| precedes(&entry, bound)) {
            self.add(entry, k);
        }
    }

    #[inline(never)]
    fn add(&mut self, entry: Entry<K, T>, k: usize) {
        if self.entries.capacity() == 0 {
            self.entries.reserve_exact(k.min(4 * MIN_SLACK));
        }
        if k <= MAX_ORDERED {
            return self.insert(entry, k);
        }
        self.entries.push(entry);
        if self.entries.len() >= k.saturating_add(k.max(MIN_SLACK)) {
            self.trim(k);
        }
    }

    /// Adds an entry that beats any bound to a list that is kept in order.
    #[inline]
    fn insert(&mut self, entry: Entry<K, T>, k: usize) {
        if self.entries.len() < k {
            self.entries.push(entry);
        }
        let entries = &mut self.entries[..];
        let Some(mut slot) = entries.len().checked_sub(1) else { return };
        while slot > 0 && precedes(&entry, (entries[slot - 1].0, entries[slot - 1].1)) {
            entries[slot] = entries[slot - 1];
            slot -= 1;
        }
        entries[slot] = entry;
        self.bound = entries.get(k - 1).map(|last| (last.0, last.1));
    }

    /// Keeps the first `k` entries in their order, in any order.
    #[inline(never)]
    pub(super) fn trim(&mut self, k: usize) {
        if self.entries.len() > k {
            let (_, last, _) = self.entries.select_nth_unstable_by(k.saturating_sub(1), compare);
            self.bound = Some((last.0, last.1)).filter(|_| k > 0);
            self.entries.truncate(k);
        }
    }
}

/// A key that at least `k` of the keys do not come after.
#[inline(always)]
fn loose_bound<K: Key>(stretches: &[[K; SCREENED]], k: usize) -> K {
    let better = |a: K, b: K| if a.precedes(&b) { a } else { b };
    let mut columns = stretches[0];
    for stretch in stretches {
        for column in 0..SCREENED {
            columns[column] = better(stretch[column], columns[column]);
        }
    }
    let mut best = [columns[0]; MAX_ORDERED];
    for (group, best) in best.iter_mut().enumerate() {
        let [a, b, c, d] = [0, 1, 2, 3].map(|quarter| columns[quarter * MAX_ORDERED + group]);
        *best = better(better(a, b), better(c, d));
    }
    let mut bound = best[0];
    let mut fewest = usize::MAX;
    for key in best {
        let reached = best.iter().map(|other| u32::from(!key.precedes(other))).sum::<u32>() as usize;
        (bound, fewest) =
            select_unpredictable((k..fewest).contains(&reached), (key, reached), (bound, fewest));
    }
    bound
}

/// Where the flags are 1, and not 0.
#[inline(always)]
fn offsets_of_ones(flags: &[u8; SCREENED]) -> impl Iterator<Item = usize> {
    // The product has a bit for each of eight flags in its top byte.
    let byte = |&eight| u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let mut bits = flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | byte(eight));
    std::iter::from_fn(move || {
        let offset = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(offset)
    })
}

#[inline(always)]
fn precedes<K: Key, T>(entry: &Entry<K, T>, (key, position): (K, usize)) -> bool {
    !key.precedes(&entry.0) & (entry.0.precedes(&key) | (entry.1 < position))
}

#[inline]
pub(super) fn compare<K: Key, T>(a: &Entry<K, T>, b: &Entry<K, T>) -> Ordering {
    key_cmp(&a.0, &b.0).then(a.1.cmp(&b.1))
}
