//! Maps, reductions, scans and filters.

use impel::prelude::*;
use rayon::prelude::*;

use crate::harness::{Case, Entry, Outcome, check, draw};
use crate::interfaces::{LikeSlice, each_interface};

pub const CASES: &[Entry] = &[
    ("map_in_place_u32", map_in_place),
    ("saxpy_f32", saxpy),
    ("polynomial_f32", polynomial),
    ("sum_u32", sum_u32),
    ("sum_f32", sum_f32),
    ("reduce_xor_u32", reduce_xor),
    ("max_f32", max),
    ("position_u32", position),
    ("scan_in_place_u32", scan_in_place),
    ("exclusive_scan_u64", exclusive_scan),
    ("filter_half_u32", |case| filter(case, 50)),
    ("filter_few_u32", |case| filter(case, 1)),
    ("filter_max_u32", filter_max),
    ("retain_half_u32", retain),
    ("partition_u32", partition),
];

/// The items of a job, in the cases where rayon needs to be told.
pub const BLOCK: usize = 1 << 16;

pub fn words(case: &Case) -> Vec<u32> {
    case.generate(|index| draw(index, 1, 0) as u32)
}

fn floats(case: &Case, seed: u64) -> Vec<f32> {
    case.generate(|index| draw(index, seed, 100) as f32)
}

fn map_in_place(case: &Case) -> Outcome {
    let (words, step) = (words(case), |x: &mut u32| *x = x.wrapping_mul(3) ^ 1);
    let mut items = words.clone();
    case.time("std", || items.iter_mut().for_each(step));
    case.time("rayon", || items.par_iter_mut().for_each(step));
    let expected = case.generate(|index| words[index as usize].wrapping_mul(3) ^ 1);
    each_interface!(case, |side| {
        let mut items = side.hold(&words)?;
        items.par_mut().for_each(closure!(|x| *x = x.wrapping_mul(3) ^ 1))?;
        side.check(&items, &expected)?;
        side.time(|| items.par_mut().for_each(closure!(|x| *x = x.wrapping_mul(3) ^ 1)))?;
    });
    Ok(())
}

fn saxpy(case: &Case) -> Outcome {
    let (x, y) = (floats(case, 2), floats(case, 3));
    let mut out = case.generate(|index| 2.5 * x[index as usize] + y[index as usize]);
    case.time("std", || out.iter_mut().zip(&x).zip(&y).for_each(|((out, x), y)| *out = 2.5 * x + y));
    case.time("rayon", || x.par_iter().zip(&y).map(|(x, y)| 2.5 * x + y).collect_into_vec(&mut out));
    each_interface!(case, |side| {
        let (x, y, mut found) = (side.hold(&x)?, side.hold(&y)?, side.hold(&y)?);
        side.time(|| x.par().zip(&y).map(closure!(|(x, y)| 2.5 * x + y)).write_to(&mut found))?;
        side.check(&found, &out)?;
    });
    Ok(())
}

/// Its time goes to arithmetic, and not to memory.
#[expect(clippy::redundant_closure, reason = "`op!` takes a closure")]
fn polynomial(case: &Case) -> Outcome {
    #[device]
    #[inline]
    fn of(x: f32) -> f32 {
        let mut total = 1.0;
        for term in 1..25 {
            total = total * x + 1.0 / term as f32;
        }
        total
    }

    let items = case.generate(|index| draw(index, 1, 100) as f32 / 100.0);
    let mut out = case.generate(|index| of(items[index as usize]));
    case.time("std", || out.iter_mut().zip(&items).for_each(|(out, &x)| *out = of(x)));
    case.time("rayon", || items.par_iter().map(|&x| of(x)).collect_into_vec(&mut out));
    each_interface!(case, |side| {
        let (items, mut found) = (side.hold(&items)?, side.hold(&items)?);
        side.time(|| items.par().map(closure!(|x| of(x))).write_to(&mut found))?;
        side.check(&found, &out)?;
    });
    Ok(())
}

