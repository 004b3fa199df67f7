//! The twins of other crates' free functions. Each takes a slot that has noted the function.

use super::{Method, Ranked, Slot, name};
use crate::Element;
use crate::trace::{Flow, Value};

/// Where the functions are.
pub mod modules {
    pub use std::{array, cmp, mem};

    #[cfg(feature = "bytemuck")]
    pub use bytemuck;
}

/// Swaps what two references point to.
pub fn swap(a: Value, b: Value) -> Value {
    let (a, b) = (a.dereference(), b.dereference());
    b.write(exchange(a, b.read()));
    Value::unit()
}

/// Assigns, and gives the old value.
pub(super) fn exchange(place: Value, value: Value) -> Value {
    let old = place.read();
    place.write(value);
    old
}

/// The array of `item(0)` to `item(len - 1)`.
pub(super) fn array_of(len: usize, item: &dyn Fn(Value) -> Flow) -> Flow {
    Some(Value::array(&(0..len).map(|index| item(Value::constant(index))).collect::<Option<Vec<_>>>()?))
}

/// `mem::swap`.
pub fn mem_swap<F>(_: Slot<F>, a: Value, b: Value) -> Flow {
    Some(swap(a, b))
}

/// `mem::replace`.
pub fn mem_replace<F>(_: Slot<F>, place: Value, value: Value) -> Flow {
    Some(exchange(place.dereference(), value))
}

/// `array::from_fn`.
pub fn array_from_fn<F: Fn(C) -> [T; N], C, T: Element, const N: usize>(_: Slot<F>, item: Value) -> Flow {
    array_of(N, &|index| item.call(&[index]))
}

/// `cmp::min`.
pub fn cmp_min<F: Fn(T, T) -> T, T: Ranked>(_: Slot<F>, a: Value, b: Value) -> Flow {
    <T as Method<{ name("min") }>>::trace(&[a, b])
}

/// `cmp::max`.
pub fn cmp_max<F: Fn(T, T) -> T, T: Ranked>(_: Slot<F>, a: Value, b: Value) -> Flow {
    <T as Method<{ name("max") }>>::trace(&[a, b])
}

/// `bytemuck::cast`.
#[cfg(feature = "bytemuck")]
pub fn bytemuck_cast<F: Fn(A) -> B, A: Element, B: Element>(_: Slot<F>, value: Value) -> Flow {
    if size_of::<A>() != size_of::<B>() {
        return crate::trace::fail("cast>SizeMismatch", &[]);
    }
    Some(value.transmute(A::layout(), B::layout()))
}
