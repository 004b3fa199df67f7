//! Processes that share a GPU all finish, although each is stopped in the middle of its kernels to let the others run.

use std::thread;

use impel::Result;
use impel::prelude::*;

use super::sizes;
use crate::child::rerun_alone;
use crate::devices::is_real_gpu;

#[test]
fn eight_processes_sort_pairs_at_once() -> Result<()> {
    let sizes = Vec::from_iter(sizes((27_000_000u32, 20), (1000, 1)));
    let processes = if sizes.iter().any(|(dev, _)| is_real_gpu(dev)) { 8 } else { 1 };
    let rerun =
        || thread::Builder::new().name(thread::current().name().unwrap().into()).spawn(|| rerun_alone(&[]));
    let reruns = Vec::from_iter((0..processes).map(|_| rerun().unwrap()));
    if Vec::from_iter(reruns.into_iter().map(|rerun| rerun.join().unwrap()))[0].is_some() {
        return Ok(());
    }
    for (dev, (len, rounds)) in sizes {
        // An odd factor gives each index a key of its own.
        let key = op!(|i: u32| i.wrapping_mul(0x9e37_79b1));
        for _ in 0..rounds {
            let (mut keys, mut values) =
                (dev.range(0..len).map(&key).collect()?, dev.range(0..len).collect()?);
            (&mut keys, &mut values).sort_by_key(op!(|(key, _)| key))?;
            assert!(keys.iter().is_sorted_by(op!(|a, b| a < b))? && values.iter().map(&key).try_eq(&keys)?);
        }
    }
    Ok(())
}
