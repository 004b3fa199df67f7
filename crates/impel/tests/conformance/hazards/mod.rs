//! Mistakes that libraries of this kind are known to have made, a module to a kind. Those that need much memory
//! or time are in `huge`.

mod accumulator;
mod alignment;
mod bad_index;
mod big_elements;
mod bins;
mod device_side_values;
mod early_exit;
mod graphs;
mod hidden_allocation;
mod hidden_waits;
mod in_place;
mod initial_value;
mod mismatch;
mod multisets;
mod operand_order;
mod out_of_memory;
mod padding;
mod random;
mod repeatability;
mod segments;
mod selection;
mod shutdown;
mod special_floats;
mod threads;
mod unsorted_input;
