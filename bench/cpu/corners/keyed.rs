//! The corners of `../keyed.rs`.

use crate::harness::Entry;

pub const CASES: &[Entry] = &[];
