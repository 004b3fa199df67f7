//! Runs of keys, segments and histograms. Runs and segments are of random lengths, with the mean in the case's name.

use impel::bins;
use impel::prelude::*;
use rayon::prelude::*;

use crate::harness::{Case, Entry, Outcome, draw};
use crate::interfaces::{LikeSlice, each_interface};
use crate::streams::{BLOCK, cleared, scan, words};

pub const CASES: &[Entry] = &[
    ("dedup_8", |case| dedup(case, 8)),
    ("run_lengths_8", |case| run_lengths(case, 8)),
    ("run_lengths_500", |case| run_lengths(case, 500)),
    ("reduce_by_key_8", |case| reduce_by_key(case, 8)),
    ("reduce_by_key_500", |case| reduce_by_key(case, 500)),
    ("scan_by_key_8", |case| scan_by_key(case, 8)),
    ("scan_by_key_500", |case| scan_by_key(case, 500)),
    ("segment_sums_8", |case| segment_sums(case, 8)),
    ("segment_sums_500", |case| segment_sums(case, 500)),
    ("segment_scans_8", |case| segment_scans(case, 8)),
    ("segment_scans_500", |case| segment_scans(case, 500)),
    ("histogram_bytes", histogram_of_bytes),
    ("histogram_even_f32", histogram_of_floats),
    ("histogram_1000_u32", |case| histogram_of_words(case, 1000)),
    ("histogram_many_u32", |case| histogram_of_words(case, case.n.div_ceil(32))),
];

pub fn keys(case: &Case, mean: u64) -> Vec<u32> {
    let mut keys = case.generate(|index| u32::from(draw(index, 2, mean) == 0));
    scan(&mut keys, 0);
    keys
}

fn values(case: &Case) -> Vec<u32> {
    case.generate(|index| draw(index, 1, 100) as u32)
}

fn dedup(case: &Case, mean: u64) -> Outcome {
    let keys = keys(case, mean);
    let firsts = || keys.chunk_by(u32::eq).map(|run| run[0]);
    let mut out = Vec::from_iter(firsts());
    case.time("std", || cleared(&mut out).extend(firsts()));
    case.time("rayon", || cleared(&mut out).par_extend(keys.par_chunk_by(u32::eq).map(|run| run[0])));
    case.time_bus(4 * case.n, 4 * out.len());
    each_interface!(case, |side| {
        let (keys, mut found) = (side.hold(&keys)?, side.hold(&[])?);
        side.time(|| keys.par().dedup().collect_into_vec(&mut found))?;
        side.check(&found, &out)?;
    });
    Ok(())
}

/// Times the peers as they make a key and a total of each run, and gives those.
fn time_run_totals(case: &Case, keys: &[u32], total: impl Fn(&[u32]) -> u32 + Sync) -> (Vec<u32>, Vec<u32>) {
    let row = |run: &[u32]| (run[0], total(run));
    let mut out: (Vec<u32>, Vec<u32>) = keys.chunk_by(u32::eq).map(row).unzip();
    let mut rows = Vec::new();
    case.time("std", || {
        out.0.clear();
        out.1.clear();
        out.extend(keys.chunk_by(u32::eq).map(row));
    });
    case.time("rayon", || cleared(&mut rows).par_extend(keys.par_chunk_by(u32::eq).map(row)));
    out
}

fn run_lengths(case: &Case, mean: u64) -> Outcome {
    let keys = keys(case, mean);
    let out = time_run_totals(case, &keys, |run| run.len() as u32);
    case.time_bus(4 * case.n, 8 * out.0.len());
    each_interface!(case, |side| {
        let (keys, mut found) = (side.hold(&keys)?, (side.hold(&[])?, side.hold(&[])?));
        side.time(|| keys.par().runs().lengths::<u32>().unzip_into_vecs(&mut found))?;
        side.check(&found.0, &out.0).and(side.check(&found.1, &out.1))?;
    });
    Ok(())
}

fn reduce_by_key(case: &Case, mean: u64) -> Outcome {
    let (keys, values) = (keys(case, mean), values(case));
    let start = |run: &[u32]| (run.as_ptr().addr() - keys.as_ptr().addr()) / 4;
    let out = time_run_totals(case, &keys, |run| values[start(run)..][..run.len()].iter().sum());
    case.time_bus(8 * case.n, 8 * out.0.len());
    each_interface!(case, |side| {
        let (keys, values) = (side.hold(&keys)?, side.hold(&values)?);
        let mut found = (side.hold(&[])?, side.hold(&[])?);
        side.time(|| keys.par().runs().reduce(&values, closure!(|a, b| a + b)).unzip_into_vecs(&mut found))?;
        side.check(&found.0, &out.0).and(side.check(&found.1, &out.1))?;
    });
    Ok(())
}

