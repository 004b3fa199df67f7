//! Each algorithm but the sorts, on items of each width, with its slices aligned and not.
//!
//! The outputs are checked by `differ`, against Thrust's.

use bytemuck::NoUninit;
use impel::prelude::*;
use impel::{Result, bins};

use crate::harness::{Case, Entry, Outcome, draw};
use crate::item::{Item, at_each_width};
use crate::segments::{offsets, segments};

pub const CASES: &[Entry] = &at_each_width![
    "fill" => fill,
    "transform" => transform,
    "transform in place" => transform_in_place,
    "reduce" => reduce,
    "count_if" => count,
    "max_element" => max,
    "minmax_element" => minmax,
    "mismatch" => mismatch,
    "is_sorted" => is_sorted,
    "inclusive_scan" => scan,
    "exclusive_scan in place" => scan_in_place,
    "adjacent_difference" => adjacent,
    "copy_if" => filter,
    "remove_if" => retain,
    "stable_partition" => partition,
    "unique_copy" => dedup,
    "unique" => dedup_in_place,
    "run_length_encode" => run_lengths,
    "reduce_by_key" => reduce_by_key,
    "scan_by_key" => scan_by_key,
    "segmented reduce" => segmented_reduce,
    "segmented scan" => segmented_scan,
    "merge" => merge,
    "set_union" => union,
    "set_intersection" => intersection,
    "lower_bound" => lower_bounds,
    "gather" => gather,
    "scatter" => scatter,
    "shuffle" => shuffle,
    "reverse" => reverse,
    "replace_if" => replace,
    "view strided" => strided,
    "histogram" => histogram,
];

/// How many items the inputs and the output skip at the start of their vectors.
const SKEWS: [(&str, usize, usize); 2] = [("", 0, 0), (" unaligned", 1, 3)];

type Inputs<'a, T> = [DeviceSlice<'a, T>; 2];
type Run<'f, T> = dyn FnMut(&Case, Inputs<T>, DeviceSliceMut<T>) -> Result<()> + 'f;
type Write<'f, T> = dyn FnMut(Inputs<T>, &mut DeviceSliceMut<T>) -> Result<usize> + 'f;

/// What the inputs hold.
#[derive(Clone, Copy)]
enum Input {
    Random,
    /// Runs of equal items, with a mean length of 8.
    Runs,
    Sorted,
}

impl Input {
    fn generate<T: Item>(self, case: &Case, len: usize, seed: u64) -> Result<DeviceVec<T>> {
        let (mean, scale) = match self {
            Self::Random => return T::drawn(case, len, seed, 0),
            Self::Runs => (8, 1),
            Self::Sorted => (2, if size_of::<T>() == 1 { len as u64 / 256 + 1 } else { 1 }),
        };
        let steps = case.dev.range(0..len as u64).map(op!(|index| u64::from(draw(index, seed, mean) == 0)));
        let bits = steps.inclusive_scan(op!(|a, b| a + b)).map(op!(|bits| bits / scale)).collect()?;
        bits.iter().map(T::of()).collect()
    }

    /// Calls `run` for each skew, with two inputs of the case's size, and an output of twice that.
    fn each_skew<T: Item>(self, case: &Case, run: &mut Run<T>) -> Outcome {
        let n = case.n;
        let inputs = [self.generate(case, n + 1, 1)?, self.generate(case, n + 1, 2)?];
        let mut output = DeviceVec::from_elem(case.dev, T::default(), 2 * n + 3)?;
        for (suffix, from, to) in SKEWS {
            let case = Case { name: &format!("{}{suffix}", case.name), ..*case };
            run(&case, inputs.each_ref().map(|input| input.slice(from..from + n)), output.slice_mut(to..))?;
        }
        Ok(())
    }

    /// Times a call that says how many items of the output it has written.
    fn writing<T: Item>(self, case: &Case, call: &mut Write<T>) -> Outcome {
        self.each_skew(case, &mut |case, inputs, mut output| {
            let mut len = 0;
            case.time(|| call(inputs, &mut output).map(|written| len = written))?;
            case.digest(output.slice(..len))
        })
    }

    /// Times a call that changes a copy of an input, and says how many items it leaves.
    fn in_place<T: Item>(self, case: &Case, call: fn(&mut DeviceSliceMut<T>) -> Result<usize>) -> Outcome {
        self.each_skew(case, &mut |case, [input, _], mut output| {
            let mut items = output.slice_mut(..case.n);
            let len = case.sample(
                &mut items,
                |items| input.iter().write_to(items),
                |items| call(items).and_then(|len| case.dev.sync().map(|()| len)),
            )?;
            case.digest(items.slice(..len))
        })
    }

