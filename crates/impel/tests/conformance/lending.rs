//! Vectors lent to other code.

use std::panic::{AssertUnwindSafe, catch_unwind};

use impel::prelude::*;
use impel::{Error, Result};

use crate::devices::{devices, gpus};
use crate::faults::{invert, with_zero_at};

#[test]
fn the_borrower_s_work_comes_between_ours_with_no_wait() -> Result<()> {
    const LEN: usize = 100_000;
    for dev in devices() {
        let (theirs, items) = (dev.with_new_stream()?, Vec::from_iter(0..LEN as u32));
        let mut v = dev.upload(&items)?;
        (0..10).try_for_each(|_| v.rotate_left(1))?;
        let waits = dev.counters().waits;
        // SAFETY: the items are lent exclusively, to work on this stream.
        let rotate = |ptr| unsafe { DeviceSliceMut::from_raw_parts(&theirs, ptr, LEN) }.rotate_right(10);
        v.on_mut(&theirs)?.lend_mut(rotate)??;
        assert_eq!((dev.counters().waits, theirs.counters().waits), (waits, 0));
        assert!(v.to_vec()? == items);
    }
    Ok(())
}

#[test]
fn poisoned_items_are_not_lent() -> Result<()> {
    for dev in devices() {
        let mut v = dev.upload(&[1; 4])?;
        let written = with_zero_at(&dev, 0).slice(..4).iter().map(invert()).write_to(&mut v);
        assert!(matches!(written.and_then(|()| v.lend(|_| unreachable!())), Err(Error::Fault(_))));
        assert!(matches!(v.lend(|_| unreachable!()), Err(Error::Poisoned(_))));
        assert!(matches!(v.slice_mut(1..).lend_mut(|_| unreachable!()), Err(Error::Poisoned(_))));
        v.copy_from_slice(&[2; 4])?;
        assert_eq!(v.slice(1..).lend(|ptr| ptr), Ok(v.as_device_ptr() + 1));
    }
    Ok(())
}

#[test]
fn a_loan_counts_as_a_use_even_if_the_borrower_panics() -> Result<()> {
    for dev in gpus() {
        let mut v = dev.upload_in(&[1], impel::Memory::Pinned)?;
        let lend = || v.lend_mut(|_| dev.sync().map(|()| panic!("the borrower gives up")));
        assert!(catch_unwind(AssertUnwindSafe(lend)).is_err());
        let waits = dev.counters().waits;
        drop(v.host()?);
        assert!(dev.counters().waits > waits);
    }
    Ok(())
}

#[test]
fn no_graph_holds_a_loan_a_transfer_or_a_copy_between_devices() -> Result<()> {
    type Call = fn(&mut DeviceVec<u32>) -> Result<()>;
    let calls: [Call; 4] = [
        |v| v.lend_mut(drop),
        |v| v.copy_from_slice(&[2]),
        |v| v.to_device(&Device::cpu()).map(drop),
        |v| v.copy_from_device(Device::cpu().upload(&[2])?),
    ];
    for dev in gpus() {
        let mut v = dev.upload(&[1])?;
        for call in calls {
            assert!(matches!(dev.record(&mut v, call), Err(Error::Graph(_))));
        }
        assert_eq!(v.to_vec()?, [1]);
    }
    Ok(())
}
