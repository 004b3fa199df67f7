//! What pure expressions mean.
//!
//! Each `define_` function picks the Rust closure for an operation and a type, and hands it to a
//! [`Consumer`]. Constant folding calls the closure once; the simulator builds a loop over lanes around it.

use std::convert::identity;

use crate::{Binary, Constant, Scalar, Unary};

/// The value of `op` on a constant.
pub(crate) fn unary(op: Unary, a: Constant) -> Constant {
    define_unary(op, a.ty(), Fold([a; 3])).expect("a unary operation always has a value")
}

/// The value of `op` on constants, or `None` where that is the kernel's mistake.
pub(crate) fn binary(op: Binary, a: Constant, b: Constant) -> Option<Constant> {
    define_binary(op, a.ty(), Fold([a, b, b]))
}

/// `a * b + c`, rounded once.
pub(crate) fn mul_add(a: Constant, b: Constant, c: Constant) -> Constant {
    define_mul_add(a.ty(), Fold([a, b, c])).expect("a fused multiply-add always has a value")
}

/// `a as to`.
pub(crate) fn convert(a: Constant, to: Scalar) -> Constant {
    define_convert(a.ty(), to, Fold([a; 3])).expect("a conversion always has a value")
}

/// The Rust type of a [`Scalar`].
pub(crate) trait Native: Copy + 'static {
    const SCALAR: Scalar;

    /// The value whose bits are the low ones of `bits`.
    fn decode(bits: u128) -> Self;

    /// The value's bits, extended with zeros.
    fn encode(self) -> u128;
}

macro_rules! natives {
    ($($native:ty: $scalar:ident, $decode:expr, $encode:expr;)*) => {$(
        impl Native for $native {
            const SCALAR: Scalar = Scalar::$scalar;

            #[inline]
            fn decode(bits: u128) -> Self {
                $decode(bits as _)
            }

            #[inline]
            fn encode(self) -> u128 {
                $encode(self).into()
            }
        }
    )*};
}

natives! {
    bool: Bool, |byte: u8| byte & 1 == 1, identity;
    u8: U8, identity, identity;
    u16: U16, identity, identity;
    u32: U32, identity, identity;
    u64: U64, identity, identity;
    u128: U128, identity, identity;
    i8: I8, u8::cast_signed, i8::cast_unsigned;
    i16: I16, u16::cast_signed, i16::cast_unsigned;
    i32: I32, u32::cast_signed, i32::cast_unsigned;
    i64: I64, u64::cast_signed, i64::cast_unsigned;
    i128: I128, u128::cast_signed, i128::cast_unsigned;
    f32: F32, f32::from_bits, f32::to_bits;
    f64: F64, f64::from_bits, f64::to_bits;
}

/// What a closure must be to be kept in a simulator's program.
pub(crate) trait Pure: Copy + Send + Sync + 'static {}

impl<F: Copy + Send + Sync + 'static> Pure for F {}

/// Does something with the closure that defines an operation.
pub(crate) trait Consumer: Sized {
    type Output;

    /// The general form, where `None` is the kernel's mistake. Operands that are not needed are ignored.
    fn consume<A: Native, B: Native, C: Native, R: Native>(
        self,
        operation: impl Fn(A, B, C) -> Option<R> + Pure,
    ) -> Self::Output;

    #[inline]
    fn one<A: Native, R: Native>(self, operation: impl Fn(A) -> R + Pure) -> Self::Output {
        self.consume(move |a, _: bool, _: bool| Some(operation(a)))
    }

    #[inline]
    fn two<A: Native, R: Native>(self, operation: impl Fn(A, A) -> R + Pure) -> Self::Output {
        self.consume(move |a, b, _: bool| Some(operation(a, b)))
    }

    #[inline]
    fn checked<A: Native, B: Native>(self, operation: impl Fn(A, B) -> Option<A> + Pure) -> Self::Output {
        self.consume(move |a, b, _: bool| operation(a, b))
    }
}

struct Fold([Constant; 3]);

impl Consumer for Fold {
    type Output = Option<Constant>;

