//! An initial value is used once, and not once a thread or a block.

use impel::Result;
use impel::prelude::*;

use crate::devices::devices;

#[test]
fn a_million_ones_from_ten() -> Result<()> {
    for dev in devices() {
        let total = |len| dev.repeat(1u32, len).fold(10, op!(|a, b| a.wrapping_add(b)));
        assert_eq!((total(1_000_000)?, total(0)?), (1_000_010, 10));
    }
    assert_eq!(vec![1; 1_000_000].par().fold(10, |a, b| a + b)?, 1_000_010);
    Ok(())
}
