//! Times impel on the CPU beside its Rust peers, checks each output, and prints `case,impl,n,microseconds`.
//! `compare` runs it beside Thrust, and prints the ratios.

mod corners;
#[path = "../src/draw.rs"]
mod draw;
mod harness;
mod interfaces;
mod keyed;
mod permute;
mod selection;
mod sorted;
mod sorts;
mod streams;

use std::process::ExitCode;
use std::time::Duration;

use crate::harness::{Case, Entry, Outcome};

const USAGE: &str = "usage: bench-cpu [--families NAME,...] [--cases SUBSTRING,...] [--impls SUBSTRING,...] \
                     [--sizes N,...] [--millis EACH]";
const SIZES: &str = "10,100,1000,10000,10000000,100000000";
/// Each is named as its file or folder is, here and in `thrust/`.
const FAMILIES: &[(&str, &[Entry])] = &[
    ("streams", streams::CASES),
    ("sorts", sorts::CASES),
    ("selection", selection::CASES),
    ("sorted", sorted::CASES),
    ("keyed", keyed::CASES),
    ("permute", permute::CASES),
    ("corners", corners::streams::CASES),
    ("corners", corners::sorts::CASES),
    ("corners", corners::keyed::CASES),
    ("corners", corners::moves::CASES),
];

fn run() -> Outcome {
    let mut arguments = pico_args::Arguments::from_env();
    let mut list = |option, default: &str| -> Result<Vec<String>, pico_args::Error> {
        let given: Option<String> = arguments.opt_value_from_str(option)?;
        Ok(given.as_deref().unwrap_or(default).split(',').map(String::from).collect())
    };
    let (families, names, impls) = (list("--families", "")?, list("--cases", "")?, list("--impls", "")?);
    let sizes = list("--sizes", SIZES)?;
    let budget = Duration::from_millis(arguments.opt_value_from_str("--millis")?.unwrap_or(200));
    if !arguments.finish().is_empty() {
        return Err(USAGE.into());
    }

    let cases: Vec<_> = (FAMILIES.iter())
        .filter(|family| families.iter().any(|name| name.is_empty() || name == family.0))
        .flat_map(|family| family.1)
        .filter(|case| names.iter().any(|part| case.0.contains(part)))
        .collect();
    if cases.is_empty() {
        return Err("no case has such a name and family".into());
    }
    for size in sizes {
        for (name, run) in &cases {
            let case = Case { name, n: size.parse()?, impls: &impls, budget };
            run(&case).map_err(|error| format!("{name}, {size}: {error}"))?;
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    run().map_err(|error| eprintln!("bench-cpu: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