fn scan_by_key(case: &Case, mean: u64) -> Outcome {
    let scan = |keys: &[u32], values: &[u32], out: &mut [u32]| {
        keys.iter().zip(values).zip(out).fold((keys[0], 0), |(previous, total), ((&key, value), out)| {
            *out = if key == previous { total + value } else { *value };
            (key, *out)
        });
    };
    let (keys, values, mut out) = (keys(case, mean), values(case), vec![0; case.n]);
    case.time("std", || scan(&keys, &values, &mut out));
    case.time("rayon", || {
        let blocks = keys.par_chunks(BLOCK).zip(values.par_chunks(BLOCK)).zip(out.par_chunks_mut(BLOCK));
        blocks.for_each(|((keys, values), out)| scan(keys, values, out));
        // With runs this short, it is fastest to mend the blocks' starts on one thread.
        for start in (BLOCK..case.n).step_by(BLOCK) {
            for index in
                (start..case.n.min(start + BLOCK)).take_while(|&index| keys[index] == keys[start - 1])
            {
                out[index] += out[start - 1];
            }
        }
    });
    case.time_bus(8 * case.n, 4 * case.n);
    scan(&keys, &values, &mut out);
    each_interface!(case, |side| {
        let (keys, values, mut found) = (side.hold(&keys)?, side.hold(&values)?, side.hold(&values)?);
        side.time(|| keys.par().runs().inclusive_scan(&values, closure!(|a, b| a + b)).write_to(&mut found))?;
        side.check(&found, &out)?;
    });
    Ok(())
}

pub fn segments(case: &Case, mean: u64) -> impel::Result<(Vec<usize>, Segments)> {
    let segments = Segments::from_runs(&Device::cpu().upload(&keys(case, mean))?)?;
    Ok((segments.offsets().to_vec()?, segments))
}

fn segment_sums(case: &Case, mean: u64) -> Outcome {
    let (values, (offsets, segments)) = (values(case), segments(case, mean)?);
    let sum = |ends: &[usize]| values[ends[0]..ends[1]].iter().sum::<u32>();
    let mut out = Vec::from_iter(offsets.windows(2).map(sum));
    case.time("std", || cleared(&mut out).extend(offsets.windows(2).map(sum)));
    case.time("rayon", || offsets.par_windows(2).map(sum).collect_into_vec(&mut out));
    case.time_bus(4 * case.n + 8 * offsets.len(), 4 * out.len());
    each_interface!(case, |side| {
        let (values, mut found) = (side.hold(&values)?, side.hold(&[])?);
        side.time(|| values.par().segments(&segments).sum().collect_into_vec(&mut found))?;
        side.check(&found, &out)?;
    });
    Ok(())
}

fn segment_scans(case: &Case, mean: u64) -> Outcome {
    let (values, (offsets, segments)) = (values(case), segments(case, mean)?);
    let scan_each =
        |items: &mut [u32]| offsets.windows(2).for_each(|ends| _ = scan(&mut items[ends[0]..ends[1]], 0));
    let mut items = values.clone();
    case.time("std", || scan_each(&mut items));
    case.time("bus", || items.par_iter_mut().for_each(|x| *x = x.wrapping_add(1)));
    let mut rest = &mut items[..];
    let mut parts =
        Vec::from_iter(offsets.windows(2).filter_map(|ends| rest.split_off_mut(..ends[1] - ends[0])));
    case.time("rayon", || parts.par_iter_mut().for_each(|part| _ = scan(part, 0)));
    items.copy_from_slice(&values);
    scan_each(&mut items);
    each_interface!(case, |side| {
        let (mut found, add) = (side.hold(&values)?, closure!(|a: u32, b: u32| a.wrapping_add(b)));
        found.par_mut().segments_mut(&segments).inclusive_scan(add)?;
        side.check(&found, &items)?;
        side.time(|| found.par_mut().segments_mut(&segments).inclusive_scan(add))?;
    });
    Ok(())
}

/// The sums of two tables' counts.
pub fn added(mut all: Vec<u32>, more: Vec<u32>) -> Vec<u32> {
    all.iter_mut().zip(more).for_each(|(all, more)| *all += more);
    all
}

/// Times a histogram by `$bins`, beside peers that give each thread a table, and find an item's bin by `$bin`.
macro_rules! time_histogram {
    ($case:ident, $items:ident, $count:expr, $bins:expr, $bin:expr) => {{
        let tally = |items: &[_]| {
            let mut counts = vec![0u32; $count];
            items.iter().copied().map($bin).for_each(|bin: usize| counts[bin] += 1);
            counts
        };
        let (expected, each) = (tally(&$items), $case.n.div_ceil(rayon::current_num_threads()));
        $case.time("std", || tally(&$items));
        $case.time("rayon", || $items.par_chunks(each).map(tally).reduce_with(added));
        $case.time_bus(size_of_val(&$items[..]), 4 * $count);
        each_interface!($case, |side| {
            let (items, bins) = (side.hold(&$items)?, $bins);
            side.check(&side.time(|| items.par().histogram::<u32>(bins))?, &expected)?;
        });
        Ok(())
    }};
}

fn histogram_of_bytes(case: &Case) -> Outcome {
    let items = case.generate(|index| draw(index, 1, 0) as u8);
    time_histogram!(case, items, 256, bins::by_index(256), usize::from)
}

fn histogram_of_floats(case: &Case) -> Outcome {
    let items = case.generate(|index| draw(index, 1, 1 << 16) as f32 / 64.0);
    time_histogram!(case, items, 128, bins::even(0.0..1024.0, 128)?, |x: f32| (x * 0.125) as usize)
}

fn histogram_of_words(case: &Case, count: usize) -> Outcome {
    let items = words(case);
    time_histogram!(case, items, count, bins::even(0..=u32::MAX, count)?, |x: u32| (x as usize * count) >> 32)
}
