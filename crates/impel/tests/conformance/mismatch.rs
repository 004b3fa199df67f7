//! Different lengths or devices are an error that names both, before anything is written.

use impel::{Device, Error};

use crate::devices::devices;

#[test]
fn copies_between_different_lengths_are_refused() {
    for dev in devices() {
        let (mut three, mut two) = (dev.upload(&[1, 2, 3]).unwrap(), dev.upload(&[4, 5]).unwrap());
        let mismatch = Err(Error::LengthMismatch { left: 3, right: 2 });
        assert_eq!(three.copy_from(&two), mismatch);
        assert_eq!(three.copy_from_slice(&[0; 2]), mismatch);
        assert_eq!(three.copy_to_slice(&mut [0; 2]), mismatch);
        assert_eq!(three.swap_with_slice(&mut two), mismatch);
        assert_eq!((three.to_vec().unwrap(), two.to_vec().unwrap()), (vec![1, 2, 3], vec![4, 5]));
    }
}

#[test]
fn copies_between_different_devices_are_refused() {
    for dev in devices() {
        let elsewhere = Device::simulator();
        let (mut here, mut there) = (dev.upload(&[1]).unwrap(), elsewhere.upload(&[2]).unwrap());
        let mismatch = Err(Error::DeviceMismatch { left: dev.to_string(), right: elsewhere.to_string() });
        assert_eq!(here.copy_from(&there), mismatch);
        assert_eq!(here.swap_with_slice(&mut there), mismatch);
        assert_eq!(here.append(&mut there), mismatch);
        assert_eq!(here.try_eq(there.slice(..0)).map(drop), mismatch);
        assert_eq!(here.on(&elsewhere).map(drop), mismatch);
        assert_eq!((here.to_vec().unwrap(), there.to_vec().unwrap()), (vec![1], vec![2]));
        assert_ne!(dev.name(), elsewhere.name());
    }
}

#[test]
fn vectors_of_cpu_and_seq_mix() {
    let mut parallel = Device::cpu().upload(&[1]).unwrap();
    parallel.append(&mut Device::seq().upload(&[2]).unwrap()).unwrap();
    assert_eq!(parallel.to_vec().unwrap(), [1, 2]);
}

#[test]
fn a_device_asked_for_twice_is_one_device() {
    for open in [Device::best, Device::gpu] {
        if let Ok(first) = open() {
            assert!(first.upload(&[1]).unwrap().on(&open().unwrap()).is_ok());
        }
    }
    assert!(matches!(Device::cuda(1000), Err(Error::NoDevice(_))));
}
