//! Faults, and the poison that they spread.

use super::gpus;
use super::kernel::{ask_for_half, halve, odd};
use crate::device::Access;
use crate::device::faults::RING_RECORDS;
use crate::{Device, DeviceVec, Error, Result};

fn numbers<const N: usize>(device: &Device, values: [u32; N]) -> [DeviceVec<u32>; N] {
    values.map(|value| device.upload(&[value]).unwrap())
}

fn poisoned<T>(number: u32) -> Result<T> {
    Err(Error::Poisoned(odd(number)))
}

#[test]
fn a_fault_is_reported_once_and_its_poison_every_time() {
    for dev in gpus() {
        let [three, eight, mut bad, mut good] = numbers(&dev, [3, 8, 0, 0]);
        halve(&mut bad, &three).unwrap();
        halve(&mut good, &eight).unwrap();
        assert_eq!(eight.to_vec(), Err(Error::Fault(odd(3))), "a wait for other data reports it");
        assert_eq!(dev.sync(), Ok(()));
        assert_eq!((bad.to_vec(), bad.read(0)), (poisoned(3), poisoned(3)));
        assert_eq!((good.read(0), three.read(0)), (Ok(4), Ok(3)));
    }
}

#[test]
fn poison_spreads_whether_or_not_the_host_knows_of_it_yet() {
    for dev in gpus() {
        let [seven, mut first, mut second, mut late] = numbers(&dev, [7, 0, 0, 0]);
        halve(&mut first, &seven).unwrap();
        halve(&mut second, &first).unwrap();
        let copy = second.try_clone().unwrap();
        assert_eq!(dev.sync(), Err(Error::Fault(odd(7))));
        assert_eq!(dev.sync(), Ok(()), "the fault on 3 only follows from that on 7");
        assert_eq!((second.read(0), copy.read(0)), (poisoned(7), poisoned(7)));

        let launches = dev.counters().launches;
        assert_eq!(halve(&mut late, &copy), poisoned(7));
        assert_eq!((late.read(0), dev.counters().launches), (poisoned(7), launches));
    }
}

#[test]
fn each_of_two_faults_poisons_its_own_output_and_the_first_is_reported() {
    for dev in gpus() {
        let [three, five, mut a, mut b] = numbers(&dev, [3, 5, 0, 0]);
        halve(&mut a, &three).unwrap();
        halve(&mut b, &five).unwrap();
        assert_eq!(dev.sync(), Err(Error::Fault(odd(3))));
        assert_eq!((a.read(0), b.read(0)), (poisoned(3), poisoned(5)));
    }
}

#[test]
fn only_overwriting_the_whole_vector_or_clearing_it_ends_poison() {
    for dev in gpus() {
        let [three, eight] = numbers(&dev, [3, 8]);
        let [mut a, mut b] = [(); 2].map(|()| dev.upload(&[0, 0]).unwrap());
        for v in [&mut a, &mut b] {
            halve(v.slice_mut(..1), &three).unwrap();
            halve(v.slice_mut(1..), &eight).unwrap();
        }
        let copy = a.try_clone().unwrap();
        assert_eq!(dev.sync(), Err(Error::Fault(odd(3))));
        assert_eq!(copy.read(1), poisoned(3));

        a.write(0, 1).unwrap();
        assert_eq!(a.read(0), poisoned(3));
        a.slice_mut(..).copy_from_slice(&[1, 2]).unwrap();
        b.clear();
        b.push(9).unwrap();
        assert_eq!((a.to_vec(), b.to_vec()), (Ok(vec![1, 2]), Ok(vec![9])));
    }
}

#[test]
fn poisoned_items_never_reach_a_host_slice() {
    for dev in gpus() {
        let [three, mut bad] = numbers(&dev, [3, 0]);
        halve(&mut bad, &three).unwrap();
        let mut host = [42];
        assert_eq!((bad.copy_to_slice(&mut host), host), (Err(Error::Fault(odd(3))), [42]));
    }
}

#[test]
fn poison_crosses_streams_and_outlives_them() {
    for dev in gpus() {
        let [three, mut first, mut second, mut third] = numbers(&dev, [3, 0, 0, 0]);
        let [side, brief] = [(); 2].map(|()| dev.with_new_stream().unwrap());
        halve(first.on_mut(&side).unwrap(), &three).unwrap();
        halve(&mut second, &first).unwrap();
        assert_eq!(second.read(0), poisoned(3));
        assert_eq!(side.sync(), Err(Error::Fault(odd(3))));

        halve(third.on_mut(&brief).unwrap(), &three).unwrap();
        drop(brief);
        assert_eq!(third.read(0), poisoned(3));
    }
}

#[test]
fn a_program_that_never_waits_loses_no_fault() {
    for dev in gpus() {
        let [three, eight, mut bad, mut good] = numbers(&dev, [3, 8, 0, 0]);
        halve(&mut bad, &three).unwrap();
        for _ in 0..2 * RING_RECORDS {
            halve(&mut good, &eight).unwrap();
        }
        let ledger = &super::gpu(&dev).stream.ledger;
        assert!(ledger.is_resolved_through(ledger.latest() - RING_RECORDS));
        assert_eq!(dev.sync(), Err(Error::Fault(odd(3))));
        assert_eq!((bad.read(0), good.read(0)), (poisoned(3), Ok(4)));
    }
}

#[test]
fn an_answer_is_the_bytes_or_the_fault() {
    for dev in gpus() {
        let [three, five, eight, mut bad] = numbers(&dev, [3, 5, 8, 0]);
        let half = |v: &DeviceVec<u32>| ask_for_half(v.as_slice())?.wait();
        assert_eq!(half(&eight), Ok(4u32.to_le_bytes().into()));
        assert_eq!(half(&three), Err(Error::Fault(odd(3))));

        halve(&mut bad, &five).unwrap();
        let answer = ask_for_half(bad.as_slice()).unwrap();
        assert_eq!(dev.sync(), Err(Error::Fault(odd(5))));
        assert_eq!(answer.wait(), poisoned(5), "another wait took the report");
        assert_eq!(ask_for_half(eight.as_slice()).unwrap().wait_for_stream(), Ok(4u32.to_le_bytes().into()));
    }
}

#[test]
fn on_the_host_a_fault_poisons_what_the_pass_wrote() {
    let dev = Device::cpu();
    let [input, updated, mut derived] = numbers(&dev, [1, 2, 3]);
    let uses = [input.as_slice().usage(Access::Read), updated.as_slice().usage(Access::Update)];
    assert_eq!(dev.on_host(&uses, || Err::<(), _>(Error::Fault(odd(1)))), Err(Error::Fault(odd(1))));
    assert_eq!(dev.on_host(&uses, || Ok(())), poisoned(1));
    assert_eq!((input.as_slice().host_items(), updated.as_slice().host_items()), (&[1][..], &[][..]));

    assert_eq!(derived.copy_from(&updated), poisoned(1));
    assert_eq!(derived.read(0), poisoned(1));
    derived.copy_from(&input).unwrap();
    assert_eq!(derived.read(0), Ok(1));
}
