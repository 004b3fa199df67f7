//! The default order.
//!
//! Every key is a string of unsigned digits, whose lexicographic order is the key's. That is what radix sorts see.

mod traced;
mod types;

use std::cmp::Ordering;
use std::marker::PhantomData;

use impel_ir::language::{Method, name};
use impel_ir::trace::{Flow, Value};
pub use traced::Digit;
pub(crate) use traced::{KeyType, trace_precedes};

use crate::{Element, device};

/// An element with a default order, which is the same on every device.
///
/// Numbers go by value. `-0.0` equals `0.0`, and all NaNs are equal and come last. Tuples, arrays and structs
/// with [`#[derive(Key)]`](macro@crate::Key) compare field by field, enums by their discriminants, and
/// [`Reverse`](std::cmp::Reverse) turns the whole order round.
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

    /// The greater or the lesser of two keys, or this one if they are equal.
    #[doc(hidden)]
    #[inline(always)]
    fn better_key<const IS_MAX: bool>(self, later: Self) -> Self {
        if displaces::<IS_MAX, Self>(&self, &later) { later } else { self }
    }

    /// Calls `visit` with each digit and its width, the most significant first. It may skip digits after 128 bits.
    #[doc(hidden)]
    fn visit_digits(&self, visit: &mut impl FnMut(u128, u32));

    /// The twin of `visit_digits`.
    #[doc(hidden)]
    fn trace_digits(key: Value, digits: &mut Vec<Digit>);
}

/// Whether a later key is greater than the best so far, or else less.
#[inline(always)]
pub(crate) fn displaces<const IS_MAX: bool, K: Key>(best: &K, later: &K) -> bool {
    if IS_MAX { best.precedes(later) } else { later.precedes(best) }
}

/// How the bits of a number become an unsigned integer that has its order.
#[derive(Clone, Copy)]
pub struct Coding {
    /// The bits to invert. A float's magnitude is inverted first, if it is negative.
    pub(crate) flipped: u64,
    /// For a float, the bits of infinity.
    pub(crate) infinity: Option<u64>,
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
    // In this form, a GPU's compiler drops the second comparison where only `Less` matters.
    let is_less = DefaultOrder::<K>::precedes(a, b);
    let is_greater = !is_less && DefaultOrder::<K>::precedes(b, a);
    if is_less {
        Ordering::Less
    } else if is_greater {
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
