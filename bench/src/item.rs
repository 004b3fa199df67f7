//! Items of 1, 4, 8 and 48 bytes, for cases that run at each width. `peers/item.cuh` is its twin.

use std::fmt::Debug;

use bytemuck::NoUninit;
use impel::iter::Equate;
use impel::prelude::*;

use crate::harness::{Case, draw};

/// The cases `name 1 byte` to `name 48 bytes` of each function that is generic over an [`Item`]. Other cases
/// may follow a semicolon.
macro_rules! at_each_width {
    ($($name:literal => $($case:ident)::+),* $(,)? $(; $($other:expr),* $(,)?)?) => {
        [$(
            (concat!($name, " 1 byte"), $($case)::+::<u8>),
            (concat!($name, " 4 bytes"), $($case)::+::<u32>),
            (concat!($name, " 8 bytes"), $($case)::+::<u64>),
            (concat!($name, " 48 bytes"), $($case)::+::<$crate::item::Wide>),
        )* $($($other,)*)?]
    };
}

pub(crate) use at_each_width;

pub type Wide = [u64; 6];

pub trait Item: Element + Equate + Key + NoUninit + Ord + Debug + Default {
    /// Keeps the order of those bits that the type has room for.
    fn of() -> impl Op<u64, Self>;
    fn bits() -> impl Op<Self, u64>;
    /// A wrapping sum.
    fn plus() -> impl Op2<Self, Self, Self>;

    /// Items whose bits are drawn below `modulus`, unless that is zero.
    fn drawn(case: &Case, len: usize, seed: u64, modulus: u64) -> impel::Result<DeviceVec<Self>> {
        case.dev.range(0..len as u64).map(op!(|index| draw(index, seed, modulus))).map(Self::of()).collect()
    }
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Item for $ty {
            fn of() -> impl Op<u64, Self> {
                op!(|bits| bits as $ty)
            }

            fn bits() -> impl Op<Self, u64> {
                op!(|item| item as u64)
            }

            fn plus() -> impl Op2<Self, Self, Self> {
                op!(|a: $ty, b: $ty| a.wrapping_add(b))
            }
        }
    )*};
}

integers!(u8, u32, u64);

impl Item for Wide {
    fn of() -> impl Op<u64, Self> {
        op!(|bits: u64| [bits, bits ^ 1, bits ^ 2, bits ^ 3, bits ^ 4, bits ^ 5])
    }

    fn bits() -> impl Op<Self, u64> {
        op!(|item: Wide| item[0])
    }

    fn plus() -> impl Op2<Self, Self, Self> {
        op!(|a: Wide, b: Wide| {
            let mut sum = a;
            for field in 0..6 {
                sum[field] = a[field].wrapping_add(b[field]);
            }
            sum
        })
    }
}
