//! Sorts rows by a key of more than 128 bits: by its first 128, and only where those are equal by comparing.

use std::ops::Range;

use super::keys::ByKeys;
use super::order::{Order, Slope, Split, Traits, sample_positions};
use super::survey::for_each_tie;
use super::workspace::Workspace;

const SAMPLES: usize = 12;
/// Fewer rows are not worth a sample.
const MIN_SAMPLED_ROWS: usize = 64;

pub(super) struct ByPrefix<'a> {
    pub(super) prefix: ByKeys<'a>,
    pub(super) whole: &'a dyn Order,
}

impl ByPrefix<'_> {
    /// Whether the rows seem to have more than a few prefixes. If not, comparing them soon runs out of work.
    ///
    /// # Safety
    /// As for [`Order`].
    unsafe fn is_telling(&self, range: &Range<usize>) -> bool {
        let (mut sample, mut repeats) = ([0; SAMPLES], 0);
        for (number, index) in sample_positions(range, SAMPLES).enumerate() {
            // SAFETY: the caller's promise is passed on.
            sample[number] = unsafe { self.prefix.keys.key(index) };
            repeats += usize::from(sample[..number].contains(&sample[number]));
        }
        repeats < 2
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
            if range.len() >= MIN_SAMPLED_ROWS && !self.is_telling(&range) {
                return self.whole.sort_small(range, space);
            }
            self.prefix.sort_small(range.clone(), space);
            for_each_tie(&self.prefix, range, false, |run| self.whole.sort_small(run, space));
        }
    }
}
