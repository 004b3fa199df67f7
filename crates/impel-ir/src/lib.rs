//! The kernel representation behind impel: its tracer, emitter and simulator.
//!
//! This crate is a part of `impel` and has no stable interface of its own.

mod kernel;
mod scalar;

pub use kernel::*;
pub use scalar::{Constant, Scalar};
