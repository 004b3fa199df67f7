//! Values and lengths that stay on the device, so that the host need not wait for them.
//!
//! A length limits a whole pass, and is no stage of it: see `gpu/limit.rs`. On the CPU every call is complete when it
//! returns, so a value is simply read, and the calls here are the waiting ones.

mod capture;
mod methods;
mod pass;
mod prefix;
mod prefix_mut;
mod value;

pub use methods::Defer;
pub(crate) use pass::{Room, unzip};
pub use prefix::Prefix;
pub use prefix_mut::{DeferMut, PrefixMut};
pub use value::DeviceValue;
