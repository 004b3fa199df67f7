//! Remembers which chains have been quick.
//!
//! A hundred slow items are worth every core, and a hundred quick ones are not worth a look at the clock. Only a run
//! tells them apart. So a chain is timed at first, and ever more rarely while it proves quick.

use std::cell::Cell;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

const RECORDS: usize = 64;
/// A chain that turns slow is noticed within so many passes.
const MAX_TRUST: u8 = 64;
/// A quick pass vouches for those that are up to so many times as long.
const REACH: usize = 4;

/// Stands for the type of a chain, and so for its closures.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Site(u64);

#[derive(Clone, Copy)]
struct Record {
    site: Site,
    longest: u32,
    /// The untimed passes that the last timed one earned, and how many of them are left.
    earned: u8,
    left: u8,
}

thread_local! {
    static KNOWN: [Cell<Record>; RECORDS] =
        const { [const { Cell::new(Record { site: Site(0), longest: 0, earned: 0, left: 0 }) }; RECORDS] };
}

impl Site {
    #[inline(always)]
    pub(super) fn of<C>() -> Self {
        Self(FxBuildHasher.hash_one(typeid::of::<C>()))
    }

    /// Whether a pass of `len` items may go untimed.
    #[inline(always)]
    pub(super) fn is_trusted(self, len: usize) -> bool {
        self.with_record(|cell| {
            let record = cell.get();
            let is_trusted = record.site == self && len <= record.longest as usize && record.left > 0;
            if is_trusted {
                cell.set(Record { left: record.left - 1, ..record });
            }
            is_trusted
        })
    }

    /// Takes note of whether a timed pass of `len` items was too quick to share.
    pub(super) fn note(self, len: usize, was_quick: bool) {
        self.with_record(|cell| {
            let before = if cell.get().site == self { cell.get().earned } else { 0 };
            let earned = if was_quick { (2 * before).clamp(1, MAX_TRUST) } else { 0 };
            cell.set(Record { site: self, longest: (REACH * len) as u32, earned, left: earned });
        });
    }

    #[inline(always)]
    fn with_record<R>(self, work: impl FnOnce(&Cell<Record>) -> R) -> R {
        KNOWN.with(|known| work(&known[self.0 as usize % RECORDS]))
    }
}
