//! Finds the segment of any position in a few steps, and the chains that do so for each.

use std::borrow::{Borrow, Cow};
use std::marker::PhantomData;

use super::Cuts;
use crate::cpu::Chunk;
use crate::device::{Access, Use};
use crate::gpu::Marks;
use crate::iter::{Cursor, Mode, Promised, range};
use crate::plan::{Node, Plan, Window};
use crate::prelude::*;
use crate::{OnDevice, Result};

/// The segments that have items, by position. Algorithms that go by this have the same work for each item, however
/// many segments are empty. A segment's *ordinal* is its place among those that have items.
pub(crate) struct Index {
    /// A bit for each position at which a segment starts, and one for the end. A spare word follows.
    heads: DeviceVec<u32>,
    /// How many bits are set before each word.
    heads_before: DeviceVec<usize>,
    /// The number of the segment with each ordinal. It is empty if the two are the same.
    numbers: DeviceVec<usize>,
    items: usize,
}

impl Index {
    /// The `ends` of the segments that have items must rise from above 0 to `items`.
    pub(super) fn new(ends: DeviceSlice<'_, usize>, numbers: DeviceVec<usize>, items: usize) -> Result<Self> {
        let words = ends.device().range(0..items / 32 + 2).map(op!(|word| {
            let first = word * 32;
            let earlier = ends.partition_point(|&end| end < first);
            let (mut heads, mut next) = ((word == 0) as u32, earlier);
            while next < ends.len() && ends[next] - first < 32 {
                heads |= 1 << (ends[next] - first);
                next += 1;
            }
            (heads, earlier + (word > 0) as usize)
        }));
        let (heads, heads_before) = words.unzip()?;
        Ok(Self { heads, heads_before, numbers, items })
    }

    pub(super) fn heads(&self) -> DeviceSlice<'_, u32> {
        self.heads.as_slice()
    }

    pub(super) fn items(&self) -> usize {
        self.items
    }

    pub(super) fn uses(&self) -> [Use<'_>; 3] {
        let (heads_before, numbers) = (self.heads_before.as_slice(), self.numbers.as_slice());
        [self.heads().usage(Access::Read), heads_before.usage(Access::Read), numbers.usage(Access::Read)]
    }

    /// What a kernel needs of it. The plan must have its [`uses`](Self::uses).
    pub(super) fn marks(&self) -> Marks {
        let numbers = if self.numbers.is_empty() { 0 } else { self.numbers.as_slice().address() };
        Marks::at(self.heads().address(), self.heads_before.as_slice().address(), numbers, self.items)
    }

    /// For a pass on the CPU: gives the number of the segment that holds a position.
    #[inline(always)]
    pub(super) fn finder(&self) -> impl Fn(usize) -> usize {
        let (heads, heads_before) = (self.heads().host_items(), self.heads_before.as_slice().host_items());
        let numbers = self.numbers.as_slice().host_items();
        move |position| {
            let within = (heads[position / 32] << (31 - position % 32)).count_ones() as usize;
            let ordinal = heads_before[position / 32] + within - 1;
            numbers.get(ordinal).copied().unwrap_or(ordinal)
        }
    }
}

/// The number of each position's segment.
#[derive(Clone)]
pub(super) struct Numbers<I>(pub(super) I);

impl<M: Mode, I: Borrow<Index> + Sync> Chain<M> for Numbers<I> {
    type Item = usize;
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        self.0.borrow().heads.device()
    }

    fn positions(&self) -> usize {
        self.0.borrow().items
    }

    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        range::describe(0usize, &window, plan);
        self.0.borrow().uses().into_iter().for_each(|usage| plan.touch(usage));
        let marks = plan.arguments.push(&self.0.borrow().marks());
        plan.nodes.push(Node::SegmentNumbers(marks));
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<usize> {
        let (start, number_at) = (chunk.start, self.0.borrow().finder());
        Promised(move |index| Some(number_at(start + index)))
    }
}

impl<M: Mode, I: Borrow<Index> + Sync> ExactChain<M> for Numbers<I> {}
impl<M: Mode, I: Borrow<Index> + Sync> IndexedChain<M> for Numbers<I> {}

/// For each item of a sequence, whether it comes first in its segment. They have the form that the heads of runs do.
pub(super) struct Heads<'s, M = OnDevice> {
    cuts: Cuts<'s>,
    device: Device,
    len: usize,
    /// Whether they go with the items from the last to the first, so that each segment begins at its end.
    is_reversed: bool,
    mode: PhantomData<fn() -> M>,
}

impl<'s, M: Mode> Heads<'s, M> {
    pub(super) fn of(items: &impl ExactChain<M>, cuts: Cuts<'s>, is_reversed: bool) -> Self {
        Self { cuts, device: items.runner().clone(), len: items.len(), is_reversed, mode: PhantomData }
    }
}

impl<M: Mode> Chain<M> for Heads<'_, M> {
    type Item = ((), bool);
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        &self.device
    }

    fn positions(&self) -> usize {
        self.len
    }

    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        let Self { cuts, len, is_reversed, .. } = *self;
        cuts.check(&self.device, len)?;
        let start = window.positions.start;
        let first = plan.arguments.push(&if is_reversed { len - start } else { start });
        let marks = cuts.describe(len, plan);
        let is_even = cuts.is_even();
        plan.nodes
            .extend([Node::Count { first, is_reversed }, Node::SegmentHeads { marks, is_even, is_reversed }]);
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<((), bool)> {
        let (len, is_reversed) = (chunk.len, self.is_reversed);
        let lowest = if is_reversed { self.len - chunk.start - len + 1 } else { chunk.start };
        let (words, skipped) = match self.cuts {
            Cuts::At(segments) => (Cow::Borrowed(segments.heads().host_items()), lowest),
            Cuts::Every(each) => {
                let mut words = vec![0u32; len.div_ceil(32)];
                let starts = ((each - lowest % each) % each..len).step_by(each);
                let end = Some(self.len - lowest).filter(|&end| end < len);
                starts.chain(end).for_each(|head| words[head / 32] |= 1 << (head % 32));
                (Cow::Owned(words), 0)
            }
        };
        Promised(move |index: usize| {
            let bit = skipped + if is_reversed { len - 1 - index } else { index };
            Some(((), words[bit / 32] >> (bit % 32) & 1 == 1))
        })
    }
}

impl<M: Mode> ExactChain<M> for Heads<'_, M> {}
