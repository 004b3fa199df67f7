//! Scans within segments.

use super::heads::WithHeads;
use super::{Cuts, Segmented, SegmentedMut};
use crate::cpu::{self, Chunk, Chunks};
use crate::iter::{self, Cursor, Data, Mode, RunScan, Sink, same_source};
use crate::plan::{Part, Plan, Window};
use crate::slice::Table;
use crate::{Chain, ExactChain, IndexedChain, Op2, Result, Sort};

/// `items` are in the order of the scan.
#[inline(always)]
fn scan<M: Mode, T: Data<M>, C: ExactChain<M, Item = T>, F: Op2<T, T, T, M>>(
    items: C,
    (cuts, is_reversed): (Cuts<'_>, bool),
    initial: Option<T>,
    op: F,
) -> SegmentScan<'_, C, F, T> {
    SegmentScan {
        runs: RunScan::new(WithHeads { items, cuts, is_reversed }, initial, op),
        is_in_place: false,
    }
}

/// A scan of runs that knows where they lie.
struct SegmentScan<'s, C, F, T> {
    runs: RunScan<WithHeads<'s, C>, F, T>,
    /// Whether each item is read from the place that its total will go to.
    is_in_place: bool,
}

impl<M: Mode, T: Data<M>, C: ExactChain<M, Item = T>, F: Op2<T, T, T, M>> Chain<M>
    for SegmentScan<'_, C, F, T>
{
    type Item = T;
    const IS_FILTERED: bool = false;

    same_source!(runs);

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.runs.describe(window, plan)
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<T> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.runs.cursor(chunk) }
    }

    #[inline(always)]
    unsafe fn write_on_host(&self, chunks: Chunks, sink: impl Sink<Item = T>, plan: &Plan<'_>) -> Result<()> {
        let RunScan { base: WithHeads { ref items, cuts, .. }, ref op, initial, .. } = self.runs;
        let to = sink.as_host_slice().filter(|_| cpu::suits_segment_loops::<T>(cuts, items.len()));
        let from = if self.is_in_place { to.map(<*mut T>::cast_const) } else { items.as_host_slice() };
        let combine = |a, b| M::value::<T>(op(M::argument(a), M::argument(b)));
        // SAFETY: the caller's promise is passed on. The sink is borrowed apart from the items, or is their very slice.
        unsafe {
            match from.zip(to) {
                Some(slices) => cpu::scan_segments(chunks, slices, cuts, (&combine, initial)),
                None => self.runs.write_on_host(chunks, sink, plan),
            }
        }
    }
}

impl<M: Mode, C, F, T> ExactChain<M> for SegmentScan<'_, C, F, T> where Self: Chain<M> {}

/// Each scan does to every segment what its namesake in [`Chain`] does to the whole, and is as lazy.
impl<M: Mode, T: Data<M>, C: ExactChain<M, Item = T>> Segmented<'_, C, M> {
    /// Yields, for each item, the total under `op` of its segment up to and including it.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (v, segments) = (dev.upload(&[1, 2, 3, 4, 5])?, Segments::from_lengths(&dev.upload(&[2, 0, 3])?)?);
    /// let totals = v.iter().segments(&segments).inclusive_scan(op!(|a, b| a + b));
    /// assert_eq!(totals.collect()?.to_vec()?, [1, 3, 3, 7, 12]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("DeviceSegmentedScan", "segmented_scan", "cumsum"))]
    pub fn inclusive_scan(self, op: impl Op2<T, T, T, M>) -> impl ExactChain<M, Item = T> {
        scan(self.chain, (self.cuts, false), None, op)
    }

    /// Yields, for each item, the total under `op` of `initial` and the items before it in its segment.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 2, 3, 4].par().chunks(2).exclusive_scan(10, |a, b| a + b).collect()?, [10, 11, 10, 13]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn exclusive_scan(self, initial: T, op: impl Op2<T, T, T, M>) -> impl ExactChain<M, Item = T> {
        scan(self.chain, (self.cuts, false), Some(initial), op)
    }

    /// Has a scan go from the last item to the first. Like any [reversed](Chain::rev) chain, it yields its totals in
    /// that order.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut to_come = [0; 5];
    /// let totals = [1, 2, 3, 4, 5].par().chunks(3).rev().inclusive_scan(|later, item| later + item);
    /// to_come.par_mut().rev().assign(totals)?;
    /// assert_eq!(to_come, [6, 5, 3, 9, 5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn rev(self) -> SegmentedRev<Self>
    where
        C: IndexedChain<M>,
    {
        SegmentedRev(self)
    }
}

