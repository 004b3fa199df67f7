//! Wide draws are random in every bit, as they would not be if they went through a float.

use impel::Result;
use impel::prelude::*;
use impel::random::{MinStd, Philox};

use crate::devices::devices;

#[test]
fn each_bit_of_a_wide_draw_is_set_half_the_time() -> Result<()> {
    for dev in devices() {
        let draws = dev.range(0..10_000u64).map(op!(|i| {
            let (mut philox, mut min_std) = (Philox::new(1).stream(i), MinStd::new(1));
            min_std.discard(4 * i);
            [philox.next_u64(), philox.uniform_u64(0..u64::MAX), min_std.uniform_u64(0..u64::MAX)]
        }));
        let draws = draws.collect()?.to_vec()?;
        for (kind, bit) in (0..3 * 64).map(|both| (both / 64, both % 64)) {
            let set = draws.iter().filter(|draw| draw[kind] >> bit & 1 == 1).count();
            assert!((4500..=5500).contains(&set), "bit {bit} of draw {kind} is set {set} times");
        }
    }
    Ok(())
}
