//! Rust's meaning of operators, patterns, loops and methods, in terms of the tracer. The macros call this.
//!
//! What twins call is never inlined: it runs once for each kernel, and they call it in thousands of places.

#[macro_use]
mod overload;

mod adaptor;
mod atomic;
mod comparable;
mod comparison;
mod consumer;
mod control;
mod enumeration;
mod float;
mod foreign;
mod integer;
mod iterator;
pub mod library;
mod method;
mod number;
mod operators;
mod option;
mod pattern;
mod rival;
mod sequence;
mod slice;
mod sorted;
mod variant;
mod witness;

pub use atomic::{Atomic, exchange};
pub use comparison::*;
pub use control::*;
pub use enumeration::*;
pub use iterator::{Iterable, unrolled};
pub use library::swap;
pub use method::{Associated, Method, call_method, name, receiver};
pub use operators::{Operator, assign_with, cast, index, negate, not, operate};
pub use overload::*;
pub use pattern::{has_len, is_equal, is_struct, is_within, last_part, part, pattern_literal};
pub use rival::*;
pub use sequence::range;
pub use slice::Slice;
pub use variant::*;
pub use witness::*;

pub use crate::trace::{Checks, Exit, Flow, Value, fail, fail_if, print};
