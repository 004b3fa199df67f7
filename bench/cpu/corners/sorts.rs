//! The corners of `../sorts.rs`.

use crate::harness::Entry;

pub const CASES: &[Entry] = &[];
