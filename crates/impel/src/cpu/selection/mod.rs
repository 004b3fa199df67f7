//! The first few items by a key, and the items around given ranks.

mod bands;
mod field;
mod heats;
mod podium;
mod shortlist;
mod sift;
mod top_k;

pub(crate) use bands::{Band, count_bands};
pub(crate) use top_k::{Contest, top_k};
