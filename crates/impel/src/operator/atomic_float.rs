//! The atomics that `std` lacks.

use std::sync::atomic::Ordering::{self, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64};

macro_rules! atomic_float {
    ($name:ident, $float:ty, $bits:ty) => {
        #[doc = concat!("An item of the [`Atomics`](crate::Atomics) of an `", stringify!($float), "` vector.")]
        ///
        /// Its methods are those of `std`'s atomic integers, and each gives the value from before. Additions come in
        /// any order, so a total may round differently from run to run.
        ///
        /// ```
        /// use std::sync::atomic::Ordering::Relaxed;
        /// use impel::prelude::*;
        ///
        /// let dev = Device::best()?;
        #[doc = concat!("let mut totals = dev.upload(&[0", stringify!($float), "; 2])?;")]
        /// let bins = totals.as_atomic();
        /// dev.parallel_for(0..5, op!(|i| { bins[i % 2].fetch_add(0.5, Relaxed); }))?;
        /// assert_eq!(totals.to_vec()?, [1.5, 1.0]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[doc(alias = "atomicAdd")]
        #[repr(transparent)]
        pub struct $name($bits);

        impl $name {
            /// The value.
            #[doc = atomic_float!(@example $float, "load(Relaxed)", "1.5", "1.5")]
            #[inline]
            pub fn load(&self, order: Ordering) -> $float {
                <$float>::from_bits(self.0.load(order))
            }

            /// Replaces the value.
            #[doc = atomic_float!(@example $float, "store(2.0, Relaxed)", "()", "2.0")]
            #[inline]
            pub fn store(&self, value: $float, order: Ordering) {
                self.0.store(value.to_bits(), order);
            }

            /// Replaces the value, and gives the old one.
            #[doc = atomic_float!(@example $float, "swap(2.0, Relaxed)", "1.5", "2.0")]
            #[inline]
            pub fn swap(&self, value: $float, order: Ordering) -> $float {
                <$float>::from_bits(self.0.swap(value.to_bits(), order))
            }

            atomic_float!(@exchange $float, compare_exchange, "Stores `new` if the value has the bits of `current`.");
            atomic_float!(@exchange $float, compare_exchange_weak, "As `compare_exchange`, but it may fail for no reason.");

            /// Stores what `change` makes of the value, unless that is `None`. It may call `change` many times.
            #[doc = atomic_float!(@example $float, "fetch_update(Relaxed, Relaxed, |x| Some(x * x))", "Ok(1.5)", "2.25")]
            #[inline]
            pub fn fetch_update(
                &self,
                set: Ordering,
                fetch: Ordering,
                mut change: impl FnMut($float) -> Option<$float>,
            ) -> Result<$float, $float> {
                let outcome = self.0.try_update(set, fetch, |bits| change(<$float>::from_bits(bits)).map(<$float>::to_bits));
                outcome.map(<$float>::from_bits).map_err(<$float>::from_bits)
            }

            atomic_float!(@combine $float, fetch_add, std::ops::Add::add, "Adds `value`.", "3.5");
            atomic_float!(@combine $float, fetch_sub, std::ops::Sub::sub, "Subtracts `value`.", "-0.5");
            atomic_float!(@combine $float, fetch_min, <$float>::min, "Keeps the lesser, ignoring a NaN.", "1.5");
            atomic_float!(@combine $float, fetch_max, <$float>::max, "Keeps the greater, ignoring a NaN.", "2.0");
        }

        impel_ir::atomic_types!($name);
    };
    (@example $float:ty, $call:expr, $result:literal, $after:literal) => {
        concat!(
            "```\n# use std::sync::atomic::Ordering::Relaxed;\n",
            "let mut v = impel::Device::cpu().upload(&[1.5", stringify!($float), "])?;\n",
            "assert_eq!(v.as_atomic()[0].", $call, ", ", $result, ");\n",
            "assert_eq!(v.read(0)?, ", $after, ");\n",
            "# Ok::<(), impel::Error>(())\n```"
        )
    };
    (@exchange $float:ty, $method:ident, $summary:literal) => {
        #[doc = $summary]
        #[doc = atomic_float!(@example $float, concat!(stringify!($method), "(0.0, 2.0, Relaxed, Relaxed)"), "Err(1.5)", "1.5")]
        #[inline]
        pub fn $method(&self, current: $float, new: $float, success: Ordering, failure: Ordering) -> Result<$float, $float> {
            let outcome = self.0.$method(current.to_bits(), new.to_bits(), success, failure);
            outcome.map(<$float>::from_bits).map_err(<$float>::from_bits)
        }
    };
    (@combine $float:ty, $method:ident, $operation:expr, $summary:literal, $after:literal) => {
        #[doc = $summary]
        #[doc = atomic_float!(@example $float, concat!(stringify!($method), "(2.0, Relaxed)"), "1.5", $after)]
        #[inline]
        pub fn $method(&self, value: $float, order: Ordering) -> $float {
            let change = |bits| $operation(<$float>::from_bits(bits), value).to_bits();
            <$float>::from_bits(self.0.update(order, Relaxed, change))
        }
    };
}

atomic_float!(AtomicF32, f32, AtomicU32);
atomic_float!(AtomicF64, f64, AtomicU64);
