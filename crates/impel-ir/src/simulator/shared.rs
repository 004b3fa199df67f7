//! A block's shared memory, and who has touched each part of it since they last met.

use super::Mistake;
use super::access::Touch;

/// Stands for more than one lane, or more than one warp.
const SEVERAL: u8 = u8::MAX;

/// The accesses of one kind that may not be ordered before the next, as their latest time and who made them.
#[derive(Clone, Copy, Default)]
struct Stamp {
    time: u32,
    warp: u8,
    lane: u8,
}

#[derive(Clone, Copy, Default)]
struct History {
    read: Stamp,
    write: Stamp,
    atomic_read: Stamp,
    atomic_write: Stamp,
}

pub(super) struct Shared {
    pub(super) bytes: Vec<u8>,
    granule_shift: u32,
    histories: Vec<History>,
    /// Advances at each barrier of either kind.
    now: u32,
    block_started: u32,
    last_barrier: u32,
    last_warp_barriers: Vec<u32>,
}

impl Shared {
    pub(super) fn new(bytes: usize, granule: u32, warps: usize) -> Self {
        Self {
            bytes: vec![0xA5; bytes],
            granule_shift: granule.ilog2(),
            histories: vec![History::default(); bytes >> granule.ilog2()],
            now: 0,
            block_started: 0,
            last_barrier: 0,
            last_warp_barriers: vec![0; warps],
        }
    }

    pub(super) fn start_block(&mut self) {
        self.barrier();
        self.block_started = self.now;
    }

    pub(super) fn barrier(&mut self) {
        self.now += 1;
        self.last_barrier = self.now;
    }

    pub(super) fn warp_barrier(&mut self, warp: usize) {
        self.now += 1;
        self.last_warp_barriers[warp] = self.now;
    }

    /// Changes with each barrier that the block passes.
    pub(super) fn last_barrier(&self) -> u32 {
        self.last_barrier
    }

    /// Checks and records an aligned access that is in bounds.
    #[inline(always)]
    pub(super) fn touch(
        &mut self,
        start: usize,
        size: usize,
        touch: Touch,
        warp: usize,
        lane: usize,
    ) -> Result<(), Mistake> {
        let new = Stamp { time: self.now, warp: warp as u8, lane: lane as u8 };
        let (last_barrier, last_warp_barrier) = (self.last_barrier, self.last_warp_barriers[warp]);
        let ordered = |old: Stamp| {
            old.time < last_barrier
                || old.warp == new.warp && (old.lane == new.lane || old.time < last_warp_barrier)
        };
        let mut written = false;
        for history in &mut self.histories[start >> self.granule_shift..(start + size) >> self.granule_shift]
        {
            let History { read, write, atomic_read, atomic_write } = *history;
            let (safe, kind) = match touch {
                Touch::Read | Touch::ReadOnly => (ordered(atomic_write), &mut history.read),
                Touch::Write => {
                    (ordered(read) && ordered(atomic_read) && ordered(atomic_write), &mut history.write)
                }
                Touch::AtomicRead => (true, &mut history.atomic_read),
                Touch::AtomicWrite | Touch::AtomicUpdate => (ordered(read), &mut history.atomic_write),
            };
            if !(safe && ordered(write)) {
                return Err(Mistake::SharedRace);
            }
            *kind = match *kind {
                old if ordered(old) => new,
                old if old.warp == new.warp => Stamp { lane: SEVERAL, ..new },
                _ => Stamp { warp: SEVERAL, ..new },
            };
            written |= write.time.max(atomic_write.time) >= self.block_started;
        }
        if touch.reads() && !written { Err(Mistake::Unwritten) } else { Ok(()) }
    }
}
