//! A copy.

use impel::prelude::*;
use rayon::prelude::*;

use super::{Item, Skewed};
use crate::harness::{Case, Entry, Outcome, check};

pub const CASES: &[Entry] = at_each_width![copy];

fn copy<T: Item>(case: &Case) -> Outcome {
    let (from, mut to) = (Skewed::<T>::drawn(case, 1), Skewed::<T>::drawn(case, 2));
    case.time("impel-par", || from.par().write_to(&mut *to)).transpose()?;
    check(&to, &from)?;
    case.time("std", || to.copy_from_slice(&from));
    case.time("rayon", || to.par_iter_mut().zip(&*from).for_each(|(to, from)| *to = *from));
    Ok(())
}
