//! Cuts a pass into chunks.

use super::pace::Site;
use crate::Device;
use crate::device::Backend;

const MIN_CHUNK_ITEMS: usize = 1 << 8;
/// Chunks that cannot be merged start longer.
const MIN_FIXED_ITEMS: usize = 1 << 10;
const MIN_COARSE_ITEMS: usize = 1 << 12;
pub(super) const MAX_CHUNK_ITEMS: usize = 1 << 15;
/// A chunk's buffers should stay in the core's own cache.
const MAX_BUFFER_BYTES: usize = 320 << 10;
/// Enough chunks to keep many threads evenly busy.
const WANTED_CHUNKS: usize = 64;
/// Up to this many items, a pass whose cuts do not show is one chunk, and so never looks at the clock.
const MAX_UNCUT_ITEMS: usize = 1 << 10;
/// Up to this size, so is a pass that only moves or adds its items.
const MAX_LIGHT_BYTES: usize = 256 << 10;
/// Below this many items, slow ones need finer chunks than quick ones.
const MAX_PACED_ITEMS: usize = 1 << 14;
/// While a thread is alone, each of its chunks may be so many times as long as all that it has done.
const GROWTH: usize = 15;

/// Whether other threads may join a pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    None,
    Free,
    /// For chunks that wait for each other and run closures that may wait in rayon. A thread that takes up the
    /// pass may then be in the middle of a job that a running chunk needs, and must not wait for that chunk.
    Cautious,
}

impl Sharing {
    /// For a pass whose chunks do not wait for each other.
    #[inline(always)]
    pub(super) fn of(device: &Device) -> Self {
        if matches!(device.backend(), Backend::Host { parallel: true }) { Self::Free } else { Self::None }
    }

    pub(super) fn threads(self) -> usize {
        if self == Self::None { 1 } else { rayon::current_num_threads() }
    }
}

/// A pass, cut into chunks of a power of two items.
#[derive(Clone, Copy)]
pub struct Chunks {
    pub(super) len: usize,
    pub(super) each: usize,
    pub(super) sharing: Sharing,
    /// How many chunks have been run already.
    pub(super) done: usize,
    /// Whether chunks start in order.
    pub(super) is_ordered: bool,
    /// Whether a stage of the chain waits for earlier chunks.
    pub(super) is_relayed: bool,
    /// How many chunks could be run as one, and how many will be.
    mergeable: usize,
    merged: usize,
    growth: usize,
    pub(super) is_eager: bool,
    pub(super) is_slow_to_start: bool,
    /// The chain that this pass is to time.
    pub(super) on_trial: Option<Site>,
}

impl Chunks {
    /// Cuts `len` items, for each of which a chunk may buffer `item_bytes`.
    #[inline]
    pub(crate) fn new(len: usize, item_bytes: usize, sharing: Sharing) -> Self {
        let longest = Self::longest(item_bytes);
        let bits = (len / WANTED_CHUNKS).max(MIN_CHUNK_ITEMS).min(longest).ilog2();
        Self {
            len,
            each: 1 << bits,
            sharing,
            done: 0,
            is_eager: false,
            is_slow_to_start: false,
            on_trial: None,
            is_ordered: true,
            is_relayed: false,
            mergeable: longest >> bits,
            merged: 1,
            growth: GROWTH,
        }
    }

    #[inline]
    fn longest(item_bytes: usize) -> usize {
        match item_bytes {
            bytes if bytes <= MAX_BUFFER_BYTES / MAX_CHUNK_ITEMS => MAX_CHUNK_ITEMS,
            bytes => 1 << (MAX_BUFFER_BYTES / bytes).max(1).ilog2(),
        }
    }

    /// For a chain whose stages hand totals on from chunk to chunk. If those `may_round`, the cuts are fixed.
    #[inline]
    pub(crate) fn relayed(self, may_round: bool) -> Self {
        let each = self.fixed().each;
        let mergeable = if may_round { 1 } else { (self.each * self.mergeable) >> each.trailing_zeros() };
        Self { is_relayed: true, each, mergeable, ..self }
    }

    /// For a pass whose chunks each buffer `item_bytes` for an item, and wait for no other.
    #[inline]
    pub(super) fn buffering(self, item_bytes: usize) -> Self {
        let longest = Self::longest(item_bytes).min(self.each * self.mergeable);
        let each = self.each.min(longest);
        Self { each, mergeable: longest >> each.trailing_zeros(), ..self }
    }

    /// For any other pass whose cuts show.
    #[inline]
    pub(super) fn fixed(self) -> Self {
        Self { each: self.each.max(MIN_FIXED_ITEMS.min(self.each * self.mergeable)), mergeable: 1, ..self }
    }

    /// For a pass that itself waits for no chunk. Each thread then has a stretch of its own, which streams faster,
    /// and none has to be cautious. A relayed chain stays as it is.
    #[inline]
    pub(crate) fn in_any_order(self) -> Self {
        if self.is_relayed { self } else { Self { is_ordered: false, ..self.without_waits() } }
    }

