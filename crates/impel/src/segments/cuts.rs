//! The two ways to cut a sequence, as the algorithms see them.

use std::ops::Range;

use super::Segments;
use crate::device::{Access, Use};
use crate::gpu::Marks;
use crate::plan::{Argument, Plan};
use crate::prelude::*;
use crate::{Error, OnDevice, Result};

/// How a sequence is cut into segments.
#[derive(Clone, Copy)]
pub(crate) enum Cuts<'s> {
    /// Into chunks of this length, but for the last.
    Every(usize),
    At(&'s Segments),
}

impl<'s> Cuts<'s> {
    /// Fails unless they suit a sequence of `len` items on `device`.
    #[inline(always)]
    pub(crate) fn check(self, device: &Device, len: usize) -> Result<()> {
        match self {
            Self::Every(0) => Err(Error::InvalidArgument("chunks of no items".into())),
            Self::Every(_) => Ok(()),
            Self::At(segments) => {
                device.check_same(segments.device())?;
                Error::check_lengths(len, segments.items())
            }
        }
    }

    /// The number of segments in a sequence of `len` items.
    #[inline]
    pub(crate) fn count(self, len: usize) -> usize {
        match self {
            Self::Every(each) => len.div_ceil(each.max(1)),
            Self::At(segments) => segments.len(),
        }
    }

    pub(crate) fn longest(self, len: usize) -> usize {
        match self {
            Self::Every(each) => each.min(len),
            Self::At(segments) => segments.longest(),
        }
    }

    /// What a pass that follows them reads.
    pub(crate) fn uses(self) -> impl Iterator<Item = Use<'s>> {
        let segments = if let Self::At(segments) = self { Some(segments) } else { None };
        segments
            .into_iter()
            .flat_map(|s| s.index().uses().into_iter().chain([s.offsets().usage(Access::Read)]))
    }

    #[inline]
    pub(crate) fn is_even(self) -> bool {
        matches!(self, Self::Every(_))
    }

    #[inline]
    pub(super) fn has_empty_segments(self) -> bool {
        matches!(self, Self::At(segments) if segments.has_empty())
    }

    /// Adds them to the plan of a pass over `len` items, as `Marks`.
    #[inline(always)]
    pub(crate) fn describe<'p>(self, len: usize, plan: &mut Plan<'p>) -> Argument
    where
        's: 'p,
    {
        // On the CPU, segments are never poisoned, and no work outlasts its call.
        if plan.is_for_host() {
            return plan.argument::<OnDevice, _>(&());
        }
        self.uses().for_each(|usage| plan.touch(usage));
        plan.arguments.push(&self.marks(len))
    }

    pub(crate) fn marks(self, len: usize) -> Marks {
        match self {
            Self::Every(each) => Marks::every(each, len),
            Self::At(segments) => segments.index().marks(),
        }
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
