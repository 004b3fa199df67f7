//! Each algorithm through `.par()`, on items of 1, 4, 8 and 48 bytes, in slices that are not aligned to a vector.

use std::fmt::Debug;
use std::ops::{Deref, DerefMut};

use impel::prelude::*;

use crate::harness::{Case, draw};

/// The cases `name_1`, `name_4`, `name_8` and `name_48` of each function that is generic over an [`Item`].
macro_rules! at_each_width {
    ($($case:ident),* $(,)?) => {
        &[$(
            (concat!(stringify!($case), "_1"), $case::<u8>),
            (concat!(stringify!($case), "_4"), $case::<u32>),
            (concat!(stringify!($case), "_8"), $case::<u64>),
            (concat!(stringify!($case), "_48"), $case::<$crate::corners::Wide>),
        )*]
    };
}

pub mod keyed;
pub mod moves;
pub mod sorts;
pub mod streams;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Element, Key)]
pub struct Wide([u64; 6]);

pub trait Item: Element + Key + Ord + Debug + Default {
    /// Keeps the order of those `bits` that the type has room for.
    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
    /// A wrapping sum.
    fn plus(self, other: Self) -> Self;
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Item for $ty {
            fn of(bits: u64) -> Self {
                bits as $ty
            }

            fn bits(self) -> u64 {
                self.into()
            }

            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
        }
    )*};
}

integers!(u8, u32, u64);

impl Item for Wide {
    fn of(bits: u64) -> Self {
        Self(std::array::from_fn(|field| bits.rotate_left(8 * field as u32)))
    }

    fn bits(self) -> u64 {
        self.0[0]
    }

    fn plus(self, other: Self) -> Self {
        Self(std::array::from_fn(|field| self.0[field].wrapping_add(other.0[field])))
    }
}

/// A slice that starts one item into its allocation.
#[derive(Clone, PartialEq)]
pub struct Skewed<T>(Vec<T>);

impl<T: Item> Skewed<T> {
    pub fn of(items: &[T]) -> Self {
        Self([&[T::default()], items].concat())
    }

    /// The case's number of random items.
    pub fn drawn(case: &Case, seed: u64) -> Self {
        Self::of(&case.generate(|index| T::of(draw(index, seed, 0))))
    }
}

impl<T> Deref for Skewed<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0[1..]
    }
}

impl<T> DerefMut for Skewed<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0[1..]
    }
}
