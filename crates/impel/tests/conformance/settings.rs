//! The variables that steer the library. They are read once, so each test has a process of its own.

use std::fs;

use impel::Error;
use impel::prelude::*;

use crate::child::rerun_alone;
use crate::devices::gpus;

#[test]
fn each_launch_of_a_chain_is_traced_and_its_source_is_dumped() {
    let folder = tempfile::tempdir().unwrap();
    let Some(trace) = rerun_alone(&[("IMPEL_TRACE", "1".as_ref()), ("IMPEL_DUMP", folder.path().as_ref())])
    else {
        for dev in gpus() {
            let v = dev.upload(&[3u32, 4]).unwrap();
            assert_eq!(v.iter().filter(op!(|n| n % 3 == 0)).count(), Ok(1));
        }
        return;
    };
    let launch = format!("impel_filter_map_reduce_u32 at {}:{}, 1 blocks", file!(), line!() - 4);
    let is_launch = |line: &&str| line.starts_with("impel: ") && line.contains(&launch);
    assert_eq!(trace.lines().filter(is_launch).count(), gpus().count(), "{trace}");
    let sources = Vec::from_iter(fs::read_dir(&folder).unwrap().map(|file| fs::read_to_string(file?.path())));
    assert_eq!(sources.is_empty(), gpus().next().is_none());
    assert!(sources.into_iter().all(|source| source.unwrap().contains("impel_filter_map_reduce_u32(")));
}

#[test]
fn the_best_device_is_the_one_that_is_named() {
    if rerun_alone(&[("IMPEL_DEVICE", "seq".as_ref())]).is_none() {
        assert_eq!(Device::best().unwrap().name(), "seq");
    }
}

#[test]
fn a_name_that_cannot_be_followed_is_an_error_and_not_a_fallback() {
    if rerun_alone(&[("IMPEL_DEVICE", "cuda:1000".as_ref())]).is_none() {
        assert!(matches!(Device::best(), Err(Error::NoDevice(why)) if why.contains("IMPEL_DEVICE")));
    }
}

#[test]
fn a_tuning_that_is_no_architecture_is_an_error_and_not_a_fallback() {
    if rerun_alone(&[("IMPEL_TUNING", "cdna".as_ref()), ("IMPEL_DEVICE", "".as_ref())]).is_none() {
        for device in [Device::best(), Device::gpu(), Device::cuda(0), Device::hip(0)] {
            assert!(matches!(device, Err(Error::NoDevice(why)) if why.starts_with("IMPEL_TUNING")));
        }
    }
}
