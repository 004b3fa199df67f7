use std::fmt::Display;
use std::io::Write;

/// For tests: gives what was found, or says that the test is skipped for want of `what`.
///
/// # Panics
///
/// If nothing was found and `IMPEL_REQUIRE`, a comma-separated list such as `gpu,hiprtc`, names `what`.
/// A machine that is meant to have the thing then cannot pass by skipping.
#[track_caller]
pub fn available_or_skip<T>(what: &str, found: Result<T, impl Display>) -> Option<T> {
    let error = match found {
        Ok(found) => return Some(found),
        Err(error) => error,
    };
    let required = std::env::var("IMPEL_REQUIRE").unwrap_or_default();
    assert!(!required.split(',').any(|name| name.trim() == what), "IMPEL_REQUIRE names {what}: {error}");
    // The test harness would swallow `eprintln!` from a test that passes.
    let thread = std::thread::current();
    let line = format!("skipped {}, which needs {what}: {error}\n", thread.name().unwrap_or("a test"));
    let _ = std::io::stderr().write_all(line.as_bytes());
    None
}