    fn consume<A: Native, B: Native, C: Native, R: Native>(
        self,
        operation: impl Fn(A, B, C) -> Option<R> + Pure,
    ) -> Self::Output {
        let [a, b, c] = self.0.map(Constant::bits);
        let result = operation(A::decode(a), B::decode(b), C::decode(c))?;
        Some(Constant::new(R::SCALAR, result.encode()))
    }
}

/// Evaluates `$body` with `$T` naming the Rust type of `$ty`, which must be in the given family.
macro_rules! with_type {
    ($ty:expr, $T:ident: float => $body:expr) => {
        with_type!($ty, $T: [F32 f32, F64 f64] => $body)
    };
    ($ty:expr, $T:ident: integer $(+ $scalar:ident $native:ident)* => $body:expr) => {
        with_type!($ty, $T: [
            U8 u8, U16 u16, U32 u32, U64 u64, U128 u128, I8 i8, I16 i16, I32 i32, I64 i64, I128 i128
            $(, $scalar $native)*
        ] => $body)
    };
    ($ty:expr, $T:ident: bits => $body:expr) => {
        with_type!($ty, $T: integer + Bool bool => $body)
    };
    ($ty:expr, $T:ident: number => $body:expr) => {
        with_type!($ty, $T: integer + F32 f32 + F64 f64 => $body)
    };
    ($ty:expr, $T:ident: any => $body:expr) => {
        with_type!($ty, $T: integer + F32 f32 + F64 f64 + Bool bool => $body)
    };
    ($ty:expr, $T:ident: [$($scalar:ident $native:ident),*] => $body:expr) => {
        match $ty {
            $(Scalar::$scalar => {
                type $T = $native;
                $body
            })*
            #[allow(unreachable_patterns, reason = "one family holds every type")]
            other => panic!("the operation is not defined for {other:?}"),
        }
    };
}

pub(crate) fn define_unary<C: Consumer>(op: Unary, ty: Scalar, consumer: C) -> C::Output {
    macro_rules! method {
        ($family:ident, $($name:tt)*) => {
            with_type!(ty, T: $family => consumer.one(T::$($name)*))
        };
    }
    match op {
        Unary::Neg if ty.is_float() => with_type!(ty, T: float => consumer.one(|a: T| -a)),
        Unary::Neg => method!(integer, wrapping_neg),
        Unary::Not => with_type!(ty, T: bits => consumer.one(|a: T| !a)),
        Unary::CountOnes => method!(integer, count_ones),
        Unary::LeadingZeros => method!(integer, leading_zeros),
        Unary::TrailingZeros => method!(integer, trailing_zeros),
        Unary::Pin => consumer.one(|a: u32| a),
        Unary::ReverseBits => method!(integer, reverse_bits),
        Unary::Abs => method!(float, abs),
        Unary::Sqrt => method!(float, sqrt),
        Unary::Floor => method!(float, floor),
        Unary::Ceil => method!(float, ceil),
        Unary::Trunc => method!(float, trunc),
        Unary::Round => method!(float, round),
        Unary::RoundTiesEven => method!(float, round_ties_even),
        Unary::Cbrt => method!(float, cbrt),
        Unary::Exp => method!(float, exp),
        Unary::Exp2 => method!(float, exp2),
        Unary::ExpM1 => method!(float, exp_m1),
        Unary::Ln => method!(float, ln),
        Unary::Ln1p => method!(float, ln_1p),
        Unary::Log2 => method!(float, log2),
        Unary::Log10 => method!(float, log10),
        Unary::Sin => method!(float, sin),
        Unary::Cos => method!(float, cos),
        Unary::Tan => method!(float, tan),
        Unary::Asin => method!(float, asin),
        Unary::Acos => method!(float, acos),
        Unary::Atan => method!(float, atan),
        Unary::Sinh => method!(float, sinh),
        Unary::Cosh => method!(float, cosh),
        Unary::Tanh => method!(float, tanh),
        Unary::Asinh => method!(float, asinh),
        Unary::Acosh => method!(float, acosh),
        Unary::Atanh => method!(float, atanh),
    }
}

