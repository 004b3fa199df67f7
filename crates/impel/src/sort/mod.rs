//! Sorting, down to what the back ends do.

mod methods;
mod pass;
mod rows;

pub use methods::{Sort, SortColumn};
