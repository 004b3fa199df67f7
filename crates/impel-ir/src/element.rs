//! The Rust types that device memory can hold.

use std::cmp::Reverse;
use std::mem::offset_of;

use crate::{Layout, Scalar};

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

/// Makes an element of another crate's struct, given each field's name, offset and type.
///
/// # Safety
/// Those are all its fields, and it is valid whichever valid values they take.
macro_rules! element_of_fields {
    (unsafe [$($generics:tt)*] $ty:ty; $($member:expr, $offset:expr, $field:ty;)*) => {
        // SAFETY: the macro's caller promises it.
        unsafe impl<$($generics)*> $crate::Element for $ty {
            fn layout() -> $crate::Layout {
                $crate::Layout::of_fields::<Self>(vec![$($crate::Field {
                    member: $member.into(),
                    offset: $offset as u32,
                    layout: <$field as $crate::Element>::layout(),
                }),*])
            }

            #[inline]
            #[allow(unused_variables, reason = "the empty tuple has no scalars")]
            fn scalars(offset: usize, visit: &mut impl FnMut(usize, usize)) {
                $(<$field as $crate::Element>::scalars(offset + $offset, visit);)*
            }
        }
    };
}

impl<T> Plain for Reverse<T> {}
element_of_fields!(unsafe [T: Element] Reverse<T>; 0, offset_of!(Self, 0), T;);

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
        element_of_fields!(unsafe [$($name: Element),*] ($($name,)*); $($index, offset_of!(Self, $index), $name;)*);
    };
}

tuple!();
for_each_tuple!(tuple);
