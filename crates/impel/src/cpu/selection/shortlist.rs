//! The best items that one thread has seen of a segment.
//!
//! It gathers the items that beat its bound. Whenever it has plenty, it tightens the bound and drops the rest. Equal
//! items stay in the order in which they came, so that takes no look at their positions.

use std::ops::Range;
use std::slice;

use smallvec::SmallVec;

use super::Contest;
use crate::cpu::flags::pack;
use crate::cpu::simd::widened;
use crate::cpu::sort::select;
use crate::cpu::{Job, Sharing};
use crate::iter::Column;
use crate::{Device, Key, OnHost, Result};

/// Room for at least so many more than are needed, since tightening the bound has a fixed cost too.
const MIN_SLACK: usize = 32;
/// Where vectors do the work, a list is at least so long when it gets its first bound, and its later ones.
const MIN_VECTOR_ENTRIES: [usize; 2] = [1024, 256];
/// Keys that are compared side by side.
const LANES: usize = 16;
/// So many numbers take no longer to sort than to narrow down.
const MAX_SORTED_NUMBERS: usize = 128;

pub(super) struct Shortlist<C: Contest> {
    pub(super) segment: usize,
    /// It has seen no position from here on.
    pub(super) end: usize,
    /// Enough items are known that do not come after this.
    pub(super) bound: Option<C::Key>,
    items: Vec<C::Item>,
    /// Those of the items, unless they are bare.
    positions: Vec<usize>,
    /// Room to select a bound in.
    keys: Vec<C::Key>,
}

