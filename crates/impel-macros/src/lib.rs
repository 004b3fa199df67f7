//! The macros of impel's operator language.
