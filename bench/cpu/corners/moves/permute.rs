//! Gathers, scatters, and what rearranges a slice in place.

use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use impel::prelude::*;
use impel::random::Permutation;
use rayon::prelude::*;

use super::{Change, race, race_in_parts, race_to_map};
use crate::corners::{Item, Skewed};
use crate::harness::{Case, Outcome, check, draw};
use crate::permute::fisher_yates;
use crate::sorted::job_len;

fn indices(case: &Case, len: usize) -> Skewed<u32> {
    Skewed::of(&case.generate(|index| draw(index, 2, len as u64) as u32))
}

pub fn gather<T: Item>(case: &Case) -> Outcome {
    let (table, indices) = (&*Skewed::<T>::drawn(case, 1), indices(case, case.n));
    race_to_map(case, &indices, &mut |out| table.par().gather(&*indices).write_to(out), |index| {
        table[index as usize]
    })
}

/// No index repeats. Where one might, rayon has no way to store a whole item that is wider than an atomic.
fn scatter_by<T: Item>(case: &Case, is_unique: bool) -> Outcome {
    let order = Permutation::new(case.n, 2);
    let (values, indices) =
        (Skewed::<T>::drawn(case, 1), Skewed::of(&case.generate(|index| order.get(index as usize) as u32)));
    let ours = &mut |out: &mut [T]| match indices.par().zip(&*values) {
        // SAFETY: the indices are a permutation.
        pairs if is_unique => unsafe { pairs.scatter_unique(out) },
        pairs => pairs.scatter(out),
    };
    let serial = &mut |out: &mut [T]| {
        indices.iter().zip(&*values).for_each(|(&index, &value)| out[index as usize] = value)
    };
    let rayon: Change<T> = &mut |out| {
        let (len, start, each) = (out.len(), AtomicPtr::new(out.as_mut_ptr()), job_len(out.len()));
        indices.par_chunks(each).zip(values.par_chunks(each)).for_each(|(indices, values)| {
            let start = start.load(Relaxed);
            for (&index, &value) in indices.iter().zip(values) {
                assert!((index as usize) < len);
                // SAFETY: as above.
                unsafe { start.add(index as usize).write(value) };
            }
        });
    };
    race(case, &values, ours, serial, (is_unique || size_of::<T>() <= 8).then_some(rayon))
}

pub fn scatter<T: Item>(case: &Case) -> Outcome {
    scatter_by::<T>(case, false)
}

pub fn scatter_unique<T: Item>(case: &Case) -> Outcome {
    scatter_by::<T>(case, true)
}

/// Each of rayon's threads has a table of its own.
fn scatter_reduce_into<T: Item>(case: &Case, len: usize) -> Outcome {
    let (values, indices) = (Skewed::<T>::drawn(case, 1), indices(case, len));
    let add = |indices: &[u32], values: &[T], out: &mut [T]| {
        indices
            .iter()
            .zip(values)
            .for_each(|(&index, &value)| out[index as usize] = out[index as usize].plus(value));
    };
    let rayon = &mut |out: &mut [T]| {
        let each = case.n.div_ceil(rayon::current_num_threads());
        let tables = indices.par_chunks(each).zip(values.par_chunks(each)).map(|(indices, values)| {
            let mut table = vec![T::default(); len];
            add(indices, values, &mut table);
            table
        });
        let tables: Vec<_> = tables.collect();
        out.par_chunks_mut(job_len(len)).enumerate().for_each(|(job, out)| {
            for table in &tables {
                out.iter_mut()
                    .zip(&table[job * job_len(len)..])
                    .for_each(|(out, &more)| *out = out.plus(more));
            }
        });
    };
    let ours = &mut |out: &mut [T]| indices.par().zip(&*values).scatter_reduce(out, T::plus);
    race(case, &values[..len], ours, &mut |out| add(&indices, &values, out), Some(rayon))
}

pub fn scatter_reduce<T: Item>(case: &Case) -> Outcome {
    scatter_reduce_into::<T>(case, case.n.div_ceil(4))
}

pub fn scatter_reduce_few<T: Item>(case: &Case) -> Outcome {
    scatter_reduce_into::<T>(case, case.n.min(100))
}

/// Rayon has no shuffle.
pub fn shuffle<T: Item>(case: &Case) -> Outcome {
    let mut items = Skewed::<T>::drawn(case, 1);
    let expected = items.par().sorted()?;
    case.time("impel-par", || items.par_mut().shuffle(1)).transpose()?;
    check(&items.par().sorted()?, &expected)?;
    case.time("std", || fisher_yates(&mut items));
    case.time("serial", || fisher_yates(&mut items));
    Ok(())
}

fn reverse_with_rayon<T: Send>(items: &mut [T]) {
    let (half, each) = (items.len() / 2, job_len(items.len()));
    let (front, back) = items.split_at_mut(items.len() - half);
    front[..half].par_chunks_mut(each).zip(back.par_rchunks_mut(each)).for_each(|(front, back)| {
        front.iter_mut().zip(back.iter_mut().rev()).for_each(|(a, b)| std::mem::swap(a, b));
    });
}

pub fn reverse<T: Item>(case: &Case) -> Outcome {
    race(
        case,
        &Skewed::<T>::drawn(case, 1),
        &mut |v| v.par_mut().reverse(),
        &mut |v| v.reverse(),
        Some(&mut reverse_with_rayon),
    )
}

fn rotate_by<T: Item>(case: &Case, count: usize) -> Outcome {
    let rayon = &mut |v: &mut [T]| {
        [0..count, count..case.n, 0..case.n].into_iter().for_each(|part| reverse_with_rayon(&mut v[part]))
    };
    race(
        case,
        &Skewed::<T>::drawn(case, 1),
        &mut |v| v.par_mut().rotate_left(count),
        &mut |v| v.rotate_left(count),
        Some(rayon),
    )
}

pub fn rotate<T: Item>(case: &Case) -> Outcome {
    rotate_by::<T>(case, case.n * 5 / 8)
}

pub fn rotate_by_few<T: Item>(case: &Case) -> Outcome {
    rotate_by::<T>(case, case.n.min(3))
}

pub fn swap<T: Item>(case: &Case) -> Outcome {
    let ([mut a, mut b, mut c], each) = ([(); 3].map(|()| Skewed::<T>::drawn(case, 2)), job_len(case.n));
    let rayon = &mut |v: &mut [T]| {
        v.par_chunks_mut(each).zip(c.par_chunks_mut(each)).for_each(|(v, c)| v.swap_with_slice(c))
    };
    race(
        case,
        &Skewed::drawn(case, 1),
        &mut |v| v.par_mut().swap_with_slice(&mut a),
        &mut |v| v.swap_with_slice(&mut b),
        Some(rayon),
    )
}

/// Once they have been replaced, nothing matches.
pub fn replace<T: Item>(case: &Case) -> Outcome {
    let items = Skewed::<T>::drawn(case, 1);
    let (old, new) = (items[0], T::of(7));
    race_in_parts(case, &items, &mut |v| v.par_mut().replace(old, new), &|_, v| {
        v.iter_mut().filter(|item| **item == old).for_each(|item| *item = new);
    })
}

/// Half the items match, each time.
pub fn replace_if<T: Item>(case: &Case) -> Outcome {
    let (is_odd, new) = (|item: T| item.bits() % 2 == 1, T::of(7));
    race_in_parts(case, &Skewed::drawn(case, 1), &mut |v| v.par_mut().replace_if(is_odd, new), &|_, v| {
        v.iter_mut().for_each(|item| *item = std::hint::select_unpredictable(is_odd(*item), new, *item));
    })
}
