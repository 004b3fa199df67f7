//! How an `Option` or a `Result` is made, matched and passed on by `?`.
//!
//! Both are a flag and a field for each variant's contents. The field that the flag rules out may be undefined.

use super::{Slot, conjure};
use crate::Element;
use crate::trace::{ERROR, Exit, Flow, HAS_VALUE, VALUE, Value, branch, fail, unsupported};

/// `Some(value)` where `has_value` holds, else `None`.
pub fn option(has_value: Value, value: Value) -> Value {
    Value::record(&[(HAS_VALUE, has_value), (VALUE, value)])
}

/// `Ok(value)` where `is_ok` holds, else `Err(error)`.
pub(super) fn result(is_ok: Value, value: Value, error: Value) -> Value {
    Value::record(&[(HAS_VALUE, is_ok), (VALUE, value), (ERROR, error)])
}

/// `Some(value)`.
pub fn some(value: Value) -> Value {
    option(Value::constant(true), value)
}

/// A `None` whose type is not known.
pub(super) fn nothing() -> Value {
    none(Value::undefined())
}

/// `None`, with the blank of its type.
pub fn none(blank: Value) -> Value {
    option(Value::constant(false), blank)
}

/// `Ok(value)`, with the blank of the error's type.
pub fn ok(value: Value, blank: Value) -> Value {
    result(Value::constant(true), value, blank)
}

/// `Err(error)`, with the blank of the value's type.
pub fn err(error: Value, blank: Value) -> Value {
    result(Value::constant(false), blank, error)
}

/// Whether `place` holds a `Some` or an `Ok`.
pub fn has_value(place: Value) -> Value {
    let refuse =
        || unsupported("`Some`, `None`, `Ok` and `Err` must be those of `std`; name yours by its enum");
    place.find_field(HAS_VALUE).unwrap_or_else(refuse).read()
}

/// What a `Some` or an `Ok` holds.
pub(super) fn inside(variant: Value) -> Value {
    variant.field(VALUE).read()
}

/// The part of `place` that the pattern in `Some` or `Ok` meets, or else the one in `Err`.
pub fn contents(place: Value, has_value: bool) -> Value {
    super::part(place, if has_value { VALUE } else { ERROR })
}

/// `variant?`, in a function that `exit` leaves.
pub fn question(variant: Value, exit: Exit) -> Flow {
    let residual = variant.find_field(ERROR).map_or_else(nothing, |error| err(error, Value::undefined()));
    branch(has_value(variant), &|| Some(inside(variant)), &|| exit.leave(residual))
}

/// The message of `expect`, as a closure that panics with it.
pub fn message(text: &'static str) -> Value {
    Value::closure(move |_| fail(text, &[]))
}

/// Notes the type that a `None` lacks.
pub fn note_option<T>(_: Slot<T>, option: Option<T>) -> Option<T> {
    option
}

/// Notes the type that an `Ok` lacks.
pub fn note_ok<T, E>(_: Slot<E>, result: Result<T, E>) -> Result<T, E> {
    result
}

/// Notes the type that an `Err` lacks.
pub fn note_err<T, E>(_: Slot<T>, result: Result<T, E>) -> Result<T, E> {
    result
}

/// Admits only an `Option`.
pub fn optional<T>(option: Option<T>) -> Option<T> {
    option
}

// Each of the next three is one reference further from `(&&&slot).blank()`, so the first that applies is called.

/// The blank of an element.
pub trait BlankElement {
    /// What a variant that lacks this type holds in its place, so that a variable of it has a shape.
    fn blank(self) -> Value;
}

impl<T: Element> BlankElement for &&&Slot<T> {
    fn blank(self) -> Value {
        Value::zero(&T::layout()).blank()
    }
}

/// The blank of a reference to an element.
pub trait BlankReference {
    /// As [`BlankElement::blank`].
    fn blank(self) -> Value;
}

impl<T: Element> BlankReference for &&Slot<&T> {
    fn blank(self) -> Value {
        Value::zero(&T::layout()).borrow().blank()
    }
}

/// The blank of any other type, which has no shape.
pub trait Blank: Sized {
    /// As [`BlankElement::blank`].
    fn blank(self) -> Value {
        Value::undefined()
    }
}

impl<T> Blank for &Slot<T> {}

/// What `?` takes. Unlike Rust's, it converts no error.
#[diagnostic::on_unimplemented(message = "on a device, `?` takes an `Option` or a `Result`, not `{Self}`")]
pub trait Fallible: Sized {
    /// What it gives.
    type Value;
    /// What it returns.
    type Residual;

    /// The witness of the choice.
    fn split(self) -> Result<Self::Value, Self::Residual> {
        conjure()
    }

    /// The witness of the return.
    fn resume(_: Self::Residual) -> Self {
        conjure()
    }
}

impl<T> Fallible for Option<T> {
    type Value = T;
    type Residual = Option<()>;
}

impl<T, E> Fallible for Result<T, E> {
    type Value = T;
    type Residual = Result<(), E>;
}

/// What an operator can capture as a copy: an element, or an `Option` of one.
pub trait Copied: Copy + 'static {
    /// The element.
    type Item: Element;
    /// Whether it can be missing.
    const IS_OPTIONAL: bool;

    /// The element, if there is one.
    fn item(&self) -> Option<&Self::Item>;

    /// The inverse of [`item`](Self::item), which fails if the element must be there and is not.
    fn from_item(item: Option<Self::Item>) -> Option<Self>;
}

impl<T: Element> Copied for T {
    type Item = T;
    const IS_OPTIONAL: bool = false;

    #[inline]
    fn item(&self) -> Option<&T> {
        Some(self)
    }

    fn from_item(item: Option<T>) -> Option<T> {
        item
    }
}

impl<T: Element> Copied for Option<T> {
    type Item = T;
    const IS_OPTIONAL: bool = true;

    #[inline]
    fn item(&self) -> Option<&T> {
        self.as_ref()
    }

    fn from_item(item: Option<T>) -> Option<Self> {
        Some(item)
    }
}
