//! A warp's registers, and operations on all its lanes at once.

use std::hint::black_box;

use crate::Scalar;
use crate::evaluate::{Consumer, Native, Pure};

/// Lanes in a row. A warp of 64 is two groups, each with rows of its own.
pub(super) const GROUP: usize = 32;

/// One register in each lane of a group. Bits above the register's type are arbitrary, and a 128-bit register
/// takes two rows in sequence.
pub(super) type Row = [u64; GROUP];

/// Where an operand's first row is.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Register(u32),
    Constant(u32),
}

/// Computes every lane of a group from the rows of three operands, and returns those that have no value.
pub(super) type Operation = Box<dyn Compute>;

/// Behind a `dyn Fn`, each of the hundreds of loops would be compiled a second time, for `FnOnce`.
pub(super) trait Compute: Send + Sync {
    fn compute(&self, operands: [&[Row]; 3], result: &mut [Row; 2]) -> u32;
}

impl<F: Fn([&[Row]; 3], &mut [Row; 2]) -> u32 + Send + Sync> Compute for F {
    fn compute(&self, operands: [&[Row]; 3], result: &mut [Row; 2]) -> u32 {
        self(operands, result)
    }
}

/// Makes an [`Operation`].
pub(super) struct OverLanes;

impl Consumer for OverLanes {
    type Output = Operation;

    #[inline]
    fn consume<A: Native, B: Native, C: Native, R: Native>(
        self,
        operation: impl Fn(A, B, C) -> Option<R> + Pure,
    ) -> Operation {
        Box::new(
            #[inline(always)]
            move |[a, b, c]: [&[Row]; 3], [low, high]: &mut [Row; 2]| {
                // Unrolled or vectorised, the loops of rare types would take longer to compile than they save.
                let hide = |number| {
                    if const { is_common::<A>() && is_common::<R>() } { number } else { black_box(number) }
                };
                let mut failed = 0;
                for lane in (0..hide(GROUP)).map(hide) {
                    let result = operation(read(a, lane), read(b, lane), read(c, lane));
                    failed |= u32::from(result.is_none()) << lane;
                    let bits = result.map_or(0, R::encode);
                    low[lane] = bits as u64;
                    if size_of::<R>() > 8 {
                        high[lane] = (bits >> 64) as u64;
                    }
                }
                failed
            },
        )
    }
}

const fn is_common<T: Native>() -> bool {
    matches!(T::SCALAR, Scalar::Bool | Scalar::U32 | Scalar::I32 | Scalar::U64)
}

#[inline]
fn read<T: Native>(rows: &[Row], lane: usize) -> T {
    let high = if size_of::<T>() > 8 { rows[1][lane] } else { 0 };
    T::decode(u128::from(high) << 64 | u128::from(rows[0][lane]))
}

/// The numbers of the bits that are set in `mask`.
#[inline]
pub(super) fn lanes_in(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The registers of one warp, and the constants that all warps share.
#[derive(Clone)]
pub(super) struct Registers<'a> {
    /// All the rows of the first group, then those of the second.
    rows: Vec<Row>,
    rows_per_group: usize,
    constants: &'a [Row],
}

impl PartialEq for Registers<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.rows == other.rows
    }
}

impl<'a> Registers<'a> {
    pub(super) fn new(rows_per_group: usize, width: usize, constants: &'a [Row]) -> Self {
        let arbitrary = [0xA5A5_A5A5_A5A5_A5A5; GROUP];
        Self { rows: vec![arbitrary; rows_per_group * width / GROUP], rows_per_group, constants }
    }

    #[inline]
    fn rows_from(&self, slot: Slot, group: usize) -> &[Row] {
        match slot {
            Slot::Register(row) => &self.rows[group * self.rows_per_group + row as usize..],
            Slot::Constant(row) => &self.constants[row as usize..],
        }
    }

    #[inline]
    pub(super) fn get(&self, slot: Slot, lane: usize) -> u64 {
        self.rows_from(slot, lane / GROUP)[0][lane % GROUP]
    }

    #[inline]
    pub(super) fn set(&mut self, row: u32, lane: usize, bits: u64) {
        self.rows[lane / GROUP * self.rows_per_group + row as usize][lane % GROUP] = bits;
    }

    /// The lanes among `active` in which a `Bool` holds.
    #[inline]
    pub(super) fn ballot(&self, condition: Slot, active: u64) -> u64 {
        groups(active).fold(0, |ballot, (group, mask)| {
            let row = &self.rows_from(condition, group)[0];
            let holds = row.iter().enumerate().fold(0, |holds, (lane, bits)| holds | (bits & 1) << lane);
            ballot | (holds & u64::from(mask)) << (group * GROUP)
        })
    }

    /// Assigns the `into` rows in the active lanes, or gives a lane in which the operation has no value.
    #[inline]
    pub(super) fn compute(
        &mut self,
        into: std::ops::Range<u32>,
        operation: &Operation,
        [a, b, c]: [Slot; 3],
        active: u64,
        scratch: &mut [Row; 2],
    ) -> Result<(), usize> {
        for (group, mask) in groups(active) {
            let operands = [self.rows_from(a, group), self.rows_from(b, group), self.rows_from(c, group)];
            if let failed @ 1.. = operation.compute(operands, scratch) & mask {
                return Err(group * GROUP + failed.trailing_zeros() as usize);
            }
            for (row, result) in into.clone().zip(&*scratch) {
                let row = &mut self.rows[group * self.rows_per_group + row as usize];
                match mask {
                    u32::MAX => *row = *result,
                    _ => lanes_in(mask.into()).for_each(|lane| row[lane] = result[lane]),
                }
            }
        }
        Ok(())
    }
}

/// Each group that has an active lane, and its part of the mask.
#[inline]
fn groups(active: u64) -> impl Iterator<Item = (usize, u32)> {
    (0..2).map(move |group| (group, (active >> (group * GROUP)) as u32)).filter(|&(_, mask)| mask != 0)
}
