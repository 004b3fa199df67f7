//! A search that has its answer starts no more work.

use std::sync::atomic::Ordering::Relaxed;

use impel::Result;
use impel::prelude::*;

use crate::devices::devices;

#[test]
fn all_looks_at_each_item_once_and_at_few_after_one_fails() -> Result<()> {
    for dev in devices() {
        let calls_of_all = |len: usize, failing: usize| {
            let mut calls = dev.upload(&[0usize])?;
            let counter = calls.as_atomic();
            let holds = dev.range(0..len).all(op!(|i| {
                counter[0].fetch_add(1, Relaxed);
                i != failing
            }))?;
            Ok::<_, impel::Error>((holds, calls.read(0)?))
        };
        assert_eq!(calls_of_all(100_003, usize::MAX)?, (true, 100_003));
        // How far the others get while the first tile is under way is up to the scheduler.
        let (holds, calls) = calls_of_all(1 << 30, 0)?;
        assert!(!holds && calls < 1 << 24, "{calls} calls");
    }
    Ok(())
}
