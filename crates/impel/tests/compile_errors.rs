//! What must not compile, and what rustc says about it. `accepted.rs` has the nearest thing that does.
//!
//! `TRYBUILD=overwrite` records the messages anew.

#[path = "compile_errors/accepted.rs"]
mod accepted;

#[test]
fn mistakes_are_reported_at_the_users_own_tokens() {
    trybuild::TestCases::new().compile_fail("tests/compile_errors/refused_*.rs");
}
