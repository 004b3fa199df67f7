//! Times impel on the benchmark's cases, checks each output, and prints `case,impl,n,microseconds`.

mod core;
mod harness;

use std::error::Error;
use std::process::ExitCode;

use impel::Device;

use crate::harness::{Case, Clock};

const USAGE: &str = "usage: bench [--cases SUBSTRING,...] [--sizes N,...] [--first-call] [--unchecked]";
const SIZES: [usize; 5] = [1 << 12, 1 << 16, 1 << 20, 1 << 24, 1 << 28];

fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = pico_args::Arguments::from_env();
    let wanted: String = arguments.opt_value_from_str("--cases")?.unwrap_or_default();
    let sizes = arguments.opt_value_from_fn("--sizes", |list| list.split(',').map(str::parse).collect())?;
    let clock = if arguments.contains("--first-call") { Clock::FirstCall } else { Clock::Median };
    let is_checked = !arguments.contains("--unchecked");
    if !arguments.finish().is_empty() {
        return Err(USAGE.into());
    }

    let is_wanted = |name: &str| wanted.split(',').any(|part| name.contains(part));
    let cases: Vec<_> = core::CASES.iter().filter(|(name, _)| is_wanted(name)).collect();
    if cases.is_empty() {
        return Err("no case has such a name".into());
    }
    let dev = Device::best()?;
    eprintln!("bench: on {dev}");
    for n in sizes.unwrap_or(SIZES.to_vec()) {
        for (name, run) in &cases {
            run(&Case { name, n, dev: &dev, clock, is_checked })
                .map_err(|error| format!("{name}, {n}: {error}"))?;
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    run().map_err(|error| eprintln!("bench: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
