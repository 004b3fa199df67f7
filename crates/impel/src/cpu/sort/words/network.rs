//! Sorts a few vectors in registers, by a bitonic network.
//!
//! The items are numbered down the columns, so that most steps compare whole vectors and shuffle nothing.

use fearless_simd::SimdIntElement;
use fearless_simd::prelude::*;

use super::Word;
use crate::cpu::lanes::Shuffles;

/// The most vectors that a network sorts.
pub(super) const MAX_ROWS: usize = 16;

/// A loop of up to 16 turns. Rows stay in registers only if it is unrolled, which the compiler may not find worth it.
macro_rules! unrolled {
    ($turn:ident < $count:expr => $body:expr) => {
        unrolled!($turn, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($turn:ident, $count:expr, $body:expr, $($number:literal)*) => {
        if cfg!(debug_assertions) {
            for $turn in 0..$count {
                $body
            }
        } else {$(
            if const { $number < $count } {
                let $turn: usize = $number;
                $body
            }
        )*}
    };
}

/// Sorts up to [`MAX_ROWS`] vectors' worth of words.
#[inline(always)]
pub(super) fn sort<S: Simd, W: Word>(simd: S, words: &mut [W]) {
    type Narrow<S, W> = <<W as SimdIntElement>::Native<S> as SimdBase<S>>::Block;
    let (len, wide, narrow) = (words.len(), W::Native::<S>::LEN, Narrow::<S, W>::LEN);
    match len.div_ceil(wide) {
        _ if len < narrow => sort_by_swaps(words),
        _ if len <= 2 * narrow => sort_rows::<S, W, Narrow<S, W>, 2>(simd, words),
        _ if len < wide => sort_rows::<S, W, Narrow<S, W>, 4>(simd, words),
        ..=2 => sort_rows::<S, W, W::Native<S>, 2>(simd, words),
        3..=4 => sort_rows::<S, W, W::Native<S>, 4>(simd, words),
        5..=8 => sort_rows::<S, W, W::Native<S>, 8>(simd, words),
        _ => sort_rows::<S, W, W::Native<S>, MAX_ROWS>(simd, words),
    }
}

/// For up to three words.
#[inline(always)]
fn sort_by_swaps<W: Word>(words: &mut [W]) {
    for low in [0, 1, 0] {
        if let Some([a, b]) = words.get_mut(low..low + 2) {
            (*a, *b) = ((*a).min(*b), (*a).max(*b));
        }
    }
}

/// The words fill at least half of the rows.
///
/// A row that would go beyond the words ends where they do, and so overlaps the one before it. On the way in, the
/// lanes that overlap are made padding. On the way out, the padding is turned to those lanes, and written over.
#[inline(never)]
fn sort_rows<S: Simd, W: Word, V: SimdBase<S, Element = W>, const R: usize>(simd: S, words: &mut [W]) {
    simd.vectorize(
        #[inline(always)]
        || {
            assert!(words.len() >= R / 2 * V::LEN);
            let (last, padding) = (words.len() - V::LEN, V::splat(simd, W::MAX));
            let overlap = |row: usize| if row < R / 2 { 0 } else { (row * V::LEN).saturating_sub(last) };
            let mut rows = [padding; R];
            unrolled!(row < R => {
                let loaded = V::from_slice(simd, &words[row * V::LEN - overlap(row)..][..V::LEN]);
                rows[row] = V::Mask::from_bitmask(simd, u64::MAX << overlap(row).min(V::LEN)).select(loaded, padding);
            });
            sort_columns(&mut rows);
            merge_columns(&mut rows);
            transpose(&mut rows);
            unrolled!(turn < R => {
                let row = R - 1 - turn;
                let rotation = &Shuffles::<S, V>::ROTATIONS[overlap(row) % V::LEN];
                let turned = if row < R / 2 { rows[row] } else { rotation.apply(rows[row]) };
                turned.store_slice(&mut words[row * V::LEN - overlap(row)..][..V::LEN]);
            });
        },
    );
}

/// The pairs of Batcher's odd-even merge sort, in an order in which those for fewer rows come first.
const PAIRS: [(usize, usize); 63] = {
    let (mut pairs, mut count, mut end) = ([(0, 0); 63], 0, 2usize);
    while end <= MAX_ROWS {
        // Each group of rows that ends here has two sorted halves.
        let mut half = 1;
        while end.is_multiple_of(2 * half) {
            let mut gap = half;
            while gap > 0 {
                let (start, mut row) = (end - 2 * half, gap % half);
                while row + gap < 2 * half {
                    if ((row - gap % half) / gap).is_multiple_of(2) {
                        pairs[count] = (start + row, start + row + gap);
                        count += 1;
                    }
                    row += 1;
                }
                gap /= 2;
            }
            half *= 2;
        }
        end += 2;
    }
    pairs
};

#[inline(always)]
const fn pairs_for(rows: usize) -> usize {
    [0, 1, 5, 19, 63][rows.ilog2() as usize]
}

#[inline(always)]
fn order<S: Simd, V: SimdBase<S>>(rows: &mut [V], (low, high): (usize, usize)) {
    (rows[low], rows[high]) = (rows[low].min(rows[high]), rows[low].max(rows[high]));
}

#[inline(always)]
fn sort_columns<S: Simd, V: SimdBase<S>, const R: usize>(rows: &mut [V; R]) {
    unrolled!(group < pairs_for(R).div_ceil(4) => for pair in 0..(pairs_for(R) - 4 * group).min(4) {
        order(rows, PAIRS[4 * group + pair]);
    });
}

/// A bit for each lane in whose number the given bit is set.
#[inline(always)]
fn upper_lanes(bit: usize) -> u64 {
    [0xaaaa, 0xcccc, 0xf0f0, 0xff00][bit]
}

/// Merges sorted columns into groups of two, of four, and so on.
#[inline(always)]
fn merge_columns<S: Simd, V: SimdBase<S>, const R: usize>(rows: &mut [V; R]) {
    let simd = rows[0].token();
    for level in 0..V::LEN.ilog2() as usize {
        let mirror = &Shuffles::<S, V>::SWAPS[(2 << level) - 1];
        let is_upper = V::Mask::from_bitmask(simd, upper_lanes(level));
        for row in 0..R / 2 {
            let (a, b) = (rows[row], mirror.apply(rows[R - 1 - row]));
            let (low, high) = (a.min(b), a.max(b));
            rows[R - 1 - row] = mirror.apply(is_upper.select(low, high));
            rows[row] = is_upper.select(high, low);
        }
        for bit in (0..level).rev() {
            let is_upper = V::Mask::from_bitmask(simd, upper_lanes(bit));
            for row in &mut *rows {
                let other = Shuffles::<S, V>::SWAPS[1 << bit].apply(*row);
                *row = is_upper.select(row.max(other), row.min(other));
            }
        }
        unrolled!(step < R.ilog2() as usize => for pair in 0..R / 2 {
            let gap = R >> (1 + step);
            let low = pair + (pair & !(gap - 1));
            order(rows, (low, low + gap));
        });
    }
}

/// Puts the items in the order of memory.
#[inline(always)]
fn transpose<S: Simd, V: SimdBase<S>, const R: usize>(rows: &mut [V; R]) {
    unrolled!(_round < R.ilog2() as usize => {
        let before = *rows;
        for pair in 0..R / 2 {
            (rows[2 * pair], rows[2 * pair + 1]) = before[pair].interleave(before[pair + R / 2]);
        }
    });
}
