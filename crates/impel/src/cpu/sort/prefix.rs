//! Sorts rows by a key of more than 128 bits: by its first 128, and only where those are equal by comparing.

use std::ops::Range;

use super::keys::ByKeys;
use super::order::{Order, Slope, Split, Traits, sample_positions};
use super::survey::for_each_tie;
use super::workspace::Workspace;

const SAMPLES: usize = 12;
/// With more ties among those, the rows have so few prefixes that comparing them soon runs out of work.
const MAX_SORTED_TIES: usize = 1;
/// Dealing by prefix is far cheaper than by comparing, so it pays unless one prefix has about two thirds of the rows.
const MAX_DEALT_TIES: usize = 27;
/// Fewer rows are not worth a sample.
const MIN_SAMPLED_ROWS: usize = 64;

pub(super) struct ByPrefix<'a> {
    pub(super) prefix: ByKeys<'a>,
    pub(super) whole: &'a dyn Order,
}

impl ByPrefix<'_> {
    /// How many pairs of a sample of the rows have equal prefixes.
    ///
    /// # Safety
    /// As for [`Order`].
    unsafe fn sampled_ties(&self, range: &Range<usize>) -> usize {
        let (mut sample, mut ties) = ([0; SAMPLES], 0);
        for (number, index) in sample_positions(range, SAMPLES).enumerate() {
            // SAFETY: the caller's promise is passed on.
            sample[number] = unsafe { self.prefix.keys.key(index) };
            ties += sample[..number].iter().filter(|&&earlier| earlier == sample[number]).count();
        }
        ties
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
        unsafe {
            let is_telling = self.sampled_ties(&range) <= MAX_DEALT_TIES;
            if is_telling { &self.prefix } else { self.whole }.split(range, buckets)
        }
    }

    unsafe fn sort_small(&self, range: Range<usize>, space: &mut Workspace) {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            if range.len() >= MIN_SAMPLED_ROWS && self.sampled_ties(&range) > MAX_SORTED_TIES {
                return self.whole.sort_small(range, space);
            }
            self.prefix.sort_small(range.clone(), space);
            for_each_tie(&self.prefix, range, false, |run| self.whole.sort_small(run, space));
        }
    }
}
