//! The two ways to cut a sequence, as the algorithms see them.

use std::ops::Range;

use super::Segments;
use crate::device::{Access, Use};
use crate::prelude::*;
use crate::{Error, Result};

/// How a sequence is cut into segments.
#[derive(Clone, Copy)]
pub(crate) enum Cuts<'s> {
    /// Into chunks of this length, but for the last.
    Every(usize),
    At(&'s Segments),
}

impl<'s> Cuts<'s> {
    /// Fails unless they suit a sequence of `len` items on `device`.
    pub(crate) fn check(self, device: &Device, len: usize) -> Result<()> {
        match self {
            Self::Every(0) => Err(Error::Unsupported("chunks of no items".into())),
            Self::Every(_) => Ok(()),
            Self::At(segments) => {
                device.check_same(segments.device())?;
                Error::check_lengths(len, segments.items())
            }
        }
    }

    /// The number of segments in a sequence of `len` items.
    pub(crate) fn count(self, len: usize) -> usize {
        match self {
            Self::Every(each) => len.div_ceil(each),
            Self::At(segments) => segments.len(),
        }
    }

    pub(crate) fn longest(self, len: usize) -> usize {
        match self {
            Self::Every(each) => each.min(len),
            Self::At(segments) => segments.longest(),
        }
    }

    /// For each of `len` items, a number that rises from one segment to the next.
    pub(crate) fn numbers(self, device: &Device, len: usize) -> Result<DeviceVec<usize>> {
        match self {
            Self::Every(each) => device.range(0..len).map(op!(|i| i / each)).collect(),
            Self::At(segments) => {
                let heads = segments.heads();
                let are_heads = device.range(0..len).map(op!(|i| (heads[i / 32] >> (i % 32) & 1) as usize));
                are_heads.inclusive_scan(op!(|a, b| a + b)).collect()
            }
        }
    }

    /// What a pass that follows them reads.
    pub(crate) fn uses(self) -> impl Iterator<Item = Use<'s>> {
        let segments = if let Self::At(segments) = self { Some(segments) } else { None };
        segments.into_iter().flat_map(|s| [s.offsets().usage(Access::Read), s.heads().usage(Access::Read)])
    }

    /// For a pass on the CPU: where a segment lies in a sequence of `len` items.
    #[inline]
    pub(crate) fn range(self, segment: usize, len: usize) -> Range<usize> {
        match self {
            Self::Every(each) => segment * each..(segment * each).saturating_add(each).min(len),
            Self::At(segments) => {
                let offsets = segments.offsets().host_items();
                offsets[segment]..offsets[segment + 1]
            }
        }
    }

    /// For a pass on the CPU: how many segments start before `position`, which is at most the sequence's length.
    pub(crate) fn starting_before(self, position: usize) -> usize {
        match self {
            Self::Every(each) => position.div_ceil(each),
            Self::At(segments) => segments.offsets().host_items().partition_point(|&start| start < position),
        }
    }
}