    fn asking<T: Item, R: NoUninit>(self, case: &Case, call: fn(DeviceSlice<T>) -> Result<R>) -> Outcome {
        self.each_skew(case, &mut |case, [input, _], _| {
            case.time_value(|| call(input)).map(|answer| case.digest_value(answer))
        })
    }
}

fn store<T: Item>(chain: impl ExactChain<Item = T>, output: &mut DeviceSliceMut<T>) -> Result<usize> {
    let len = chain.len();
    chain.write_to(output.slice_mut(..len)).map(|()| len)
}

fn is_odd<T: Item>() -> impl Op<T, bool> {
    let bits = T::bits();
    op!(move |item| bits(item) % 2 == 1)
}

fn fill<T: Item>(case: &Case) -> Outcome {
    Input::Random.in_place::<T>(case, |items| items.fill(T::default()).map(|()| items.len()))
}

fn transform<T: Item>(case: &Case) -> Outcome {
    let plus = T::plus();
    Input::Random
        .writing::<T>(case, &mut |[a, b], to| store(a.iter().zip(b).map(op!(|(a, b)| plus(a, b))), to))
}

fn transform_in_place<T: Item>(case: &Case) -> Outcome {
    Input::Random.in_place::<T>(case, |items| {
        let plus = T::plus();
        items.iter_mut().for_each(op!(|item| *item = plus(*item, *item))).map(|()| items.len())
    })
}

fn reduce<T: Item>(case: &Case) -> Outcome {
    Input::Random.asking::<T, _>(case, |items| items.iter().reduce(T::plus()).map(Option::unwrap_or_default))
}

fn count<T: Item>(case: &Case) -> Outcome {
    Input::Random.asking::<T, _>(case, |items| items.iter().filter(is_odd()).count())
}

fn max<T: Item>(case: &Case) -> Outcome {
    Input::Random.asking::<T, _>(case, |items| items.iter().position_max().map(Option::unwrap_or_default))
}

fn minmax<T: Item>(case: &Case) -> Outcome {
    Input::Random
        .asking::<T, [usize; 2]>(case, |items| Ok(items.iter().position_minmax()?.unwrap_or_default().into()))
}

fn mismatch<T: Item>(case: &Case) -> Outcome {
    Input::Random.each_skew::<T>(case, &mut |case, [input, _], mut copy| {
        let len = store(input.iter(), &mut copy)?;
        let found = case.time_value(|| input.iter().mismatch(copy.slice(..len)))?;
        case.digest_value(found.unwrap_or(len));
        Ok(())
    })
}

fn is_sorted<T: Item>(case: &Case) -> Outcome {
    Input::Sorted.asking::<T, _>(case, |items| items.iter().is_sorted())
}

fn scan<T: Item>(case: &Case) -> Outcome {
    Input::Random.writing::<T>(case, &mut |[a, _], to| store(a.iter().inclusive_scan(T::plus()), to))
}

fn scan_in_place<T: Item>(case: &Case) -> Outcome {
    Input::Random.in_place::<T>(case, |items| {
        items.exclusive_scan_in_place(T::default(), T::plus()).map(|()| items.len())
    })
}

fn adjacent<T: Item>(case: &Case) -> Outcome {
    Input::Random.writing::<T>(case, &mut |[a, _], to| store(a.iter().adjacent_difference(T::plus()), to))
}

fn filter<T: Item>(case: &Case) -> Outcome {
    Input::Random.writing::<T>(case, &mut |[a, _], to| a.iter().filter(is_odd()).compact_to(to))
}

fn retain<T: Item>(case: &Case) -> Outcome {
    Input::Random.in_place::<T>(case, |items| items.retain(is_odd()))
}

fn partition<T: Item>(case: &Case) -> Outcome {
    Input::Random.in_place::<T>(case, |items| items.partition_in_place(is_odd()).map(|_| items.len()))
}

fn dedup<T: Item>(case: &Case) -> Outcome {
    Input::Runs.writing::<T>(case, &mut |[a, _], to| a.iter().dedup().compact_to(to))
}

fn dedup_in_place<T: Item>(case: &Case) -> Outcome {
    Input::Runs.in_place::<T>(case, |items| items.dedup())
}

/// A `u32` beside each item.
fn words(case: &Case) -> Result<DeviceVec<u32>> {
    Input::Runs.generate(case, case.n, 3)
}

fn run_lengths<T: Item>(case: &Case) -> Outcome {
    let mut lengths = words(case)?;
    Input::Runs.writing::<T>(case, &mut |[a, _], to| {
        a.iter().runs().lengths().compact_to((to.slice_mut(..case.n), &mut lengths))
    })
}

