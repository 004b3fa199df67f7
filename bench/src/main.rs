//! Times impel on the benchmark's cases, checks each output, and prints `case,impl,n,microseconds`.

mod core;
mod harness;
mod keys;
mod sort;

use std::error::Error;
use std::process::ExitCode;

use impel::Device;

use crate::harness::{Calls, Case, Clock, Entry};

const USAGE: &str = "usage: bench [--cases SUBSTRING,...] [--sizes N,...] [--first-call] [--unchecked]";
const SIZES: [usize; 5] = [1 << 12, 1 << 16, 1 << 20, 1 << 24, 1 << 28];
const FAMILIES: [(&[Entry], Calls); 2] =
    [(&core::CASES, Calls { small: 101, large: 15 }), (&sort::CASES, Calls { small: 31, large: 5 })];

fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = pico_args::Arguments::from_env();
    let wanted: String = arguments.opt_value_from_str("--cases")?.unwrap_or_default();
    let sizes = arguments.opt_value_from_fn("--sizes", |list| list.split(',').map(str::parse).collect())?;
    let is_first_call = arguments.contains("--first-call");
    let is_checked = !arguments.contains("--unchecked");
    if !arguments.finish().is_empty() {
        return Err(USAGE.into());
    }

    let is_wanted = |name: &str| wanted.split(',').any(|part| name.contains(part));
    let all =
        FAMILIES.iter().flat_map(|&(cases, calls)| cases.iter().map(move |&(name, run)| (name, run, calls)));
    let cases: Vec<_> = all.filter(|(name, ..)| is_wanted(name)).collect();
    if cases.is_empty() {
        return Err("no case has such a name".into());
    }
    let dev = Device::best()?;
    eprintln!("bench: on {dev}");
    for n in sizes.unwrap_or(SIZES.to_vec()) {
        for &(name, run, calls) in &cases {
            let clock = if is_first_call { Clock::FirstCall } else { Clock::Median(calls) };
            run(&Case { name, n, dev: &dev, clock, is_checked })
                .map_err(|error| format!("{name}, {n}: {error}"))?;
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    run().map_err(|error| eprintln!("bench: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
