//! The shape of a pass's blocks. [`tuning`](super::tuning) chooses one for each kind of pass.

use super::launch::Blocks;
use super::tile::Tiling;
use crate::{Error, Result};

pub(super) const MAX_ITEMS: u32 = 64;

/// How a GPU cuts work into blocks. See [`Device::parallel_for_with`](crate::Device::parallel_for_with).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub(super) threads: u32,
    pub(super) run: u32,
    pub(super) rows: u32,
    pub(super) resident_blocks: u32,
    pub(super) lead: u32,
    /// Whether a pass must take it as it is, whatever the kernel costs.
    pub(super) is_fixed: bool,
    pub(super) is_heavy: bool,
}

impl Shape {
    /// Blocks of `threads` threads, a multiple of 64 up to 1024, that each take `items` items, from 1 to 64.
    ///
    /// ```
    /// assert!(impel::Shape::new(256, 4).is_ok() && impel::Shape::new(100, 4).is_err());
    /// ```
    pub fn new(threads: u32, items: u32) -> Result<Self> {
        if !(64..=1024).contains(&threads) || !threads.is_multiple_of(64) || !(1..=MAX_ITEMS).contains(&items)
        {
            let limits = "threads must be a multiple of 64 up to 1024, and items from 1 to 64";
            return Err(Error::Unsupported(format!(
                "a shape of {threads} threads with {items} items; {limits}"
            )));
        }
        Ok(Self::exactly(Blocks { threads, resident: 0, items: threads * items }, 0))
    }

    pub(super) fn tile_items(self) -> usize {
        (self.threads * self.run * self.rows) as usize
    }

    /// Tiles of exactly this many items, whatever they cost.
    pub(super) fn exactly(Blocks { threads, resident, items }: Blocks, lead: u32) -> Self {
        let rows = items / threads;
        Self { threads, run: 1, rows, resident_blocks: resident, lead, is_fixed: true, is_heavy: false }
    }

    /// The next shape to try when each warp's share of large items overfills shared memory. A fixed one has none, since
    /// other launches count on the length of its tiles.
    pub(super) fn with_fewer_threads(self) -> Option<Self> {
        (self.threads > 64 && !self.is_fixed)
            .then(|| Self { threads: (self.threads / 2).next_multiple_of(64), ..self })
    }

    pub(super) fn tiling(self) -> Tiling {
        Tiling { run: self.run, rows: self.rows, lead: self.lead }
    }

    /// For a kernel that has much code of its own, whatever its operators.
    pub(super) fn heavy(self) -> Self {
        Self { is_heavy: true, ..self }
    }
}
