//! Which of a launch's writes to global memory a block may read.
//!
//! The rule is necessary but not sufficient, so it raises no false alarm: the writing block has released since
//! the write, and the reading block has acquired since then. Which flag they used is not followed.

use super::Mistake;
use super::access::Touch;

/// What a launch has done to a granule: nothing, a read-only load, or a write in the epoch of that number.
pub(super) type Mark = u32;
const UNTOUCHED: Mark = 0;
const READ_ONLY: Mark = 1;
const FIRST_EPOCH: Mark = 2;

/// The writes of one block between two releases.
struct Epoch {
    block: u32,
    released_at: u64,
}

/// One block's part in the launch.
pub(super) struct Observer {
    pub(super) block: u32,
    /// The epoch that has writes but no release yet.
    epoch: Option<Mark>,
    acquired_at: u64,
}

impl Observer {
    pub(super) fn new(block: u32) -> Self {
        Self { block, epoch: None, acquired_at: 0 }
    }
}

pub(super) struct Visibility {
    granule_shift: u32,
    epochs: Vec<Epoch>,
    /// Advances at each release.
    now: u64,
}

impl Visibility {
    pub(super) fn new(granule: u32) -> Self {
        Self { granule_shift: granule.ilog2(), epochs: Vec::new(), now: 0 }
    }

    pub(super) fn release(&mut self, observer: &mut Observer) {
        if let Some(epoch) = observer.epoch.take() {
            self.now += 1;
            self.epochs[(epoch - FIRST_EPOCH) as usize].released_at = self.now;
        }
    }

    pub(super) fn acquire(&self, observer: &mut Observer) {
        observer.acquired_at = self.now;
    }

    /// The marks for an allocation of this size when a launch starts.
    pub(super) fn fresh_marks(&self, bytes: usize) -> Vec<Mark> {
        vec![UNTOUCHED; (bytes >> self.granule_shift) + 1]
    }

    /// Checks and records an aligned access to the allocation that has these marks.
    #[inline(always)]
    pub(super) fn touch(
        &mut self,
        marks: &mut [Mark],
        start: usize,
        size: usize,
        touch: Touch,
        observer: &mut Observer,
    ) -> Result<(), Mistake> {
        for mark in &mut marks[start >> self.granule_shift..((start + size - 1) >> self.granule_shift) + 1] {
            match (touch, *mark) {
                (Touch::Read, FIRST_EPOCH..) => {
                    let epoch = &self.epochs[(*mark - FIRST_EPOCH) as usize];
                    if epoch.block != observer.block && epoch.released_at > observer.acquired_at {
                        return Err(Mistake::GlobalRace);
                    }
                }
                (Touch::Read | Touch::AtomicRead, _) => {}
                (Touch::ReadOnly, UNTOUCHED | READ_ONLY) => *mark = READ_ONLY,
                (Touch::ReadOnly, _) | (_, READ_ONLY) => return Err(Mistake::ReadOnlyWritten),
                (Touch::Write | Touch::AtomicWrite | Touch::AtomicUpdate, _) => {
                    *mark = *observer.epoch.get_or_insert_with(|| {
                        self.epochs.push(Epoch { block: observer.block, released_at: u64::MAX });
                        FIRST_EPOCH + self.epochs.len() as Mark - 1
                    });
                }
            }
        }
        Ok(())
    }
}