pub(crate) fn define_binary<C: Consumer>(op: Binary, ty: Scalar, consumer: C) -> C::Output {
    macro_rules! method {
        ($family:ident, $form:ident, $name:ident) => {
            with_type!(ty, T: $family => consumer.$form(T::$name))
        };
    }
    macro_rules! operator {
        ($family:ident, $symbol:tt) => {
            with_type!(ty, T: $family => consumer.two(|a: T, b: T| a $symbol b))
        };
    }
    match op {
        Binary::Add if ty.is_float() => operator!(float, +),
        Binary::Sub if ty.is_float() => operator!(float, -),
        Binary::Mul if ty.is_float() => operator!(float, *),
        Binary::Div if ty.is_float() => operator!(float, /),
        Binary::Rem if ty.is_float() => operator!(float, %),
        Binary::Add => method!(integer, two, wrapping_add),
        Binary::Sub => method!(integer, two, wrapping_sub),
        Binary::Mul => method!(integer, two, wrapping_mul),
        Binary::Div => method!(integer, checked, checked_div),
        Binary::Rem => method!(integer, checked, checked_rem),
        Binary::MulHigh => with_type!(ty, T: [U32 u32, U64 u64, I32 i32, I64 i64] => {
            consumer.two(|a: T, b: T| (i128::from(a).wrapping_mul(b.into()) >> T::BITS) as T)
        }),
        Binary::And => operator!(bits, &),
        Binary::Or => operator!(bits, |),
        Binary::Xor => operator!(bits, ^),
        Binary::Shl => method!(integer, checked, checked_shl),
        Binary::Shr => method!(integer, checked, checked_shr),
        Binary::Min => method!(any, two, min),
        Binary::Max => method!(any, two, max),
        Binary::Eq => operator!(any, ==),
        Binary::Ne => operator!(any, !=),
        Binary::Lt => with_type!(ty, T: any => consumer.two(|a: T, b: T| a.lt(&b))),
        Binary::Le => operator!(any, <=),
        Binary::Powf => method!(float, two, powf),
        Binary::Atan2 => method!(float, two, atan2),
        Binary::Hypot => method!(float, two, hypot),
    }
}

pub(crate) fn define_mul_add<C: Consumer>(ty: Scalar, consumer: C) -> C::Output {
    with_type!(ty, T: float => consumer.consume(|a: T, b: T, c: T| Some(a.mul_add(b, c))))
}

pub(crate) fn define_convert<C: Consumer>(from: Scalar, to: Scalar, consumer: C) -> C::Output {
    if from == Scalar::Bool {
        return with_type!(to, To: number => consumer.one(|a: bool| u8::from(a) as To));
    }
    with_type!(from, From: number => with_type!(to, To: number => consumer.one(|a: From| a as To)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of<T: Native>(value: T) -> Constant {
        Constant::new(T::SCALAR, value.encode())
    }

    #[test]
    fn integers_wrap_at_their_own_width() {
        assert_eq!(binary(Binary::Add, of(127i8), of(1i8)), Some(of(-128i8)));
        assert_eq!(binary(Binary::Shr, of(-8i16), of(1u32)), Some(of(-4i16)));
        assert_eq!(binary(Binary::MulHigh, of(u64::MAX), of(u64::MAX)), Some(of(u64::MAX - 1)));
        assert_eq!(binary(Binary::MulHigh, of(-1i32), of(1i32)), Some(of(-1i32)));
        assert_eq!(unary(Unary::LeadingZeros, of(1u8)), of(7u32));
    }

    #[test]
    fn mistakes_have_no_value() {
        assert_eq!(binary(Binary::Div, of(1u32), of(0u32)), None);
        assert_eq!(binary(Binary::Rem, of(i64::MIN), of(-1i64)), None);
        assert_eq!(binary(Binary::Shl, of(1u8), of(8u32)), None);
    }

    #[test]
    fn conversions_extend_and_saturate() {
        assert_eq!(convert(of(-1i8), Scalar::U128), of(u128::MAX));
        assert_eq!(convert(of(300.0f32), Scalar::U8), of(255u8));
        assert_eq!(convert(of(f64::NAN), Scalar::I32), of(0i32));
        assert_eq!(convert(of(true), Scalar::F32), of(1.0f32));
    }

    #[test]
    fn mul_add_rounds_once() {
        let a = 1.0 + f32::EPSILON;
        assert_eq!(mul_add(of(a), of(a), of(-(a * a))), of(f32::EPSILON * f32::EPSILON));
    }
}
