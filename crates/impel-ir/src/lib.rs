//! The kernel representation behind impel: its tracer, emitter and simulator.
//!
//! This crate is a part of `impel` and has no stable interface of its own.

mod cost;
#[macro_use]
mod element;
mod emit;
mod evaluate;
mod kernel;
pub mod language;
mod layout;
mod program;
mod prune;
mod scalar;
mod scopes;
pub mod simulator;
pub mod trace;
mod visit;

pub use element::{Element, Plain};
pub use emit::{Dialect, emit};
pub use kernel::*;
pub use layout::{Field, Layout, Member};
pub use program::{FaultSite, Program};
pub use scalar::{Constant, Scalar};
