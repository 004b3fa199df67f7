//! Compiles the kernels of the conformance suite, which it gets by running the suite on a simulator that dumps them.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::{fs, iter};

use impel_driver::{Binary, Compiler, Vendor};
use rayon::prelude::*;

/// A kernel's source, and the architecture that it is compiled for.
pub struct Kernel<'a> {
    pub name: String,
    pub source: String,
    pub architecture: &'a str,
}

/// Runs the suite as tuned for the first of `architectures`, and compiles each kernel for one of them. Each gets
/// some of every kind of pass. `find_flaw` says what is wrong with a kernel that did compile.
pub fn compile_all(
    compiler: &Compiler,
    architectures: &[&str],
    find_flaw: fn(&Kernel<'_>, &Binary) -> Option<String>,
) {
    let folder = tempfile::tempdir().unwrap();
    run_suite(architectures[0], folder.path());
    let kinds = sources_by_kind(folder.path(), if compiler.vendor() == Vendor::Amd { "hip" } else { "cu" });
    assert_eq!(kinds.len(), 6, "three passes, each with and without a scan");

    let mut kernels = Vec::new();
    for (kind, sources) in kinds {
        assert!(sources.len() >= architectures.len(), "too few kernels of the kind {kind:?}");
        let dealt = iter::zip(sources, architectures.iter().cycle());
        kernels.extend(dealt.map(|((name, source), architecture)| Kernel { name, source, architecture }));
    }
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

fn run_suite(architecture: &str, dump: &Path) {
    let output = Command::new(env!("CARGO"))
        .args(["test", "--test", "conformance"])
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))
        .env("IMPEL_TEST_DEVICES", format!("sim:{architecture}"))
        .env("IMPEL_DUMP", dump)
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "the suite failed on a simulated {architecture}:\n{report}");
}

/// A pass, and whether it has a scan in it.
type Kind = (String, bool);

/// The names and texts of the files, which are called like `impel_map_scan_write-HASH.cu`.
fn sources_by_kind(folder: &Path, extension: &str) -> BTreeMap<Kind, BTreeMap<String, String>> {
    let mut kinds = BTreeMap::<_, BTreeMap<_, _>>::new();
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|found| found == extension)) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let pass = name.rsplit(['_', '-']).nth(1).unwrap();
        let kind = kinds.entry((pass.into(), name.contains("_scan_"))).or_default();
        kind.insert(name.into(), fs::read_to_string(&path).unwrap());
    }
    kinds
}
