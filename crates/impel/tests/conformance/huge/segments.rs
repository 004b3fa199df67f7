//! Expansions and segments past 32 bits, and their floats under load.

use std::thread;

use impel::Result;
use impel::prelude::*;

use super::sizes;
use crate::inputs::{float, items, scramble};

#[test]
fn an_expansion_has_more_items_than_32_bits_can_count() -> Result<()> {
    for (dev, bits) in sizes(32, 14) {
        let (long, counts) = (1usize << bits, dev.upload(&[3, 0, (1usize << bits) + 5, 0, 2])?);
        let pairs = || counts.iter().enumerate().expand(op!(|(_, n)| n)).map(op!(|((i, _), k)| (i, k)));
        assert_eq!(pairs().skip(long + 7).collect()?.to_vec()?, [(2, long + 4), (4, 0), (4, 1)]);
        let in_place = pairs().enumerate().filter(op!(|(position, (i, k))| i == 2 && position == k + 3));
        assert_eq!(in_place.count()?, long + 5);
    }
    Ok(())
}

#[test]
fn a_segment_is_longer_than_32_bits_can_count() -> Result<()> {
    for (dev, bits) in sizes(32, 14) {
        let long = (1usize << bits) + 5;
        let (lengths, ones) = ([3, 0, long, 0, 2], dev.repeat(1usize, long + 5));
        let segments = Segments::from_lengths(&dev.upload(&lengths)?)?;
        assert_eq!(ones.clone().segments(&segments).sum().collect()?.to_vec()?, lengths);
        assert_eq!(ones.clone().chunks(long).sum().collect()?.to_vec()?, [long, 5]);
        let ranks = ones.segments(&segments).exclusive_scan(0, op!(|a, b| a + b)).zip(segments.positions());
        assert!(ranks.all(op!(|(scanned, (_, rank))| scanned == rank))?);
    }
    Ok(())
}

#[test]
fn totals_of_segments_repeat_their_bits_while_streams_compete() -> Result<()> {
    for (dev, (count, runs)) in sizes((1 << 21, 50), (3000, 2)) {
        let lengths = items(count, |i| (1 << 20) / (1 + scramble(i) as u32 % (1 << 20)) % 400_000);
        let segments = Segments::from_lengths(&dev.upload(&lengths)?)?;
        let v = dev.upload(&items(segments.items(), float))?;
        let bits = |stream: &Device| -> Result<_> {
            v.on(stream)?.iter().segments(&segments).sum().map(op!(|x| x.to_bits())).collect()
        };
        let first = bits(&dev)?;
        let compete = || {
            let stream = dev.with_new_stream().unwrap();
            (0..runs).all(|_| bits(&stream).unwrap().try_eq(&first).unwrap())
        };
        thread::scope(|scope| {
            assert_eq!([(); 3].map(|()| scope.spawn(compete)).map(|t| t.join().unwrap()), [true; 3])
        });
    }
    Ok(())
}
