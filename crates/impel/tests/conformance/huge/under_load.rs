//! Long scans and sums repeat their bits while other streams compete for the GPU.

use std::thread;

use impel::Result;
use impel::prelude::*;

use super::sizes;
use crate::inputs::{float, items};
use crate::reference::pairwise_sum;

#[test]
fn floats_repeat_their_bits_while_streams_compete() -> Result<()> {
    for (dev, (len, runs)) in sizes((1 << 24, 100), (17_000, 2)) {
        let input = items(len, float);
        let (v, sum) = (dev.upload(&input)?, pairwise_sum(input.iter().copied().map(Some)));
        let first = v.iter().inclusive_scan(op!(|a, b| a + b)).collect()?;
        let compete = || -> Result<()> {
            let stream = dev.with_new_stream()?;
            let v = v.on(&stream)?;
            for _ in 0..runs {
                let again = v.iter().inclusive_scan(op!(|a, b| a + b)).collect()?;
                let changed = again.iter().zip(&first).filter(op!(|(a, b)| a.to_bits() != b.to_bits()));
                assert_eq!((changed.count()?, Some(v.iter().sum()?)), (0, sum));
            }
            Ok(())
        };
        thread::scope(|scope| {
            [(); 3].map(|()| scope.spawn(compete)).into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
    }
    Ok(())
}
