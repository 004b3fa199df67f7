//! Checks a sort, and hands it to its back end.

use std::cmp::Ordering;
use std::convert::identity;

use super::key_words::Words;
use super::on_cpu::Host;
use super::on_gpu::{self, Table};
use super::rows::{RawColumn, Rows};
use crate::device::Gpu;
use crate::iter::{Column, Data, Mode, gpu_of};
use crate::key::KeyType;
use crate::memory::Lease;
use crate::operator::Description;
use crate::plan::Plan;
use crate::segments::Cuts;
use crate::{DeviceValue, Error, Key, Op, Op2, Result};

/// What a sort is asked for, beside its order.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'s> {
    pub(crate) is_stable: bool,
    /// The segments to sort each by itself, if any.
    pub(crate) cuts: Option<Cuts<'s>>,
    /// How many of the rows to sort, if a GPU holds that. There are then no cuts.
    pub(crate) limit: Option<&'s DeviceValue<usize>>,
}

impl Terms<'_> {
    pub(crate) const STABLE: Self = Self { is_stable: true, cuts: None, limit: None };
    pub(crate) const UNSTABLE: Self = Self { is_stable: false, cuts: None, limit: None };

    /// Checks the cuts, and drops them if one segment has all the rows.
    fn for_rows(self, column: RawColumn<'_>) -> Result<Self> {
        self.cuts.map_or(Ok(()), |cuts| cuts.check(column.usage.device, column.len))?;
        Ok(Self { cuts: self.cuts.filter(|cuts| cuts.longest(column.len) < column.len), ..self })
    }
}

pub(crate) fn in_default_order<'a, M: Mode, R: Rows<'a, Item: Key>>(rows: R, terms: Terms<'_>) -> Result<()> {
    by_key::<M, R, _, false, true>(rows, identity, None, terms)
}

pub(crate) fn by_first_column<M: Mode, K: Key + Data<M>, V: Data<M>>(
    keys: Column<'_, K, M>,
    values: Column<'_, V, M>,
    terms: Terms<'_>,
) -> Result<()> {
    by_key::<M, _, K, false, false>((keys, values), |(key, _)| key, Some(on_gpu::first_field()), terms)
}

/// As [`by_first_column`] of all the rows, for columns of 16 bytes at most that are yet to be filled from `pairs`.
pub(crate) fn fill_by_first_column<M: Mode, K: Key + Data<M>, V: Data<M>>(
    gpu: Gpu<'_>,
    pairs: Plan<'_>,
    rows: (Column<'_, K, M>, Column<'_, V, M>),
) -> Result<()> {
    Table::of::<(Column<'_, K, M>, Column<'_, V, M>)>(gpu, &rows.columns(), None, None)
        .fill_sorted(KeyType::of::<K>(), pairs)
}

pub(crate) fn by_key_operator<'a, M: Mode, R: Rows<'a>, K: Key>(
    rows: R,
    op: impl Op<R::Item, K, M>,
    terms: Terms<'_>,
) -> Result<()> {
    let description = M::describe::<R::Item, (), K>(|row, _| op(row))?;
    by_key::<M, R, K, true, false>(rows, |row| M::value::<K>(op(M::argument(row))), Some(description), terms)
}

/// `op` describes `key`, unless the rows are their own keys.
fn by_key<'a, M: Mode, R: Rows<'a>, K: Key, const IS_USERS: bool, const IS_ROW: bool>(
    rows: R,
    key: impl Fn(R::Item) -> K + Sync,
    op: Option<Description>,
    terms: Terms<'_>,
) -> Result<()> {
    let columns = rows.columns();
    let captured = op.as_ref().map_or(&[][..], |op| &op.leases);
    check(&columns, captured)?;
    let Terms { is_stable, cuts, limit } = terms.for_rows(columns[0])?;
    let can_rerun = !(IS_USERS && M::IS_HOST) && op.as_ref().is_none_or(|op| !op.has_slices);
    if can_rerun && are_in_any_order(&columns) || columns[0].len == 0 {
        return Ok(());
    }
    if let Some(gpu) = gpu_of::<M>(columns[0].usage.device) {
        return Table::of::<R>(gpu, &columns, cuts, limit).sort_by_key(Words::of::<K>(), op, is_stable);
    }
    // The constants spare rustc the form that cannot be taken.
    Host::run(&columns, cuts, captured, |host| {
        if const { IS_ROW && K::CODING.is_some() } {
            host.sort_numbers::<K>(columns[0])
        } else if const { !IS_USERS } || const { !M::IS_HOST } && can_rerun {
            host.sort_by_key(rows, key)
        } else {
            host.sort_by_cached_key(rows, key)
        }
    })
}

pub(crate) fn by_comparator<'a, M: Mode, R: Rows<'a>>(
    rows: R,
    op: impl Op2<R::Item, R::Item, Ordering, M>,
    terms: Terms<'_>,
) -> Result<()> {
    let (columns, description) = (rows.columns(), M::describe::<R::Item, R::Item, Ordering>(&op)?);
    check(&columns, &description.leases)?;
    let Terms { is_stable, cuts, limit } = terms.for_rows(columns[0])?;
    if are_in_any_order(&columns) {
        return Ok(());
    }
    if let Some(gpu) = gpu_of::<M>(columns[0].usage.device) {
        return Table::of::<R>(gpu, &columns, cuts, limit).sort_by(description);
    }
    let compare = |a, b| M::value::<Ordering>(op(M::argument::<R::Item>(a), M::argument::<R::Item>(b)));
    Host::run(&columns, cuts, &description.leases, |host| host.sort_by(rows, compare, is_stable))
}

fn check(columns: &[RawColumn<'_>], captured: &[Lease]) -> Result<()> {
    let first = columns[0];
    for column in columns {
        first.usage.device.check_same(column.usage.device)?;
        Error::check_lengths(first.len, column.len)?;
    }
    captured.iter().try_for_each(|lease| first.usage.device.check_same(lease.usage().device))
}

/// Whether no permutation could show.
fn are_in_any_order(columns: &[RawColumn<'_>]) -> bool {
    columns.iter().all(|column| column.len < 2 || column.ty.size == 0)
}
