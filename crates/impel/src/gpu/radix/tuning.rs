//! The size of a tile, which is also the most that a block finishes on chip.

use crate::device::Target;
use crate::gpu::launch::Blocks;
use crate::gpu::table::record_bytes;
use crate::plan::Plan;

/// A tile's counts must fit 16 bits, eight tiles to a chunk.
const MAX_ROWS: u32 = 17;

pub(super) fn xk(i: u32, d: u32) -> u32 {
    std::env::var(format!("X{i}")).map_or(d, |v| v.parse().unwrap())
}

pub(super) fn blocks(target: &Target, plan: &Plan<'_>) -> Blocks {
    // A column takes a register however narrow it is.
    let words: usize = plan.outputs.iter().map(|output| output.column.ty.size.div_ceil(4)).sum();
    // Two rounds cut a power of two into parts a little either side of another, so tiles are a little larger.
    let rows = match words {
        ..=1 => MAX_ROWS,
        2..=4 => 9,
        _ => 5,
    };
    let (threads, resident, rows) = match words {
        _ if !target.architecture.starts_with("sm_90") => match words {
            // These fit 64 KB. With smaller tiles, the lists would take over a twentieth of the records' memory.
            ..=1 => (512, 0, 14),
            2 => (256, 0, MAX_ROWS),
            _ => (256, 0, rows),
        },
        ..=1 => (512, 2, MAX_ROWS),
        2..=3 => (512, 1, MAX_ROWS),
        _ => (512, 1, rows),
    };
    let _ = record_bytes;
    static X: std::sync::LazyLock<[u32; 3]> = std::sync::LazyLock::new(|| [xk(10, 0), xk(11, 0), xk(12, 0)]);
    if X[0] > 0 {
        return Blocks { threads: X[0], resident: X[2], items: X[0] * X[1] };
    }
    Blocks { threads, resident, items: threads * rows }
}
