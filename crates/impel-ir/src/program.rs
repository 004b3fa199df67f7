//! What tracing produces.

use crate::Kernel;

/// A kernel, and what its fault records mean.
#[derive(Clone, Debug)]
pub struct Program {
    /// The code.
    pub kernel: Kernel,
    /// How many items of the input a block takes at a time.
    pub block_items: u32,
    /// A fault record's site is 1 more than its index here.
    pub faults: Vec<FaultSite>,
    /// The file and the line of each operator in it.
    pub operators: Vec<(&'static str, u32)>,
}

/// One way in which an operator can fail.
#[derive(Clone, Debug, PartialEq)]
pub struct FaultSite {
    /// What went wrong. `{0}` and `{1}` stand for the two details of the fault record.
    pub cause: String,
    /// The operator's file.
    pub file: &'static str,
    /// The operator's line.
    pub line: u32,
}
