//! Reduces any sort to those that the CPU has.

use std::cmp::Ordering;
use std::mem::MaybeUninit;

use super::Terms;
use super::rows::Rows;
use crate::cpu::{Chunks, Job};
use crate::device::Access;
use crate::iter::{Column, Mode, Sink, on_host};
use crate::memory::HostScratch;
use crate::operator::Description;
use crate::plan::Plan;
use crate::{Integer, Key, OnHost, Result};

/// Larger rows are sorted by index.
const MAX_ROW_BYTES: usize = 128;

/// Room on the stack, for so few keys that asking the allocator would show in the time.
type FewKeys = [u64; 512];

/// Runs a sort of the rows, which have been checked. `describe` describes `op`, which is the user's part in it.
#[inline(always)]
pub(super) fn run<'a, M: Mode>(
    rows: impl Rows<'a>,
    Terms { is_stable, cuts, .. }: Terms<'_>,
    (op, describe): (&impl Sized, impl FnOnce() -> Result<Description>),
    sort: impl FnOnce(&Host<'_>) -> Result<()>,
) -> Result<()> {
    let (device, plan, mut has_slices) = (rows.device(), &mut Plan::default(), false);
    if !M::IS_HOST {
        plan.aim_at::<M>(device);
        rows.try_each_column(&mut |column| {
            plan.touch(column.usage(Access::Update));
            Ok(())
        })?;
        plan.operator_of::<M>(op, || describe().inspect(|op| has_slices = op.has_slices))?;
        plan.check_device::<M>(device)?;
    }
    let job = Job { cuts, ..Job::new(device, rows.room()) };
    on_host::<M, _>(
        device,
        plan,
        None,
        #[inline(always)]
        |_| sort(&Host { job, is_stable, has_slices }),
    )
}

/// A sort on the CPU. All the rows that its methods are given are as long as the job says, and the sort's alone.
pub(super) struct Host<'a> {
    job: Job<'a>,
    is_stable: bool,
    /// Whether the operator reaches memory by its own indices.
    pub(super) has_slices: bool,
}

