//! The debugging settings, which are read once.

use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use impel_ir::{Dialect, Kernel};
use rustc_hash::FxBuildHasher;

/// Whether each launch is waited for and reported.
pub(super) fn is_tracing() -> bool {
    static TRACE: LazyLock<bool> =
        LazyLock::new(|| env::var_os("IMPEL_TRACE").is_some_and(|value| !value.is_empty() && value != "0"));
    *TRACE
}

/// Writes a kernel's source to the directory that `IMPEL_DUMP` names, if it names one.
pub(super) fn dump(kernel: &Kernel, dialect: Dialect, source: &str) {
    static DIRECTORY: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| env::var_os("IMPEL_DUMP").filter(|value| !value.is_empty()).map(PathBuf::from));
    let Some(directory) = &*DIRECTORY else { return };
    let Kernel { name, threads, shared_bytes, .. } = kernel;
    let extension = if dialect == Dialect::Hip { "hip" } else { "cu" };
    let path = directory.join(format!("{name}-{:016x}.{extension}", FxBuildHasher.hash_one(source)));
    let text =
        format!("// Launched with {threads} threads and {shared_bytes} bytes of shared memory.\n{source}");
    if let Err(error) = fs::create_dir_all(directory).and_then(|()| fs::write(&path, text)) {
        eprintln!("impel: IMPEL_DUMP: cannot write {}: {error}", path.display());
    }
}
