//! Builds a [`Kernel`](crate::Kernel) by running code over [`Value`]s.
//!
//! The macros turn each expression of an operator or a kernel into one call here. rustc has checked the types
//! already, so values carry theirs only at run time, and no code here is generic. Calls are inlined, structs
//! dissolve into scalars, and whatever is known while tracing is folded.

mod arithmetic;
mod builder;
mod control;
mod fault;
mod identity;
mod memory;
mod place;
mod print;
mod threads;
mod value;
mod words;

pub use arithmetic::Beside;
pub use builder::{Checks, Launch, Unsupported, checks, hoist, launch, record, unsupported};
pub use control::{
    Exit, Flow, block, branch, frame, is_harmless, repeat, repeat_while, select, speculate, when,
};
pub use fault::{attempt, fail, fail_if, pending_fault};
pub use identity::{identity_of, operation_of};
pub use memory::{argument, global, shared};
pub(crate) use place::{ERROR, HAS_VALUE, VALUE};
pub use print::print;
pub use threads::{ballot, matching_lanes, position, synchronize, with_blocks};
pub use value::Value;
