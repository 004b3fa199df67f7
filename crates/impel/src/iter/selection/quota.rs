//! How many items a selection keeps of each segment, and where they go.

use crate::Result;
use crate::prelude::*;
use crate::segments::Cuts;

/// The first `k` items of each segment, or all that it has, side by side.
pub(crate) struct Quota<'s> {
    pub(crate) cuts: Cuts<'s>,
    /// No segment is asked for more than the longest has.
    pub(crate) k: usize,
    /// The items of the whole result.
    pub(crate) total: usize,
    /// Where in the result each segment's items end, unless the cuts are even.
    pub(crate) ends: Option<DeviceVec<usize>>,
}

impl<'s> Quota<'s> {
    /// For `len` positions on `device`. With no `cuts` they are one segment.
    pub(super) fn new(device: &Device, len: usize, cuts: Option<Cuts<'s>>, k: usize) -> Result<Self> {
        let cuts = cuts.unwrap_or(Cuts::Every(len.max(1)));
        cuts.check(device, len)?;
        let k = k.min(cuts.longest(len));
        match cuts {
            Cuts::Every(each) => {
                Ok(Self { cuts, k, total: len / each * k + (len % each).min(k), ends: None })
            }
            Cuts::At(segments) => {
                let lengths = kept_lengths(segments.offsets().on(device)?, k);
                let ends = lengths.inclusive_scan(op!(|a, b| a + b)).collect()?;
                let total = segments.items_up_to(k, || ends.read(ends.len() - 1))?;
                Ok(Self { cuts, k, total, ends: Some(ends) })
            }
        }
    }

    /// On the CPU, where in the result the segment's items start.
    #[inline]
    pub(crate) fn first_index(&self, segment: usize) -> usize {
        match &self.ends {
            Some(ends) if segment > 0 => ends.as_slice().host_items()[segment - 1],
            _ => segment * self.k,
        }
    }
}

/// How many items each segment has, up to `k`.
pub(super) fn kept_lengths(offsets: DeviceSlice<'_, usize>, k: usize) -> impl ExactChain<Item = usize> {
    offsets.iter().windows::<2>().map(op!(|[start, end]: [usize; 2]| k.min(end - start)))
}
