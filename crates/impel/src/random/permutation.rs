use std::iter::zip;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use super::Philox;
use super::product::Factor;
use crate::cpu::simd::{Level, dispatch, level};
use crate::{Element, device};

/// A row and a column.
type Cell = (u32, u32);

/// The numbers that the CPU takes through each round at once, which vectorises.
const TOGETHER: usize = 256;
/// In a grid with no longer side, the CPU looks up each step, for so many cells at once.
const MAX_TABLED_SIDE: usize = 2 * BYTE_LANES;
const BYTE_LANES: usize = 64;
const MAX_ROUNDS: usize = 16;

/// For each round, how far down each column moves, and how far across each row.
type Steps = [[[u8; MAX_TABLED_SIDE]; 2]; MAX_ROUNDS];

/// A random permutation of `0..len` that takes no memory: each number is computed when it is asked for.
///
/// [`shuffled`](crate::Reindex::shuffled) reads a chain through one.
///
/// ```
/// use impel::{prelude::*, random::Permutation};
///
/// let order = Permutation::new(1000, 7);
/// let numbers = Device::best()?.range(0..1000).map(op!(|i| order.get(i))).sorted()?;
/// assert_eq!(numbers.to_vec()?, Vec::from_iter(0..1000));
/// # Ok::<(), impel::Error>(())
/// ```
//
// A number is a cell of a grid that is nearly square, and just covers the length. A Feistel network moves it along
// each side in turn, by a hash of where it is on the other. A cell past the length goes through the network again.
//
// The library's kernels call the unchecked methods, so nothing in those may be able to panic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Element)]
pub struct Permutation {
    len: usize,
    /// There are 2 to this power of columns.
    column_bits: u32,
    rows: u32,
    rounds: u32,
    /// The first round's key, and how far each is from the one before it.
    keys: (u32, u32),
}

impl Permutation {
    pub(crate) const MAX_LEN: usize = 1 << 63;

    /// Calls `visit` with each of `indices`, which are below the length, and its number. It takes many through each
    /// round together, since a CPU would otherwise wait for one multiplication after another.
    #[inline]
    pub(crate) fn for_each(self, indices: Range<usize>, mut visit: impl FnMut(usize, usize)) {
        let (mut numbers, mut beyond, mut steps) = ([0; TOGETHER], [0; MAX_TABLED_SIDE], None);
        let mut spare_cells = 0;
        if self.len <= MAX_TABLED_SIDE * MAX_TABLED_SIDE {
            let steps = steps.insert([[[0; MAX_TABLED_SIDE]; 2]; MAX_ROUNDS]);
            spare_cells = ((self.rows as usize) << self.column_bits) - self.len;
            self.tabulate(level(), steps);
            self.look_up(level(), steps, self.len, &mut beyond[..spare_cells.next_multiple_of(BYTE_LANES)]);
        }
        for first in indices.clone().step_by(TOGETHER) {
            let count = TOGETHER.min(indices.end - first);
            // Whole vectors leave no scalar loop.
            match &steps {
                Some(steps) => {
                    self.look_up(level(), steps, first, &mut numbers[..count.next_multiple_of(BYTE_LANES)])
                }
                None => self.fill(level(), first, &mut numbers[..count.next_multiple_of(16)]),
            }
            for (index, mut number) in zip(first.., numbers[..count].iter().copied()) {
                while number >= self.len {
                    number = beyond[..spare_cells]
                        .get(number - self.len)
                        .copied()
                        .unwrap_or_else(|| self.network(number));
                }
                visit(index, number);
            }
        }
    }

    /// Works out the steps of [`moved`](Self::moved) for a small grid.
    fn tabulate(self, level: Level, steps: &mut Steps) {
        let (rows, step, spare_bits) = (Factor { word: self.rows }, self.keys.1, self.spare_bits());
        let side = (1 << self.column_bits).max(16);
        dispatch!(level, _ => for (round, [down, across]) in zip(0..self.rounds, steps) {
            let key = self.keys.0.wrapping_add(step.wrapping_mul(round << 1));
            for (place, (down, across)) in zip(0.., zip(&mut down[..side], &mut across[..side])) {
                *down = rows.times(hash(place, key)).1 as u8;
                *across = (hash(place, key.wrapping_add(step)) >> spare_bits) as u8;
            }
        });
    }

    /// As [`fill`](Self::fill), for whole vectors of a small grid's cells.
    fn look_up(self, level: Level, steps: &Steps, first: usize, numbers: &mut [usize]) {
        let (bits, last_column) = (self.column_bits & 7, (u32::MAX >> self.spare_bits()) as u8);
        dispatch!(level, simd => for (vector, numbers) in numbers.as_chunks_mut::<BYTE_LANES>().0.iter_mut().enumerate() {
            let (mut rows, mut columns) = ([0; BYTE_LANES], [0; BYTE_LANES]);
            for lane in 0..BYTE_LANES {
                let number = (first + vector * BYTE_LANES) as u16 + lane as u16;
                (rows[lane], columns[lane]) = ((number >> bits) as u8, number as u8 & last_column);
            }
            let (mut row, mut column) = (u8x64::from_slice(simd, &rows), u8x64::from_slice(simd, &columns));
            for [down, across] in &steps[..self.rounds as usize] {
                row += entries(simd, down, column);
                row = row.min(row - self.rows as u8);
                column = (column + entries(simd, across, row)) & last_column;
            }
            for (number, (row, column)) in zip(numbers, zip(row.to_array(), column.to_array())) {
                *number = usize::from(u16::from(row) << bits | u16::from(column));
            }
        });
    }

