//! Refuses a call of a `#[device]` method where rustc would prefer a trait's method of the same name.
//!
//! rustc tries a list of receiver types in turn, and a type's own method wins only among those of one receiver
//! type. The *rivals* are the types that come earlier in the list. The witness calls the name on each, with a trait
//! of its own in scope that has the name for every type, so any other such trait makes the call ambiguous.

use std::marker::PhantomData;

use super::{Slot, conjure};

/// A receiver from which it takes some steps to reach the `#[device]` method called `NAME`.
pub trait Distant<'a, const NAME: u64> {
    /// A pair of types.
    type Rivals;
}

/// Fills a pair that has fewer than two rivals.
pub struct Nobody;

/// A call of the method `NAME` on a `T`.
pub struct Call<T: ?Sized, const NAME: u64>(PhantomData<T>);

impl<T: ?Sized> Slot<T> {
    /// The call whose receiver this slot has noted.
    pub fn call<const NAME: u64>(self) -> Call<T, NAME> {
        Call(PhantomData)
    }
}

impl<'a, T: Distant<'a, NAME> + ?Sized, const NAME: u64> Call<T, NAME> {
    /// Takes precedence over [`Unrivalled::rivals`].
    pub fn rivals(self) -> <T as Distant<'a, NAME>>::Rivals {
        conjure()
    }
}

/// Any other call.
pub trait Unrivalled: Sized {
    /// There are none.
    fn rivals(self) -> (Nobody, Nobody) {
        conjure()
    }
}

impl<T: ?Sized, const NAME: u64> Unrivalled for Call<T, NAME> {}

/// Admits only one function under two names.
pub fn same_function<F>(_: F, _: F) {}
