//! Random work for as long as is asked, with an eye on the memory that the process holds.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fs};

use impel::prelude::*;
use pico_args::Arguments;

use crate::jobs::{JOBS, mix};
use crate::random_work::Load;
use crate::{Outcome, census, require};

/// What the host's memory may grow by in the second half of a run, since its allocator keeps some of what is freed.
const SLACK_MIB: usize = 48;

/// In a shorter run, kernels are still being loaded in the second half.
const SETTLED: Duration = Duration::from_secs(120);

pub struct Options {
    load: Load,
    /// Where to leave a bundle of all the kernels that the work may need.
    export: Option<PathBuf>,
}

impl Options {
    pub fn parse(arguments: &mut Arguments) -> Outcome<Self> {
        let mut number =
            |name, default: usize| arguments.opt_value_from_str(name).map(|n| n.unwrap_or(default));
        let load = Load {
            threads: number("--threads", 8)?.max(1),
            longest: number("--longest", 1 << 22)?,
            duration: Duration::from_secs(number("--seconds", 300)? as u64),
            seed: number("--seed", 0)? as u64,
        };
        Ok(Self { load, export: arguments.opt_value_from_str("--export")? })
    }
}

pub fn run(Options { load, export }: &Options) -> Outcome {
    // The simulator frees with no call that could be counted.
    if !env::var("IMPEL_DEVICE").is_ok_and(|name| name.starts_with("sim")) {
        // SAFETY: it passes each call and its status on.
        unsafe { impel_driver::intercept_calls(census::counted) };
    }
    let (dev, start) = (Device::best()?, Instant::now());
    println!("on {dev}");
    if let Some(path) = export {
        warm_up(&dev, load.longest)?;
        let bundle = dev.export_kernels()?;
        fs::write(path, &bundle).map_err(|error| format!("{}: {error}", path.display()))?;
        println!("warmed up in {:.1?}, and exported {} bytes", start.elapsed(), bundle.len());
    }

    println!(
        "{:>10} {:>10} {:>10} {:>14} {:>10}",
        "jobs", "in use MiB", "cached MiB", "driver objects", "host MiB"
    );
    let mut resident = Vec::new();
    let jobs = load.run(&dev, |jobs| {
        let (pool, host) = (dev.pool().statistics(), host_mebibytes());
        let (in_use, cached) = (pool.in_use >> 20, pool.cached >> 20);
        println!("{jobs:>10} {in_use:>10} {cached:>10} {:>14} {host:>10}", census::outstanding());
        resident.push(host);
    })?;
    println!("{jobs} jobs were right, and leave the driver with {} objects", census::outstanding());
    let has_nvrtc = fs::read_to_string("/proc/self/maps").is_ok_and(|maps| maps.contains("libnvrtc"));
    println!("NVRTC was {}loaded", if has_nvrtc { "" } else { "not " });

    let (early, late) = resident.split_at(resident.len() / 2);
    let is_flat = late.iter().min() <= early.iter().max().map(|most| most + SLACK_MIB).as_ref();
    require(is_flat || load.duration < SETTLED, "the host's memory has grown")
}

/// Slices that start off a wide boundary have kernels of their own.
fn warm_up(dev: &Device, longest: usize) -> impel::Result<()> {
    dev.warm_up(..=longest, |dev, len| {
        let mut v = dev.range(0..len as u32 + 1).map(op!(|i| mix(i))).collect()?;
        for (job, start) in JOBS.iter().flat_map(|job| [(job, 0), (job, 1)]) {
            (job.run)(v.slice_mut(start..start + len))?;
        }
        Ok(())
    })
}

/// The process's resident memory, or 0 where the system does not tell.
fn host_mebibytes() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse().ok());
    kilobytes.unwrap_or(0usize) >> 10
}
