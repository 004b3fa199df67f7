//! Rust's meaning of operators, patterns, loops and methods, in terms of the tracer. The macros call this.

mod atomic;
mod float;
mod integer;
mod method;
mod number;
mod operators;
mod pattern;
mod sequence;
mod witness;

pub use method::{Associated, Method, call_method, name, receiver};
pub use operators::{Operator, assign_with, cast, index, negate, not, operate, swap};
pub use pattern::{has_len, is_equal, is_within, last_part, part, pattern_literal};
pub use sequence::{for_each, range, unrolled};
pub use witness::*;

pub use crate::trace::{Checks, Flow, Value, block, branch, fail, fail_if, frame, repeat, when};
