//! The CPU back end: a chain is cut into chunks, which rayon's threads claim in order.
//!
//! Wherever the cuts could show in a result, they depend on the input alone, and not on the threads.

mod ahead;
mod caches;
mod compact;
mod flags;
mod histogram;
mod lanes;
mod merge;
mod pick;
mod ranked;
mod reduce;
mod reinterpret;
mod relay;
mod room;
mod runs;
mod scan;
mod scatter;
mod search;
mod segment_totals;
mod shortlist;
mod shuffle;
pub(crate) mod simd;
mod sort;
mod spares;
mod top_k;
mod tree;
mod workers;
mod write;

pub(crate) use ahead::{Ahead, Progress, ahead};
use compact::offer;
pub(crate) use compact::{compact, partition};
pub(crate) use flags::{first_set, spread};
pub(crate) use histogram::{histogram, is_tallied_by_region};
pub(crate) use merge::Merger;
pub(crate) use pick::first;
pub(crate) use ranked::{Ranked, Ranks};
pub(crate) use reduce::reduce;
pub(crate) use relay::Relay;
pub(crate) use room::Room;
use runs::MIN_LOOPED_ITEMS;
pub(crate) use runs::{Parts, count_heads};
pub(crate) use scan::{BLOCK, Stretch};
pub(crate) use scatter::{
    in_any_order, in_order, is_stored_whole, store_whole, suits_tables, through_tables,
};
pub(crate) use search::search;
pub(crate) use segment_totals::total_segments;
pub(crate) use shuffle::shuffle;
pub(crate) use sort::Job;
pub use sort::Packed;
pub(crate) use top_k::top_k;
pub(crate) use tree::is_integer;
pub use workers::Chunk;
pub(crate) use workers::{Chunks, Sharing};
pub(crate) use write::write;
