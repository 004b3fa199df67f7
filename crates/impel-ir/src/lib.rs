//! The kernel representation behind impel: its tracer, emitter and simulator.
//!
//! This crate is a part of `impel` and has no stable interface of its own.

mod emit;
#[allow(dead_code, reason = "the tracer folds constants")]
mod evaluate;
mod kernel;
mod scalar;
pub mod simulator;

pub use emit::{Dialect, emit};
pub use kernel::*;
pub use scalar::{Constant, Scalar};
