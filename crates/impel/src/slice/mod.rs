//! Algorithms that change a slice where it is, and the way in for ordinary slices.

mod in_place;
mod par;
mod rearrange;

pub use in_place::InPlace;
pub use par::Par;
pub use rearrange::Rearrange;
