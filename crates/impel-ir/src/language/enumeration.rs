//! Enums whose variants have no fields. Each is the integer that is its discriminant.

use super::method::by_value;
use crate::trace::{Flow, Value};
use crate::{Binary, Element, Scalar};

/// What `#[derive(Element)]` says of an enum.
pub trait Enumeration: Element {
    /// Each variant, with its discriminant.
    const VARIANTS: &'static [(Self, i128)];

    /// The integer that it is.
    const SCALAR: Scalar = {
        let (mut scalar, mut rest) = (Scalar::unsigned_of_size(size_of::<Self>() as u32), Self::VARIANTS);
        while let [(_, discriminant), tail @ ..] = rest {
            (scalar, rest) = (if *discriminant < 0 { scalar.signed() } else { scalar }, tail);
        }
        scalar
    };
}

/// Checks that the enum is stored as its discriminant, which Rust does but promises only for some `repr`s.
///
/// # Safety
/// It runs at compile time, where reading padding is an error.
pub const unsafe fn check_enumeration<E: Enumeration>() {
    let size = size_of::<E>();
    assert!(size > 0, "an enum with one variant needs `#[repr(u8)]` to be an element");
    assert!(
        size <= 8 && size == align_of::<E>(),
        "an enum that is an element must be an integer of up to 64 bits"
    );
    let mut rest = E::VARIANTS;
    while let [(variant, discriminant), tail @ ..] = rest {
        let mut bytes = [0; 16];
        // SAFETY: the sizes fit, and the caller answers for padding.
        unsafe { (&raw const *variant).cast::<u8>().copy_to(bytes.as_mut_ptr(), size) };
        let difference = i128::from_le_bytes(bytes) ^ *discriminant;
        assert!(difference << (128 - 8 * size) == 0, "this enum needs a `repr` such as `#[repr(u8)]`");
        rest = tail;
    }
}

/// `a == b`.
pub fn equal_variants<E: Enumeration + PartialEq>(a: Value, b: Value) -> Flow {
    related(E::eq, Binary::Eq, a, b)
}

/// `a < b`, or `a <= b`.
pub fn less_variants<E: Enumeration + PartialOrd>(a: Value, b: Value, or_equal: bool) -> Flow {
    if or_equal { related(E::le, Binary::Le, a, b) } else { related(E::lt, Binary::Lt, a, b) }
}

/// Whether `a` and `b` are in the `relation`. The host asks it of every pair, so any `impl` will do. A derived one
/// turns out to be the `usual` operation on the discriminants.
fn related<E: Enumeration>(relation: fn(&E, &E) -> bool, usual: Binary, a: Value, b: Value) -> Flow {
    let (a, b) = (by_value(a), by_value(b));
    let pairs = || E::VARIANTS.iter().flat_map(|first| E::VARIANTS.iter().map(move |second| (first, second)));
    let holds_usually =
        |a, b| if usual == Binary::Eq { a == b } else { a < b || usual == Binary::Le && a == b };
    if pairs().all(|(a, b)| relation(&a.0, &b.0) == holds_usually(a.1, b.1)) {
        return Some(a.binary(usual, b));
    }
    let members = pairs().filter(|(a, b)| relation(&a.0, &b.0));
    let is = |value: Value, variant: &(E, i128)| value.eq(Value::constant(variant.0));
    Some(members.fold(Value::constant(false), |any, (first, second)| any | is(a, first) & is(b, second)))
}
