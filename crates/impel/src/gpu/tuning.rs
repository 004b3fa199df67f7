//! The shapes of blocks: one table by architecture, scaled by the size of the items.

use super::shape::{MAX_ITEMS, Shape};
use crate::device::Target;
use crate::plan::{Column, Node, Plan, Type};

/// What a kind of pass gives each block.
#[derive(Clone, Copy)]
struct Budget {
    threads: u32,
    /// The bytes of items that each thread has at once.
    bytes: u32,
    /// Blocks that should fit one multiprocessor together, or 0 to leave it to the compiler.
    resident_blocks: u32,
    /// How far ahead of the blocks the cache fetches their input.
    lead_bytes: u32,
}

struct Row {
    /// The start of the architectures' names.
    prefix: &'static str,
    write: Budget,
    reduce: Budget,
    /// For any pass with a scan in it. Large tiles keep the bus busy while blocks wait for each other.
    scan: Budget,
    compact: Budget,
    long_compact: Budget,
    scan_and_compact: Budget,
    segment_totals: Budget,
    few_segments: Budget,
    long_segment_scan: Budget,
    short_run_scan: Budget,
    /// These two are for any pass with such a stage in it.
    run_scan: Budget,
    run_totals: Budget,
    /// These three are for [wide](WIDE_TOTAL_BYTES) totals.
    wide_reduce: Budget,
    wide_scan: Budget,
    wide_keyed: Budget,
}

const fn budget(threads: u32, bytes: u32, resident_blocks: u32, lead_kilobytes: u32) -> Budget {
    Budget { threads, bytes, resident_blocks, lead_bytes: lead_kilobytes << 10 }
}

/// The first row that matches is used. Only `sm_90` has been measured. The others keep within 48 KB of shared
/// memory, and their GPUs have no instruction to fetch a whole tile ahead.
const TABLE: [Row; 3] = [
    Row {
        prefix: "sm_90",
        write: budget(256, 32, 0, 0),
        reduce: budget(256, 64, 0, 0),
        scan: budget(256, 128, 0, 4096),
        compact: budget(256, 128, 0, 4096),
        long_compact: budget(512, 128, 2, 4096),
        scan_and_compact: budget(512, 128, 2, 4096),
        segment_totals: budget(256, 128, 0, 0),
        few_segments: budget(256, 32, 0, 0),
        long_segment_scan: budget(256, 128, 3, 4096),
        short_run_scan: budget(128, 32, 0, 0),
        run_scan: budget(256, 128, 4, 4096),
        run_totals: budget(256, 256, 3, 4096),
        wide_reduce: budget(256, 128, 0, 0),
        wide_scan: budget(256, 256, 0, 4096),
        wide_keyed: budget(128, 256, 0, 4096),
    },
    // CDNA has 64 KB of shared memory for a whole compute unit, so staged tiles must be small to share it.
    Row { prefix: "gfx9", write: budget(256, 64, 0, 0), scan: budget(256, 128, 0, 0), ..PORTABLE },
    PORTABLE,
];

const PORTABLE: Row = Row {
    prefix: "",
    write: budget(256, 32, 0, 0),
    reduce: budget(256, 64, 0, 0),
    scan: budget(256, 64, 0, 0),
    compact: budget(256, 64, 0, 0),
    long_compact: budget(256, 64, 0, 0),
    scan_and_compact: budget(256, 64, 0, 0),
    segment_totals: budget(256, 64, 0, 0),
    few_segments: budget(256, 32, 0, 0),
    long_segment_scan: budget(256, 64, 0, 0),
    short_run_scan: budget(256, 64, 0, 0),
    run_scan: budget(256, 64, 0, 0),
    run_totals: budget(256, 64, 0, 0),
    wide_reduce: budget(256, 128, 0, 0),
    wide_scan: budget(256, 128, 0, 0),
    wide_keyed: budget(128, 128, 0, 0),
};

/// The widest access of a thread, in bytes.
const WIDE_BYTES: usize = 16;
/// But for wide totals, a run has at most this many bytes, or its accesses would be too far apart to coalesce.
const MAX_RUN_BYTES: usize = 48;
/// Each row costs a shuffle for every word of a total at every step. So from this size on, a thread has one long run.
pub(super) const WIDE_TOTAL_BYTES: usize = 32;
/// Each of a look-up's items has an address of its own to keep.
const MAX_LOOKED_UP: u32 = 16;
const REGISTER_BYTES: usize = 4;
const RESIDENT_THREADS: u32 = 2048;
/// Segments with up to this mean length leave most of a usual block idle.
const MAX_SHORT_MEAN: usize = 512;
/// From this many items on, fewer tiles gain more than larger ones cost in latency.
const LONG_PASS: usize = 1 << 23;
/// Up to this many, the latency of one tile is all that counts.
const SHORT_PASS: usize = 1 << 15;

