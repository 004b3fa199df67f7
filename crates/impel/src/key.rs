//! The default order.
//!
//! Every key is a string of unsigned digits, whose lexicographic order is the key's. That is what radix sorts see.

use std::cmp::{Ordering, Reverse};
use std::marker::PhantomData;

use impel_ir::language::{Method, name};
use impel_ir::trace::{Flow, Value, select};
use impel_ir::{Scalar, for_each_tuple};

use crate::{Element, device};

/// An element with a default order, which is the same on every device.
///
/// Numbers go by value. `-0.0` equals `0.0`, and all NaNs are equal and come last. Tuples, arrays and structs
/// with [`#[derive(Key)]`](macro@crate::Key) compare field by field, enums by their discriminants, and [`Reverse`] turns the whole order round.
///
/// ```
/// use impel::prelude::*;
///
/// let v = Device::best()?.upload(&[(1, f32::NAN), (1, 2.5), (2, 0.0)])?;
/// assert_eq!(v.iter().min()?, Some((1, 2.5)));
/// # Ok::<(), impel::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no default order",
    note = "numbers, `bool`, `char`, tuples and arrays of them, and types with `#[derive(Key)]` have one"
)]
pub trait Key: Element {
    /// The width of all the digits together.
    #[doc(hidden)]
    const BITS_OF_KEY: u32;

    /// Whether keys with different bits can be equal.
    #[doc(hidden)]
    const HAS_FLOAT_DIGITS: bool;

    /// If the key is laid out as an integer of up to 64 bits, how to order those bits.
    #[doc(hidden)]
    const CODING: Option<Coding> = None;

    /// Whether this comes strictly before `other`.
    #[doc(hidden)]
    fn precedes(&self, other: &Self) -> bool;

    /// Calls `visit` with each digit and its width, the most significant first.
    #[doc(hidden)]
    fn visit_digits(&self, visit: &mut impl FnMut(u128, u32));

    /// The twin of `visit_digits`.
    #[doc(hidden)]
    fn trace_digits(key: Value, digits: &mut Vec<Digit>);
}

/// How the bits of a number become an unsigned integer that has its order.
#[derive(Clone, Copy)]
pub struct Coding {
    /// The bits to invert. A float's magnitude is inverted first, if it is negative.
    pub(crate) flipped: u64,
    /// For a float, the bits of infinity.
    pub(crate) infinity: Option<u64>,
}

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

/// Compares two keys in the [default order](Key), in an operator or on the host.
///
/// ```
/// use impel::{key_cmp, prelude::*};
///
/// fn count_below<K: Key>(keys: &DeviceVec<K>, limit: K) -> impel::Result<usize> {
///     keys.iter().filter(op!(|key| key_cmp(&key, &limit).is_lt())).count()
/// }
///
/// assert_eq!(count_below(&Device::best()?.upload(&[(1, f32::NAN), (1, 0.5)])?, (1, 2.0))?, 1);
/// # Ok::<(), impel::Error>(())
/// ```
#[device]
#[inline]
pub fn key_cmp<K: Key>(a: &K, b: &K) -> Ordering {
    if DefaultOrder::<K>::precedes(a, b) {
        Ordering::Less
    } else if DefaultOrder::<K>::precedes(b, a) {
        Ordering::Greater
    } else {
        Ordering::Equal
    }
}

/// Whether `a` comes strictly before `b`. A GPU works out less for this than for a [`key_cmp`].
#[device]
#[inline]
pub(crate) fn key_precedes<K: Key>(a: &K, b: &K) -> bool {
    DefaultOrder::<K>::precedes(a, b)
}

/// Gives [`Key::precedes`] a type that its twin can belong to.
struct DefaultOrder<K>(PhantomData<K>);

impl<K: Key> DefaultOrder<K> {
    #[inline]
    fn precedes(a: &K, b: &K) -> bool {
        a.precedes(b)
    }
}

#[diagnostic::do_not_recommend]
impl<K: Key> Method<{ name("precedes") }> for DefaultOrder<K> {
    fn trace(arguments: &[Value]) -> Flow {
        Some(trace_precedes::<K>(arguments[0].target().read(), arguments[1].target().read()))
    }
}

/// One scalar of a traced key. The forms that a kernel does not use are pruned from it.
#[derive(Clone, Copy)]
pub struct Digit {
    unsigned: Value,
    /// The form that is cheapest to compare.
    compared: Value,
    is_ambiguous: Value,
}

