//! Compiles the kernels of a suite of tests, which it gets by running the suite on a simulator that dumps them.

use std::path::Path;
use std::process::Command;
use std::{env, fs, iter};

use impel_driver::{Binary, Compiler, Vendor};
use rayon::prelude::*;

/// Parts of names that some kernel must have, so that a dump that misses an algorithm does not pass.
const EXPECTED: [&str; 6] = ["_write", "_reduce", "_compact", "_scan_", "_radix_", "_merge_"];

/// A kernel's source, and the architecture that it is compiled for.
pub struct Kernel<'a> {
    pub name: String,
    pub source: String,
    pub architecture: &'a str,
}

/// Runs `suite` as tuned for the first of `architectures`, and compiles each of its kernels for one of them, or
/// one in `IMPEL_TEST_EVERY`. Like kernels are dealt out in turn. `find_flaw` says what is wrong with one that compiled.
pub fn compile(
    compiler: &Compiler,
    suite: &str,
    architectures: &[&str],
    find_flaw: fn(&Kernel<'_>, &Binary) -> Option<String>,
) {
    let folder = tempfile::tempdir().unwrap();
    run_suite(suite, architectures[0], folder.path());
    let sources = sources(folder.path(), if compiler.vendor() == Vendor::Amd { "hip" } else { "cu" });
    for part in EXPECTED {
        let count = sources.iter().filter(|(name, _)| name.contains(part)).count();
        assert!(count >= architectures.len(), "only {count} kernels have `{part}` in their names");
    }
    let every = env::var("IMPEL_TEST_EVERY").map_or(1, |every| every.parse().unwrap());
    let kernels: Vec<_> = iter::zip(sources.into_iter().step_by(every), architectures.iter().cycle())
        .map(|((name, source), architecture)| Kernel { name, source, architecture })
        .collect();
    let compile = |kernel: &Kernel<'_>| {
        let Kernel { name, source, architecture } = kernel;
        let flaw = match compiler.compile(name, source, architecture) {
            Ok(binary) => find_flaw(kernel, &binary)?,
            Err(error) => error.to_string(),
        };
        Some(format!("{name} for {architecture}: {flaw}"))
    };
    let flaws: Vec<_> = kernels.par_iter().with_max_len(1).filter_map(compile).collect();
    assert!(flaws.is_empty(), "{}\nThe sources are in {}", flaws.join("\n"), folder.keep().display());
}

fn run_suite(suite: &str, architecture: &str, dump: &Path) {
    let output = Command::new(env!("CARGO"))
        .args(["test", "--all-features", "--test", suite])
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))
        .env("IMPEL_TEST_DEVICES", format!("sim:{architecture}"))
        .env("IMPEL_DUMP", dump)
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "the suite failed on a simulated {architecture}:\n{report}");
}

/// The names and texts of the files, which are called like `impel_map_scan_write_u32-HASH.cu`. A name's last words say
/// most about its kernel, so they decide the order.
fn sources(folder: &Path, extension: &str) -> Vec<(String, String)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut sources: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .map(|path| (path.file_stem().unwrap().display().to_string(), fs::read_to_string(&path).unwrap()))
        .collect();
    sources.sort_by_cached_key(|(name, _)| {
        let (kernel, hash) = name.split_once('-').unwrap();
        kernel.rsplit('_').chain([hash]).collect::<Vec<_>>().join(" ")
    });
    sources
}
