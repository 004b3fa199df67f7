//! What the examples that read files share.

use std::error::Error;
use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use impel::Device;

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// Runs a program, and reports its failure.
pub fn exit_with(run: impl FnOnce() -> Outcome) -> ExitCode {
    run().map_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Puts a file's name before an error.
pub fn in_file<E: Display>(path: &Path) -> impl Fn(E) -> String {
    move |error| format!("{}: {error}", path.display())
}

/// Runs a job twice, since the first run finds or compiles its kernels, and reports the time of the second.
pub fn timed<T>(name: &str, dev: &Device, mut job: impl FnMut() -> impel::Result<T>) -> impel::Result<T> {
    job()?;
    dev.sync()?;
    let start = Instant::now();
    let result = job()?;
    dev.sync()?;
    eprintln!("{name}: {:.1?} on {dev}", start.elapsed());
    Ok(result)
}
