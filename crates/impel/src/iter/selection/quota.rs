//! How many items a selection keeps of each segment, and where they go.

use crate::Result;
use crate::prelude::*;
use crate::segments::Cuts;

/// The CPU adds up the lengths of so few segments whenever it needs to.
const MAX_UNLISTED_SEGMENTS: usize = 256;

/// The first `k` items of each segment, or all that it has, side by side.
pub(crate) struct Quota<'s> {
    pub(crate) cuts: Cuts<'s>,
    /// No segment is asked for more than the longest has.
    pub(crate) k: usize,
    /// The items of the whole result.
    pub(crate) total: usize,
    /// Where in the result each segment's items end, unless the cuts are even, or are few and on the CPU.
    pub(crate) ends: Option<DeviceVec<usize>>,
}

impl<'s> Quota<'s> {
    /// For `len` positions on `device`. With no `cuts` they are one segment.
    #[inline(always)]
    pub(super) fn new(device: &Device, len: usize, cuts: Option<Cuts<'s>>, k: usize) -> Result<Self> {
        let Some(cuts) = cuts else {
            return Ok(Self { cuts: Cuts::Every(len.max(1)), k: k.min(len), total: k.min(len), ends: None });
        };
        cuts.check(device, len)?;
        let k = k.min(cuts.longest(len));
        match cuts {
            Cuts::Every(each) => {
                Ok(Self { cuts, k, total: len / each * k + (len % each).min(k), ends: None })
            }
            Cuts::At(segments) if device.is_host() && segments.len() <= MAX_UNLISTED_SEGMENTS => {
                Ok(Self { cuts, k, total: kept_before(segments, segments.len(), k), ends: None })
            }
            Cuts::At(segments) => Self::listed(device, segments, k),
        }
    }

    /// It is inline, so that only programs which select compile its chain.
    #[inline]
    fn listed(device: &Device, segments: &'s Segments, k: usize) -> Result<Self> {
        let lengths = kept_lengths(segments.offsets().on(device)?, k);
        let ends = lengths.inclusive_scan(op!(|a, b| a + b)).collect()?;
        let total = segments.items_up_to(k, || ends.read(ends.len() - 1))?;
        Ok(Self { cuts: Cuts::At(segments), k, total, ends: Some(ends) })
    }

    /// On the CPU, where in the result the segment's items start.
    #[inline]
    pub(crate) fn first_index(&self, segment: usize) -> usize {
        match (&self.ends, self.cuts) {
            (Some(ends), _) if segment > 0 => ends.as_slice().host_items()[segment - 1],
            (None, Cuts::At(segments)) if segment > 0 => kept_before(segments, segment, self.k),
            _ => segment * self.k,
        }
    }
}

/// On the CPU, how many items are kept of the segments before one.
#[inline]
fn kept_before(segments: &Segments, segment: usize, k: usize) -> usize {
    segments.offsets().host_items()[..=segment].windows(2).map(|pair| k.min(pair[1] - pair[0])).sum()
}

/// How many items each segment has, up to `k`.
pub(super) fn kept_lengths(offsets: DeviceSlice<'_, usize>, k: usize) -> impl ExactChain<Item = usize> {
    offsets.iter().windows::<2>().map(op!(|[start, end]: [usize; 2]| k.min(end - start)))
}
