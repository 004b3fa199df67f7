//! Algorithms that change a slice where it is, and the way in for ordinary slices.

mod compact;
mod in_place;
mod par;
mod rearrange;
mod table;

pub use compact::Compact;
pub use in_place::InPlace;
pub use par::Par;
pub use rearrange::Rearrange;
pub(crate) use rearrange::{rotate_on_host, swap_all};
pub(crate) use table::Table;
