//! A call waits only when it gives the host a value or a length.

use impel::Result;
use impel::prelude::*;

use crate::devices::gpus;
use crate::inputs::SEVERAL_TILES;

#[test]
fn only_a_value_or_a_length_is_waited_for_and_then_once() -> Result<()> {
    for dev in gpus() {
        let side = dev.with_new_stream()?;
        let mut v = dev.repeat(1u32, SEVERAL_TILES).collect()?;
        v.inclusive_scan_in_place(op!(|a, b| a ^ b))?;
        let mut copy = v.on(&side)?.iter().collect()?;
        copy.resize(2 * SEVERAL_TILES, 0)?;
        drop(v);
        assert_eq!((dev.counters().waits, side.counters().waits), (0, 0));

        assert_eq!(copy.iter().sum()? as usize, SEVERAL_TILES.div_ceil(2));
        assert_eq!(side.counters().waits, 1);
        let limit = 2;
        assert_eq!(copy.iter().filter(op!(|n| n < limit)).collect()?.len(), copy.len());
        assert_eq!((dev.counters().waits, side.counters().waits), (0, 2));
    }
    Ok(())
}