/// Times a call that makes one value of the items, beside the same by `std` and by rayon.
macro_rules! time_total {
    ($case:ident, $items:ident, $serial:expr, $rayon:expr, $ours:expr) => {{
        let expected = $serial;
        $case.time("std", || $serial);
        $case.time("rayon", || $rayon);
        $case.time_bus(size_of_val(&$items[..]), 0);
        each_interface!($case, |side| {
            let $items = side.hold(&$items)?;
            check(&[side.time(|| $ours)?], &[expected])?;
        });
        Ok(())
    }};
}

fn sum_u32(case: &Case) -> Outcome {
    let items = case.generate(|index| draw(index, 1, 16) as u32);
    time_total!(case, items, items.iter().sum::<u32>(), items.par_iter().sum::<u32>(), items.par().sum())
}

fn sum_f32(case: &Case) -> Outcome {
    // Every grouping of these is exact.
    let items = case.generate(|index| draw(index, 1, 3) as f32 - 1.0);
    time_total!(case, items, items.iter().sum::<f32>(), items.par_iter().sum::<f32>(), items.par().sum())
}

fn reduce_xor(case: &Case) -> Outcome {
    let items = words(case);
    time_total!(
        case,
        items,
        items.iter().fold(0, |a, b| a ^ b),
        items.par_iter().copied().reduce(|| 0, |a, b| a ^ b),
        items.par().fold(0, closure!(|a, b| a ^ b))
    )
}

fn max(case: &Case) -> Outcome {
    let items = floats(case, 2);
    time_total!(
        case,
        items,
        items.iter().copied().reduce(f32::max),
        Some(items.par_iter().copied().reduce(|| f32::MIN, f32::max)),
        items.par().max()
    )
}

fn filter_max(case: &Case) -> Outcome {
    let items = words(case);
    time_total!(
        case,
        items,
        items.iter().copied().filter(|x| x % 2 == 0).max(),
        items.par_iter().copied().filter(|x| x % 2 == 0).max(),
        items.par().filter(closure!(|x| x % 2 == 0)).max()
    )
}

fn position(case: &Case) -> Outcome {
    let items = case.generate(|index| index as u32);
    let last = case.n as u32 - 1;
    time_total!(
        case,
        items,
        items.iter().position(|&x| x == last),
        items.par_iter().position_first(|&x| x == last),
        items.par().position(closure!(|x| x == last))
    )
}

/// Scans in place, and gives the total.
#[inline]
pub fn scan(items: &mut [u32], before: u32) -> u32 {
    items.iter_mut().fold(before, |total, item| {
        *item = total.wrapping_add(*item);
        *item
    })
}

fn scan_in_place(case: &Case) -> Outcome {
    let words = words(case);
    let mut items = words.clone();
    case.time("std", || scan(&mut items, 0));
    case.time("bus", || items.par_iter_mut().for_each(|x| *x = x.wrapping_add(1)));
    case.time("rayon", || {
        let total = |block: &[u32]| block.iter().fold(0u32, |a, &b| a.wrapping_add(b));
        let mut starts = vec![0];
        starts.par_extend(items.par_chunks(BLOCK).map(total));
        scan(&mut starts, 0);
        items.par_chunks_mut(BLOCK).zip(starts).for_each(|(block, start)| _ = scan(block, start));
    });
    items.copy_from_slice(&words);
    scan(&mut items, 0);
    each_interface!(case, |side| {
        let (mut found, add) = (side.hold(&words)?, closure!(|a: u32, b: u32| a.wrapping_add(b)));
        found.par_mut().inclusive_scan_in_place(add)?;
        side.check(&found, &items)?;
        side.time(|| found.par_mut().inclusive_scan_in_place(add))?;
    });
    Ok(())
}

