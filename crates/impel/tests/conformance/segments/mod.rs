//! Holds the algorithms on segments against serial code that takes one segment at a time.

mod compaction;
mod expansion;
mod making;
mod scans;
mod sorts;
mod totals;

use std::ops::Range;

use impel::prelude::*;

use crate::devices::is_real_gpu;
use crate::inputs::scramble;

/// The length of the segment with this number.
type Lengths = fn(usize) -> usize;

const LAYOUTS: [(&str, Lengths); 7] = [
    ("tiny", |i| scramble(i) as usize % 17),
    ("short", |i| scramble(i) as usize % 60),
    ("middling", |i| scramble(i) as usize % 1500),
    ("about a tile", |i| 2000 + scramble(i) as usize % 9000),
    ("a heavy tail", |i| (1 << 15) / (1 + scramble(i) as usize % (1 << 15))),
    ("mostly empty", |i| if scramble(i).is_multiple_of(40) { 100 } else { 0 }),
    ("one giant", |i| if i == 999 { usize::MAX / 2 } else { i % 4 }),
];

const CHUNK_LENGTHS: [usize; 11] = [1, 2, 3, 32, 33, 64, 65, 1000, 1024, 8200, usize::MAX];

/// Segments on a device, and the same on the host. If a test fails while this is alive, it says on which.
pub struct Layout {
    name: &'static str,
    pub segments: Segments,
    pub ranges: Vec<Range<usize>>,
}

impl Drop for Layout {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the segments were: {}", self.name);
        }
    }
}

pub fn chunks(len: usize, each: usize) -> Vec<Range<usize>> {
    (0..len).step_by(each).map(|start| start..len.min(start.saturating_add(each))).collect()
}

/// Enough items for a device to use all its machinery.
pub fn items_for(dev: &Device) -> usize {
    if is_real_gpu(dev) { 2_000_003 } else { 25_013 }
}

/// Segments of every kind of length. Each layout ends with an empty one.
pub fn layouts(dev: &Device) -> impl Iterator<Item = Layout> {
    LAYOUTS.into_iter().map(move |(name, length)| {
        let (items, mut offsets) = (items_for(dev), vec![0]);
        while let Some(&end) = offsets.last().filter(|&&end| end < items) {
            offsets.push(end + length(offsets.len() - 1).min(items - end).min(items / 4 * 3));
        }
        offsets.push(items);
        let segments = Segments::from_offsets(&dev.upload(&offsets).unwrap(), items).unwrap();
        Layout { name, segments, ranges: offsets.windows(2).map(|ends| ends[0]..ends[1]).collect() }
    })
}
