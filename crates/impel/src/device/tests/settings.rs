//! The debugging settings. They are read once, so the test runs another test in a new process.

use std::process::Command;
use std::{env, fs};

#[test]
fn launches_are_traced_and_sources_are_dumped() {
    let directory = tempfile::tempdir().unwrap();
    let output = Command::new(env::current_exe().unwrap())
        .args(["a_fault_is_reported_once_and_its_poison_every_time", "--nocapture"])
        .env("IMPEL_TRACE", "1")
        .env("IMPEL_DUMP", directory.path().join("kernels"))
        .output()
        .unwrap();
    let report = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{report}");
    let is_trace =
        |line: &&str| line.contains("impel: sim:sm_90") && line.contains("halve, 1 blocks of 64 threads");
    assert_eq!(report.lines().filter(is_trace).count(), 2, "{report}");

    let file = fs::read_dir(directory.path().join("kernels")).unwrap().next().unwrap().unwrap();
    assert!(fs::read_to_string(file.path()).unwrap().contains("halve("));
}
