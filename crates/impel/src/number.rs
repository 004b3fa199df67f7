//! The numeric types, for generic code.

use std::fmt::Debug;
use std::ops::*;

use impel_ir::language::{Primitive, Ranked};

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
    + Debug
    + Default
    + Primitive<Scalar = Self>
    + Ranked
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
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    /// `number as Self`.
    ///
    /// ```
    /// use impel::prelude::*;
    ///
    /// fn mean<T: Number>(v: &DeviceVec<T>) -> impel::Result<f64> {
    ///     Ok(v.iter().map(op!(|x| f64::cast_from(x))).sum()? / v.len() as f64)
    /// }
    ///
    /// assert_eq!(mean(&Device::best()?.upload(&[200u8, 101])?)?, 150.5);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn cast_from<N: Number>(number: N) -> Self;

    /// The type's own `min`, under a name that does not clash with [`Ord`]'s.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!((2.lesser(3), f32::NAN.lesser(0.5)), (2, 0.5));
    /// ```
    #[doc(alias = "minimum")]
    fn lesser(self, other: Self) -> Self;

    /// The type's own `max`.
    ///
    /// ```
    /// use impel::prelude::*;
    ///
    /// fn relu<T: Number>() -> impl Op<T, T> {
    ///     op!(|x: T| x.greater(T::ZERO))
    /// }
    ///
    /// assert_eq!(Device::best()?.upload(&[-1.5, 2.0])?.iter().map(relu()).sum()?, 2.0);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "maximum")]
    fn greater(self, other: Self) -> Self;

    #[doc(hidden)]
    fn widest(self) -> Widest;

    /// What adding changes nothing by, which for floats is `-0.0`.
    #[doc(hidden)]
    const EMPTY_SUM: Self;

    /// Whether sums come out the same in any grouping.
    #[doc(hidden)]
    const IS_EXACT: bool;

    /// `self + other`, wrapping.
    #[doc(hidden)]
    fn plus(self, other: Self) -> Self;

    /// `self * other`, wrapping.
    #[doc(hidden)]
    fn times(self, other: Self) -> Self;
}

/// A number in a type that holds it exactly, so that `as` gives the same from there.
pub enum Widest {
    Signed(i128),
    Unsigned(u128),
    Float(f64),
}

/// Declares methods that the primitives have, after the name of one to link to. After `impl`, it passes calls on to those.
macro_rules! inherent {
    (impl $($name:ident($($parameter:ident: $ty:ty),*) -> $output:ty;)*) => {$(
        #[inline(always)]
        fn $name(self, $($parameter: $ty),*) -> $output {
            self.$name($($parameter),*)
        }
    )*};
    ($model:literal $($name:ident($($parameter:ident: $ty:ty),*) -> $output:ty;)*) => {$(
        #[doc = concat!("As [`", $model, "::", stringify!($name), "`].")]
        fn $name(self, $($parameter: $ty),*) -> $output;
    )*};
}

pub(crate) use inherent;

macro_rules! integer_methods {
    ($mode:tt) => {
        inherent! {
            $mode
            wrapping_add(other: Self) -> Self;
            wrapping_sub(other: Self) -> Self;
            wrapping_mul(other: Self) -> Self;
            saturating_add(other: Self) -> Self;
            saturating_sub(other: Self) -> Self;
            saturating_mul(other: Self) -> Self;
            pow(exponent: u32) -> Self;
            count_ones() -> u32;
            leading_zeros() -> u32;
            trailing_zeros() -> u32;
            rotate_left(by: u32) -> Self;
            rotate_right(by: u32) -> Self;
        }
    };
}

/// A primitive integer, which [`Device::range`](crate::Device::range) can count in.
///
/// ```
/// use impel::{Integer, prelude::*};
///
/// fn differing_bits<T: Integer>(a: &DeviceVec<T>, b: &DeviceVec<T>) -> impel::Result<u32> {
///     a.iter().zip(b).map(op!(|(a, b)| (a ^ b).count_ones())).sum()
/// }
///
/// let dev = Device::best()?;
/// assert_eq!(differing_bits(&dev.upload(&[0u8, 7])?, &dev.upload(&[1, 4])?)?, 3);
/// # Ok::<(), impel::Error>(())
/// ```
pub trait Integer:
    Number
    + Ord
    + impel_ir::language::Integer
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + ShlAssign<u32>
    + ShrAssign<u32>
{
    integer_methods!("i32");

    /// The number that is `steps` after this one, wrapping.
    #[doc(hidden)]
    fn after(self, steps: usize) -> Self;

    /// How many numbers there are in `self..end`.
    #[doc(hidden)]
    fn steps_to(self, end: Self) -> u128;
}

/// Fails unless an `I` can hold `index`.
pub(crate) fn check_index<I: Integer>(index: usize) -> crate::Result<()> {
    if I::ZERO.steps_to(I::ZERO.after(index)) == index as u128 {
        return Ok(());
    }
    Err(crate::Error::Unsupported(format!("an index of {index} as a `{}`", std::any::type_name::<I>())))
}

macro_rules! number {
    ($ty:ty, $widest:ident, $empty_sum:expr, $is_exact:expr, $plus:expr, $times:expr) => {
        impl Number for $ty {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const MIN: Self = <$ty>::MIN;
            const MAX: Self = <$ty>::MAX;
            const EMPTY_SUM: Self = $empty_sum;
            const IS_EXACT: bool = $is_exact;

            #[inline(always)]
            fn cast_from<N: Number>(number: N) -> Self {
                match number.widest() {
                    Widest::Signed(number) => number as Self,
                    Widest::Unsigned(number) => number as Self,
                    Widest::Float(number) => number as Self,
                }
            }

            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                self.max(other)
            }

            #[inline(always)]
            fn widest(self) -> Widest {
                Widest::$widest(self as _)
            }

            #[inline]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline]
            fn times(self, other: Self) -> Self {
                $times(self, other)
            }
        }
    };
}

macro_rules! integers {
    ($widest:ident: $($ty:ty),*) => {$(
        number!($ty, $widest, 0, true, Self::wrapping_add, Self::wrapping_mul);

        impl Integer for $ty {
            integer_methods!(impl);

            #[inline]
            fn after(self, steps: usize) -> Self {
                self.wrapping_add(steps as Self)
            }

            #[inline]
            fn steps_to(self, end: Self) -> u128 {
                end.max(self).abs_diff(self) as u128
            }
        }
    )*};
}

number!(f32, Float, -0.0, false, Add::add, Mul::mul);
number!(f64, Float, -0.0, false, Add::add, Mul::mul);
integers!(Unsigned: u8, u16, u32, u64, u128, usize);
integers!(Signed: i8, i16, i32, i64, i128, isize);
