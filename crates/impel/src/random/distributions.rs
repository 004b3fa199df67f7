//! The methods that every generator has, given its `next_u32`.

use std::ops::Range;

use super::normal::{standard_f32, standard_f64};
use super::{MinStd, Philox};
use crate::device;

/// The opening of an example, which names its generator `rng`.
macro_rules! example_with {
    ($generator:ident) => {
        concat!("```\nlet mut rng = impel::random::", stringify!($generator), "::new(1);")
    };
}

macro_rules! uniform_integers {
    ($generator:ident; $($name:ident: $ty:ident by $next:ident, $bits:ident, $wide:ident;)*) => {
        #[device]
        impl $generator {$(
            /// A number of `range`, each exactly as likely as the others. An empty range is a fault.
            ///
            #[doc = concat!("It takes one [`", stringify!($next), "`](Self::", stringify!($next), "), and for a wide")]
            /// range sometimes more.
            ///
            #[doc = example_with!($generator)]
            #[doc = concat!("assert!((1..=6).contains(&rng.", stringify!($name), "(1..7)));")]
            /// ```
            #[inline]
            #[doc(alias = "uniform_int_distribution")]
            pub fn $name(&mut self, range: Range<$ty>) -> $ty {
                assert!(range.start < range.end, "cannot draw from an empty range");
                let count = range.end.wrapping_sub(range.start) as $bits;
                loop {
                    // Lemire's method: the high half is the result, and the low half shows a draw that would bias it.
                    let scaled = (self.$next() as $wide).wrapping_mul(count as $wide);
                    if scaled as $bits >= count || scaled as $bits >= count.wrapping_neg() % count {
                        return range.start.wrapping_add((scaled >> $bits::BITS) as $ty);
                    }
                }
            }
        )*}
    };
}

macro_rules! floats {
    ($generator:ident; $($uniform:ident, $normal:ident: $ty:ident by $next:ident, $signed:ident, $standard:ident;)*) => {
        #[device]
        impl $generator {$(
            /// A number of `range`, spread evenly, and never its end. An empty range or one of infinite width is a fault.
            ///
            #[doc = concat!("It takes one [`", stringify!($next), "`](Self::", stringify!($next), ").")]
            ///
            #[doc = example_with!($generator)]
            #[doc = concat!("assert!((-1.0..1.0).contains(&rng.", stringify!($uniform), "(-1.0..1.0)));")]
            /// ```
            #[inline]
            #[doc(alias = "uniform_real_distribution")]
            pub fn $uniform(&mut self, range: Range<$ty>) -> $ty {
                let width = range.end - range.start;
                assert!(width > 0.0 && width.is_finite(), "cannot draw from an empty or infinite range");
                let steps = self.$next() >> ($signed::BITS - $ty::MANTISSA_DIGITS);
                let value = range.start + width * (steps as $ty * ($ty::EPSILON / 2.0));
                // The sum can round up to the end.
                if value < range.end { value } else { range.start }
            }

            /// A normally distributed number, with this mean and standard deviation. It has the same bits on every
            /// device.
            ///
            #[doc = concat!("It takes two [`", stringify!($next), "`](Self::", stringify!($next), ").")]
            ///
            #[doc = example_with!($generator)]
            #[doc = concat!("let near = (0..1000).filter(|_| (rng.", stringify!($normal), "(5.0, 2.0) - 5.0).abs() < 2.0);")]
            /// assert!((630..730).contains(&near.count()));
            /// ```
            #[inline]
            #[doc(alias("normal_distribution", "gaussian"))]
            pub fn $normal(&mut self, mean: $ty, deviation: $ty) -> $ty {
                let for_radius = self.$next();
                mean + deviation * $standard(for_radius, self.$next() as $signed)
            }
        )*}
    };
}

macro_rules! distributions {
    ($($generator:ident),*) => {$(
        #[device]
        impl $generator {
            /// 64 random bits: two words, the low one first.
            ///
            #[doc = example_with!($generator)]
            /// assert_eq!({ rng }.next_u32(), rng.next_u64() as u32);
            /// ```
            #[inline]
            pub fn next_u64(&mut self) -> u64 {
                let low = self.next_u32();
                (self.next_u32() as u64) << 32 | low as u64
            }
        }

        uniform_integers! {
            $generator;
            uniform_u32: u32 by next_u32, u32, u64;
            uniform_i32: i32 by next_u32, u32, u64;
            uniform_u64: u64 by next_u64, u64, u128;
            uniform_i64: i64 by next_u64, u64, u128;
        }

        floats! {
            $generator;
            uniform_f32, normal_f32: f32 by next_u32, i32, standard_f32;
            uniform_f64, normal_f64: f64 by next_u64, i64, standard_f64;
        }
    )*};
}

distributions!(Philox, MinStd);