    /// For a pass whose result does not depend on the cuts. While one thread runs it alone, a chunk may stand for
    /// several.
    #[inline]
    pub(crate) fn merged(self) -> Self {
        match self.each * self.mergeable {
            longest if self.len <= longest.min(MAX_UNCUT_ITEMS) && self.on_trial.is_none() => {
                Self { each: longest, mergeable: 1, ..self }
            }
            _ => Self { merged: self.mergeable, ..self },
        }
    }

    /// The same, but a chunk stands for a power of two of them, which divides its number.
    #[inline]
    pub(super) fn merged_in_pairs(self) -> Self {
        Self { growth: 1, ..self.merged() }
    }

    /// For a pass that runs none of a user's code. Its items, of `item_bytes` each, then say if it is too short to time.
    #[inline]
    pub(crate) fn light(self, item_bytes: usize) -> Self {
        let is_short = self.len <= MAX_LIGHT_BYTES / item_bytes.max(1);
        if is_short { Self { each: MAX_LIGHT_BYTES, mergeable: 1, ..self } } else { self }
    }

    /// For a pass that runs the closures of this chain, which may be so slow that even a few items are worth sharing.
    #[inline(always)]
    pub(crate) fn paced<C>(self, _: &C) -> Self {
        let is_in_doubt =
            (3..MAX_PACED_ITEMS).contains(&self.len) && !self.is_relayed && self.sharing != Sharing::None;
        if is_in_doubt && !Site::of::<C>().is_trusted(self.len) {
            self.on_trial(Site::of::<C>())
        } else {
            self
        }
    }

    #[cold]
    fn on_trial(self, site: Site) -> Self {
        let each = self.len.div_ceil(2 * WANTED_CHUNKS).next_power_of_two().min(self.each);
        Self { each, mergeable: self.mergeable * (self.each / each), on_trial: Some(site), ..self }
    }

    /// For a pass whose chunks are dear to start, and each buffer `item_bytes` for an item and nothing else.
    #[inline]
    pub(crate) fn coarse(self, item_bytes: usize) -> Self {
        let each = (self.len / WANTED_CHUNKS).max(MIN_COARSE_ITEMS).min(MAX_BUFFER_BYTES / item_bytes.max(1));
        Self { each: 1 << each.max(1).ilog2(), mergeable: 1, merged: 1, ..self }
    }

    /// For a pass that is dear to share, or whose first items cost more than the rest. A short first chunk would make it
    /// seem worth sharing.
    #[inline]
    pub(super) fn slow_to_start(self) -> Self {
        let wanted = (self.len / 8).min(2 * MIN_COARSE_ITEMS) >> self.each.trailing_zeros();
        let bits = wanted.clamp(1, self.mergeable).ilog2();
        let (mergeable, merged) = (self.mergeable >> bits, self.merged.min(self.mergeable >> bits));
        Self { each: self.each << bits, mergeable, merged, is_slow_to_start: true, ..self }
    }

    /// For a pass that is known to be worth sharing, whose first chunk would keep the other threads waiting.
    pub(super) fn eager(self) -> Self {
        Self { is_eager: true, ..self }
    }

    /// For a pass that does the work of its chain's stages itself, and in which no chunk waits long for another.
    pub(super) fn without_waits(self) -> Self {
        let sharing = if self.sharing == Sharing::None { Sharing::None } else { Sharing::Free };
        Self { sharing, is_relayed: false, ..self }
    }

    /// For the calling thread only.
    pub(super) fn alone(self) -> Self {
        Self { sharing: Sharing::None, ..self }
    }

    /// The rest of a pass whose first so many chunks have been run.
    pub(super) fn after(self, done: usize) -> Self {
        Self { done, ..self }
    }

    /// `count` jobs that are each worth a chunk.
    pub(super) fn singly(count: usize, sharing: Sharing) -> Self {
        Self { len: count, each: 1, mergeable: 1, growth: 1, ..Self::new(0, 0, sharing) }
    }

    #[inline]
    pub(super) fn count(self) -> usize {
        self.len.checked_sub(1).map_or(0, |last| self.number_at(last) + 1)
    }

    /// The number of the chunk that has a position.
    #[inline]
    pub(super) fn number_at(self, position: usize) -> usize {
        position >> self.each.trailing_zeros()
    }

    /// Whether the pass is one chunk at most.
    #[inline(always)]
    pub(crate) fn is_whole(self) -> bool {
        self.len <= self.each
    }

    /// How many chunks a thread that is alone runs as one after it has `done` so many, if it may yet want help.
    pub(super) fn stride(self, done: usize, may_share: bool) -> usize {
        if may_share { (done * self.growth).clamp(1, self.merged) } else { self.merged }
    }
}
