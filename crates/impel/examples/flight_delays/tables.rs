//! A group-by and a join, for columns of any type.

use impel::prelude::*;
use impel::{Integer, Result};

/// The quantiles that a summary has.
pub const PERCENTS: [usize; 4] = [0, 50, 90, 100];

/// What a group's values that are not null come to.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
pub struct Summary<T> {
    pub count: usize,
    pub sum: i64,
    /// Where one falls between two values, it is the lower. An empty group has zeros.
    pub quantiles: [T; PERCENTS.len()],
}

/// A summary for each of so many `groups`, given the group of each value, and whether it is not null.
pub fn group_by<G: Integer, T: Integer>(
    group_of: &DeviceVec<G>,
    (values, are_known): (&DeviceVec<T>, &DeviceVec<bool>),
    groups: usize,
) -> Result<DeviceVec<Summary<T>>> {
    let rows = group_of.iter().zip(values).zip(are_known);
    let rows = rows.filter_map(op!(|(row, is_known)| is_known.then_some(row))).sorted()?;
    let groups = Segments::from_sorted_ids(rows.iter().map(op!(|(group, _)| group)), groups)?;
    let sums = rows.iter().map(op!(|(_, value)| i64::cast_from(value))).segments(&groups).sum();
    let summaries = sums.enumerate().map(op!(|(group, sum)| {
        let own = &rows[groups.range(group)];
        let quantile =
            |percent: usize| own.len().checked_sub(1).map_or(T::ZERO, |last| own[last * percent / 100].1);
        Summary { count: own.len(), sum, quantiles: PERCENTS.map(quantile) }
    }));
    summaries.collect()
}

/// Every pair of a row of `left` and a row of `right` that have equal keys, in the order of `left`. Neither may
/// have 2^32 rows.
pub fn inner_join<K: Key>(
    left: &DeviceVec<K>,
    right: &DeviceVec<K>,
) -> Result<(DeviceVec<u32>, DeviceVec<u32>)> {
    let order = right.argsort::<u32>()?;
    let sorted = right.iter().gather(&order).collect()?;
    let matches: DeviceVec<(u32, u32)> = sorted.iter().assume_sorted().equal_ranges(left).collect()?;
    let rows = left.device().range(0..left.len() as u32);
    let pairs = rows.zip(&matches).expand(op!(|(_, (start, end))| end - start));
    pairs.map(op!(|((row, (start, _)), rank)| (row, order[start as usize + rank]))).unzip()
}
