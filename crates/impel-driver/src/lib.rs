//! GPU drivers and run-time compilers for impel, loaded when first used.
