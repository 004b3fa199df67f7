//! Parallel algorithms with your own closures, on GPUs and on every CPU core.
//!
//! ```
//! use impel::prelude::*;
//!
//! let dev = Device::best()?;
//! let x = dev.upload(&[3.0f32, 1.0, 2.0])?;
//! let limit = 1.5;
//! let total = x.iter().filter(op!(|v| v > limit)).map(op!(|v| v * v)).sum()?;
//! assert_eq!(total, 13.0);
//! # Ok::<(), impel::Error>(())
//! ```
//!
//! | to | see |
//! |---|---|
//! | choose where work runs | [`Device`] |
//! | hold data there | [`DeviceVec`], [`DeviceSlice`], [`Element`] |
//! | write what runs there | [`op!`], [`macro@device`] |
//! | run algorithms | [`Chain`], [`ExactChain`], [`IndexedChain`], [`InPlace`], [`Sort`], [`Device::parallel_for`] |
//! | move items about | [`Reindex`], [`Scatter`], [`Rearrange`] |
//! | draw random numbers | [`random`] |
//! | search, or take extremes and products | [`Find`], [`Extremes`], [`Multiply`] |
//! | count by bin, or select by rank | [`Histogram`], [`bins`], [`Select`] |
//! | work on neighbours and runs of keys | [`Neighbours`], [`Runs`](iter::Runs) |
//! | work within segments or rows, or make many items of one | [`Segments`], [`Segmented`], [`SegmentedMut`], [`Expand`] |
//! | remove items, or partition them | [`Compact`], [`Split`] |
//! | search, merge and combine sorted data | [`AssumeSorted`], [`Sorted`] |
//! | wait for work, or record it once and replay it | [`Event`], [`Graph`] |
//! | leave values and lengths on the device, and never wait | [`DeviceValue`], [`Defer`], [`DeferMut`] |
//! | run them on ordinary slices | [`Par`] |

// The macros name this crate, and its kernels use them.
extern crate self as impel;

