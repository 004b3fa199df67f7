//! Counts the things that a real driver has made for the library and not yet taken back.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

static OUTSTANDING: AtomicIsize = AtomicIsize::new(0);

/// Blocks of memory, streams, events and graphs. Modules are left out, as they stay until the process ends.
pub fn outstanding() -> isize {
    OUTSTANDING.load(Relaxed)
}

pub fn is_release(name: &str) -> bool {
    name.starts_with("free") || name.ends_with("_destroy") || name.ends_with("_release")
}

/// Makes a call, which is known by its name in the driver's table, and counts what it makes or takes back.
pub fn counted(name: &'static str, call: &mut dyn FnMut() -> i32) -> i32 {
    let status = call();
    let makes = name.starts_with("allocate")
        || ["_create", "_instantiate", "capture_end"].iter().any(|ending| name.ends_with(ending));
    if status == 0 && (makes || is_release(name)) {
        OUTSTANDING.fetch_add(if makes { 1 } else { -1 }, Relaxed);
    }
    status
}