impl Shape {
    /// How many times over so many blocks fill the GPU, at the least.
    pub(super) fn turns(self, target: &Target, blocks: usize) -> usize {
        blocks.div_ceil((target.multiprocessors * (RESIDENT_THREADS / self.threads)) as usize)
    }

    pub(super) fn for_write(target: &Target, plan: &Plan<'_>) -> Self {
        let columns = || plan.inputs().chain(plan.outputs.iter().map(|output| output.column));
        let written = plan.outputs.iter().map(|output| output.column.ty.size).sum();
        if plan.scans().next().is_some() {
            return Self::scanning(target, plan, row(target).scan, longest_run(columns()), written);
        }
        // With runs of one, accesses coalesce even if they are unaligned, or an operator makes them by index.
        let is_indexed = plan.has_look_up()
            || plan.has_captured_slices() && plan.nodes.iter().any(|node| matches!(node, Node::Count { .. }));
        let is_narrow =
            is_indexed || columns().next().is_none() || columns().any(|column| !column.is_aligned);
        let weight = if columns().next().is_none() { 2 * REGISTER_BYTES } else { written };
        // A multiprocessor takes scattered reads slowly, so a few are spread over as many as can be.
        let is_few = plan.has_look_up() && plan.len < 4096 * target.multiprocessors as usize;
        let weight = if is_few { weight.max(PORTABLE.write.bytes as usize) } else { weight };
        Self::fitted(row(target).write, plan, if is_narrow { 1 } else { longest_run(columns()) }, weight)
    }

    /// For a pass that ends in stores by index, of items of `ty`.
    pub(super) fn for_scatter(target: &Target, plan: &Plan<'_>, ty: Type) -> Self {
        let weight = ty.size + REGISTER_BYTES;
        match plan.scans().next() {
            Some(_) => Self::scanning(target, plan, row(target).scan, longest_run(plan.inputs()), weight),
            None => Self::fitted(row(target).write, plan, 1, ty.size.max(REGISTER_BYTES)),
        }
    }

    pub(super) fn for_reduce(target: &Target, plan: &Plan<'_>, ty: Type) -> Self {
        // Items are combined as they are made, so only large ones weigh on the registers.
        let weight = if plan.inputs().next().is_none() { ty.size.max(REGISTER_BYTES) } else { ty.size / 8 };
        match plan.scans().next() {
            Some(_) => Self::scanning(target, plan, row(target).scan, longest_run(plan.inputs()), weight),
            None if ty.size >= WIDE_TOTAL_BYTES => {
                Self::fitted(row(target).wide_reduce, plan, MAX_ITEMS, ty.size)
            }
            None => Self::fitted(row(target).reduce, plan, longest_run(plan.inputs()), weight),
        }
    }

    /// For a pass that ends in an atomic for each item, by blocks of this shape.
    pub(super) fn for_histogram(
        target: &Target,
        plan: &Plan<'_>,
        threads: u32,
        resident_blocks: u32,
    ) -> Self {
        let budget = Budget { threads, resident_blocks, ..row(target).reduce };
        let run = if plan.inputs().all(|column| column.is_aligned) { longest_run(plan.inputs()) } else { 1 };
        Self::fitted(budget, plan, run, if plan.inputs().next().is_some() { 2 } else { 8 })
    }

    pub(super) fn for_compact(target: &Target, plan: &Plan<'_>, ty: Type) -> Self {
        let budget = match plan.scans().next() {
            Some(_) => row(target).scan_and_compact,
            None if plan.len >= LONG_PASS => row(target).long_compact,
            None => row(target).compact,
        };
        // Each row of a keyed stage costs a scan across the warp, which outweighs loads that are further apart.
        let run = longest_run(plan.inputs()) << u32::from(plan.nodes.iter().any(Node::is_keyed));
        Self::scanning(target, plan, budget, run.min(WIDE_BYTES as u32), ty.size.max(REGISTER_BYTES))
    }

