//! The Rust types that device memory can hold.

use std::cmp::Reverse;
use std::mem::offset_of;

use crate::{Field, Layout, Scalar};

/// Plain data that can live on any device: a number, `bool`, `char`, or a tuple, array or struct of elements.
///
/// Derive it for your own structs, and for enums whose variants have no fields.
///
/// # Safety
///
/// Both methods must list every scalar of the type at its true offset, and the type must be valid whichever
/// valid values its scalars take together.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be held on a device",
    note = "numbers, `bool`, `char`, tuples, arrays, and structs and plain enums with `#[derive(Element)]` can"
)]
pub unsafe trait Element: Plain + Copy + Send + Sync + 'static {
    #[doc(hidden)]
    fn layout() -> Layout;

    /// Calls `visit` with the offset and size of each scalar, for an element that starts at `offset`.
    #[doc(hidden)]
    fn scalars(offset: usize, visit: &mut impl FnMut(usize, usize));
}

/// What a chain can hand to an operator. It tells an item from a request to trace the operator.
#[doc(hidden)]
pub trait Plain {}

impl<T: ?Sized> Plain for &T {}
impl<T: ?Sized> Plain for &mut T {}
impl<T> Plain for Option<T> {}
impl<T, E> Plain for Result<T, E> {}

macro_rules! scalars {
    ($($ty:ty => $scalar:ident),*) => {$(
        impl Plain for $ty {}

        // SAFETY: the type is one scalar of this size.
        unsafe impl Element for $ty {
            fn layout() -> Layout {
                const { assert!(size_of::<Self>() == Scalar::$scalar.size() as usize) };
                Scalar::$scalar.into()
            }

            #[inline]
            fn scalars(offset: usize, visit: &mut impl FnMut(usize, usize)) {
                visit(offset, size_of::<Self>());
            }
        }
    )*};
}

scalars!(
    bool => Bool, char => U32, f32 => F32, f64 => F64, std::cmp::Ordering => I8,
    u8 => U8, u16 => U16, u32 => U32, u64 => U64, u128 => U128, usize => U64,
    i8 => I8, i16 => I16, i32 => I32, i64 => I64, i128 => I128, isize => I64
);

impl<T, const N: usize> Plain for [T; N] {}

// SAFETY: an array is its elements, a size apart.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    fn layout() -> Layout {
        T::layout().array(N as u32)
    }

    #[inline]
    fn scalars(offset: usize, visit: &mut impl FnMut(usize, usize)) {
        (0..N).for_each(|index| T::scalars(offset + index * size_of::<T>(), visit));
    }
}

/// A tuple struct that is transparent around its one field.
macro_rules! wrapper {
    ($(<$parameter:ident>)? for $ty:ty, $inner:ty) => {
        impl$(<$parameter>)? Plain for $ty {}

        // SAFETY: the type has the layout of its field, and any value of the field is valid.
        unsafe impl$(<$parameter: Element>)? Element for $ty {
            fn layout() -> Layout {
                Layout::of_fields::<Self>(vec![Field { member: 0.into(), offset: 0, layout: <$inner>::layout() }])
            }

            #[inline]
            fn scalars(offset: usize, visit: &mut impl FnMut(usize, usize)) {
                <$inner>::scalars(offset, visit);
            }
        }
    };
}

wrapper!(<T> for Reverse<T>, T);
#[cfg(feature = "half")]
wrapper!(for half::f16, u16);
#[cfg(feature = "half")]
wrapper!(for half::bf16, u16);

/// Calls a macro with the type names and field numbers of each size of tuple.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_tuple {
    ($each:ident) => {
        $each!(A 0);
        $each!(A 0, B 1);
        $each!(A 0, B 1, C 2);
        $each!(A 0, B 1, C 2, D 3);
        $each!(A 0, B 1, C 2, D 3, E 4);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
    };
}

macro_rules! tuple {
    ($($name:ident $index:tt),*) => {
        impl<$($name),*> Plain for ($($name,)*) {}

        // SAFETY: the offsets are the compiler's own, and a tuple has no invariant.
        unsafe impl<$($name: Element),*> Element for ($($name,)*) {
            fn layout() -> Layout {
                Layout::of_fields::<Self>(vec![$(Field {
                    member: $index.into(),
                    offset: offset_of!(Self, $index) as u32,
                    layout: $name::layout(),
                }),*])
            }

            #[inline]
            #[allow(unused_variables, reason = "the empty tuple has no scalars")]
            fn scalars(offset: usize, visit: &mut impl FnMut(usize, usize)) {
                $($name::scalars(offset + offset_of!(Self, $index), visit);)*
            }
        }
    };
}

tuple!();
for_each_tuple!(tuple);
