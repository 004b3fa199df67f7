//! How many segments there are of each length, on the host.

use crate::prelude::*;
use crate::{Result, bins};

/// Shorter segments are counted in a histogram. There can be few of the others, so they are listed.
const LONG: usize = 4096;

/// Each length that some segments have, and their number. There are at most `sqrt(2 * items)` such lengths.
pub(super) struct Lengths(Vec<(usize, usize)>);

impl Lengths {
    /// It waits. The offsets have been checked.
    #[inline]
    pub(super) fn of(offsets: DeviceSlice<'_, usize>, items: usize, longest: usize) -> Result<Self> {
        let lengths = offsets.iter().windows::<2>().map(op!(|[start, end]: [usize; 2]| end - start));
        let short = lengths.histogram::<usize>(bins::by_index(LONG.min(longest + 1)))?;
        let mut long = match longest {
            ..LONG => Vec::new(),
            _ => {
                let mut list = DeviceVec::from_elem(offsets.device(), 0, items / LONG)?;
                lengths.filter(op!(|len| len >= LONG)).compact_deferred(&mut list)?;
                list.to_vec()?
            }
        };
        long.sort_unstable();
        let long = long.chunk_by(|a, b| a == b).map(|same| (same[0], same.len()));
        let all = short.to_vec()?.into_iter().enumerate().chain(long);
        Ok(Self(all.filter(|&(len, count)| len > 0 && count > 0).collect()))
    }

    /// The number of items that are among the first `k` of their segments.
    pub(super) fn items_up_to(&self, k: usize) -> usize {
        self.0.iter().map(|&(len, count)| len.min(k) * count).sum()
    }
}
