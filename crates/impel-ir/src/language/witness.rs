//! How a twin learns types from rustc, and how unsupported code is refused.
//!
//! Beside each twin stands a copy of the user's code that never runs: the witness. Wherever the twin needs a
//! type, the witness passes the expression through a [`Slot`], and inference does the rest. The witness also
//! passes operands through the functions here, whose bounds admit only what the twin gives the same meaning.

use std::marker::PhantomData;

use super::{Iterable, none, some};
use crate::Element;
use crate::trace::{Flow, Value};

/// Carries a type from the witness to the twin.
pub struct Slot<T: ?Sized>(PhantomData<*const T>);

impl<T: ?Sized> Copy for Slot<T> {}

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Slot<T> {
    /// A slot of a type still to be inferred.
    pub const EMPTY: Self = Self(PhantomData);

    /// Notes the type of a place.
    pub fn place(self, place: &T) -> &T {
        place
    }
}

impl<T> Slot<T> {
    /// Notes the type of a value.
    pub fn note(self, value: T) -> T {
        value
    }
}

impl<Captures, Arguments, Output> Slot<(Captures, Arguments, Output)> {
    /// Gives an operator's witness the types of the operator itself.
    pub fn operator(self, _witness: impl FnOnce(Captures, Arguments) -> Output) {}
}

/// A parameter of a witness.
pub fn conjure<T>() -> T {
    unreachable!("a witness never runs")
}

/// A literal, of the type that it has in the witness.
pub fn literal<T: Element>(_: Slot<T>, literal: T) -> Value {
    Value::constant(literal)
}

/// What a path in an operator can name.
#[diagnostic::on_unimplemented(message = "a constant of type `{Self}` cannot be used on a device")]
pub trait Constant {
    /// The constant, written into the kernel.
    fn traced(self) -> Value;
}

impl<T: Element> Constant for T {
    fn traced(self) -> Value {
        Value::constant(self)
    }
}

impl<T: Element> Constant for Option<T> {
    fn traced(self) -> Value {
        self.map_or_else(|| none(Value::zero(&T::layout()).blank()), |value| some(Value::constant(value)))
    }
}

impl<T: Element> Constant for &[T] {
    fn traced(self) -> Value {
        let items =
            Value::array_of(&T::layout(), &Vec::from_iter(self.iter().map(|&item| Value::constant(item))));
        items.items_from(Value::constant(0u64), items.len()).borrow()
    }
}

impl<T: Element, const N: usize> Constant for &[T; N] {
    fn traced(self) -> Value {
        Value::constant(*self).borrow()
    }
}

impl Constant for crate::Ordering {
    fn traced(self) -> Value {
        Value::constant(self as u8)
    }
}

/// Stands for a function that lacks `#[device]`, and refuses to be called.
pub struct HostFunction;

/// What [`HostFunction`] is not.
#[diagnostic::on_unimplemented(
    message = "this function cannot run on a device",
    label = "it has no device form",
    note = "put `#[device]` on a function of your own"
)]
pub trait HasTwin {}

impl HostFunction
where
    for<'a> Self: HasTwin,
{
    /// Naming this is the error.
    pub fn witness() {}
}

impl HostFunction {
    /// Spares the user a second error.
    pub fn twin(_: Slot<Self>, _: &[Value]) -> Flow {
        conjure()
    }
}

/// A type whose operators are built into the language.
#[diagnostic::on_unimplemented(
    message = "this operation on `{Self}` exists only for the host",
    label = "a device has it for numbers and `bool`",
    note = "write a `#[device]` function or method"
)]
pub trait Primitive {
    /// The type behind any references.
    type Scalar: Element;
}

/// A primitive integer.
pub trait Integer: Primitive {}

/// A primitive float.
pub trait Float: Primitive {}

/// A byte or a `char`.
pub trait Character {}

/// A type that `*` looks through without running any code.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be dereferenced on a device")]
pub trait Reference {}

/// An array or a slice.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an array or a slice that a device can use")]
pub trait Indexable {}

macro_rules! primitives {
    ($kind:tt: $($ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Primitive for $ty {
            type Scalar = Self;
        }
        primitives!(@$kind $ty);
    )*};
    (@_ $ty:ty) => {};
    (@$kind:ident $ty:ty) => { impl $kind for $ty {} };
}

primitives!(Integer: u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
primitives!(Float: f32, f64);
primitives!(Character: char);
primitives!(_: bool, std::cmp::Ordering);

impl Character for u8 {}

macro_rules! through_references {
    ($($reference:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Primitive> Primitive for $reference {
            type Scalar = T::Scalar;
        }
        impl<T: Integer> Integer for $reference {}
        impl<T: Float> Float for $reference {}
        impl<T: Character> Character for $reference {}
        impl<T: ?Sized> Reference for $reference {}
        impl<T: Indexable + ?Sized> Indexable for $reference {}
    )*};
}

through_references!(&T, &mut T);

impl<T> Indexable for [T] {}
impl<T, const N: usize> Indexable for [T; N] {}

macro_rules! admissions {
    ($($name:ident: $bound:ident),*) => {$(
        #[doc = concat!("Admits only a [`", stringify!($bound), "`].")]
        pub fn $name<T: $bound>(value: T) -> T {
            value
        }
    )*};
}

admissions!(
    primitive: Primitive, reference: Reference,
    indexable: Indexable, iterable: Iterable, element: Element
);
