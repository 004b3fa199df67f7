//! The contracts, checked on every device that the machine has. See `devices` for how to narrow that.

mod adaptors;
mod allocation;
mod allocators;
mod child;
mod costs;
mod destinations;
mod devices;
mod effects;
mod elements;
mod faults;
mod hazards;
mod huge;
mod inputs;
mod language;
mod mismatch;
mod pointers;
mod properties;
mod reductions;
mod reference;
mod scans;
mod settings;
mod sorting;
mod sources;
mod streams;
mod tour;
mod vector;