impl Host<'_> {
    /// Sorts rows that are their own keys.
    #[inline(always)]
    pub(super) fn sort_keys<'r, R: Rows<'r, Item: Key>>(&self, rows: R) -> Result<()> {
        if const { size_of::<R::Item>() <= MAX_ROW_BYTES } {
            // SAFETY: the rows are the host's, that many, and the sort's alone.
            unsafe { self.job.sort_keys(rows, |row| row) }
        } else {
            self.sort_by_key(rows, |row| row)
        }
    }

    /// Calls `key` any number of times for a row.
    #[inline]
    pub(super) fn sort_by_key<'r, R: Rows<'r>, K: Key>(
        &self,
        rows: R,
        key: impl Fn(R::Item) -> K + Sync,
    ) -> Result<()> {
        if const { size_of::<R::Item>() <= MAX_ROW_BYTES } {
            self.sort_directly_by_key(rows, key)
        } else {
            self.sort_by_cached_key(rows, key)
        }
    }

    /// Calls `key` once for each row.
    #[inline]
    pub(super) fn sort_by_cached_key<'r, R: Rows<'r>, K: Key>(
        &self,
        rows: R,
        key: impl Fn(R::Item) -> K + Sync,
    ) -> Result<()> {
        let (mut scratch, mut few) = (HostScratch::new(self.job.device), MaybeUninit::<FewKeys>::uninit());
        // SAFETY: the index is a row's, and nothing writes the rows meanwhile.
        let key_at = move |index| key(unsafe { rows.read(index) });
        let len = self.job.len;
        // Rows of no size can be so many that their keys' bytes overflow.
        let are_few = len.saturating_mul(size_of::<K>()) <= size_of::<FewKeys>();
        let start = match are_few && align_of::<K>() <= align_of::<FewKeys>() {
            true => few.as_mut_ptr().cast::<K>(),
            false => scratch.allocate::<K>(len)?.as_raw(),
        };
        let keys = Column::of_host(start, len);
        self.fill(keys, key_at)?;
        if const { size_of::<R::Item>() <= MAX_ROW_BYTES } {
            self.sort_beside(keys, rows)
        } else if self.has_narrow_indices() {
            self.sort_by_index::<u32, R>(rows, |order| self.sort_beside(keys, order))
        } else {
            self.sort_by_index::<u64, R>(rows, |order| self.sort_beside(keys, order))
        }
    }

    #[inline]
    pub(super) fn sort_by<'r, R: Rows<'r>>(
        &self,
        rows: R,
        compare: impl Fn(R::Item, R::Item) -> Ordering + Sync,
    ) -> Result<()> {
        if const { size_of::<R::Item>() <= MAX_ROW_BYTES } {
            self.sort_directly_by(rows, compare)
        } else if self.has_narrow_indices() {
            self.sort_indices_by::<u32, R>(rows, compare)
        } else {
            self.sort_indices_by::<u64, R>(rows, compare)
        }
    }

    fn has_narrow_indices(&self) -> bool {
        self.job.len <= u32::MAX as usize
    }

    #[inline]
    fn sort_beside<'r, K: Key>(&self, keys: Column<'r, K, OnHost>, values: impl Rows<'r>) -> Result<()> {
        self.sort_directly_by_key((keys, values), |(key, _)| key)
    }

    #[inline]
    fn sort_directly_by_key<'r, R: Rows<'r>, K: Key>(
        &self,
        rows: R,
        key: impl Fn(R::Item) -> K + Sync,
    ) -> Result<()> {
        // SAFETY: the rows are the host's, that many, and the sort's alone.
        unsafe { self.job.sort_by_key(rows, key, self.is_stable) }
    }

    #[inline]
    fn sort_directly_by<'r, R: Rows<'r>>(
        &self,
        rows: R,
        compare: impl Fn(R::Item, R::Item) -> Ordering + Sync,
    ) -> Result<()> {
        // SAFETY: the rows are the host's, that many, and the sort's alone.
        unsafe { self.job.sort_by(rows, compare, self.is_stable) }
    }

    fn sort_indices_by<'r, I: Integer, R: Rows<'r>>(
        &self,
        rows: R,
        compare: impl Fn(R::Item, R::Item) -> Ordering + Sync,
    ) -> Result<()> {
        // SAFETY: a sort only permutes the indices, and the rows stay as they are until it is over.
        let compare = |a: I, b: I| unsafe { compare(rows.read(position(a)), rows.read(position(b))) };
        self.sort_by_index::<I, R>(rows, |order| self.sort_directly_by(order, compare))
    }

    /// Has `sort` permute the indices of the rows, and then the rows follow.
    fn sort_by_index<'r, I: Integer, R: Rows<'r>>(
        &self,
        rows: R,
        sort: impl FnOnce(Column<'r, I, OnHost>) -> Result<()>,
    ) -> Result<()> {
        let mut scratch = HostScratch::new(self.job.device);
        let order = Column::of_host(scratch.allocate::<I>(self.job.len)?.as_raw(), self.job.len);
        self.fill(order, |index| I::ZERO.after(index))?;
        sort(order)?;
        let moved = rows.twin_in(&mut scratch)?;
        // SAFETY: the order holds the indices of rows, and a pass writes none of what it reads.
        self.fill(moved, |index| unsafe { rows.read(position(order.read(index))) })?;
        // SAFETY: as above.
        self.fill(rows, |index| unsafe { moved.read(index) })
    }

    #[inline]
    fn fill<S: Sink>(&self, sink: S, item: impl Fn(usize) -> S::Item + Sync) -> Result<()> {
        Chunks::new(self.job.len, 0, self.job.sharing).merged().for_each(&|chunk| {
            // With a copy, the compiler can see that no write moves the sink.
            let (sink, indices) = (sink, chunk.start..chunk.start + chunk.len);
            // SAFETY: the sink is `len` long, and the chunks are disjoint.
            indices.for_each(|index| unsafe { sink.write(index, item(index)) });
        })
    }
}

#[inline(always)]
fn position<I: Integer>(index: I) -> usize {
    I::ZERO.steps_to(index) as usize
}
