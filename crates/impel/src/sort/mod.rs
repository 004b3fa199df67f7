//! Sorting, down to what the back ends do.
//!
//! A back end permutes small [rows](rows) by a comparator, or by a key that it may compute as often as it likes.
//! Larger rows, and keys that must be computed once, are reduced to that: in [`on_gpu`] with plans, so that none of
//! it is compiled again for the user's types, and in [`on_cpu`] with closures, so that all of it is.

mod key_words;
mod methods;
mod on_cpu;
mod on_gpu;
mod pass;
mod rows;

pub use methods::{Sort, SortColumn};
pub(crate) use pass::{
    Terms, by_comparator, by_first_column, by_key_operator, fill_by_first_column, in_default_order,
};
pub(crate) use rows::Rows;
