//! The numeric types, for generic code.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Rem, RemAssign, Sub, SubAssign};

use impel_ir::language::{Comparable, Primitive};

use crate::Key;

/// A primitive integer or float. Operators can do arithmetic on any `T: Number`.
///
/// ```
/// use impel::prelude::*;
///
/// fn dot<T: Number>(a: &DeviceVec<T>, b: &DeviceVec<T>) -> impel::Result<T> {
///     a.iter().zip(b).map(op!(|(a, b)| a * b)).sum()
/// }
///
/// let v = Device::best()?.upload(&[1.0, 2.0, 3.0])?;
/// assert_eq!(dot(&v, &v)?, 14.0);
/// # Ok::<(), impel::Error>(())
/// ```
pub trait Number:
    Key
    + Primitive<Scalar = Self>
    + Comparable
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;

    /// What adding changes nothing by, which for floats is `-0.0`.
    #[doc(hidden)]
    const EMPTY_SUM: Self;

    /// Whether sums come out the same in any grouping.
    #[doc(hidden)]
    const IS_EXACT: bool;

    /// `self + other`, wrapping.
    #[doc(hidden)]
    fn plus(self, other: Self) -> Self;
}

/// A primitive integer, which [`Device::range`](crate::Device::range) can count in.
pub trait Integer: Number + Ord + impel_ir::language::Integer {
    /// The number that is `steps` after this one, wrapping.
    #[doc(hidden)]
    fn after(self, steps: usize) -> Self;

    /// How many numbers there are in `self..end`.
    #[doc(hidden)]
    fn steps_to(self, end: Self) -> u128;
}

macro_rules! number {
    ($ty:ty, $empty_sum:expr, $is_exact:expr, $plus:expr) => {
        impl Number for $ty {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const EMPTY_SUM: Self = $empty_sum;
            const IS_EXACT: bool = $is_exact;

            #[inline]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }
        }
    };
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        number!($ty, 0, true, Self::wrapping_add);

        impl Integer for $ty {
            #[inline]
            fn after(self, steps: usize) -> Self {
                self.wrapping_add(steps as Self)
            }

            fn steps_to(self, end: Self) -> u128 {
                end.max(self).abs_diff(self) as u128
            }
        }
    )*};
}

number!(f32, -0.0, false, Add::add);
number!(f64, -0.0, false, Add::add);
integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
