//! Finds the segment of any position in a few steps, and the chain that does so for each.

use std::borrow::Borrow;
use std::sync::atomic::Ordering::Relaxed;

use super::occupied::HostIndex;
use super::on_cpu;
use crate::cpu::Chunk;
use crate::device::{Access, Backend, Gpu, GraphData, Listing, Use};
use crate::gpu::Marks;
use crate::iter::{Cursor, Mode, Promised, RunKeys, gpu_only, range};
use crate::plan::{Node, Plan, Window};
use crate::prelude::*;
use crate::{OnDevice, Result};

/// The segments that have items, by position. Algorithms that go by this have the same work for each item, however
/// many segments are empty. A segment's *ordinal* is its place among those that have items.
pub(crate) struct Index {
    /// A bit for each position at which a segment starts, and one for the end. A spare word follows.
    heads: DeviceVec<u32>,
    /// How many segments start before each word.
    heads_before: DeviceVec<usize>,
    /// The number of the segment with each ordinal. It is empty if the two are the same.
    numbers: DeviceVec<usize>,
    items: usize,
}

impl Index {
    /// The `starts` of the segments that have items must rise from 0, and stay below `items`.
    pub(super) fn new(
        starts: DeviceSlice<'_, usize>,
        numbers: DeviceVec<usize>,
        items: usize,
    ) -> Result<Self> {
        let Backend::Gpu(gpu) = starts.device().backend() else {
            return Self::on_cpu(starts.host_items(), numbers, items);
        };
        Self::of_words(gpu, starts, starts.iter().map(op!(|start| start / 32)), numbers, items)
    }

    /// The same, where the `numbers` are on the CPU.
    pub(super) fn on_cpu(starts: &[usize], numbers: DeviceVec<usize>, items: usize) -> Result<Self> {
        let (heads, heads_before) = on_cpu::index(numbers.device(), starts, items)?;
        Ok(Self { heads, heads_before, numbers, items })
    }

    /// The same for only the first `len` starts.
    pub(super) fn of_prefix(
        gpu: Gpu<'_>,
        starts: DeviceSlice<'_, usize>,
        len: &DeviceValue<usize>,
        items: usize,
    ) -> Result<Self> {
        let words = starts.iter().map(op!(|start| start / 32)).prefix(len);
        Self::of_words(gpu, starts, words, DeviceVec::new(starts.device()), items)
    }

    /// `in_words` yields the word of each start that counts.
    fn of_words(
        gpu: Gpu<'_>,
        starts: DeviceSlice<'_, usize>,
        in_words: impl RunKeys<Item = usize>,
        numbers: DeviceVec<usize>,
        items: usize,
    ) -> Result<Self> {
        let end = op!(|word: usize| ((word == items / 32) as u32) << (items % 32));
        let mut heads = gpu_only::collect(gpu, starts.device().range(0..items / 32 + 2).map(end))?;
        let (words, bits) = (heads.as_atomic(), starts.iter().map(op!(|start| 1u32 << (start % 32))));
        let gathered = in_words.runs().reduce(bits, op!(|a, b| a | b));
        gpu_only::for_each(gpu, gathered, op!(|(word, bits)| _ = words[word].fetch_or(bits, Relaxed)))?;
        let counts = heads.iter().map(op!(|word| word.count_ones() as usize));
        let heads_before = gpu_only::collect(gpu, counts.exclusive_scan(0, op!(|a, b| a.wrapping_add(b))))?;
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

    #[inline]
    pub(super) fn on_host(&self) -> HostIndex<'_> {
        let (heads, heads_before) = (self.heads().host_items(), self.heads_before.as_slice().host_items());
        HostIndex { heads, heads_before, numbers: self.numbers.as_slice().host_items() }
    }
}

impl GraphData for Index {
    fn list<'a>(&'a self, listing: &mut Listing<'a>) {
        self.heads.list(listing);
        self.heads_before.list(listing);
        self.numbers.list(listing);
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

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        range::describe(0usize, &window, plan);
        self.0.borrow().uses().into_iter().for_each(|usage| plan.touch(usage));
        let marks = plan.argument::<OnDevice, _>(&self.0.borrow().marks());
        plan.nodes.push(Node::SegmentNumbers(marks));
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<usize> {
        let (start, marks) = (chunk.start, self.0.borrow().on_host());
        Promised(move |index| Some(marks.number(marks.ordinal_at(start + index))))
    }
}

impl<M: Mode, I: Borrow<Index> + Sync> ExactChain<M> for Numbers<I> {}
impl<M: Mode, I: Borrow<Index> + Sync> IndexedChain<M> for Numbers<I> {}