mod cpu;
mod deferred;
mod device;
mod error;
mod float;
mod gpu;
pub mod iter;
mod key;
mod memory;
mod number;
mod operator;
mod plan;
pub mod random;
mod segments;
mod slice;
mod sort;
pub mod sorted;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use deferred::{Defer, DeferMut, DeviceValue, PrefixMut};
pub use device::{Counters, Device, Event, Graph, GraphData, Placement};
pub use error::{Error, Fault, Result};
pub use float::Float;
pub use gpu::Shape;
/// What a [`DeviceVec`] can hold.
///
/// ```
/// # use impel::prelude::*;
/// fn last<T: Element>(v: &DeviceVec<T>) -> impel::Result<T> {
///     v.read(v.len() - 1)
/// }
///
/// assert_eq!(last(&Device::best()?.upload(&[('a', [1.5, 2.5])])?)?, ('a', [1.5, 2.5]));
/// # Ok::<(), impel::Error>(())
/// ```
///
pub use impel_ir::Element;
/// An operator that names a field takes that field alone, and needs no derive. With one, it can call the struct's
/// methods and pass it on. The struct is `Copy`, and holds [`View`]s, [`Atomics`], [`Shared`] items, elements,
/// `Option`s of elements and other such structs.
///
/// ```
/// use impel::{View, prelude::*};
///
/// #[derive(Clone, Copy, Capture)]
/// struct Rows<'a> { starts: View<'a, usize>, values: View<'a, f32> }
///
/// #[device]
/// impl Rows<'_> {
///     fn row(&self, i: usize) -> &[f32] {
///         &self.values[self.starts[i]..self.starts[i + 1]]
///     }
/// }
///
/// let dev = Device::best()?;
/// let (starts, values) = (dev.upload(&[0, 2, 3])?, dev.upload(&[1.0, 2.0, 4.0])?);
/// let rows = Rows { starts: starts.as_view(), values: values.as_view() };
/// let sums = dev.range(0..2).map(op!(|i| rows.row(i).iter().sum::<f32>()));
/// assert_eq!(sums.collect()?.to_vec()?, [3.0, 4.0]);
/// # Ok::<(), impel::Error>(())
/// ```
pub use impel_macros::Capture;
/// ```
/// use impel::prelude::*;
///
/// #[derive(Clone, Copy, Debug, PartialEq, Element)]
/// struct Particle { position: [f32; 3], is_alive: bool }
///
/// let particle = Particle { position: [1.0, 2.0, 3.0], is_alive: true };
/// assert_eq!(Device::best()?.upload(&[particle])?.read(0)?, particle);
/// # Ok::<(), impel::Error>(())
/// ```
pub use impel_macros::Element;
/// ```
/// use impel::prelude::*;
///
/// #[derive(Clone, Copy, Debug, PartialEq, Element, Key)]
/// struct Date { year: i16, day: u16 }
///
/// let dates = [Date { year: 2001, day: 1 }, Date { year: 1999, day: 365 }];
/// assert_eq!(Device::best()?.upload(&dates)?.iter().min()?, Some(dates[1]));
/// # Ok::<(), impel::Error>(())
/// ```
pub use impel_macros::Key;
/// The function stays an ordinary one for the host. Its body is in the language of [`op!`].
///
/// ```
/// use impel::prelude::*;
///
/// #[device]
/// fn gcd(mut a: u32, mut b: u32) -> u32 {
///     while b != 0 {
///         (a, b) = (b, a % b);
///     }
///     a
/// }
///
/// let v = Device::best()?.upload(&[12u32, 18, 42])?;
/// assert_eq!(v.iter().reduce(op!(|a, b| gcd(a, b)))?, Some(gcd(12, 18)));
/// # Ok::<(), impel::Error>(())
/// ```
///
pub use impel_macros::device;
#[doc = include_str!("../docs/operators.md")]
pub use impel_macros::op;
pub use iter::{Chain, ExactChain, IndexedChain, IntoChain, Reindex, Scatter};
pub use iter::{Extremes, Find, Multiply, Neighbours, Split};
pub use iter::{Histogram, Select, bins};
pub use key::{Key, key_cmp};
#[cfg(feature = "bytemuck")]
pub use memory::Opaque;
#[cfg(feature = "dlpack")]
pub use memory::TensorElement;
pub use memory::{
    Allocator, AsDeviceSlice, AsDeviceSliceMut, DevicePtr, DeviceRef, DeviceRefMut, DeviceSlice,
    DeviceSliceMut, DeviceVec, HostMut, Memory, Pool,
};
pub use memory::{DevicePool, PoolStatistics};
pub use number::{Integer, Number};
pub use operator::{AtomicF32, AtomicF64};
pub use operator::{Atomics, HasAtomic, OnDevice, OnHost, Op, Op2, Position, Shared, View};
pub use segments::{
    Expand, InSegments, InSegmentsMut, Segmented, SegmentedMut, SegmentedRev, Segments, SegmentsView,
};
pub use slice::{Compact, InPlace, Par, Rearrange};
pub use sort::{Sort, SortColumn};
pub use sorted::{AssumeSorted, Sorted};

/// What most programs need.
pub mod prelude {
    pub use crate::{
        AssumeSorted, Capture, Chain, Device, DeviceSlice, DeviceSliceMut, DeviceVec, Element, ExactChain,
        Float, InPlace, IndexedChain, Key, Number, Op, Op2, Par, Rearrange, Reindex, Scatter, Sort, device,
        op,
    };
    pub use crate::{Compact, Extremes, Find, Multiply, Neighbours, Split};
    pub use crate::{Defer, DeferMut, DeviceValue};
    pub use crate::{Expand, InSegments, InSegmentsMut, Segments};
    pub use crate::{Histogram, Select};
}

/// What the macros expand to.
#[doc(hidden)]
pub mod __private {
    pub use impel_ir::language::*;
    pub use impel_ir::{Field, Layout, Member, Plain};

    pub use crate::key::Digit;
    pub use crate::operator::{
        BinaryOperator, Capture, Captured, Captures, Description, DeviceFunction, Reader, RefusedCapture,
        UnaryOperator, dispatch,
    };
}

/// A panic under one of our locks leaves its data consistent, so the lock stays usable.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
