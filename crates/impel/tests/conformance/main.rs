//! The contracts, checked on every device that the machine has. See `devices` for how to narrow that.

mod devices;
mod vector;
