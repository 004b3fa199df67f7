//! Algorithms that treat each segment of a sequence by itself.

mod captured;
mod compact;
mod cuts;
mod expand;
mod expand_within;
mod expanded;
mod heads;
mod index;
mod layout;
mod lengths;
mod occupied;
mod on_cpu;
mod positions;
mod reduce;
mod scan;
mod sort;
mod views;

pub use captured::SegmentsView;
pub(crate) use cuts::Cuts;
pub use expand::Expand;
pub(crate) use expand_within::expand_within;
pub use layout::Segments;
pub(crate) use reduce::least_of_chunks;
pub use scan::SegmentedRev;
pub use views::{InSegments, InSegmentsMut, Segmented, SegmentedMut};
