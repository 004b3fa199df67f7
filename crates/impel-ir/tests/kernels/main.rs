//! Hand-built kernels, through pruning, the emitter and the simulator.

mod builder;
mod catalogue;
mod emit;
mod prune;
mod running;
mod violations;
