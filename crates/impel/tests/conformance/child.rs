//! Runs a test in a process of its own.

use std::ffi::OsStr;
use std::process::Command;
use std::{env, thread};

const MARKER: &str = "IMPEL_TEST_IS_CHILD";

/// Runs the calling test alone with these variables set, and gives its standard error. In that run, it gives `None`.
pub fn rerun_alone(settings: &[(&str, &OsStr)]) -> Option<String> {
    if env::var_os(MARKER).is_some() {
        return None;
    }
    let output = Command::new(env::current_exe().unwrap())
        .args([thread::current().name().unwrap(), "--exact", "--nocapture"])
        .env(MARKER, "1")
        .envs(settings.iter().copied())
        .output()
        .unwrap();
    let [summary, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && summary.contains(" 1 passed"), "{summary}{errors}");
    Some(errors)
}
