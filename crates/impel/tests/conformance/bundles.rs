//! Kernels that are warmed up, exported, and used where there is no compiler.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;
use std::{env, fs};

use impel::prelude::*;
use impel::{Error, Result};
use impel_driver::available_or_skip;

use crate::child::rerun_alone;
use crate::devices::gpus;

/// Its kernel depends on the length.
fn greatest(dev: &Device, len: usize) -> Result<Vec<u32>> {
    dev.range(0..len as u32).top_k(1)?.to_vec()
}

/// Only NVRTC can be put out of reach.
fn nvidia_gpus() -> impl Iterator<Item = Device> {
    gpus().filter(|dev| dev.name().starts_with("cuda") || dev.name().starts_with("sim:sm_90"))
}

/// Runs the calling test again, with this bundle and with no NVRTC. It is `true` in that run.
fn is_deployed_with(bundle: &Path) -> bool {
    let nowhere = bundle.with_file_name("no-nvrtc");
    let settings = [("IMPEL_BUNDLE", bundle), ("IMPEL_NVRTC", &nowhere), ("IMPEL_DEVICE", Path::new(""))];
    rerun_alone(&settings.map(|(name, value)| (name, value.as_os_str()))).is_none()
}

fn complaint<T: std::fmt::Debug>(outcome: Result<T>) -> String {
    let Err(Error::Bundle(why)) = outcome else { panic!("{outcome:?}") };
    why
}

#[test]
fn what_was_warmed_up_and_exported_runs_at_any_length_with_no_compiler() -> Result<()> {
    if env::var_os("IMPEL_BUNDLE").is_some() {
        for dev in nvidia_gpus() {
            for len in [60, 63, 64, 65, 67, 70] {
                assert_eq!(greatest(&dev, len)?, [len as u32 - 1]);
            }
            let counters = dev.counters();
            assert!(counters.bundle_loads > 1 && counters.compilations + counters.cache_loads == 0);

            let why = complaint(dev.range(0..9u8).map(op!(|n| n ^ 0x5a)).sum());
            assert!(
                why.contains("`impel_map_reduce` is in no bundle") && why.contains("IMPEL_NVRTC"),
                "{why}"
            );
            assert_eq!(greatest(&dev, 66)?, [65]);
        }
        let why = complaint(greatest(&Device::simulator_of("sm_80", 0)?, 64));
        assert!(why.contains("not sm_80"), "{why}");
        return Ok(());
    }
    let (folder, mut files) = (tempfile::tempdir().unwrap(), Vec::new());
    for dev in nvidia_gpus() {
        dev.warm_up(60..=70, greatest)?;
        greatest(&dev, 69)?;
        assert_eq!(dev.counters().compilations + dev.counters().cache_loads, 0);
        let Some(bundle) = available_or_skip("nvrtc", dev.export_kernels()) else { return Ok(()) };
        files.push(folder.path().join(files.len().to_string()));
        fs::write(&files[files.len() - 1], bundle).unwrap();
    }
    if !files.is_empty() {
        is_deployed_with(Path::new(&env::join_paths(files).unwrap()));
    }
    Ok(())
}

#[test]
fn a_damaged_bundle_is_an_error_and_not_a_fallback() -> Result<()> {
    let (file, mut bundle) = (tempfile::NamedTempFile::new().unwrap(), Device::cpu().export_kernels()?);
    *bundle.last_mut().unwrap() ^= 1;
    fs::write(&file, bundle).unwrap();
    if is_deployed_with(file.path()) {
        for outcome in
            [Device::best().map(drop), Device::gpu().map(drop), greatest(&Device::simulator(), 64).map(drop)]
        {
            assert!(complaint(outcome).contains("from IMPEL_BUNDLE, is damaged"));
        }
    }
    Ok(())
}

#[test]
fn a_warm_up_with_no_end_stops_where_memory_does() {
    let dev = Device::simulator();
    dev.pool().set_limit(6 << 20);
    let make = |dev: &Device, len| DeviceVec::<u8>::with_capacity(dev, len);
    assert_eq!(dev.warm_up(5 << 20.., make), Ok(()));
    assert_eq!(dev.pool().statistics().peak_in_use, 6 << 20);
    assert!(matches!(dev.warm_up(5 << 20..7 << 20, make), Err(Error::OutOfMemory { .. })));

    // Memory may run out among the lengths that run side by side, too.
    assert_eq!(dev.warm_up(.., DeviceVec::<u64>::with_capacity), Ok(()));
}

#[test]
fn a_warm_up_repeats_alone_what_did_not_fit_beside_the_others() {
    let (tried, done) = (Mutex::new(BTreeSet::new()), Mutex::new(BTreeSet::new()));
    let is_crowded_once = |_: &Device, len| match len < 2 && tried.lock().unwrap().insert(len) {
        true => Err(Error::OutOfMemory { bytes: len }),
        false => Ok(done.lock().unwrap().insert(len)),
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    assert_eq!(pool.install(|| Device::simulator().warm_up(..9, is_crowded_once)), Ok(()));
    assert!(done.into_inner().unwrap().into_iter().eq(0..9));
}