/// Each scan replaces the items with what its namesake in [`Segmented`] yields.
#[impel_macros::profiled]
impl<M: Mode, T: Data<M>, D: Sort<T, M> + ?Sized> SegmentedMut<'_, D, T, M> {
    /// See [`Segmented::inclusive_scan`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut matrix = Device::best()?.upload(&[1, 2, 3, 4, 5, 6])?;
    /// matrix.chunks_mut(3).inclusive_scan(op!(|a, b| a + b))?;
    /// assert_eq!(matrix.to_vec()?, [1, 3, 6, 4, 9, 15]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn inclusive_scan(self, op: impl Op2<T, T, T, M>) -> Result<()> {
        self.scan_forwards(None, op)
    }

    /// See [`Segmented::exclusive_scan`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = [1, 2, 3, 4];
    /// v.par_mut().chunks_mut(2).exclusive_scan(10, |a, b| a + b)?;
    /// assert_eq!(v, [10, 11, 10, 13]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn exclusive_scan(self, initial: T, op: impl Op2<T, T, T, M>) -> Result<()> {
        self.scan_forwards(Some(initial), op)
    }

    /// Has a scan go from the last item to the first. Each total replaces its own item.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[1, 2, 3, 4, 5])?;
    /// v.chunks_mut(3).rev().exclusive_scan(0, op!(|later, item| later + item))?;
    /// assert_eq!(v.to_vec()?, [5, 3, 0, 5, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn rev(self) -> SegmentedRev<Self> {
        SegmentedRev(self)
    }

    #[inline(always)]
    fn scan_forwards(self, initial: Option<T>, op: impl Op2<T, T, T, M>) -> Result<()> {
        let rows = self.data.rows();
        let totals = scan(Table::<_, M>::new(rows)?, (self.cuts, false), initial, op);
        iter::write(&SegmentScan { is_in_place: true, ..totals }, rows, None)
    }

    fn scan_backwards(self, initial: Option<T>, op: impl Op2<T, T, T, M>) -> Result<()> {
        let rows = self.data.rows();
        let totals = scan(Table::<_, M>::new(rows)?.rev(), (self.cuts, true), initial, op);
        iter::write(&totals, Mirrored(rows), None)
    }
}

/// Segments whose scans go from the last item to the first, so that an operator is given the total of the later items
/// first. See [`Segmented::rev`] and [`SegmentedMut::rev`].
#[must_use = "segments do nothing until they are consumed"]
#[derive(Clone, Copy)]
pub struct SegmentedRev<S>(S);

impl<M: Mode, T: Data<M>, C: IndexedChain<M, Item = T>> SegmentedRev<Segmented<'_, C, M>> {
    /// See [`Segmented::inclusive_scan`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let totals = [1, 2, 3, 4].par().chunks(2).rev().inclusive_scan(|a, b| a + b);
    /// assert_eq!(totals.collect()?, [4, 7, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn inclusive_scan(self, op: impl Op2<T, T, T, M>) -> impl ExactChain<M, Item = T> {
        scan(self.0.chain.rev(), (self.0.cuts, true), None, op)
    }

    /// See [`Segmented::exclusive_scan`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let totals = [1, 2, 3, 4].par().chunks(2).rev().exclusive_scan(0, |a, b| a + b);
    /// assert_eq!(totals.collect()?, [0, 4, 0, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn exclusive_scan(self, initial: T, op: impl Op2<T, T, T, M>) -> impl ExactChain<M, Item = T> {
        scan(self.0.chain.rev(), (self.0.cuts, true), Some(initial), op)
    }
}

#[impel_macros::profiled]
impl<M: Mode, T: Data<M>, D: Sort<T, M> + ?Sized> SegmentedRev<SegmentedMut<'_, D, T, M>> {
    /// See [`SegmentedMut::inclusive_scan`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = [1, 2, 3, 4];
    /// v.par_mut().chunks_mut(2).rev().inclusive_scan(|a, b| a + b)?;
    /// assert_eq!(v, [3, 2, 7, 4]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn inclusive_scan(self, op: impl Op2<T, T, T, M>) -> Result<()> {
        self.0.scan_backwards(None, op)
    }

    /// See [`SegmentedMut::exclusive_scan`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = [1, 2, 3, 4];
    /// v.par_mut().chunks_mut(2).rev().exclusive_scan(0, |a, b| a + b)?;
    /// assert_eq!(v, [2, 0, 4, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn exclusive_scan(self, initial: T, op: impl Op2<T, T, T, M>) -> Result<()> {
        self.0.scan_backwards(Some(initial), op)
    }
}

/// A sink that is filled from its end. It is only for passes that leave each item at its own position.
#[derive(Clone, Copy)]
struct Mirrored<S>(S);

impl<S: Sink> Sink for Mirrored<S> {
    type Item = S::Item;

    fn room(self) -> usize {
        self.0.room()
    }

    fn describe<'a>(self, len: usize, part: Part, plan: &mut Plan<'a>) -> Result<()>
    where
        Self: 'a,
    {
        let first = plan.outputs.len();
        self.0.describe(len, part, plan)?;
        for output in first..plan.outputs.len() {
            let forwards = plan.outputs[output].column;
            let (start, window) = (plan.arguments.word(forwards.address), Window::whole(len));
            plan.outputs[output].column =
                plan.column(forwards.ty, start, &Window { is_reversed: true, ..window });
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn write(self, index: usize, item: S::Item) {
        // SAFETY: the mirror images of distinct positions inside the sink are distinct, and inside it.
        unsafe { self.0.write(self.room() - 1 - index, item) }
    }
}
