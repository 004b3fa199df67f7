//! Sorts rows by a key of more than 128 bits: by its first 128, and only where those are equal by comparing.

use std::ops::Range;

use super::keys::ByKeys;
use super::order::{Order, Slope, Split, Traits, sample_positions};
use super::survey::for_each_tie;
use super::workspace::Workspace;

const SAMPLES: usize = 32;

pub(super) struct ByPrefix<'a> {
    pub(super) prefix: ByKeys<'a>,
    pub(super) whole: &'a dyn Order,
}

impl ByPrefix<'_> {
    /// Whether no prefix seems to be that of most of the rows.
    ///
    /// # Safety
    /// As for [`Order`].
    unsafe fn is_telling(&self, range: &Range<usize>) -> bool {
        // SAFETY: the caller's promise is passed on.
        let key = |index| unsafe { self.prefix.keys.key(index) };
        let mut sample = Vec::from_iter(sample_positions(range, SAMPLES).map(key));
        sample.sort_unstable();
        sample.windows(SAMPLES / 2).all(|half| half.first() != half.last())
    }
}

impl Order for ByPrefix<'_> {
    fn traits(&self) -> Traits {
        self.prefix.traits()
    }

    unsafe fn end_of_run(&self, range: Range<usize>, slope: Slope) -> usize {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.whole.end_of_run(range, slope) }
    }

    unsafe fn split(&self, range: Range<usize>, buckets: usize) -> Split<'_> {
        // SAFETY: the caller's promise is passed on.
        unsafe { if self.is_telling(&range) { &self.prefix } else { self.whole }.split(range, buckets) }
    }

    unsafe fn sort_small(&self, range: Range<usize>, space: &mut Workspace) {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            self.prefix.sort_small(range.clone(), space);
            for_each_tie(&self.prefix, range, false, |run| self.whole.sort_small(run, space));
        }
    }
}
