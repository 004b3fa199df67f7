//! Checks a sort, and hands it to its back end.

use std::cmp::Ordering;

use super::rows::{RawColumn, Rows, plan_of};
use crate::iter::{Mode, gpu_of};
use crate::key::KeyType;
use crate::operator::Description;
use crate::{Error, Key, Op2, Result, gpu};

/// The largest row that the GPU's sorts move themselves.
const MAX_ROW_BYTES: usize = 16;

fn are_narrow(columns: &[RawColumn<'_>]) -> bool {
    columns.iter().all(|column| column.ty.size > 0)
        && columns.iter().map(|column| column.ty.size).sum::<usize>() <= MAX_ROW_BYTES
}

/// Sorts by `key`, which `op` describes unless the rows are their own keys.
pub(super) fn by_key<'a, M: Mode, R: Rows<'a>, K: Key>(
    rows: R,
    key: impl Fn(R::Item) -> K + Sync,
    op: Option<Description>,
    is_stable: bool,
) -> Result<()> {
    let compare =
        |a, b| if key(a).precedes(&key(b)) { Ordering::Less } else { key(b).precedes(&key(a)).cmp(&false) };
    sort::<M, R>(rows, op, compare, |gpu, plan, op| match plan.has_captured_slices() {
        true => Err(Error::Unsupported("a key that captures a slice".into())),
        false => gpu::radix_sort(gpu, plan, KeyType::of::<K>(), op, is_stable),
    })
}

pub(super) fn by<'a, M: Mode, R: Rows<'a>>(
    rows: R,
    op: impl Op2<R::Item, R::Item, Ordering, M>,
    is_stable: bool,
) -> Result<()> {
    let compare = |a, b| M::value::<Ordering>(op(M::argument::<R::Item>(a), M::argument::<R::Item>(b)));
    let description = M::describe::<R::Item, R::Item, Ordering>(&op)?;
    sort::<M, R>(rows, Some(description), compare, |gpu, plan, op| {
        gpu::comparison_sort(gpu, plan, op.expect("it was described"), is_stable)
    })
}

fn sort<'a, M: Mode, R: Rows<'a>>(
    rows: R,
    op: Option<Description>,
    compare: impl Fn(R::Item, R::Item) -> Ordering,
    on_gpu: impl FnOnce(
        crate::device::Gpu<'_>,
        &crate::plan::Plan<'_>,
        Option<crate::plan::Operator>,
    ) -> Result<()>,
) -> Result<()> {
    let columns = rows.columns();
    let (device, mut plan) = (columns[0].usage.device, plan_of(&columns)?);
    let op = op.map(|op| plan.operator(op));
    plan.uses().iter().try_for_each(|usage| device.check_same(usage.device))?;
    match gpu_of::<M>(device) {
        _ if plan.len < 2 => Ok(()),
        Some(gpu) if are_narrow(&columns) => on_gpu(gpu, &plan, op),
        Some(_) => Err(Error::Unsupported("a sort of rows this large".into())),
        None => device.on_host(&plan.uses(), || {
            // SAFETY: the rows are the host's, borrowed exclusively, and that many.
            let mut items: Vec<_> = (0..plan.len).map(|index| unsafe { rows.read(index) }).collect();
            items.sort_by(|&a, &b| compare(a, b));
            // SAFETY: as above.
            items.into_iter().enumerate().for_each(|(index, item)| unsafe { rows.write(index, item) });
            Ok(())
        }),
    }
}