    /// Writes where the network takes the indices from `first` on, of which there are at most [`TOGETHER`].
    fn fill(self, level: Level, first: usize, numbers: &mut [usize]) {
        let (rows, columns) = (&mut [0; TOGETHER][..numbers.len()], &mut [0; TOGETHER][..numbers.len()]);
        dispatch!(level, _ => {
            for (index, (row, column)) in zip(&mut *rows, &mut *columns).enumerate() {
                (*row, *column) = self.cell_of(first + index);
            }
            for round in 0..self.rounds {
                for (row, column) in zip(&mut *rows, &mut *columns) {
                    (*row, *column) = self.moved((*row, *column), round);
                }
            }
            for (number, (row, column)) in zip(numbers, zip(rows, columns)) {
                *number = self.number_of((*row, *column));
            }
        });
    }
}

#[device]
impl Permutation {
    /// The permutation that `seed` chooses. A length above 2^63 is a fault.
    ///
    /// ```
    /// # use impel::random::Permutation;
    /// assert_ne!(Permutation::new(1 << 40, 1).get(0), Permutation::new(1 << 40, 2).get(0));
    /// ```
    #[inline]
    pub fn new(len: usize, seed: u64) -> Self {
        assert!(len <= Permutation::MAX_LEN, "a permutation can have at most 2^63 numbers");
        Permutation::drawn(len, Philox::new(seed))
    }

    /// The number at `index`. An index past the length is a fault.
    ///
    /// ```
    /// let order = impel::random::Permutation::new(2, 5);
    /// assert_eq!(order.get(0) + order.get(1), 1);
    /// ```
    #[inline]
    pub fn get(self, index: usize) -> usize {
        assert!(index < self.len, "the index is past the permutation's length");
        self.get_unchecked(index)
    }

    /// The permutation that the stream of `rng` chooses.
    #[inline]
    pub(crate) fn drawn(len: usize, rng: Philox) -> Self {
        let last = len.max(16).wrapping_sub(1);
        let column_bits = (usize::BITS + 1).wrapping_sub(last.leading_zeros()) >> 1;
        let rows = (last.wrapping_shr(column_bits) as u32).wrapping_add(1).max(4);
        // Two cells of a column stay in step through a round once in `rows` times, so a small grid needs more.
        let rounds = match rows {
            ..16 => 16,
            16..64 => 8,
            64..256 => 5,
            _ => 4,
        };
        // No position reaches this block, so the keys are unrelated to the stream's words.
        let (first, step, _, _) = rng.block_at(u64::MAX);
        Permutation { len, column_bits, rows, rounds, keys: (first, step | 1) }
    }

    /// A cheaper one, for a use that hides its flaws.
    #[inline]
    pub(crate) fn with_rounds(self, rounds: u32) -> Self {
        Permutation { rounds, ..self }
    }

    /// For an index past the length, it may never return.
    #[inline]
    pub(crate) fn get_unchecked(self, index: usize) -> usize {
        let mut number = index;
        loop {
            number = self.network(number);
            if number < self.len {
                return number;
            }
        }
    }

    /// The same, for a length that fills the grid: a power of two, from 16 on.
    #[inline]
    pub(crate) fn network(self, number: usize) -> usize {
        let mut cell = self.cell_of(number);
        for round in 0..self.rounds {
            cell = self.moved(cell, round);
        }
        self.number_of(cell)
    }

    #[inline]
    fn cell_of(self, number: usize) -> Cell {
        (
            number.wrapping_shr(self.column_bits) as u32,
            number as u32 & u32::MAX.wrapping_shr(self.spare_bits()),
        )
    }

    #[inline]
    fn number_of(self, (row, column): Cell) -> usize {
        (row as usize).wrapping_shl(self.column_bits) | column as usize
    }

    /// The bits of a word that a column's number does not need.
    #[inline]
    fn spare_bits(self) -> u32 {
        u32::BITS.wrapping_sub(self.column_bits)
    }

    #[inline(always)]
    fn moved(self, (row, column): Cell, round: u32) -> Cell {
        let (step, spare_bits) = (self.keys.1, self.spare_bits());
        let key = self.keys.0.wrapping_add(step.wrapping_mul(round << 1));
        let row = row.wrapping_add(Factor { word: self.rows }.times(hash(column, key)).1);
        let row = row.min(row.wrapping_sub(self.rows));
        let column = column.wrapping_add(hash(row, key.wrapping_add(step)).wrapping_shr(spare_bits));
        (row, column & u32::MAX.wrapping_shr(spare_bits))
    }
}

#[inline(always)]
fn entries<S: Simd>(simd: S, table: &[u8; MAX_TABLED_SIDE], indices: u8x64<S>) -> u8x64<S> {
    let (low, high) = table.split_at(BYTE_LANES);
    simd.concat_swizzle_dyn_u8x64(u8x64::from_slice(simd, low), u8x64::from_slice(simd, high), indices)
}

/// Only its high bits are well mixed.
#[device]
#[inline]
fn hash(value: u32, key: u32) -> u32 {
    let spread = (value ^ key).wrapping_mul(0x9e37_79b1);
    (spread ^ spread >> 16).wrapping_mul(0x85eb_ca6b)
}
