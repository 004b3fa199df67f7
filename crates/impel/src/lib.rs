//! Parallel algorithms with your own closures, on GPUs and on every CPU core.