    /// A thread has at most 32 items, so that their heads are one word.
    pub(super) fn for_segment_totals(target: &Target, plan: &Plan<'_>, ty: Type) -> Self {
        if ty.size >= WIDE_TOTAL_BYTES {
            return Self::fitted(row(target).wide_keyed, plan, MAX_ITEMS, ty.size);
        }
        let run = longest_run(plan.inputs());
        Self::fitted(row(target).segment_totals, plan, run, ty.size.max(REGISTER_BYTES))
    }

    /// The shapes for a block to each of `count` segments, the better first. No access is wide, so longer runs would
    /// spread each over more cache lines.
    pub(super) fn for_few_segments(target: &Target, plan: &Plan<'_>, ty: Type, count: usize) -> [Self; 2] {
        let usual = Self::fitted(row(target).few_segments, plan, 4, ty.size.max(REGISTER_BYTES));
        let small = Self { threads: if ty.size >= WIDE_TOTAL_BYTES { 128 } else { 64 }, ..usual };
        let are_many_and_short =
            count > 4 * target.multiprocessors as usize && plan.len / count <= MAX_SHORT_MEAN;
        [if are_many_and_short { small } else { usual }, usual]
    }

    /// As [`fitted`](Self::fitted), with the `plain` budget unless the plan's scans have one of their own.
    fn scanning(target: &Target, plan: &Plan<'_>, plain: Budget, run: u32, weight: usize) -> Self {
        let (row, is_wide) = (row(target), plan.scans().any(|ty| ty.size >= WIDE_TOTAL_BYTES));
        let budget = match plan.nodes.iter().rfind(|node| node.is_keyed()) {
            None if is_wide => row.wide_scan,
            None => plain,
            Some(_) if is_wide => row.wide_keyed,
            Some(Node::RunScan { .. }) if is_long_segment_scan(plan) => row.long_segment_scan,
            Some(Node::RunScan { .. }) if plan.len <= SHORT_PASS => row.short_run_scan,
            Some(Node::RunScan { .. }) => row.run_scan,
            Some(_) => row.run_totals,
        };
        Self::fitted(budget, plan, if is_wide { MAX_ITEMS } else { run }, weight)
    }

    /// As many items as the budget holds. Each takes `weight` bytes, or more if the plan's stages need that.
    fn fitted(budget: Budget, plan: &Plan<'_>, run: u32, weight: usize) -> Self {
        let loaded: usize = plan.inputs().map(|column| column.ty.size).sum();
        // A keyed stage holds a key beside each value.
        let has_keys = plan.nodes.iter().any(Node::is_keyed) && !is_long_segment_scan(plan);
        let least = if has_keys { 2 * REGISTER_BYTES } else { REGISTER_BYTES };
        // So does a scan of segments hold its heads.
        let heads = if has_keys && has_segment_heads(plan) { REGISTER_BYTES } else { 0 };
        let scanned = plan.scans().map(|ty| (ty.size + heads).max(least));
        let weight = scanned.fold(weight.max(loaded).max(1), usize::max);
        // A look-up's loads wait for its indices, so only half of a thread's are under way at a time.
        let bytes =
            if plan.has_look_up() { budget.bytes.max(2 * PORTABLE.write.bytes) } else { budget.bytes };
        let most = if plan.has_look_up() { MAX_LOOKED_UP } else { MAX_ITEMS };
        let items = 1 << (bytes / weight as u32).clamp(1, most).ilog2();
        let Budget { threads, resident_blocks, lead_bytes, .. } = budget;
        let lead = (lead_bytes / loaded.max(1) as u32).next_multiple_of(threads * items);
        let run = run.min(items);
        Self { threads, run, rows: items / run, resident_blocks, lead, is_fixed: false, is_heavy: false }
    }
}

fn row(target: &Target) -> &'static Row {
    TABLE.iter().find(|row| target.architecture.starts_with(row.prefix)).expect("the last row matches all")
}

fn is_long_segment_scan(plan: &Plan<'_>) -> bool {
    plan.len >= LONG_PASS && has_segment_heads(plan)
}

fn has_segment_heads(plan: &Plan<'_>) -> bool {
    plan.nodes.iter().any(|node| matches!(node, Node::SegmentHeads { .. }))
}

/// The longest run that is not too long for any column, and whole wide accesses for the widest.
fn longest_run(columns: impl Iterator<Item = Column>) -> u32 {
    let run = |size: usize| match WIDE_BYTES >> size.trailing_zeros().min(WIDE_BYTES.ilog2()) {
        run if run * size <= MAX_RUN_BYTES => run as u32,
        _ => 1,
    };
    columns.map(|column| run(column.ty.size)).min().unwrap_or(4)
}
