//! Each call of the driver and each allocation is failed in turn, in every job.

use std::alloc::Layout;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use impel::prelude::*;
use impel::{Allocator, DevicePtr, Error, Memory, Placement, Pool, Result};
use impel_driver::{OUT_OF_MEMORY, intercept_calls, refusal};

use super::jobs::{JOBS, Job};
use super::{census, unlike_devices};
use crate::child::rerun_alone;
use crate::devices::{is_host, is_real_gpu, is_simulated};
use crate::inputs::{items, word};

/// Both vendors' status for an error of unknown cause.
const UNKNOWN: i32 = 999;

/// What a device keeps for good, such as its staging buffers, grows now and then. So an attempt that leaves it holding
/// more is repeated, and it is a leak if that happens this many times in a row.
const LEAKING_GROWTHS: usize = 4;

/// A name, and how many calls of that name went through before it.
type Call = (&'static str, usize);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Trouble {
    /// A step of loading a kernel fails. Kernels stay loaded, so these calls are numbered across all attempts.
    Loading,
    /// Each call fails that sets the thread up for another. The library repeats those, so one attempt meets them all.
    Setup,
    /// One call of any other kind fails.
    Once,
    /// From one allocation on, there is no memory.
    NoMemory,
    /// From one call on, the device is lost.
    Lost,
}

/// Fails, in each attempt, the first call that it has not failed before.
struct Saboteur {
    trouble: Trouble,
    failed: BTreeSet<Call>,
    passed: BTreeMap<&'static str, usize>,
    victim: Option<Call>,
}

/// It is here only during an attempt.
static SABOTEUR: Mutex<Option<Saboteur>> = Mutex::new(None);

impl Saboteur {
    fn new(trouble: Trouble) -> Self {
        Self { trouble, failed: BTreeSet::new(), passed: BTreeMap::new(), victim: None }
    }

    fn fails(&mut self, name: &'static str) -> Option<i32> {
        let sets_up_thread = ["current_context", "set_context", "current_device", "set_device"]
            .contains(&name)
            || name.ends_with("_mode");
        let is_target = match self.trouble {
            Trouble::Loading => name == "load" || name.contains("module_") || name.contains("function"),
            Trouble::Setup => sets_up_thread,
            Trouble::NoMemory => name.starts_with("allocat") || name == "pinned",
            Trouble::Once | Trouble::Lost => !sets_up_thread,
        };
        let call = (name, *self.passed.entry(name).or_default());
        let fails = is_target
            && match (self.victim, self.trouble) {
                (None, _) | (_, Trouble::Setup) => self.failed.insert(call),
                (Some(_), trouble) => matches!(trouble, Trouble::NoMemory | Trouble::Lost),
            };
        if fails {
            self.victim.get_or_insert(call);
            return Some(if self.trouble == Trouble::NoMemory { OUT_OF_MEMORY } else { UNKNOWN });
        }
        self.passed.insert(name, call.1 + 1);
        None
    }

    /// Gives the outcome, and the call that failed first.
    fn attempt<R>(&mut self, work: impl FnOnce() -> R) -> (R, Option<Call>) {
        if self.trouble != Trouble::Loading {
            self.passed.clear();
        }
        *SABOTEUR.lock().unwrap() = Some(std::mem::replace(self, Self::new(self.trouble)));
        let outcome = work();
        *self = SABOTEUR.lock().unwrap().take().unwrap();
        (outcome, self.victim.take())
    }
}

fn intercept(name: &'static str, call: &mut dyn FnMut() -> i32) -> i32 {
    let failure = SABOTEUR.lock().unwrap().as_mut().and_then(|saboteur| saboteur.fails(name));
    match failure {
        None => census::counted(name, call),
        // A driver that reports an error while it ends something has still ended it.
        Some(status) if census::is_release(name) || name.ends_with("_end") => {
            status.max(census::counted(name, call))
        }
        Some(status) => status,
    }
}

