//! Algorithms that treat each segment of a sequence by itself.

mod cuts;
mod layout;
mod sort;
mod views;

pub(crate) use cuts::Cuts;
pub use layout::Segments;
pub use views::{InSegments, InSegmentsMut, Segmented, SegmentedMut};
