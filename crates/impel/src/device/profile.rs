//! The ranges that a profiler shows. With none attached, each costs the test of a flag.

use std::cell::Cell;

use impel_driver::Profiler;

thread_local! {
    static IS_IN_CALL: Cell<bool> = const { Cell::new(false) };
}

/// A range that lasts until this is dropped, on the same thread.
pub(crate) struct Range {
    profiler: &'static Profiler,
    is_call: bool,
}

/// The range of a public call, unless another one has made it. `#[profiled]` opens it.
#[inline]
pub(crate) fn profile_call(name: &str) -> Option<Range> {
    Profiler::attached().and_then(|profiler| Range::open(profiler, name, true))
}

/// The range around a launch.
#[inline]
pub(super) fn profile_launch(label: &str) -> Option<Range> {
    Profiler::attached().and_then(|profiler| Range::open(profiler, label, false))
}

impl Range {
    #[cold]
    fn open(profiler: &'static Profiler, name: &str, is_call: bool) -> Option<Self> {
        if is_call && IS_IN_CALL.replace(true) {
            return None;
        }
        profiler.push(name);
        Some(Self { profiler, is_call })
    }
}

impl Drop for Range {
    #[cold]
    fn drop(&mut self) {
        self.profiler.pop();
        if self.is_call {
            IS_IN_CALL.set(false);
        }
    }
}

/// A kernel's name, and where the user's operators in it were written. The name itself leaves those places out, so
/// that operators which are alike share one kernel, and moving a line compiles nothing.
pub(super) fn label(name: &str, operators: &[(&str, u32)]) -> String {
    let own_folder =
        file!().trim_end_matches("profile.rs").trim_end_matches(['/', '\\']).trim_end_matches("device");
    let users = operators.iter().filter(|(file, _)| !file.starts_with(own_folder));
    let places = Vec::from_iter(users.map(|(file, line)| format!("{file}:{line}")));
    if places.is_empty() { name.into() } else { format!("{name} at {}", places.join(" and ")) }
}
