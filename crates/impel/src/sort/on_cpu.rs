//! Reduces any sort to those that the CPU has.

use std::cmp::Ordering;
use std::mem::MaybeUninit;

use smallvec::SmallVec;

use super::rows::{RawColumn, Rows};
use crate::cpu::{Chunks, Job, Sharing};
use crate::device::{Access, Backend};
use crate::iter::{Column, Sink};
use crate::memory::{HostScratch, Lease};
use crate::segments::Cuts;
use crate::{Integer, Key, OnHost, Result};

/// Larger rows are sorted by index.
const MAX_ROW_BYTES: usize = 32;

/// Room on the stack, for so few keys that asking the allocator would show in the time.
type FewKeys = [u64; 128];

/// A sort on the CPU. All the rows that its methods are given are `len` long, and the sort's alone.
#[derive(Clone, Copy)]
pub(super) struct Host<'a>(Job<'a>);

impl<'a> Host<'a> {
    pub(super) fn run(
        columns: &[RawColumn<'a>],
        cuts: Option<Cuts<'a>>,
        captured: &[Lease],
        sort: impl FnOnce(Self) -> Result<()>,
    ) -> Result<()> {
        let (device, len) = (columns[0].usage.device, columns[0].len);
        let updated = columns.iter().map(|column| column.usage(Access::Update));
        let uses: SmallVec<[_; 4]> = updated.chain(captured.iter().map(Lease::usage)).collect();
        let is_parallel = matches!(device.backend(), Backend::Host { parallel: true });
        device.on_host(&uses, || sort(Self(Job { device, len, cuts, is_parallel })))
    }

    /// Sorts a column of keys that have a coding.
    pub(super) fn sort_numbers<K: Key>(self, column: RawColumn<'_>) -> Result<()> {
        let start = std::ptr::with_exposed_provenance_mut(column.address as usize);
        // SAFETY: the column is the host's, that long, and the sort's alone.
        unsafe { self.0.sort_numbers(start, size_of::<K>(), K::CODING.expect("the keys are numbers")) }
    }

    /// Calls `key` any number of times for a row.
    pub(super) fn sort_by_key<'r, R: Rows<'r>, K: Key>(
        self,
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
    pub(super) fn sort_by_cached_key<'r, R: Rows<'r>, K: Key>(
        self,
        rows: R,
        key: impl Fn(R::Item) -> K + Sync,
    ) -> Result<()> {
        let (mut scratch, mut few) = (HostScratch::new(self.0.device), MaybeUninit::<FewKeys>::uninit());
        // SAFETY: the index is a row's, and nothing writes the rows meanwhile.
        let key_at = |index| key(unsafe { rows.read(index) });
        let keys = if self.0.len * size_of::<K>() <= size_of::<FewKeys>()
            && align_of::<K>() <= align_of::<FewKeys>()
        {
            let keys = Column::of_host(few.as_mut_ptr().cast::<K>(), self.0.len);
            self.fill(keys, key_at).map(|()| keys)?
        } else {
            self.tabulate(&mut scratch, key_at)?
        };
        if const { size_of::<R::Item>() <= MAX_ROW_BYTES } {
            self.sort_beside(keys, rows)
        } else if self.has_narrow_indices() {
            self.sort_by_index::<u32, R>(rows, |order| self.sort_beside(keys, order))
        } else {
            self.sort_by_index::<u64, R>(rows, |order| self.sort_beside(keys, order))
        }
    }

    pub(super) fn sort_by<'r, R: Rows<'r>>(
        self,
        rows: R,
        compare: impl Fn(R::Item, R::Item) -> Ordering + Sync,
        is_stable: bool,
    ) -> Result<()> {
        if const { size_of::<R::Item>() <= MAX_ROW_BYTES } {
            self.sort_directly_by(rows, compare, is_stable)
        } else if self.has_narrow_indices() {
            self.sort_indices_by::<u32, R>(rows, compare, is_stable)
        } else {
            self.sort_indices_by::<u64, R>(rows, compare, is_stable)
        }
    }

    fn has_narrow_indices(self) -> bool {
        self.0.len <= u32::MAX as usize
    }

    fn sort_beside<'r, K: Key>(self, keys: Column<'r, K, OnHost>, values: impl Rows<'r>) -> Result<()> {
        self.sort_directly_by_key((keys, values), |(key, _)| key)
    }

    fn sort_directly_by_key<'r, R: Rows<'r>, K: Key>(
        self,
        rows: R,
        key: impl Fn(R::Item) -> K + Sync,
    ) -> Result<()> {
        // SAFETY: the rows are the host's, that many, and the sort's alone.
        unsafe { self.0.sort_by_key(rows, key) }
    }

    fn sort_directly_by<'r, R: Rows<'r>>(
        self,
        rows: R,
        compare: impl Fn(R::Item, R::Item) -> Ordering + Sync,
        is_stable: bool,
    ) -> Result<()> {
        // SAFETY: the rows are the host's, that many, and the sort's alone.
        unsafe { self.0.sort_by(rows, compare, is_stable) }
    }

    fn sort_indices_by<'r, I: Integer, R: Rows<'r>>(
        self,
        rows: R,
        compare: impl Fn(R::Item, R::Item) -> Ordering + Sync,
        is_stable: bool,
    ) -> Result<()> {
        // SAFETY: a sort only permutes the indices, and the rows stay as they are until it is over.
        let compare = |a: I, b: I| unsafe { compare(rows.read(position(a)), rows.read(position(b))) };
        self.sort_by_index::<I, R>(rows, |order| self.sort_directly_by(order, compare, is_stable))
    }

    /// Has `sort` permute the indices of the rows, and then the rows follow.
    fn sort_by_index<'r, I: Integer, R: Rows<'r>>(
        self,
        rows: R,
        sort: impl FnOnce(Column<'r, I, OnHost>) -> Result<()>,
    ) -> Result<()> {
        let mut scratch = HostScratch::new(self.0.device);
        let order = self.tabulate(&mut scratch, |index| I::ZERO.after(index))?;
        sort(order)?;
        let moved = rows.twin_in(&mut scratch)?;
        // SAFETY: the order holds the indices of rows, and a pass writes none of what it reads.
        self.fill(moved, |index| unsafe { rows.read(position(order.read(index))) })?;
        // SAFETY: as above.
        self.fill(rows, |index| unsafe { moved.read(index) })
    }

    /// A column that lasts as long as `scratch`.
    fn tabulate<'r, T: Key>(
        self,
        scratch: &mut HostScratch<'_>,
        item: impl Fn(usize) -> T + Sync,
    ) -> Result<Column<'r, T, OnHost>> {
        let column = Column::of_host(scratch.allocate::<T>(self.0.len)?.as_raw(), self.0.len);
        self.fill(column, item).map(|()| column)
    }

    fn fill<S: Sink>(self, sink: S, item: impl Fn(usize) -> S::Item + Sync) -> Result<()> {
        let sharing = if self.0.is_parallel { Sharing::Free } else { Sharing::None };
        Chunks::new(self.0.len, 0, sharing).merged().for_each(&|chunk| {
            // With a copy, the compiler can see that no write moves the sink.
            let (sink, indices) = (sink, chunk.start..chunk.start + chunk.len);
            // SAFETY: the sink is `len` long, and the chunks are disjoint.
            indices.for_each(|index| unsafe { sink.write(index, item(index)) });
        })
    }
}

fn position<I: Integer>(index: I) -> usize {
    I::ZERO.steps_to(index) as usize
}
