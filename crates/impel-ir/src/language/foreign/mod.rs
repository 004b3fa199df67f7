//! Other crates' types, each behind the feature of its crate's name.
//!
//! A twin here does its arithmetic in the order in which the crate does, so that it rounds alike.

#[cfg(feature = "num-complex")]
mod complex;
#[cfg(feature = "half")]
pub(super) mod half;
#[cfg(feature = "glam")]
mod transform;
#[cfg(feature = "glam")]
mod vector;

/// Defines `+=` and its kin, and the operators themselves on a value and on a reference, by functions of values.
#[cfg(any(feature = "num-complex", feature = "half", feature = "glam"))]
macro_rules! arithmetic {
    ($generics:tt $left:ty, $right:ty; $($name:ident $assigning:ident = $function:expr;)*) => {
        operations! {
            $generics $left, $right;
            $(
                $name(a, b) = $function(by_value(a), by_value(b));
                $assigning(a, b) = assign(a.dereference(), $function(by_value(a), by_value(b)))?;
            )*
        }
        operations! { $generics &$left, $right; $($name(a, b) = $function(by_value(a), by_value(b));)* }
    };
}

#[cfg(any(feature = "num-complex", feature = "half", feature = "glam"))]
use arithmetic;
