//! The comparison sort.

use crate::device::Gpu;
use crate::plan::{Operator, Plan};
use crate::{Error, Result};

/// Sorts the plan's outputs in place, by the `Ordering` that `compare` gives two records.
pub(crate) fn comparison_sort(
    _gpu: Gpu<'_>,
    _plan: &Plan<'_>,
    _compare: Operator,
    _is_stable: bool,
) -> Result<()> {
    Err(Error::Unsupported("a comparison sort on a GPU".into()))
}
