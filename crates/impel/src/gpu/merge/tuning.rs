//! The shapes of the comparison sort's blocks, by architecture and by the size of a record.

use crate::device::Target;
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

struct Row {
    /// The start of the architectures' names.
    prefix: &'static str,
    /// For records of up to 4, 8 and 16 bytes, each tuning with the most records that it is for.
    classes: [&'static [(usize, Tuning)]; 3],
}

const fn crew(threads: u32, items: u32, resident: u32) -> Crew {
    Crew { threads, items, resident }
}

/// For the least latency.
const fn short(sort: Crew, merge: Crew, spacing: u32, searches: u32) -> Tuning {
    Tuning { sort, merge, spacing, searches, most_levels: 4, lead_bytes: 0 }
}

/// For the most throughput.
const fn long(sort: Crew, merge: Crew, spacing: u32, lead_kilobytes: u32) -> Tuning {
    Tuning { sort, merge, spacing, searches: 4, most_levels: 3, lead_bytes: lead_kilobytes << 10 }
}

const ANY: usize = usize::MAX;

/// The first row that matches is used. Only `sm_90` has been measured. The other keeps within 48 KB of shared
/// memory.
const TABLE: [Row; 2] = [
    Row {
        prefix: "sm_90",
        classes: [
            &[
                (1 << 21, short(crew(512, 9, 0), crew(512, 11, 0), 64, 2)),
                (ANY, long(crew(256, 33, 4), crew(512, 33, 2), 256, 4096)),
            ],
            &[
                (1 << 20, short(crew(512, 9, 0), crew(512, 9, 0), 64, 2)),
                (ANY, long(crew(256, 17, 4), crew(512, 17, 2), 128, 4096)),
            ],
            &[
                (1 << 19, short(crew(512, 5, 0), crew(512, 5, 0), 32, 2)),
                (ANY, long(crew(512, 9, 2), crew(512, 9, 2), 64, 4096)),
            ],
        ],
    },
    Row {
        prefix: "",
        classes: [
            &[(ANY, long(crew(256, 17, 0), crew(256, 17, 0), 64, 0))],
            &[(ANY, long(crew(256, 11, 0), crew(256, 11, 0), 64, 0))],
            &[(ANY, long(crew(256, 7, 0), crew(256, 7, 0), 32, 0))],
        ],
    },
];

impl Tuning {
    pub(super) fn of(target: &Target, plan: &Plan<'_>) -> Self {
        let row = TABLE.iter().find(|row| target.architecture.starts_with(row.prefix));
        let words = record_bytes(plan).div_ceil(4).next_power_of_two();
        let class = row.expect("the last row matches all").classes[words.ilog2() as usize];
        class.iter().find(|&&(most, _)| plan.len <= most).expect("the last is for any length").1
    }

    /// The most samples that a tile can have and be sure to fit a block, with each run's stray records and padding.
    pub(super) fn tile_samples(self, ways: u32) -> u32 {
        (self.merge.capacity() - ways * self.merge.items - (ways - 1) * (self.spacing - 1)) / self.spacing
    }
}