impl Digit {
    /// The digit that is `integer`.
    pub fn of_integer(integer: Value) -> Self {
        let ty = integer.ty();
        let unsigned =
            if ty.is_signed() { integer ^ integer.least() } else { integer }.convert(ty.unsigned());
        Self { unsigned, compared: integer, is_ambiguous: Value::constant(false) }
    }

    /// Negating the negatives makes the two zeros one, and leaves trailing zero bits as they are.
    fn of_float_bits(bits: Value, is_nan: Value) -> Self {
        let signed = bits.reinterpret(bits.ty().signed());
        let sign = signed.least().reinterpret(bits.ty());
        let unsigned =
            select(is_nan, bits.greatest(), select(signed.lt(0), bits.zeroed() - bits, bits | sign));
        Self { unsigned, compared: unsigned, is_ambiguous: is_nan | bits.eq(sign) }
    }

    fn of_float(float: Value) -> Self {
        Self {
            compared: float,
            ..Self::of_float_bits(float.reinterpret(float.ty().unsigned()), float.ne(float))
        }
    }

    fn reversed(self) -> Self {
        Self { unsigned: !self.unsigned, compared: !self.unsigned, ..self }
    }
}

/// A key type, as a radix sort's kernels see it.
#[derive(Clone, Copy, Hash)]
pub(crate) struct KeyType {
    pub bits: u32,
    pub has_floats: bool,
    pub trace: fn(Value) -> TracedKey,
}

/// A key within a trace.
pub(crate) struct TracedKey {
    /// Unsigned scalars, the most significant first, whose widths add up to [`KeyType::bits`].
    pub digits: Vec<Value>,
    /// Holds for a NaN or `-0.0`. Among the keys for which it does not, equal digits mean equal bits.
    pub is_ambiguous: Value,
}

impl KeyType {
    pub(crate) fn of<K: Key>() -> Self {
        let trace = |key| {
            let digits = digits_of::<K>(key);
            TracedKey {
                is_ambiguous: digits
                    .iter()
                    .fold(Value::constant(false), |any, digit| any | digit.is_ambiguous),
                digits: digits.iter().map(|digit| digit.unsigned).collect(),
            }
        };
        Self { bits: K::BITS_OF_KEY, has_floats: K::HAS_FLOAT_DIGITS, trace }
    }

    /// The narrowest of `u32`, `u64` and `u128` that holds a key of up to 128 bits.
    pub(crate) fn scalar(self) -> Scalar {
        Scalar::unsigned_of_size(self.bits.div_ceil(8).next_power_of_two().max(4))
    }

    /// Such a key as one number.
    pub(crate) fn joined(self, key: Value) -> Value {
        let (mut joined, mut low) = (Value::from_bits(self.scalar(), 0), 0);
        for digit in (self.trace)(key).digits.into_iter().rev() {
            joined = joined | digit.convert(self.scalar()) << low;
            low += i64::from(digit.ty().bits());
        }
        joined
    }
}

fn digits_of<K: Key>(key: Value) -> Vec<Digit> {
    let mut digits = Vec::new();
    K::trace_digits(key, &mut digits);
    digits
}

/// The twin of [`Key::precedes`].
pub(crate) fn trace_precedes<K: Key>(a: Value, b: Value) -> Value {
    let is_less = |a: Value, b: Value| if a.ty().is_float() { !a.ge(b) & a.eq(a) } else { a.lt(b) };
    let pairs = digits_of::<K>(a).into_iter().zip(digits_of::<K>(b)).map(|(a, b)| (a.compared, b.compared));
    pairs.rev().fold(Value::constant(false), |rest, (a, b)| is_less(a, b) | !is_less(b, a) & rest)
}

macro_rules! scalar_key {
    ($ty:ty, $is_float:literal, $coding:expr, $precedes:expr, $digit:expr, $trace:expr) => {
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
            $trace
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

    #[inline]
    fn precedes(&self, other: &Self) -> bool {
        self.iter()
            .zip(other)
            .find(|(a, b)| a.precedes(b) || b.precedes(a))
            .is_some_and(|(a, b)| a.precedes(b))
    }

    #[inline(always)]
    fn visit_digits(&self, visit: &mut impl FnMut(u128, u32)) {
        self.iter().for_each(|item| item.visit_digits(visit));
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
            $(
                let (a, b) = (&self.$member, &_other.$member);
                if $crate::Key::precedes(a, b) | $crate::Key::precedes(b, a) {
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
