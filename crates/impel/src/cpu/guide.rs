//! Tells from a key's leading digits where in a short table to search for it, which spares most of the steps.

use super::counts::counts_to_starts;

/// The guide to a longer table would not stay in the core's own cache.
const MAX_TABLE_LEN: usize = 1 << 15;
/// A guide pays for itself with so many needles for each of the table's items.
const MIN_NEEDLES_EACH: usize = 16;
/// A shorter table takes no more steps than a guide would.
const MIN_TABLE_LEN: usize = 64;

/// The span of the table's ranks is cut into even buckets. A rank is a number that does not fall as keys rise.
pub(super) struct Guide {
    least: u64,
    shift: u32,
    /// For each bucket, where a part of the table starts that has all its items.
    starts: Vec<u32>,
    /// The length of each part.
    pub(super) width: usize,
}

impl Guide {
    #[inline]
    pub(super) fn suits(table_len: usize, needles: usize) -> bool {
        (MIN_TABLE_LEN..=MAX_TABLE_LEN).contains(&table_len) && needles >= MIN_NEEDLES_EACH * table_len
    }

    /// For a table that it suits. Even if that is not sorted, every part is within it.
    pub(super) fn new(len: usize, rank_at: &dyn Fn(usize) -> u64) -> Self {
        let (least, bits) = (rank_at(0), len.next_power_of_two().ilog2() + 1);
        let span = rank_at(len - 1).saturating_sub(least);
        let shift = (u64::BITS - span.leading_zeros()).saturating_sub(bits);
        let mut guide = Self { least, shift, starts: vec![0; (span >> shift) as usize + 1], width: 0 };
        for position in 0..len {
            let bucket = guide.bucket(rank_at(position));
            guide.starts[bucket] += 1;
        }
        let width = guide.starts.iter().copied().fold(0, u32::max);
        counts_to_starts(&mut guide.starts);
        guide.starts.iter_mut().for_each(|start| *start = (*start).min(len as u32 - width));
        Self { width: width as usize, ..guide }
    }

    /// The start of the part that has both bounds of a key of this rank, or ends at them.
    #[inline(always)]
    pub(super) fn start(&self, rank: u64) -> usize {
        // SAFETY: each bucket has a start.
        unsafe { *self.starts.get_unchecked(self.bucket(rank)) as usize }
    }

    #[inline(always)]
    fn bucket(&self, rank: u64) -> usize {
        (rank.saturating_sub(self.least) >> self.shift).min(self.starts.len() as u64 - 1) as usize
    }
}
