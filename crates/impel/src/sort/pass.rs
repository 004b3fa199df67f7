//! Checks a sort, and hands it to its back end.

use std::cmp::Ordering;

use super::key_words::Words;
use super::on_cpu;
use super::on_gpu::{self, Table};
use super::rows::Rows;
use crate::device::Gpu;
use crate::iter::{Column, Data, Mode, gpu_of};
use crate::key::KeyType;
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

    /// Checks the rows and the cuts, and drops those if one segment has all the rows.
    #[inline(always)]
    fn for_rows<'a, M: Mode>(self, rows: impl Rows<'a>) -> Result<Self> {
        let (device, len) = (rows.device(), rows.room());
        rows.try_each_column(&mut |column| {
            if !M::IS_HOST {
                device.check_same(column.usage.device)?;
            }
            Error::check_lengths(len, column.len)
        })?;
        let Some(cuts) = self.cuts else { return Ok(self) };
        cuts.check(device, len)?;
        Ok(Self { cuts: (cuts.longest(len) < len).then_some(cuts), ..self })
    }
}

#[inline]
pub(crate) fn in_default_order<'a, M: Mode, R: Rows<'a, Item: Key>>(rows: R, terms: Terms<'_>) -> Result<()> {
    let terms = terms.for_rows::<M>(rows)?;
    match gpu_of::<M>(rows.device()) {
        _ if are_in_any_order(rows) => Ok(()),
        Some(gpu) => by_key_on_gpu::<R, R::Item>(gpu, rows, None, terms),
        None => on_cpu::run::<M>(rows, terms, NO_OPERATOR, |host| host.sort_keys(rows)),
    }
}

#[inline]
pub(crate) fn by_first_column<M: Mode, K: Key + Data<M>, V: Data<M>>(
    keys: Column<'_, K, M>,
    values: Column<'_, V, M>,
    terms: Terms<'_>,
) -> Result<()> {
    let rows = (keys, values);
    let terms = terms.for_rows::<M>(rows)?;
    match gpu_of::<M>(rows.device()) {
        _ if are_in_any_order(rows) => Ok(()),
        Some(gpu) => by_key_on_gpu::<_, K>(gpu, rows, Some(on_gpu::first_field()), terms),
        None => on_cpu::run::<M>(rows, terms, NO_OPERATOR, |host| host.sort_by_key(rows, |(key, _)| key)),
    }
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

#[inline]
pub(crate) fn by_key_operator<'a, M: Mode, R: Rows<'a>, K: Key>(
    rows: R,
    op: impl Op<R::Item, K, M>,
    terms: Terms<'_>,
) -> Result<()> {
    let describe = || M::describe::<R::Item, (), K>(|row, _| op(row));
    let terms = terms.for_rows::<M>(rows)?;
    if let Some(gpu) = gpu_of::<M>(rows.device()) {
        let description = on_device_of(rows, describe()?)?;
        if rows.room() == 0 || !description.has_slices && are_in_any_order(rows) {
            return Ok(());
        }
        return by_key_on_gpu::<R, K>(gpu, rows, Some(description), terms);
    }
    let key = |row| M::value::<K>(op(M::argument(row)));
    on_cpu::run::<M>(rows, terms, (&op, describe), |host| {
        // The constant spares rustc the form that cannot be taken.
        if const { M::IS_HOST } || host.has_slices {
            host.sort_by_cached_key(rows, key)
        } else if are_in_any_order(rows) {
            Ok(())
        } else {
            host.sort_by_key(rows, key)
        }
    })
}

#[inline]
pub(crate) fn by_comparator<'a, M: Mode, R: Rows<'a>>(
    rows: R,
    op: impl Op2<R::Item, R::Item, Ordering, M>,
    terms: Terms<'_>,
) -> Result<()> {
    let describe = || M::describe::<R::Item, R::Item, Ordering>(&op);
    let terms = terms.for_rows::<M>(rows)?;
    if let Some(gpu) = gpu_of::<M>(rows.device()) {
        let description = on_device_of(rows, describe()?)?;
        if are_in_any_order(rows) {
            return Ok(());
        }
        return Table::of::<R>(gpu, &rows.columns(), terms.cuts, terms.limit).sort_by(description);
    }
    let compare = |a, b| M::value::<Ordering>(op(M::argument::<R::Item>(a), M::argument::<R::Item>(b)));
    on_cpu::run::<M>(rows, terms, (&op, describe), |host| {
        if are_in_any_order(rows) { Ok(()) } else { host.sort_by(rows, compare) }
    })
}

/// For an order that is the library's own, and captures nothing.
const NO_OPERATOR: (&(), fn() -> Result<Description>) =
    (&(), || unreachable!("the CPU needs no description"));

/// `op` describes the key, unless the rows are their own keys.
fn by_key_on_gpu<'a, R: Rows<'a>, K: Key>(
    gpu: Gpu<'a>,
    rows: R,
    op: Option<Description>,
    Terms { is_stable, cuts, limit }: Terms<'_>,
) -> Result<()> {
    Table::of::<R>(gpu, &rows.columns(), cuts, limit).sort_by_key(Words::of::<K>(), op, is_stable)
}

/// Fails unless all that the operator captures is where the rows are.
fn on_device_of<'a>(rows: impl Rows<'a>, op: Description) -> Result<Description> {
    op.leases.iter().try_for_each(|lease| rows.device().check_same(lease.usage().device)).map(|()| op)
}

/// Whether no permutation could show.
#[inline(always)]
fn are_in_any_order<'a, R: Rows<'a>>(rows: R) -> bool {
    rows.room() < 2 || R::PACKED_BYTES == 0
}
