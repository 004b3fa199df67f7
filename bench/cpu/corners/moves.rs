//! The corners of `../sorted.rs` and `../permute.rs`.

use crate::harness::Entry;

pub const CASES: &[Entry] = &[];
