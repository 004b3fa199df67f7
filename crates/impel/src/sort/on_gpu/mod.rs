//! Reduces any sort to those that a GPU has: by radix, by merging, or either [by index](by_index).

mod by_index;

use self::by_index::clamped;
use super::key_words::Words;
use super::rows::{RawColumn, Rows};
use crate::device::{Access, Gpu};
use crate::gpu::{By, Extent};
use crate::key::KeyType;
use crate::operator::{Adapter, Description};
use crate::plan::{Node, Output, Part, Plan, Type, Window};
use crate::segments::Cuts;
use crate::{Chain, DeviceValue, DeviceVec, Element, Integer, Result, gpu, op};

/// The largest row that the radix sort moves itself.
const MAX_ROW_BYTES: usize = 16;
/// Larger rows take less time to merge than to sort by index if their keys are wider than this,
const MAX_KEY_BITS: u32 = 128;
/// or if they are no more than this many.
const FEW_ROWS: usize = 1280;

/// The key of a row that has it in its first column.
pub(super) fn first_field() -> Description {
    Description::built_in(|_, arguments| Some(arguments[1].field(0).field(0)))
}

/// The columns to sort, which have one device and one length.
pub(super) struct Table<'a> {
    gpu: Gpu<'a>,
    columns: &'a [RawColumn<'a>],
    len: usize,
    cuts: Option<Cuts<'a>>,
    /// If present, every pass takes only so many rows.
    limit: Option<&'a DeviceValue<usize>>,
    /// Turns an operator's parameters from indices into rows.
    look_up: Adapter,
}

