//! The threads of a sort, and the first panic among them.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use rayon::prelude::*;

use crate::cpu::workers::fault_of;
use crate::{Error, Fault, Result};

/// So many rows are always left to one core.
pub(super) const MIN_SHARED_ROWS: usize = 1 << 15;
/// A shorter part is not worth a task. Parts are multiples of it, so that they start on lines of the cache.
const MIN_PART_ROWS: usize = 1 << 13;

pub(super) struct Crew {
    is_parallel: bool,
    fault: OnceLock<Fault>,
}

impl Crew {
    pub(super) fn new(is_parallel: bool) -> Self {
        Self { is_parallel, fault: OnceLock::new() }
    }

    /// Gives `None` if `work` panics, or if anything has before.
    #[inline]
    pub(super) fn attempt<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        if self.fault.get().is_some() {
            return None;
        }
        catch_unwind(AssertUnwindSafe(work)).map_err(|panic| self.fault.set(fault_of(panic))).ok()
    }

    pub(super) fn threads(&self) -> usize {
        if self.is_parallel { rayon::current_num_threads() } else { 1 }
    }

    pub(super) fn map<R: Send>(&self, count: usize, task: &(dyn Fn(usize) -> R + Sync)) -> Vec<R> {
        match self.is_parallel && count > 1 {
            true => (0..count).into_par_iter().with_max_len(1).map(task).collect(),
            false => (0..count).map(task).collect(),
        }
    }

    /// Cuts `range` into parts, up to `each` for a thread, and maps them.
    pub(super) fn map_parts<R: Send>(
        &self,
        range: &Range<usize>,
        each: usize,
        task: &(dyn Fn(Range<usize>) -> R + Sync),
    ) -> Vec<R> {
        let count =
            if range.len() > MIN_SHARED_ROWS && self.threads() > 1 { each * self.threads() } else { 1 };
        let rows = range.len().div_ceil(count).max(1).next_multiple_of(MIN_PART_ROWS);
        self.map(range.len().div_ceil(rows), &|part| {
            task(range.start + part * rows..range.end.min(range.start + (part + 1) * rows))
        })
    }

    pub(super) fn finish(self) -> Result<()> {
        self.fault.into_inner().map_or(Ok(()), |fault| Err(Error::Fault(fault)))
    }
}
