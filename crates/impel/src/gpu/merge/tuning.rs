//! The shapes of the comparison sort's blocks, by architecture and by the size of a record.

use crate::device::Target;
use crate::gpu::launch::Blocks;
use crate::gpu::table::record_bytes;
use crate::plan::Plan;

/// The blocks of one kernel.
#[derive(Clone, Copy, Hash)]
pub(super) struct Crew {
    pub(super) threads: u32,
    /// The records that a thread holds: an odd number, and no more than the spacing of the samples.
    pub(super) items: u32,
    /// Blocks that should fit one multiprocessor together, or 0 to leave it to the compiler.
    pub(super) resident: u32,
}

impl Crew {
    /// For kernels that hold no tile.
    pub(super) const LIGHT: Self = crew(128, 1, 0);

    pub(super) fn capacity(self) -> u32 {
        self.threads * self.items
    }

    pub(super) fn blocks(self) -> Blocks {
        Blocks { threads: self.threads, resident: self.resident, items: self.capacity() }
    }
}

#[derive(Clone, Copy, Hash)]
pub(super) struct Tuning {
    pub(super) sort: Crew,
    pub(super) merge: Crew,
    /// Records for each sample. It divides the threads that sort. Wider is less to rank, but leaves tiles emptier.
    pub(super) spacing: u32,
    /// The runs that a thread searches for a sample, a power of two. More take fewer instructions, but longer.
    pub(super) searches: u32,
    /// A pass merges up to 2 to this power runs, 16 at most.
    pub(super) most_levels: u32,
    /// How far ahead of the blocks the cache fetches their input.
    pub(super) lead_bytes: u32,
}

/// Tunings, each with the most records that it is for. Most limits are the last length before another pass.
type Ladder = &'static [(usize, Tuning)];

struct Row {
    /// The start of the architectures' names.
    prefix: &'static str,
    /// For records of up to 4, 8, 16, 32 and 64 bytes.
    ladders: [Ladder; 5],
}

const fn crew(threads: u32, items: u32, resident: u32) -> Crew {
    Crew { threads, items, resident }
}

/// For the least latency, when the data does not fill the GPU.
const fn short(threads: u32, items: u32, spacing: u32, searches: u32) -> Tuning {
    let crew = crew(threads, items, 0);
    Tuning { sort: crew, merge: crew, spacing, searches, most_levels: 4, lead_bytes: 0 }
}

/// For the most throughput. Merging 8 runs takes shared memory about as long as the bus takes to move them.
const fn long(sort: Crew, merge: Crew, spacing: u32, lead_kilobytes: u32) -> Tuning {
    Tuning { sort, merge, spacing, searches: 4, most_levels: 3, lead_bytes: lead_kilobytes << 10 }
}

const ANY: usize = usize::MAX;

/// The first row that matches is used. Only `sm_90` has been measured.
const TABLE: [Row; 2] = [
    Row {
        prefix: "sm_90",
        ladders: [
            &[
                (2304, short(256, 9, 32, 1)),
                (4224, short(384, 11, 64, 2)),
                (4608, short(512, 9, 64, 2)),
                (8704, short(512, 17, 128, 2)),
                (2304 << 4, short(256, 9, 32, 1)),
                (4352 << 8, short(256, 17, 64, 2)),
                (8704 << 8, short(512, 17, 128, 2)),
                (ANY, long(crew(256, 33, 4), crew(256, 47, 4), 256, 4096)),
            ],
            &[
                (2304, short(256, 9, 32, 1)),
                (4352, short(256, 17, 64, 2)),
                (2304 << 4, short(256, 9, 32, 1)),
                (4352 << 8, short(256, 17, 64, 2)),
                (ANY, long(crew(256, 17, 4), crew(256, 33, 3), 128, 4096)),
            ],
            &[(1280 << 8, short(256, 5, 32, 1)), (ANY, long(crew(256, 17, 3), crew(256, 17, 3), 128, 4096))],
            &[(1280 << 8, short(256, 5, 32, 1)), (ANY, long(crew(256, 9, 2), crew(256, 9, 2), 64, 4096))],
            &[(1280 << 6, short(256, 5, 32, 1)), (ANY, long(crew(128, 9, 3), crew(128, 9, 3), 32, 4096))],
        ],
    },
    PORTABLE,
];

