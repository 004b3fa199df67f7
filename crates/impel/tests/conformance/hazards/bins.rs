//! A bin's number is exact, however its width divides and however many bins there are.

use impel::prelude::*;
use impel::{Result, bins};

use crate::devices::devices;

#[test]
fn bins_need_not_be_a_whole_number_wide() -> Result<()> {
    for dev in devices() {
        let v = dev.upload(&[2, 6, 7, 2, 3, 0, 2, 2, 6, 999])?;
        assert_eq!(v.iter().histogram::<u32>(bins::even(0..12, 7)?)?.to_vec()?, [1, 5, 0, 2, 1, 0, 0]);
    }
    Ok(())
}

#[test]
fn there_may_be_a_bin_for_every_value_of_the_type() -> Result<()> {
    for dev in devices() {
        let v = dev.upload(&(i16::MIN..=i16::MAX).collect::<Vec<_>>())?;
        let counts = v.iter().histogram::<u32>(bins::even(i16::MIN..=i16::MAX, 65_536)?)?;
        assert!(counts.to_vec()? == [1; 65_536]);
    }
    Ok(())
}
