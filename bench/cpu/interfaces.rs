//! Lets a case be written once for `.par()` with plain closures, and for `Device::cpu()` with `op!`.

use std::fmt::Debug;

use impel::iter::{Iter, IterMut};
use impel::prelude::*;
use rayon::prelude::*;

use crate::harness::{Case, Outcome, check};

/// `each_interface!(case, |side| { ... })` runs the block with `side` as a [`Slices`], and then as a [`Vectors`].
/// In it, `closure!(|x| ...)` is the kind of closure that the side takes.
macro_rules! each_interface {
    ($case:expr, |$side:ident| $body:block) => {
        if $case.wants($crate::interfaces::Slices::NAME) {
            #[allow(unused_imports, reason = "some cases have no closure")]
            use $crate::interfaces::plain as closure;
            let $side = $crate::interfaces::Slices($case);
            $body
        }
        if $case.wants($crate::interfaces::Vectors::NAME) {
            #[allow(unused_imports, reason = "some cases have no closure")]
            use impel::op as closure;
            let $side = $crate::interfaces::Vectors($case);
            $body
        }
    };
}

macro_rules! plain {
    ($closure:expr) => {
        $closure
    };
}

pub(crate) use {each_interface, plain};

/// Ordinary memory, and plain closures.
pub struct Slices<'a>(pub &'a Case<'a>);

/// The CPU device's memory, and operators.
pub struct Vectors<'a>(pub &'a Case<'a>);

impl Slices<'_> {
    pub const NAME: &'static str = "impel-par";

    /// A copy of the items, in this side's kind of vector. As with the peers' data, all threads first touch it.
    pub fn hold<T: Element>(&self, items: &[T]) -> impel::Result<Vec<T>> {
        Ok(items.par_iter().copied().collect())
    }

    pub fn check<T: Element + PartialEq + Debug>(&self, found: &[T], expected: &[T]) -> Outcome {
        check(found, expected)
    }
}

impl Vectors<'_> {
    pub const NAME: &'static str = "impel-cpu";

    pub fn hold<T: Element>(&self, items: &[T]) -> impel::Result<DeviceVec<T>> {
        Device::cpu().upload(items)
    }

    pub fn check<T: Element + PartialEq + Debug>(&self, found: &DeviceVec<T>, expected: &[T]) -> Outcome {
        check(&found.to_vec()?, expected)
    }
}

macro_rules! clocks {
    ($($side:ident),*) => {$(
        impl $side<'_> {
            /// See [`Case::time`].
            pub fn time<T>(&self, call: impl FnMut() -> impel::Result<T>) -> impel::Result<T> {
                self.0.time(Self::NAME, call).expect("the side is wanted")
            }

            /// See [`Case::time_in_place`].
            pub fn time_in_place<D, T>(
                &self,
                data: &mut D,
                reset: impl Fn(&mut D) -> impel::Result<()>,
                call: impl FnMut(&mut D) -> impel::Result<T>,
            ) -> impel::Result<T> {
                let reset = |data: &mut D| reset(data).expect("the input can be restored");
                self.0.time_in_place(Self::NAME, data, reset, call).expect("the side is wanted")
            }
        }
    )*};
}

clocks!(Slices, Vectors);

/// Gives a device's vector the two methods that start a chain on a slice.
pub trait LikeSlice<T> {
    fn par(&self) -> Iter<'_, T>;
    fn par_mut(&mut self) -> IterMut<'_, T>;
}

impl<T: Element> LikeSlice<T> for DeviceVec<T> {
    fn par(&self) -> Iter<'_, T> {
        self.iter()
    }

    fn par_mut(&mut self) -> IterMut<'_, T> {
        self.iter_mut()
    }
}