/// Within 48 KB of shared memory, and with registers to spare.
const PORTABLE: Row = Row {
    prefix: "",
    ladders: [
        &[(ANY, long(crew(256, 17, 0), crew(256, 17, 0), 64, 0))],
        &[(ANY, long(crew(256, 11, 0), crew(256, 11, 0), 64, 0))],
        &[(ANY, long(crew(256, 7, 0), crew(256, 7, 0), 32, 0))],
        &[(ANY, long(crew(256, 5, 0), crew(256, 5, 0), 32, 0))],
        &[(ANY, long(crew(128, 5, 0), crew(128, 5, 0), 32, 0))],
    ],
};

/// The ladder for records of columns whose items have these sizes.
fn ladder_for(sizes: impl Iterator<Item = usize> + Clone) -> usize {
    let packed: usize = sizes.clone().sum();
    // Wide records have no room to spare for padding, so they are taken to have the most that their sizes allow.
    let (end, alignment) = sizes.fold((0usize, 1), |(end, widest), size| {
        let alignment = 1 << (size | 16).trailing_zeros();
        (end.next_multiple_of(alignment) + size, alignment.max(widest))
    });
    let bytes = if packed <= 16 { packed } else { end.next_multiple_of(alignment) };
    bytes.div_ceil(4).next_power_of_two().ilog2() as usize
}

/// Whether the sort can move records of columns whose items have these sizes.
pub(crate) fn can_merge(sizes: impl Iterator<Item = usize> + Clone) -> bool {
    sizes.clone().all(|size| size > 0) && ladder_for(sizes) < PORTABLE.ladders.len()
}

impl Tuning {
    fn ladder(target: &Target, plan: &Plan<'_>) -> Ladder {
        let row = TABLE.iter().find(|row| target.architecture.starts_with(row.prefix));
        let sizes = plan.outputs.iter().map(|output| output.column.ty.size);
        row.expect("the last row matches all").ladders[ladder_for(sizes)]
    }

    /// The smallest blocks that segments of up to `longest` records leave little of empty, or else the largest.
    pub(super) fn for_segments(target: &Target, plan: &Plan<'_>, longest: usize) -> Self {
        let tunings = Self::ladder(target, plan).iter().map(|&(_, tuning)| tuning.with_room());
        let best = tunings.min_by_key(|tuning| {
            let capacity = tuning.sort.capacity() as usize;
            ((4 * longest).saturating_sub(capacity), capacity)
        });
        best.expect("a ladder has a rung")
    }

    pub(super) fn of(target: &Target, plan: &Plan<'_>) -> Self {
        let (ladder, bytes) = (Self::ladder(target, plan), record_bytes(plan));
        let (_, tuning) =
            *ladder.iter().find(|&&(most, _)| plan.len <= most).expect("the last is for any length");
        let tuning = if plan.has_captured_slices() { tuning.with_room() } else { tuning };
        // The cuts of 16 runs would take too much scratch beside records so small.
        if bytes < 4 { Self { most_levels: tuning.most_levels.min(3), ..tuning } } else { tuning }
    }

    /// For a comparator that reads memory, which needs registers and the cache that shared memory would take.
    fn with_room(self) -> Self {
        let roomy = |Crew { threads, items, .. }, most: u32| crew(threads, items.min(most), 0);
        let (sort, merge) = (roomy(self.sort, 17), roomy(self.merge, 33));
        Self { sort, merge, spacing: self.spacing.min(128), lead_bytes: 0, ..self }
    }

    /// The most samples that a tile can have and be sure to fit a block, with each run's stray records and padding.
    pub(super) fn tile_samples(self, ways: u32) -> u32 {
        (self.merge.capacity() - ways * self.merge.items - (ways - 1) * (self.spacing - 1)) / self.spacing
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tuning_keeps_the_rules() {
        let tunings = TABLE.iter().flat_map(|row| row.ladders).flatten().map(|&(_, tuning)| tuning);
        for tuning in tunings.flat_map(|tuning| [tuning, tuning.with_room()]) {
            let Tuning { sort, merge, spacing, most_levels, .. } = tuning;
            for Crew { threads, items, .. } in [sort, merge] {
                assert!(threads.is_multiple_of(64) && items % 2 == 1 && items <= spacing);
            }
            assert!(sort.capacity().is_multiple_of(spacing));
            // Otherwise a tile between two sound ones could let them overlap.
            let ways = 1 << most_levels;
            assert!(ways <= 16 && tuning.tile_samples(ways) >= ways);
        }
    }
}