impl<C: Contest> Shortlist<C> {
    #[inline]
    pub(super) fn new() -> Self {
        Self { segment: 0, end: 0, bound: None, items: Vec::new(), positions: Vec::new(), keys: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.items.len()
    }

    /// The length at which to tighten the bound.
    #[inline(always)]
    pub(super) fn limit(&self, k: usize) -> usize {
        let least = if C::IS_FOR_VECTORS { MIN_VECTOR_ENTRIES[usize::from(self.bound.is_some())] } else { 0 };
        k.saturating_add(k.max(MIN_SLACK)).max(least)
    }

    /// Makes room for so many entries in all.
    #[inline]
    pub(super) fn reserve(&mut self, len: usize) {
        self.items.reserve(len.saturating_sub(self.len()));
        if !C::IS_BARE {
            self.positions.reserve(len.saturating_sub(self.len()));
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, item: C::Item, position: usize) {
        self.items.push(item);
        if !C::IS_BARE {
            self.positions.push(position);
        }
    }

    /// Adds the items that there are at some positions.
    #[inline(always)]
    pub(super) fn extend(&mut self, positions: Range<usize>, item_at: impl Fn(usize) -> Option<C::Item>) {
        self.reserve(self.len() + positions.len());
        let (mut len, slots) = (self.len(), (self.items.as_mut_ptr(), self.positions.as_mut_ptr()));
        // SAFETY: there is room for an entry for each position, and the lengths count those that are written.
        unsafe {
            for position in positions {
                if let Some(item) = item_at(position) {
                    slots.0.add(len).write(item);
                    if !C::IS_BARE {
                        slots.1.add(len).write(position);
                    }
                    len += 1;
                }
            }
            self.items.set_len(len);
            self.positions.set_len(if C::IS_BARE { 0 } else { len });
        }
    }

    /// Takes over another list's entries. Equal items may then be out of order.
    pub(super) fn absorb(&mut self, other: &Self) {
        self.items.extend_from_slice(&other.items);
        self.positions.extend_from_slice(&other.positions);
    }

    /// Drops most of the entries that are not among the first `k`, of which there are at least so many.
    #[inline(never)]
    pub(super) fn tighten(&mut self, contest: &C, k: usize, are_ties_in_order: bool) {
        if k == 0 {
            return self.clear();
        }
        let most_ties = |count| if are_ties_in_order || C::IS_BARE { count } else { usize::MAX };
        let groups = (2 * k).div_ceil(LANES);
        if C::IS_FOR_VECTORS && self.len() >= 4 * groups * LANES {
            self.lead_columns(contest, groups);
            select(&mut self.keys, &[k - 1]);
            self.keep(contest, self.keys[k - 1], k + k / 2 + LANES, most_ties(k));
            if self.len() < k + k / 2 + LANES {
                return;
            }
        }
        if const { C::IS_BARE } {
            // SAFETY: the items are laid out as their keys, and are only permuted.
            select::<C::Key>(
                unsafe { slice::from_raw_parts_mut(self.items.as_mut_ptr().cast(), self.len()) },
                &[k - 1],
            );
            self.items.truncate(k);
            self.bound = Some(contest.key(self.items[k - 1]));
            return;
        }
        self.keys.clear();
        self.keys.extend(self.items.iter().map(|&item| contest.key(item)));
        select(&mut self.keys, &[k - 1]);
        let bound = self.keys[k - 1];
        let ties = self.keys[..k].iter().filter(|key| !key.precedes(&bound)).count();
        self.keep(contest, bound, k + 1, most_ties(ties));
    }

    /// Lays the items out in so many groups of columns, and finds the first key of each. `k` of those bound the first
    /// `k` items, and are far fewer to select from.
    fn lead_columns(&mut self, contest: &C, groups: usize) {
        let (rows, keys) = (self.items.as_chunks::<LANES>().0, &mut self.keys);
        keys.clear();
        widened(
            #[inline(always)]
            || {
                for group in 0..groups {
                    let (mut leaders, mut row) = ([contest.key(rows[group][0]); LANES], group);
                    for lane in 0..LANES {
                        leaders[lane] = contest.key(rows[group][lane]);
                    }
                    while let Some(items) = rows.get(row + groups) {
                        for lane in 0..LANES {
                            let key = contest.key(items[lane]);
                            leaders[lane] = if key.precedes(&leaders[lane]) { key } else { leaders[lane] };
                        }
                        row += groups;
                    }
                    keys.extend_from_slice(&leaders);
                }
            },
        );
    }

    /// Keeps the entries that do not come after a new bound. If those are `plenty`, it keeps only the first `ties` of
    /// those that equal it.
    fn keep(&mut self, contest: &C, bound: C::Key, plenty: usize, mut ties: usize) {
        let mut flags = SmallVec::<[bool; 2 * MIN_VECTOR_ENTRIES[0]]>::new();
        flags.reserve_exact(self.len());
        let (items, slots) = (&self.items[..], flags.as_mut_ptr());
        widened(
            #[inline(always)]
            move || {
                for (index, &item) in items.iter().enumerate() {
                    // SAFETY: there is room for a flag for each item.
                    unsafe { slots.add(index).write(!bound.precedes(&contest.key(item))) };
                }
            },
        );
        // SAFETY: they have just been written.
        unsafe { flags.set_len(self.len()) };
        self.retain(&flags);
        if self.len() >= plenty {
            flags.truncate(self.len());
            for (flag, &item) in flags.iter_mut().zip(&self.items) {
                let is_tie = !contest.key(item).precedes(&bound);
                (*flag, ties) = (!is_tie | (ties > 0), ties.saturating_sub(is_tie.into()));
            }
            self.retain(&flags);
        }
        self.bound = Some(bound);
    }

    fn retain(&mut self, flags: &[bool]) {
        assert_eq!(flags.len(), self.len());
        let (items, positions) = (self.items.as_mut_ptr(), self.positions.as_mut_ptr());
        // SAFETY: each column that is used has a slot for each flag.
        unsafe {
            self.items.truncate(pack(items, flags, items));
            if !C::IS_BARE {
                self.positions.truncate(pack(positions, flags, positions));
            }
        }
    }

    /// Awards the first `k` items their places from `first` on, counts them, and is then as new.
    #[inline(never)]
    pub(super) fn finish(
        &mut self,
        (contest, k, first): (&C, usize, usize),
        (device, sharing): (&Device, Sharing),
        are_ties_in_order: bool,
    ) -> Result<usize> {
        let spare = if C::IS_BARE && C::Key::CODING.is_some() { MAX_SORTED_NUMBERS } else { LANES };
        if self.len() > spare.max(k + k / 4) {
            self.tighten(contest, k, are_ties_in_order);
        }
        let job = Job { device, len: self.len(), cuts: None, sharing };
        let items = Column::<_, OnHost>::of_host(self.items.as_mut_ptr(), job.len);
        // SAFETY: the columns are that long, and bare items are laid out as their keys.
        unsafe {
            if const { C::IS_BARE } {
                job.sort_keys(items, |item| contest.key(item))
            } else {
                let positions = Column::<_, OnHost>::of_host(self.positions.as_mut_ptr(), job.len);
                job.sort_by_key((items, positions), |(item, position)| (contest.key(item), position), false)
            }
        }?;
        let count = job.len.min(k);
        for (rank, &item) in self.items[..count].iter().enumerate() {
            contest.award(first + rank, item, if C::IS_BARE { 0 } else { self.positions[rank] });
        }
        self.clear();
        Ok(count)
    }

    #[inline]
    fn clear(&mut self) {
        self.items.clear();
        self.positions.clear();
        self.bound = None;
    }
}
