//! Views, each stored in a slice or written through.

use impel::prelude::*;
use impel::random::Permutation;

use super::race_in_parts;
use crate::corners::{Item, Skewed};
use crate::harness::{Case, Outcome, check};
use crate::permute::fisher_yates;

pub fn rev<T: Item>(case: &Case) -> Outcome {
    let from = Skewed::<T>::drawn(case, 1);
    race_in_parts(case, &from, &mut |out| from.par().rev().write_to(out), &|first, out| {
        out.iter_mut().zip(from[..case.n - first].iter().rev()).for_each(|(out, item)| *out = *item);
    })
}

pub fn step_by<T: Item>(case: &Case) -> Outcome {
    let (from, step) = (Skewed::<T>::drawn(case, 1), std::hint::black_box(3));
    race_in_parts(
        case,
        &from[..case.n.div_ceil(step)],
        &mut |out| from.par().step_by(step).write_to(out),
        &|first, out| {
            out.iter_mut()
                .zip(from[first * step..].iter().step_by(step))
                .for_each(|(out, item)| *out = *item);
        },
    )
}

pub fn chain<T: Item>(case: &Case) -> Outcome {
    let from = Skewed::<T>::drawn(case, 1);
    let (b, a) = from.split_at(case.n / 3);
    race_in_parts(case, &from, &mut |out| a.par().chain(b).write_to(out), &|first, out| {
        let (front, back) = out.split_at_mut(a.len().saturating_sub(first).min(out.len()));
        front.copy_from_slice(&a[first.min(a.len())..][..front.len()]);
        back.copy_from_slice(&b[first.saturating_sub(a.len())..][..back.len()]);
    })
}

pub fn tiled<T: Item>(case: &Case) -> Outcome {
    let (from, period) = (Skewed::<T>::drawn(case, 1), case.n.isqrt());
    race_in_parts(
        case,
        &from[..period * period],
        &mut |out| from[..period].par().tiled(period).write_to(out),
        &|first, out| {
            let (front, rest) = out.split_at_mut((period - first % period).min(out.len()));
            front.copy_from_slice(&from[first % period..][..front.len()]);
            rest.chunks_mut(period).for_each(|tile| tile.copy_from_slice(&from[..tile.len()]));
        },
    )
}

pub fn repeat_each<T: Item>(case: &Case) -> Outcome {
    let (from, times) = (Skewed::<T>::drawn(case, 1), std::hint::black_box(5));
    let few = &from[..case.n / times];
    race_in_parts(
        case,
        &from[..few.len() * times],
        &mut |out| few.par().repeat_each(times).write_to(out),
        &|first, out| {
            let (front, rest) = out.split_at_mut((times - first % times).min(out.len()));
            front.fill(few[first / times]);
            rest.chunks_mut(times).zip(&few[first / times + 1..]).for_each(|(run, &item)| run.fill(item));
        },
    )
}

/// Serial code shuffles a copy, which gives another order.
pub fn shuffled<T: Item>(case: &Case) -> Outcome {
    let (from, mut out, order) =
        (Skewed::<T>::drawn(case, 1), Skewed::<T>::drawn(case, 2), Permutation::new(case.n, 1));
    if case.time("impel-par", || from.par().shuffled(1).write_to(&mut *out)).transpose()?.is_some() {
        check(&out, &case.generate(|index| from[order.get(index as usize)]))?;
    }
    let mut serial = || {
        out.copy_from_slice(&from);
        fisher_yates(&mut out);
    };
    case.time("std", &mut serial);
    case.time("serial", &mut serial);
    Ok(())
}

pub fn assign<T: Item>(case: &Case) -> Outcome {
    let (from, step) = (Skewed::<T>::drawn(case, 1), std::hint::black_box(3));
    let values = &from[..case.n.div_ceil(step)];
    race_in_parts(case, &from, &mut |out| out.par_mut().step_by(step).assign(values), &|first, out| {
        let places = out.iter_mut().skip(first.next_multiple_of(step) - first).step_by(step);
        places.zip(&values[first.div_ceil(step)..]).for_each(|(place, value)| *place = *value);
    })
}
