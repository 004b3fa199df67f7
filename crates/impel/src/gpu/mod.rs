//! The GPU back end. Its kernels are the Rust under `#[kernel]`, which is traced, never run.
//!
//! A block takes a [tile] of the chain's positions, and the [pipeline] turns that into items in registers.
//! The passes differ in what they then do: [`write`](mod@write), [`compact`](mod@compact),
//! [`partition`](mod@partition), [`reduce`](mod@reduce) or [`pick`](mod@pick). A [scan] is a stage like `map`, and so
//! are those over [neighbours](adjacent) and [runs], so any chain is one kernel. Sorts, searches and other algorithms
//! that choose their own positions have no pass, and [launch] their kernels themselves.
//!
//! Whatever is known while tracing folds away: a `Tiling`, whether a tile is full, whether an item can be
//! missing. So one source gives both the unguarded code for full tiles and the guarded code for the last.

mod adjacent;
mod bits;
mod block;
mod column;
mod combine;
mod compact;
mod count;
mod expand;
mod fault_relay;
mod few_segments;
mod fold;
mod fused;
mod histogram;
mod intrinsics;
mod launch;
mod limit;
mod look_back;
mod look_up;
mod mailbox;
mod marks;
mod maybe;
mod merge;
mod merge_path;
mod outputs;
mod partition;
mod pass;
mod pick;
mod pipeline;
mod pointer;
mod radix;
mod ranks;
mod reduce;
mod runs;
mod scan;
mod scatter;
mod search;
mod segment_totals;
mod shape;
mod shuffle;
mod sieve;
mod sliced;
mod stages;
mod swaps;
mod table;
mod tickets;
mod tile;
mod top_k;
mod tuning;
mod two_chains;
mod warp;
mod windows;
mod write;

pub(crate) use combine::{Combination, combine};
pub(crate) use compact::{compact, compact_deferred};
pub(crate) use count::Count;
pub(crate) use expand::{place_counted, place_counted_deferred};
pub(crate) use fault_relay::FaultRelay;
pub(crate) use histogram::{Tally, histogram};
pub(crate) use limit::Limit;
pub(crate) use marks::Marks;
pub(crate) use merge::{By, can_merge, comparison_sort, sort_short_segments};
pub(crate) use partition::partition;
pub(crate) use pick::{Wanted, pick};
pub(crate) use radix::{Extent, is_one_move, radix_sort};
pub(crate) use reduce::{Reduction, reduce, reduce_deferred};
pub(crate) use scatter::{Manner, atomic_form, scatter};
pub(crate) use search::{Search, search};
pub(crate) use segment_totals::{BySegment, total_segments};
pub use shape::Shape;
pub(crate) use shuffle::shuffle;
pub(crate) use sieve::{can_sieve, sieve};
pub(crate) use table::column_bytes;
pub(crate) use top_k::{MAX_TOP_K_SLOTS, Ranking, TopKShape, top_k};
pub(crate) use two_chains::{Comparison, TwoChains};
pub(crate) use write::write;

/// Traces a call of a `#[kernel]` function from ordinary code, whose arguments are `Value`s.
macro_rules! trace_call {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        // Only the twin runs, but it is the function that rustc would call unused.
        let _ = $function;
        $function::twin(impel_ir::language::Slot::EMPTY, &[$($argument),*])
    }};
}

use trace_call;