fn exclusive_scan(case: &Case) -> Outcome {
    let scan = |items: &[u64], out: &mut [u64], before: u64| {
        items.iter().zip(out).fold(before, |total, (item, out)| {
            *out = total;
            total + item
        })
    };
    let (items, mut out) = (case.generate(|index| draw(index, 1, 100)), vec![0; case.n]);
    scan(&items, &mut out, 0);
    case.time("std", || scan(&items, &mut out, 0));
    case.time("bus", || items.par_iter().map(|x| x + 1).collect_into_vec(&mut out));
    case.time("rayon", || {
        let totals: Vec<u64> = items.par_chunks(BLOCK).map(|block| block.iter().sum()).collect();
        let mut starts = totals.clone();
        scan(&totals, &mut starts, 0);
        let blocks = items.par_chunks(BLOCK).zip(out.par_chunks_mut(BLOCK));
        blocks.zip(starts).for_each(|((items, out), start)| _ = scan(items, out, start));
    });
    scan(&items, &mut out, 0);
    each_interface!(case, |side| {
        let (items, mut found) = (side.hold(&items)?, side.hold(&items)?);
        side.time(|| items.par().exclusive_scan(0, closure!(|a, b| a + b)).write_to(&mut found))?;
        side.check(&found, &out)?;
    });
    Ok(())
}

/// Empties a vector, and keeps its memory.
pub fn cleared<T>(vec: &mut Vec<T>) -> &mut Vec<T> {
    vec.clear();
    vec
}

fn filter(case: &Case, percent: u32) -> Outcome {
    let (items, limit) = (words(case), u32::MAX / 100 * percent);
    let mut out: Vec<u32> = items.par_iter().copied().filter(|&x| x < limit).collect();
    case.time("std", || cleared(&mut out).extend(items.iter().filter(|&&x| x < limit)));
    case.time("rayon", || cleared(&mut out).par_extend(items.par_iter().filter(|&&x| x < limit)));
    case.time_bus(4 * case.n, 4 * out.len());
    each_interface!(case, |side| {
        let (items, mut found) = (side.hold(&items)?, side.hold(&[])?);
        side.time(|| items.par().filter(closure!(|x| x < limit)).collect_into_vec(&mut found))?;
        side.check(&found, &out)?;
    });
    Ok(())
}

fn retain(case: &Case) -> Outcome {
    let words = words(case);
    let (mut items, mut out) = (words.clone(), words.par_iter().copied().filter(|x| x % 2 == 0).collect());
    case.time_in_place(
        "std",
        &mut items,
        |items| items.clone_from(&words),
        |items| items.retain(|x| x % 2 == 0),
    );
    case.time("rayon", || cleared(&mut out).par_extend(words.par_iter().filter(|&x| x % 2 == 0)));
    each_interface!(case, |side| {
        let (words, mut items) = (side.hold(&words)?, side.hold(&words)?);
        let len = side.time_in_place(
            &mut items,
            |items| words.par().write_to(items),
            |items| items.par_mut().retain(closure!(|x| x % 2 == 0)),
        )?;
        items.truncate(len);
        side.check(&items, &out)?;
    });
    Ok(())
}

fn partition(case: &Case) -> Outcome {
    let items = words(case);
    let mut sides: (Vec<u32>, Vec<u32>) = items.par_iter().partition(|&x| x % 2 == 0);
    case.time("std", || {
        let (even, odd) = (cleared(&mut sides.0), cleared(&mut sides.1));
        items.iter().for_each(|&x| if x % 2 == 0 { even.push(x) } else { odd.push(x) });
    });
    case.time("rayon", || {
        use rayon::iter::Either::{Left, Right};
        sides.0.clear();
        sides.1.clear();
        sides.par_extend(items.par_iter().map(|&x| if x % 2 == 0 { Left(x) } else { Right(x) }));
    });
    case.time_bus(4 * case.n, 4 * case.n);
    each_interface!(case, |side| {
        let room = |len: usize| side.hold(&items[..len]);
        let (items, mut even, mut odd) = (side.hold(&items)?, room(sides.0.len())?, room(sides.1.len())?);
        side.time(|| items.par().partition_to(&mut even, &mut odd, closure!(|x| x % 2 == 0)))?;
        side.check(&even, &sides.0)?;
        side.check(&odd, &sides.1)?;
    });
    Ok(())
}
