//! Lazy chains: a source, any number of stages, and a method that runs them all in one pass.
//!
//! The types here are what [`Chain`]'s methods return, and seldom need naming.
//!
//! # Inside
//!
//! Each stage does two things. It describes itself to a plan, which checks the pass and is all that a GPU needs.
//! And it gives the CPU a cursor over a chunk, which rustc inlines into one loop.

mod adjacent;
pub mod bins;
mod chain;
mod column;
mod deferred;
mod destination;
mod edges;
mod enumerate;
mod equate;
mod exact;
mod extremes;
mod filter;
mod find;
mod firsts;
pub(crate) mod gpu_only;
mod histogram;
mod into_chain;
mod item_by_item;
mod label;
mod last_bin;
mod map;
mod masked;
mod multiply;
mod neighbours;
pub(crate) mod order;
mod pass;
mod pick;
pub(crate) mod range;
mod reduce;
mod reindex;
mod repeat;
mod reread;
mod rev;
pub(crate) mod rule;
mod run_scan;
mod run_totals;
mod runs;
mod scan;
mod scatter;
mod section;
mod selection;
mod split;
mod windows;
mod zip;

pub use adjacent::Adjacent;
pub use chain::Chain;
pub(crate) use column::Column;
pub use column::{Iter, IterMut};
pub(crate) use deferred::{Deferred, Stored, Vector};
pub use destination::{Collection, Destination};
pub(crate) use destination::{Sink, with_column_tuples};
pub use enumerate::Enumerate;
pub use equate::Equate;
pub use exact::{ExactChain, IndexedChain};
pub use extremes::Extremes;
pub use filter::Filter;
pub use find::Find;
pub use histogram::Histogram;
pub use into_chain::IntoChain;
pub(crate) use label::{Labelled, kept};
pub use map::Map;
pub(crate) use map::Ones;
pub(crate) use masked::masked;
pub use multiply::Multiply;
pub use neighbours::Neighbours;
pub(crate) use pass::{
    Target, check_room, compact, compact_to, describe, describe_in, gpu_of, on_host, partition, trimmed,
    write,
};
pub use range::Range;
pub(crate) use reduce::{Reduction, adding, choosing};
pub(crate) use reindex::item_at;
pub use reindex::{Concat, Gather, LookUp, Reindex, RepeatEach, Shuffled, StepBy, Tiled};
pub use repeat::Repeat;
pub use rev::Rev;
pub(crate) use run_scan::RunScan;
pub use runs::{RunKeys, Runs};
pub use scan::Scan;
pub use scatter::Scatter;
pub(crate) use scatter::store_where;
pub use section::Section;
pub(crate) use selection::Quota;
pub use selection::Select;
pub use split::Split;
pub use windows::Windows;
pub use zip::Zip;

pub use crate::deferred::Prefix;
pub use crate::operator::{Data, Mode};

/// Evaluates a chain over one chunk, on the CPU.
#[doc(hidden)]
pub trait Cursor<T> {
    /// The item at `index` in the chunk, unless a filter drops it.
    ///
    /// # Safety
    /// `index` is inside the chunk, and is not asked for twice.
    unsafe fn item(&self, index: usize) -> Option<T>;

    /// How many of the chunk's `len` indices are worth asking for. It has no items after those.
    #[inline(always)]
    fn end(&self, len: usize) -> usize {
        len
    }
}

/// Takes a chunk's items a stretch at a time.
#[doc(hidden)]
pub trait Take<T> {
    /// Asks `items` for each index below `len`, in order. The first is at `first` in the chunk.
    ///
    /// # Safety
    /// The stretch is inside the chunk, and starts where the last one ended, or else at 0. The cursor may be asked for those.
    unsafe fn take(&self, first: usize, len: usize, items: impl Cursor<T>);
}

/// A closure as a cursor. Its `unsafe` blocks may count on the promise that [`Cursor::item`] asks for.
pub(crate) struct Promised<F>(pub(crate) F);

impl<T, F: Fn(usize) -> Option<T>> Cursor<T> for Promised<F> {
    #[inline(always)]
    unsafe fn item(&self, index: usize) -> Option<T> {
        self.0(index)
    }
}

/// The methods of [`Chain`] for a stage that has the device and the positions of the chain in `$base`.
macro_rules! same_source {
    ($base:tt) => {
        fn runner(&self) -> &crate::Device {
            self.$base.runner()
        }

        fn positions(&self) -> usize {
            self.$base.positions()
        }
    };
}

/// The hints for the CPU's loops, such as [`Chain::prefetch`], of a stage that reads these fields at its own positions.
macro_rules! reads_in_step {
    ($($base:tt),+) => {
        #[inline(always)]
        fn prefetch(&self, first: usize, count: usize) {
            $(self.$base.prefetch(first, count);)+
        }

        #[inline(always)]
        fn widest_read(&self) -> usize {
            0usize$(.max(self.$base.widest_read()))+
        }

        #[inline(always)]
        fn looks_back(&self) -> bool {
            $(self.$base.looks_back())||+
        }

        #[inline(always)]
        fn lead(&self, first: usize, count: usize) -> usize {
            0usize$(.max(self.$base.lead(first, count)))+
        }
    };
}

/// [`Chain::describe`] and [`Chain::cursor`] for a wrapper that has the very items of the chain in this field.
macro_rules! same_items {
    ($base:tt) => {
        #[inline(always)]
        fn describe<'a>(
            &'a self,
            window: crate::plan::Window,
            plan: &mut crate::plan::Plan<'a>,
        ) -> crate::Result<()> {
            self.$base.describe(window, plan)
        }

        #[inline(always)]
        unsafe fn cursor(&self, chunk: crate::cpu::Chunk<'_>) -> impl crate::iter::Cursor<Self::Item> {
            // SAFETY: the caller's promise is passed on.
            unsafe { self.$base.cursor(chunk) }
        }
    };
}

pub(crate) use {reads_in_step, same_items, same_source};
