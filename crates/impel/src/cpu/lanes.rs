//! Walks along two sorted inputs.
//!
//! A walk is a chain of loads and comparisons, each of which waits for the last. So a chunk is cut again, into lanes
//! whose steps are taken in turn, and the core overlaps those.

use std::ops::Range;

pub(super) const LANES: usize = 4;
/// Fewer steps are not worth a round of all the lanes.
const MIN_STEPS: usize = 4;
/// If a lane has so many items of one input for each of the other, a branch is guessed well enough.
const LOPSIDED: usize = 24;

/// What is left of a lane's part of each input.
#[derive(Clone, Default)]
pub(super) struct Lane {
    pub(super) i: Range<usize>,
    pub(super) j: Range<usize>,
    /// Where a set operation puts the next item that it keeps.
    pub(super) slot: usize,
}

impl Lane {
    /// Between two cuts. Together its parts are as long as the way between those, even if they cross.
    #[inline(always)]
    pub(super) fn between((i, j): (usize, usize), (end_i, end_j): (usize, usize)) -> Self {
        let count = end_i + end_j - i - j;
        let from_first = end_i.saturating_sub(i).min(count);
        Self { i: i..i + from_first, j: j..j + count - from_first, slot: 0 }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.i.len() + self.j.len()
    }

    /// How many steps it can take for certain.
    #[inline(always)]
    pub(super) fn steps(&self) -> usize {
        self.i.len().min(self.j.len())
    }

    #[inline(always)]
    fn is_lopsided(&self) -> bool {
        self.steps() * LOPSIDED < self.len()
    }
}

/// Takes each lane that is not lopsided to the end of one of its inputs. A step moves on by an item of one input or
/// of both.
///
/// As a function of its own, this tells the compiler that no write changes what `step` holds.
#[inline(never)]
pub(super) fn walk(lanes: &mut [Lane], step: &impl Fn(&mut Lane)) {
    if !lanes.iter().any(Lane::is_lopsided)
        && let [a, b, c, d] = lanes
    {
        while let steps @ MIN_STEPS.. = a.steps().min(b.steps()).min(c.steps()).min(d.steps()) {
            for _ in 0..steps {
                step(a);
                step(b);
                step(c);
                step(d);
            }
        }
    }
    for lane in lanes.iter_mut().filter(|lane| !lane.is_lopsided()) {
        while !lane.i.is_empty() && !lane.j.is_empty() {
            step(lane);
        }
    }
}