/// The pool, behind a call that can be failed. That reaches the requests that the cache serves, and the CPU's.
struct Refusable;

// SAFETY: all the memory comes from the pool.
unsafe impl Allocator for Refusable {
    fn allocate(&self, layout: Layout, placement: &Placement) -> Result<DevicePtr<u8>> {
        match refusal("allocator") {
            Some(_) => Err(Error::OutOfMemory { bytes: layout.size() }),
            None => Pool.allocate(layout, placement),
        }
    }

    unsafe fn deallocate(&self, ptr: DevicePtr<u8>, layout: Layout, placement: &Placement) {
        // SAFETY: the pool gave out this memory.
        unsafe { Pool.deallocate(ptr, layout, placement) }
    }
}

const ON_A_RAW_STREAM: Job = Job {
    name: "raw stream",
    run: |v| {
        // SAFETY: the default stream lasts as long as the process.
        let default = unsafe { v.device().with_raw_stream(std::ptr::null_mut()) }?;
        v.on(&default)?.sort().map(|()| Vec::new())
    },
    serial: |v| {
        v.sort_unstable();
        Vec::new()
    },
};

const TO_A_PEER: Job = Job {
    name: "peer",
    run: |v| v.to_device(&Device::simulator_of("sm_90", 1)?)?.to_device(v.device())?.to_vec(),
    serial: |v| v.to_vec(),
};

/// The long ones are enough for an algorithm to take several blocks and launches, and a transfer several chunks.
fn length_for(job: &Job, dev: &Device) -> usize {
    match job.name {
        _ if is_real_gpu(dev) => 100_003,
        "transfer" => 70_003,
        "sort" | "sort_by" | "scan" | "sum" => 9001,
        _ => 700,
    }
}

/// What the pools have lent, and what the driver has.
fn holdings(dev: &Device) -> Result<(usize, isize)> {
    let pools = [Memory::Device, Memory::Pinned, Memory::Managed].map(|memory| dev.pool_in(memory));
    pools.iter().for_each(|pool| _ = pool.trim());
    // Other processes change what a real GPU has left, so there the calls are counted.
    let of_driver = match dev.available_memory()? {
        Some(bytes) if is_simulated(dev) => -(bytes as isize),
        _ => census::outstanding(),
    };
    Ok((pools.iter().map(|pool| pool.statistics().in_use).sum(), of_driver))
}

/// The items before and after a job, and its result.
struct Case {
    input: Vec<u32>,
    output: Vec<u32>,
    result: Vec<u32>,
}

impl Case {
    fn new(job: &Job, dev: &Device) -> Self {
        let input = items(length_for(job, dev), word);
        let mut output = input.clone();
        Self { result: (job.serial)(&mut output), input, output }
    }
}

/// Makes one attempt on a new stream, whose cache is empty. Gives the call that failed, and what then went wrong.
fn try_once(
    dev: &Device,
    job: &Job,
    saboteur: &mut Saboteur,
    Case { input, output, result }: &Case,
) -> Result<(Option<Call>, Option<String>)> {
    let mut v = dev.with_new_stream()?.upload(input)?;
    let (outcome, victim) = saboteur.attempt(|| (job.run)(v.as_mut_slice()));
    let flaw = match (outcome, v.to_vec()) {
        // The library found another way, or nothing depended on the call.
        (Ok(found), Ok(left)) => (found != *result || left != *output).then(|| "a wrong result".into()),
        (Err(error), _) if victim.is_none() => Some(error.to_string()),
        (Err(Error::OutOfMemory { .. }), Ok(left)) => (left != *input).then(|| "a changed input".into()),
        (Err(Error::Driver(_)), Ok(left)) => {
            (left != *input && left != *output).then(|| "half-done work".into())
        }
        (Err(Error::Driver(_)), Err(Error::Poisoned(_))) => None,
        (outcome, left) => Some(format!("{:?}, and then {:?}", outcome.err(), left.err())),
    };
    // What the stream keeps from one call to the next must have survived too. The simulator is slow, so it tries
    // that only where it is most in doubt.
    let is_in_doubt = !is_simulated(dev) || matches!(victim, Some(("launch" | "zero", _)));
    if flaw.is_none() && is_in_doubt && saboteur.trouble != Trouble::Loading {
        v.copy_from_slice(input)?;
        if (job.run)(v.as_mut_slice())? != *result || v.to_vec()? != *output {
            return Ok((victim, Some("a wrong result in the next call".into())));
        }
    }
    Ok((victim, flaw))
}

