//! The contracts, checked on every device that the machine has. See `devices` for how to narrow that.

mod allocation;
mod allocators;
mod devices;
mod mismatch;
mod pointers;
mod streams;
mod tour;
mod vector;
