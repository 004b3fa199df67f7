//! The checks of reliability that need an optimised build, or the GPU to themselves. `bench/reliability` runs them.

#[path = "../../crates/impel/tests/conformance/reliability/census.rs"]
mod census;
#[path = "../../crates/impel/tests/conformance/reliability/jobs.rs"]
mod jobs;
#[path = "../../crates/impel/tests/conformance/reliability/random_work.rs"]
mod random_work;

mod neighbour;
mod stress;
mod timings;

use std::process::ExitCode;

use pico_args::Arguments;

const USAGE: &str = "usage: evidence pool
       evidence timings
       evidence stress [--seconds N] [--threads N] [--longest N] [--seed N] [--export FILE]";

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn run() -> Outcome {
    let mut arguments = Arguments::from_env();
    let (command, options) = (arguments.subcommand()?, stress::Options::parse(&mut arguments)?);
    match (command.as_deref(), &*arguments.finish()) {
        (Some("pool"), []) => neighbour::run(),
        (Some("timings"), []) => timings::run(),
        (Some("stress"), []) => stress::run(&options),
        _ => Err(USAGE.into()),
    }
}

fn require(holds: bool, otherwise: &str) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn main() -> ExitCode {
    run().map_err(|error| eprintln!("evidence: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
