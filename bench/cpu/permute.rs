//! Gathers, scatters and shuffles, at random indices.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use impel::prelude::*;
use rayon::prelude::*;

use crate::harness::{Case, Entry, Outcome, draw};
use crate::interfaces::{LikeSlice, each_interface};
use crate::streams::words;

pub const CASES: &[Entry] = &[
    ("gather_u32", gather),
    ("scatter_u32", |case| scatter(case, draw_indices(case, case.n))),
    ("scatter_reversed_u32", |case| scatter(case, (0..case.n as u32).rev().collect())),
    ("scatter_add_u32", scatter_add),
    ("shuffle_u32", shuffle),
];

fn draw_indices(case: &Case, len: usize) -> Vec<u32> {
    case.generate(|index| draw(index, 2, len as u64) as u32)
}

fn atomics(len: usize) -> Vec<AtomicU32> {
    (0..len).into_par_iter().map(|_| AtomicU32::new(0)).collect()
}

fn gather(case: &Case) -> Outcome {
    let (table, indices) = (words(case), draw_indices(case, case.n));
    let mut out = case.generate(|position| table[indices[position as usize] as usize]);
    case.time("std", || out.iter_mut().zip(&indices).for_each(|(out, &index)| *out = table[index as usize]));
    case.time("rayon", || indices.par_iter().map(|&index| table[index as usize]).collect_into_vec(&mut out));
    each_interface!(case, |side| {
        let (table, indices, mut found) = (side.hold(&table)?, side.hold(&indices)?, side.hold(&table)?);
        side.time(|| table.par().gather(&indices).write_to(&mut found))?;
        side.check(&found, &out)?;
    });
    Ok(())
}

fn scatter(case: &Case, indices: Vec<u32>) -> Outcome {
    // Where an index repeats, so does its value.
    let values = case.generate(|position| !indices[position as usize]);
    let serial = |out: &mut [u32]| {
        indices.iter().zip(&values).for_each(|(&index, &value)| out[index as usize] = value)
    };
    let (mut out, shared) = (vec![0; case.n], atomics(case.n));
    case.time("std", || serial(&mut out));
    case.time("rayon", || {
        indices
            .par_iter()
            .zip(&values)
            .for_each(|(&index, &value)| shared[index as usize].store(value, Relaxed));
    });
    serial(&mut out);
    each_interface!(case, |side| {
        let (indices, values, mut found) =
            (side.hold(&indices)?, side.hold(&values)?, side.hold(&vec![0; case.n])?);
        side.time(|| indices.par().zip(&values).scatter(&mut found))?;
        side.check(&found, &out)?;
    });
    Ok(())
}

fn scatter_add(case: &Case) -> Outcome {
    let len = case.n.div_ceil(4);
    let (values, indices) = (words(case), draw_indices(case, len));
    let serial = |out: &mut [u32]| {
        for (&index, &value) in indices.iter().zip(&values) {
            out[index as usize] = out[index as usize].wrapping_add(value);
        }
    };
    let (mut out, shared) = (vec![0; len], atomics(len));
    case.time("std", || serial(&mut out));
    case.time("rayon", || {
        indices
            .par_iter()
            .zip(&values)
            .for_each(|(&index, &value)| _ = shared[index as usize].fetch_add(value, Relaxed));
    });
    out.fill(0);
    serial(&mut out);
    each_interface!(case, |side| {
        let (indices, values, mut found) =
            (side.hold(&indices)?, side.hold(&values)?, side.hold(&vec![0; len])?);
        let add = closure!(|a: u32, b: u32| a.wrapping_add(b));
        indices.par().zip(&values).scatter_reduce(&mut found, add)?;
        side.check(&found, &out)?;
        side.time(|| indices.par().zip(&values).scatter_reduce(&mut found, add))?;
    });
    Ok(())
}

pub fn fisher_yates<T>(items: &mut [T]) {
    for last in (1..items.len()).rev() {
        items.swap(last, ((u128::from(draw(last as u64, 1, 0)) * (last as u128 + 1)) >> 64) as usize);
    }
}

fn shuffle(case: &Case) -> Outcome {
    let (numbers, mut items) = (case.generate(|index| index as u32), words(case));
    // Rayon has no shuffle.
    case.time("std", || fisher_yates(&mut items));
    case.time("serial", || fisher_yates(&mut items));
    each_interface!(case, |side| {
        let mut found = side.hold(&numbers)?;
        side.time(|| found.par_mut().shuffle(1))?;
        side.check(&found.par().sorted()?, &numbers)?;
    });
    Ok(())
}