fn reduce_by_key<T: Item>(case: &Case) -> Outcome {
    let (keys, mut firsts) = (words(case)?, words(case)?);
    Input::Random.writing::<T>(case, &mut |[a, _], to| {
        keys.iter().runs().reduce(a, T::plus()).compact_to((&mut firsts, to.slice_mut(..case.n)))
    })
}

fn scan_by_key<T: Item>(case: &Case) -> Outcome {
    let keys = words(case)?;
    Input::Random
        .writing::<T>(case, &mut |[a, _], to| store(keys.iter().runs().inclusive_scan(a, T::plus()), to))
}

const SEGMENT_MEAN: u64 = 300;

fn segmented_reduce<T: Item>(case: &Case) -> Outcome {
    let segments = segments(case, &offsets(case.n, SEGMENT_MEAN))?;
    Input::Random.writing::<T>(case, &mut |[a, _], to| {
        store(a.iter().segments(&segments).reduce_or(T::default(), T::plus()), to)
    })
}

fn segmented_scan<T: Item>(case: &Case) -> Outcome {
    let segments = segments(case, &offsets(case.n, SEGMENT_MEAN))?;
    Input::Random.writing::<T>(case, &mut |[a, _], to| {
        store(a.iter().segments(&segments).inclusive_scan(T::plus()), to)
    })
}

fn merge<T: Item>(case: &Case) -> Outcome {
    Input::Sorted.writing::<T>(case, &mut |[a, b], to| {
        a.iter().assume_sorted().merge(b).write_to(to.slice_mut(..2 * case.n)).map(|()| 2 * case.n)
    })
}

fn union<T: Item>(case: &Case) -> Outcome {
    Input::Sorted.writing::<T>(case, &mut |[a, b], to| a.iter().assume_sorted().union(b).compact_to(to))
}

fn intersection<T: Item>(case: &Case) -> Outcome {
    Input::Sorted
        .writing::<T>(case, &mut |[a, b], to| a.iter().assume_sorted().intersection(b).compact_to(to))
}

/// A permutation with no two neighbours close, since the factor is a prime.
fn far_indices(case: &Case) -> Result<DeviceVec<u32>> {
    let n = case.n as u64;
    case.dev.range(0..n).map(op!(|index| (index * 2_654_435_761 % n) as u32)).collect()
}

fn lower_bounds<T: Item>(case: &Case) -> Outcome {
    let (indices, mut found) = (far_indices(case)?, words(case)?);
    Input::Sorted.each_skew::<T>(case, &mut |case, [table, others], mut needles| {
        let len = store(others.iter().gather(&indices), &mut needles)?;
        case.time(|| table.iter().assume_sorted().lower_bounds(needles.slice(..len)).write_to(&mut found))?;
        case.digest(found.as_slice())
    })
}

fn gather<T: Item>(case: &Case) -> Outcome {
    let indices = far_indices(case)?;
    Input::Random.writing::<T>(case, &mut |[a, _], to| store(a.iter().gather(&indices), to))
}

fn scatter<T: Item>(case: &Case) -> Outcome {
    let indices = far_indices(case)?;
    Input::Random.writing::<T>(case, &mut |[a, _], to| {
        indices.iter().zip(a).scatter(to.slice_mut(..case.n)).map(|()| case.n)
    })
}

/// The two libraries' orders differ, so it is the sums that are compared.
fn shuffle<T: Item>(case: &Case) -> Outcome {
    Input::Random.each_skew::<T>(case, &mut |case, [input, _], mut output| {
        let len = store(input.iter(), &mut output)?;
        case.time(|| output.slice_mut(..len).shuffle(1))?;
        case.digest_value(output.slice(..len).iter().reduce(T::plus())?.unwrap_or_default());
        Ok(())
    })
}

fn reverse<T: Item>(case: &Case) -> Outcome {
    Input::Random.in_place::<T>(case, |items| items.reverse().map(|()| items.len()))
}

fn replace<T: Item>(case: &Case) -> Outcome {
    Input::Random.in_place::<T>(case, |items| items.replace_if(is_odd(), T::default()).map(|()| items.len()))
}

fn strided<T: Item>(case: &Case) -> Outcome {
    Input::Random.writing::<T>(case, &mut |[a, _], to| store(a.iter().step_by(3), to))
}

/// Counts the items by their lowest byte.
fn histogram<T: Item>(case: &Case) -> Outcome {
    let bins = bins::even(0..=u8::MAX, 256)?;
    Input::Random.each_skew::<T>(case, &mut |case, [input, _], _| {
        let counts = case
            .time_new(|| input.iter().map(T::bits()).map(op!(|bits| bits as u8)).histogram::<u32>(&bins))?;
        case.digest(counts.as_slice())
    })
}
