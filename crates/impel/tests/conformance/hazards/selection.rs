//! A selection settles ties by position, and takes any `k`.

use impel::Result;
use impel::prelude::*;

use crate::devices::devices;

#[test]
fn the_first_of_equals_wins_and_k_may_be_zero_or_too_large() -> Result<()> {
    for dev in devices() {
        let v = dev.upload(&[5u32, 1, 9, 3, 9, 7])?;
        for k in [3, 0, 7, usize::MAX] {
            let (items, positions) = v.iter().top_k_with_positions::<u32>(k)?;
            assert_eq!(items.to_vec()?, [9, 9, 7, 5, 3, 1][..k.min(6)]);
            assert_eq!(positions.to_vec()?, [2, 4, 5, 0, 3, 1][..k.min(6)]);
        }
    }
    Ok(())
}