impl<'a> Table<'a> {
    pub(super) fn of<'r, R: Rows<'r>>(
        gpu: Gpu<'a>,
        columns: &'a [RawColumn<'a>],
        cuts: Option<Cuts<'a>>,
        limit: Option<&'a DeviceValue<usize>>,
    ) -> Self {
        let look_up: Adapter = |mut arguments, indices| {
            let last = arguments.next(u64::layout());
            indices.iter().map(|&index| R::trace_read(&mut { arguments }, clamped(index, last))).collect()
        };
        Self { gpu, columns, len: columns[0].len, cuts, limit, look_up }
    }

    /// With no `op`, the rows are their own keys.
    pub(super) fn sort_by_key(&self, words: Words, op: Option<Description>, is_stable: bool) -> Result<()> {
        if words.key.bits > 0 && op.as_ref().is_none_or(|op| !op.has_slices) {
            if self.is_narrow() {
                return self.radix_sort(self.columns, (words.key, op), is_stable);
            }
            let is_few = self.len <= FEW_ROWS && self.cuts.is_none();
            if self.can_merge() && (words.key.bits > MAX_KEY_BITS || is_few) {
                return self.merge_sort(self.columns, By::Key(words.key, op));
            }
        }
        self.sort_by_keys_once(words, op, is_stable)
    }

    /// Overwrites the two narrow columns with the pairs of a chain, sorted by their first fields.
    pub(super) fn fill_sorted(&self, key: KeyType, mut pairs: Plan<'_>) -> Result<()> {
        let bytes = |column: &RawColumn<'_>| gpu::column_bytes(column.ty.size, self.len);
        let copy = DeviceVec::<u8>::with_capacity(
            self.columns[0].usage.device,
            self.columns.iter().map(bytes).sum(),
        )?;
        let copy = copy.as_slice();
        let mut address = copy.address();
        for (index, column) in (0..).zip(self.columns) {
            let output = pairs.column(column.ty, address, &Window::whole(self.len));
            pairs.outputs.push(Output { column: output, part: Part::default().field(index) });
            address += bytes(column) as u64;
        }
        pairs.hold(copy.lease(Access::Update));
        gpu::write(self.gpu, &pairs, None)?;
        let mut plan = self.updating(self.columns);
        plan.touch(copy.usage(Access::Update));
        let op = Some(plan.operator(first_field()));
        gpu::radix_sort(self.gpu, &plan, (key, op), true, Extent::CopyAt(copy.address()))
    }

    /// It is always stable.
    pub(super) fn sort_by(&self, compare: Description) -> Result<()> {
        if self.can_merge() {
            return self.merge_sort(self.columns, By::Comparator(compare));
        }
        self.sort_by_index(|order| self.merge_sort(&[order], By::Comparator(self.with_look_up(compare))))
    }

    /// Whether the rows are small enough, with the numbers of their segments if they have any.
    fn can_merge(&self) -> bool {
        let number = self.cuts.map(|_| size_of::<u64>());
        gpu::can_merge(number.into_iter().chain(self.columns.iter().map(|column| column.ty.size)))
    }

    /// Sorts the table's own columns, or else indices into them.
    fn merge_sort(&self, columns: &[RawColumn<'_>], by: By<Description>) -> Result<()> {
        let numbers;
        let mut plan = self.updating(columns);
        if !std::ptr::eq(columns, self.columns) {
            self.read_rows(&mut plan);
        }
        let by = by.map(|op| plan.operator(op));
        let Some(cuts) = self.cuts else { return gpu::comparison_sort(self.gpu, &plan, by, false) };
        cuts.uses().for_each(|usage| plan.touch(usage));
        if let Some(outcome) = gpu::sort_short_segments(self.gpu, &plan, by, cuts) {
            return outcome;
        }
        // The number of each row's segment is then a first key.
        numbers = match u32::try_from(cuts.count(self.len)) {
            Ok(_) => self.numbers::<u32>(cuts),
            Err(_) => self.numbers::<u64>(cuts),
        }?;
        add_output(&mut plan, numbers.column(), Access::Update, Part::default());
        plan.outputs.rotate_right(1);
        gpu::comparison_sort(self.gpu, &plan, by, true)
    }

    fn numbers<I: Integer>(&self, cuts: Cuts<'_>) -> Result<Buffer> {
        let all = self.columns[0].usage.device.range(0..self.len);
        match cuts {
            Cuts::Every(each) => self.collect(all.map(op!(|i| I::cast_from(i / each)))),
            Cuts::At(segments) => {
                self.collect(
                    all.zip(segments.positions()).map(op!(|(_, (segment, _))| I::cast_from(segment))),
                )
            }
        }
    }

    /// The chain has an item for each row.
    fn collect<T: Element>(&self, chain: impl Chain<Item = T>) -> Result<Buffer> {
        let (buffer, mut plan) = (self.buffer(Type::of::<T>())?, self.plan(1));
        chain.describe(Window::whole(self.len), &mut plan)?;
        self.write(plan, buffer.column())?;
        Ok(buffer)
    }

    fn is_narrow(&self) -> bool {
        let sizes = || self.columns.iter().map(|column| column.ty.size);
        sizes().all(|size| size > 0) && sizes().sum::<usize>() <= MAX_ROW_BYTES
    }

    fn write<'p>(&self, mut plan: Plan<'p>, to: RawColumn<'p>) -> Result<()> {
        add_output(&mut plan, to, Access::Overwrite, Part::default());
        gpu::write(self.gpu, &plan, None)
    }

    fn radix_sort(
        &self,
        columns: &[RawColumn<'_>],
        (key, op): (KeyType, Option<Description>),
        is_stable: bool,
    ) -> Result<()> {
        let mut plan = self.updating(columns);
        let op = op.map(|op| plan.operator(op));
        self.cuts.iter().flat_map(|cuts| cuts.uses()).for_each(|usage| plan.touch(usage));
        gpu::radix_sort(
            self.gpu,
            &plan,
            (key, op),
            is_stable,
            self.cuts.map_or(Extent::Whole, Extent::Segments),
        )
    }

    /// The start of a plan with so many positions for `each` row.
    fn plan(&self, each: usize) -> Plan<'_> {
        let mut plan = Plan::default();
        plan.len = self.len * each;
        if let Some(limit) = self.limit {
            limit.limit(&mut plan, self.len, each);
        }
        plan
    }

    /// A chain of the numbers of those positions.
    fn counting<I: Integer>(&self, each: usize) -> Plan<'_> {
        let mut plan = self.plan(each);
        let first = plan.arguments.push(&I::ZERO);
        plan.nodes.push(Node::Count { first, is_reversed: false });
        plan
    }

    /// The plan of a sort of `columns`.
    fn updating<'p>(&'p self, columns: &[RawColumn<'p>]) -> Plan<'p> {
        let mut plan = self.plan(1);
        for (index, &column) in (0..).zip(columns) {
            let part = if columns.len() == 1 { Part::default() } else { Part::default().field(index) };
            add_output(&mut plan, column, Access::Update, part);
        }
        plan
    }

    fn buffer(&self, ty: Type) -> Result<Buffer> {
        let bytes = DeviceVec::with_capacity(self.columns[0].usage.device, self.len.saturating_mul(ty.size))?;
        Ok(Buffer { bytes, ty, len: self.len })
    }
}

/// Scratch for a column, which keeps track of poison from one pass to the next.
struct Buffer {
    bytes: DeviceVec<u8>,
    ty: Type,
    len: usize,
}

impl Buffer {
    fn column(&self) -> RawColumn<'_> {
        let bytes = self.bytes.as_slice();
        RawColumn { usage: bytes.usage(Access::Read), ty: self.ty, address: bytes.address(), len: self.len }
    }
}

fn add_output<'p>(plan: &mut Plan<'p>, column: RawColumn<'p>, access: Access, part: Part) {
    plan.touch(column.usage(access));
    let column = plan.column(column.ty, column.address, &Window::whole(column.len));
    plan.outputs.push(Output { column, part });
}
