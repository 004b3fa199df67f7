//! Times impel on the benchmark's cases, checks each output, and prints `case,impl,n,microseconds`.
//! With `--digests` it prints a digest of each output in place of the time, for `differ` to compare.

mod core;
mod corners;
mod draw;
mod graphs;
mod harness;
mod item;
mod jobs;
mod keys;
mod memory;
mod permute;
mod rows;
mod runs;
mod segments;
mod select;
mod sort;
mod sort_corners;
mod sorted;

use std::error::Error;
use std::process::ExitCode;

use impel::Device;

use crate::harness::{Calls, Case, Clock, Entry};

const USAGE: &str = "usage: bench [--families NAME,...] [--cases SUBSTRING,...] [--sizes N,...] \
                     [--first-call | --digests] [--unchecked]";
const SIZES: [usize; 5] = [1 << 12, 1 << 16, 1 << 20, 1 << 24, 1 << 28];
/// Each is named as its file is, here and in `peers/`.
const FAMILIES: &[(&str, &[Entry], Calls)] = &[
    ("core", &core::CASES, Calls { small: 101, large: 15 }),
    ("runs", &runs::CASES, Calls { small: 101, large: 15 }),
    ("sort", &sort::CASES, Calls { small: 31, large: 5 }),
    ("sort_corners", sort_corners::CASES, Calls { small: 31, large: 3 }),
    ("sorted", &sorted::CASES, Calls { small: 31, large: 5 }),
    ("memory", &memory::CASES, Calls { small: 101, large: 5 }),
    ("permute", &permute::CASES, Calls { small: 31, large: 7 }),
    ("segments", &segments::CASES, Calls { small: 31, large: 7 }),
    ("select", &select::CASES, Calls { small: 101, large: 15 }),
    ("corners", corners::CASES, Calls { small: 101, large: 5 }),
    ("rows", &rows::CASES, Calls { small: 31, large: 7 }),
    ("jobs", &jobs::CASES, Calls { small: 15, large: 5 }),
    ("graphs", &graphs::CASES, Calls { small: 101, large: 15 }),
];

fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = pico_args::Arguments::from_env();
    let families: Option<String> = arguments.opt_value_from_str("--families")?;
    let wanted: String = arguments.opt_value_from_str("--cases")?.unwrap_or_default();
    let sizes = arguments.opt_value_from_fn("--sizes", |list| list.split(',').map(str::parse).collect())?;
    let chosen_clock = [("--first-call", Clock::FirstCall), ("--digests", Clock::Off)]
        .into_iter()
        .find_map(|(flag, clock)| arguments.contains(flag).then_some(clock));
    let is_checked = !arguments.contains("--unchecked");
    if !arguments.finish().is_empty() {
        return Err(USAGE.into());
    }

    let is_wanted = |name: &str| wanted.split(',').any(|part| name.contains(part));
    let family = |name: &str| {
        FAMILIES.iter().find(|family| family.0 == name).ok_or_else(|| format!("no family is named `{name}`"))
    };
    let families: Vec<_> = match families {
        Some(names) => names.split(',').map(family).collect::<Result<_, _>>()?,
        None => FAMILIES.iter().collect(),
    };
    let all = families
        .into_iter()
        .flat_map(|&(_, cases, calls)| cases.iter().map(move |&(name, run)| (name, run, calls)));
    let cases: Vec<_> = all.filter(|(name, ..)| is_wanted(name)).collect();
    if cases.is_empty() {
        return Err("no case has such a name".into());
    }
    let dev = Device::best()?;
    eprintln!("bench: on {dev}");
    for n in sizes.unwrap_or(SIZES.to_vec()) {
        for &(name, run, calls) in &cases {
            if let Some(Clock::Off) = chosen_clock {
                // So that `differ` notices a case that has no digest on either side.
                println!("{name},ran,{n},");
            }
            let clock = chosen_clock.unwrap_or(Clock::Median(calls));
            run(&Case { name, n, dev: &dev, clock, is_checked })
                .map_err(|error| format!("{name}, {n}: {error}"))?;
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    run().map_err(|error| eprintln!("bench: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