/// Tries the job until no call is left to fail, and gives what went wrong.
fn sweep(dev: &Device, job: &Job, saboteur: &mut Saboteur, case: &Case) -> Result<Vec<String>> {
    let (mut flaws, mut growths, trouble) = (Vec::new(), 0, saboteur.trouble);
    loop {
        let before = holdings(dev)?;
        let (victim, mut flaw) = try_once(dev, job, saboteur, case)?;
        let after = holdings(dev)?;
        // A lost device takes nothing back.
        let has_grown = (after.0 > before.0 || after.1 > before.1) && trouble != Trouble::Lost;
        growths = if has_grown { growths + 1 } else { 0 };
        if growths == LEAKING_GROWTHS {
            (flaw, growths) = (Some(format!("a leak, from {before:?} to {after:?}")), 0);
        }
        flaws.extend(flaw.map(|flaw| format!("{}, with {trouble:?} at {victim:?}: {flaw}", job.name)));
        match victim {
            Some(call) if growths > 0 => _ = saboteur.failed.remove(&call),
            None if growths == 0 => return Ok(flaws),
            _ => {}
        }
    }
}

#[test]
fn every_failure_is_an_error_and_never_a_wrong_result_a_leak_or_a_panic() -> Result<()> {
    if let Some(report) = rerun_alone(&[("IMPEL_DUMP", "".as_ref())]) {
        eprint!("{report}");
        return Ok(());
    }
    // SAFETY: it makes each call at most once, and fakes only failures.
    unsafe { intercept_calls(intercept) };
    fail_each_call_of_opening();
    for dev in unlike_devices() {
        let (dev, mut flaws) = (dev.with_allocator(Refusable), Vec::new());
        let mut failed = BTreeMap::<_, usize>::new();
        let own =
            if is_real_gpu(&dev) { Some(&ON_A_RAW_STREAM) } else { is_simulated(&dev).then_some(&TO_A_PEER) };
        for job in JOBS.iter().chain(own) {
            let case = Case::new(job, &dev);
            for trouble in [Trouble::Loading, Trouble::Setup, Trouble::Once, Trouble::NoMemory, Trouble::Lost]
            {
                let mut saboteur = Saboteur::new(trouble);
                let found = sweep(&dev, job, &mut saboteur, &case);
                let broke_off = |error| vec![format!("after {}, with {trouble:?}: {error}", job.name)];
                flaws.extend(found.unwrap_or_else(broke_off));
                saboteur.failed.iter().for_each(|(name, _)| *failed.entry(*name).or_default() += 1);
            }
        }
        eprintln!("{dev}: {} failures, of {failed:?}", failed.values().sum::<usize>());
        assert!(flaws.is_empty(), "{}", flaws.join("\n"));
        let expected: &[_] = if is_host(&dev) { &["allocator"] } else { &["allocate", "launch", "download"] };
        assert!(expected.iter().all(|name| failed.contains_key(name)));
    }
    Ok(())
}

/// A GPU that failed to open opens at a later try, if there is one.
fn fail_each_call_of_opening() {
    let mut saboteur = Saboteur::new(Trouble::Once);
    loop {
        let (outcome, victim) = saboteur.attempt(Device::gpu);
        assert!(matches!(outcome, Ok(_) | Err(Error::NoDevice(_))), "{victim:?}: {outcome:?}");
        if victim.is_none() {
            return;
        }
    }
}
