//! Chance hardly ever overfills a tray, so this deals the best keys to the same few slots on purpose.

use super::row::scramble;
use crate::Result;
use crate::prelude::*;

#[test]
fn a_tray_that_overflows_tightens_the_bound() -> Result<()> {
    const SLOTS: u32 = 256;
    const STRETCHES: u32 = 16;
    let dev = Device::simulator();
    // A row for one block, and one for a team.
    for len in [SLOTS * STRETCHES, 3 * SLOTS * STRETCHES] {
        let keys: Vec<_> =
            (0..len).map(|place| (place ^ scramble(place / SLOTS % STRETCHES)) % SLOTS).collect();
        let expected = keys.par().argsort::<u32>()?;
        assert_eq!(
            dev.upload(&keys)?.iter().bottom_k_with_positions::<u32>(100)?.1.to_vec()?,
            expected[..100]
        );
    }
    Ok(())
}
