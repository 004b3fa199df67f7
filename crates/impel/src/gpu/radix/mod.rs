//! The radix sort.

use crate::device::Gpu;
use crate::key::KeyType;
use crate::plan::{Operator, Plan};
use crate::{Error, Result};

/// Sorts the plan's outputs in place, by the key that `op` gives each record, or else by the record itself.
pub(crate) fn radix_sort(
    _gpu: Gpu<'_>,
    _plan: &Plan<'_>,
    _key: KeyType,
    _op: Option<Operator>,
    _is_stable: bool,
) -> Result<()> {
    Err(Error::Unsupported("a radix sort on a GPU".into()))
}
