//! The types that are keys.

use std::cmp::Reverse;

use impel_ir::for_each_tuple;
use impel_ir::trace::Value;

use super::traced::digits_of;
use super::{Coding, Digit, Key};

impl Coding {
    const fn of_integer(bits: u32, is_signed: bool) -> Option<Self> {
        if bits > u64::BITS {
            None
        } else {
            Some(Self { flipped: (is_signed as u64) << (bits - 1), infinity: None })
        }
    }

    const fn of_float(bits: u32, infinity: u64) -> Option<Self> {
        if bits < u32::BITS {
            None
        } else {
            Some(Self { flipped: 1 << (bits - 1), infinity: Some(infinity) })
        }
    }
}

macro_rules! scalar_key {
    ($ty:ty, $is_float:literal, $coding:expr, $precedes:expr, $digit:expr, $trace:expr $(, $more:item)?) => {
        impl Key for $ty {
            const BITS_OF_KEY: u32 = 8 * size_of::<Self>() as u32;
            const HAS_FLOAT_DIGITS: bool = $is_float;
            const CODING: Option<Coding> = $coding;

            #[inline]
            fn precedes(&self, other: &Self) -> bool {
                let precedes: fn(Self, Self) -> bool = $precedes;
                precedes(*self, *other)
            }

            #[inline(always)]
            fn visit_digits(&self, visit: &mut impl FnMut(u128, u32)) {
                visit($digit(*self), Self::BITS_OF_KEY);
            }

            fn trace_digits(key: Value, digits: &mut Vec<Digit>) {
                digits.push($trace(key));
            }

            $($more)?
        }
    };
}

macro_rules! integer_keys {
    ($($ty:ty),*) => {$(
        scalar_key!(
            $ty,
            false,
            Coding::of_integer(Self::BITS, Self::MIN != 0),
            |a, b| a < b,
            |n: Self| n.abs_diff(Self::MIN) as u128,
            Digit::of_integer
        );
    )*};
}

macro_rules! float_key {
    ($ty:ty, $bits:ty, $trace:expr) => {
        scalar_key!(
            $ty,
            true,
            Coding::of_float(<$bits>::BITS, <$ty>::INFINITY.to_bits() as u64),
            |a, b| (a < b) | (b.is_nan() & !a.is_nan()),
            |x: Self| {
                let (bits, sign) = (x.to_bits(), !(<$bits>::MAX >> 1));
                let number = if bits >= sign { bits.wrapping_neg() } else { bits | sign };
                u128::from(if x.is_nan() { <$bits>::MAX } else { number })
            },
            $trace,
            /// Apart from the NaNs, this is one instruction, and a loop of them has no branch to mispredict.
            #[inline(always)]
            fn better_key<const IS_MAX: bool>(self, later: Self) -> Self {
                let (low, high) = if IS_MAX { (self, later) } else { (later, self) };
                if high.is_nan() {
                    std::hint::cold_path();
                    return if low.is_nan() { self } else { later };
                }
                if low < high { later } else { self }
            }
        );
    };
}

integer_keys!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
scalar_key!(char, false, u32::CODING, |a, b| a < b, u128::from, Digit::of_integer);
scalar_key!(bool, false, u8::CODING, |a, b| !a & b, u128::from, Digit::of_integer);
float_key!(f32, u32, Digit::of_float);
float_key!(f64, u64, Digit::of_float);

/// These are structs around their bits.
#[cfg(feature = "half")]
macro_rules! half_keys {
    ($($ty:ty),*) => {$(
        float_key!($ty, u16, |key: Value| {
            let bits = key.items()[0].read();
            Digit::of_float_bits(bits, (bits & 0x7fff).gt(i64::from(<$ty>::INFINITY.to_bits())))
        });
    )*};
}

#[cfg(feature = "half")]
half_keys!(half::f16, half::bf16);

impl<K: Key> Key for Reverse<K> {
    const BITS_OF_KEY: u32 = K::BITS_OF_KEY;
    const HAS_FLOAT_DIGITS: bool = K::HAS_FLOAT_DIGITS;
    const CODING: Option<Coding> = match K::CODING {
        Some(coding) => Some(Coding { flipped: !coding.flipped, ..coding }),
        None => None,
    };

