//! The default order.

use impel_ir::for_each_tuple;
use impel_ir::trace::Value;

use crate::Element;

/// An element with a default order, which is the same on every device.
///
/// Numbers go by value. `-0.0` equals `0.0`, and all NaNs are equal and come last. Tuples and arrays compare
/// field by field.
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
    note = "numbers, `bool`, `char`, and tuples and arrays of them have one"
)]
pub trait Key: Element {
    /// Whether this comes strictly before `other`.
    #[doc(hidden)]
    fn precedes(&self, other: &Self) -> bool;

    /// Lists the scalars of a traced key, the most significant first.
    #[doc(hidden)]
    fn digits(key: Value, digits: &mut Vec<Value>) {
        digits.push(key);
    }
}

/// The twin of [`Key::precedes`].
pub(crate) fn trace_precedes<K: Key>(a: Value, b: Value) -> Value {
    let [a, b] = [a, b].map(|key| {
        let mut digits = Vec::new();
        K::digits(key, &mut digits);
        digits
    });
    let is_less = |a: Value, b: Value| if a.ty().is_float() { !a.ge(b) & a.eq(a) } else { a.lt(b) };
    let pairs = a.into_iter().zip(b).rev();
    pairs.fold(Value::constant(false), |rest, (a, b)| is_less(a, b) | !is_less(b, a) & rest)
}

macro_rules! scalar_keys {
    ($($ty:ty),*: $precedes:expr) => {$(
        impl Key for $ty {
            #[inline]
            fn precedes(&self, other: &Self) -> bool {
                let precedes: fn(Self, Self) -> bool = $precedes;
                precedes(*self, *other)
            }
        }
    )*};
}

scalar_keys!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, char: |a, b| a < b);
scalar_keys!(bool: |a, b| !a & b);
scalar_keys!(f32, f64: |a, b| (a < b) | (b.is_nan() & !a.is_nan()));

impl<K: Key, const N: usize> Key for [K; N] {
    #[inline]
    fn precedes(&self, other: &Self) -> bool {
        self.iter()
            .zip(other)
            .find(|(a, b)| a.precedes(b) || b.precedes(a))
            .is_some_and(|(a, b)| a.precedes(b))
    }

    fn digits(key: Value, digits: &mut Vec<Value>) {
        (0..N).for_each(|index| K::digits(key.at(Value::constant(index)).read(), digits));
    }
}

macro_rules! tuple_key {
    ($($name:ident $index:tt),*) => {
        impl<$($name: Key),*> Key for ($($name,)*) {
            #[inline]
            fn precedes(&self, other: &Self) -> bool {
                $(
                    let (a, b) = (&self.$index, &other.$index);
                    if a.precedes(b) || b.precedes(a) {
                        return a.precedes(b);
                    }
                )*
                false
            }

            fn digits(key: Value, digits: &mut Vec<Value>) {
                $($name::digits(key.field($index), digits);)*
            }
        }
    };
}

for_each_tuple!(tuple_key);