    #[inline]
    fn precedes(&self, other: &Self) -> bool {
        other.0.precedes(&self.0)
    }

    #[inline(always)]
    fn visit_digits(&self, visit: &mut impl FnMut(u128, u32)) {
        self.0.visit_digits(&mut |digit, width| visit(digit ^ (u128::MAX >> (128 - width)), width));
    }

    fn trace_digits(key: Value, digits: &mut Vec<Digit>) {
        digits.extend(digits_of::<K>(key.field(0).read()).into_iter().map(Digit::reversed));
    }
}

impl<K: Key, const N: usize> Key for [K; N] {
    const BITS_OF_KEY: u32 = K::BITS_OF_KEY * N as u32;
    const HAS_FLOAT_DIGITS: bool = K::HAS_FLOAT_DIGITS;

    #[inline(always)]
    fn precedes(&self, other: &Self) -> bool {
        for index in 0..N {
            let (a, b) = (&self[index], &other[index]);
            if a.precedes(b) | b.precedes(a) {
                return a.precedes(b);
            }
        }
        false
    }

    #[inline(always)]
    fn visit_digits(&self, visit: &mut impl FnMut(u128, u32)) {
        let wanted = u128::BITS.div_ceil(K::BITS_OF_KEY.max(1)) as usize;
        self.iter().take(wanted).for_each(|item| item.visit_digits(visit));
    }

    fn trace_digits(key: Value, digits: &mut Vec<Digit>) {
        (0..N).for_each(|index| K::trace_digits(key.at(Value::constant(index)).read(), digits));
    }
}

/// The body of `impl Key` for a type that compares these fields in turn. Each is a member, its name in a trace,
/// and its type.
#[doc(hidden)]
#[macro_export]
macro_rules! key_of_fields {
    ($($member:tt, $traced:expr, $ty:ty;)*) => {
        const BITS_OF_KEY: u32 = 0 $(+ <$ty as $crate::Key>::BITS_OF_KEY)*;
        const HAS_FLOAT_DIGITS: bool = false $(|| <$ty as $crate::Key>::HAS_FLOAT_DIGITS)*;

        #[inline]
        fn precedes(&self, _other: &Self) -> bool {
            let _bits_left = <Self as $crate::Key>::BITS_OF_KEY;
            $(
                let (a, b) = (&self.$member, &_other.$member);
                let _bits_left = _bits_left - <$ty as $crate::Key>::BITS_OF_KEY;
                if _bits_left == 0 || $crate::Key::precedes(a, b) | $crate::Key::precedes(b, a) {
                    return $crate::Key::precedes(a, b);
                }
            )*
            false
        }

        #[inline(always)]
        fn visit_digits(&self, _visit: &mut impl FnMut(u128, u32)) {
            $($crate::Key::visit_digits(&self.$member, _visit);)*
        }

        fn trace_digits(_key: $crate::__private::Value, _digits: &mut ::std::vec::Vec<$crate::__private::Digit>) {
            $(<$ty as $crate::Key>::trace_digits(_key.field($traced).read(), _digits);)*
        }
    };
}

macro_rules! tuple_key {
    ($($name:ident $index:tt),*) => {
        impl<$($name: Key),*> Key for ($($name,)*) {
            key_of_fields!($($index, $index, $name;)*);
        }
    };
}

for_each_tuple!(tuple_key);

#[cfg(test)]
mod tests {
    use crate::key::{Key, displaces};

    #[test]
    fn the_better_of_two_floats_follows_their_order_to_the_bit() {
        let floats = [f32::NEG_INFINITY, -0.0, 0.0, 1.5, f32::INFINITY, f32::NAN, -f32::NAN];
        for (a, b) in floats.into_iter().flat_map(|a| floats.map(|b| (a, b))) {
            let expected = [displaces::<false, _>(&a, &b), displaces::<true, _>(&a, &b)]
                .map(|is| if is { b } else { a });
            let found = [a.better_key::<false>(b), a.better_key::<true>(b)];
            assert_eq!(found.map(f32::to_bits), expected.map(f32::to_bits), "{a} and {b}");
        }
    }
}
