//! Reduces any sort to those that a GPU has.
//!
//! What those cannot take is sorted by index. Its keys are computed once, as words, and each word in turn is sorted
//! beside the indices, so all such sorts share a few radix kernels. The rows are written only by the last step,
//! when nothing is left to allocate.

use impel_ir::trace::Value;
use impel_ir::{Binary, Scalar};

use super::key_words::Words;
use super::rows::{RawColumn, Rows, trace_item};
use crate::device::{Access, Gpu};
use crate::key::KeyType;
use crate::operator::{Adapter, Description, Reader};
use crate::plan::{Node, Output, Part, Plan, Type, Window};
use crate::segments::Cuts;
use crate::{DeviceValue, DeviceVec, Element, Integer, Key, Result, gpu};

/// The largest row that the back end's sorts move themselves.
const MAX_ROW_BYTES: usize = 16;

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
        if self.is_narrow() && words.key.bits > 0 && op.as_ref().is_none_or(|op| !op.has_slices) {
            return self.radix_sort(self.columns, (words.key, op), is_stable, self.cuts);
        }
        let op = op.unwrap_or_else(|| Description::built_in(|_, arguments| Some(arguments[1].field(0))));
        self.sort_by_index(|order| {
            let keys = self.buffer(words.ty)?;
            let mut plan = self.counting::<u64>(1);
            let stages =
                [self.with_look_up(op, &mut plan), words.of_key].map(|op| Node::Map(plan.operator(op)));
            plan.nodes.extend(stages);
            self.write(plan, keys.column())?;
            match words.key.bits {
                _ if self.len < 2 => Ok(()),
                ..=32 => self.sort_by_words::<u32>(keys.column(), order, is_stable),
                _ => self.sort_by_words::<u64>(keys.column(), order, is_stable),
            }
        })
    }

    pub(super) fn sort_by(&self, compare: Description, is_stable: bool) -> Result<()> {
        let sort = |mut plan: Plan<'_>, compare| {
            let compare = plan.operator(compare);
            gpu::comparison_sort(self.gpu, &plan, compare, is_stable)
        };
        if self.is_narrow() && self.cuts.is_none() {
            return sort(self.updating(self.columns), compare);
        }
        self.sort_by_index(|order| {
            let mut plan = self.updating(&[order]);
            let compare = self.with_look_up(compare, &mut plan);
            sort(plan, compare)?;
            self.cuts.map_or(Ok(()), |cuts| self.regroup(order, cuts))
        })
    }

    /// Brings the indices of each segment together again, in the order that they have.
    fn regroup(&self, order: RawColumn<'_>, cuts: Cuts<'_>) -> Result<()> {
        let numbers = cuts.numbers(order.usage.device, self.len)?;
        let (numbers, ty) = (numbers.as_slice(), Type::of::<usize>());
        let numbers =
            RawColumn { usage: numbers.usage(Access::Read), ty, address: numbers.address(), len: self.len };
        let keys = self.buffer(ty)?;
        self.gather(keys.column(), numbers, order)?;
        self.radix_sort(&[keys.column(), order], (KeyType::of::<u64>(), Some(first_field())), true, None)
    }

    fn is_narrow(&self) -> bool {
        let sizes = || self.columns.iter().map(|column| column.ty.size);
        sizes().all(|size| size > 0) && sizes().sum::<usize>() <= MAX_ROW_BYTES
    }

    /// Makes an operator on rows into one on their indices.
    fn with_look_up<'p>(&self, mut op: Description, plan: &mut Plan<'p>) -> Description
    where
        'a: 'p,
    {
        op.captured.push(&(self.len - 1));
        for column in self.columns {
            op.captured.push(&column.address);
            plan.touch(column.usage(Access::Read));
        }
        op.adapted(self.look_up)
    }

    /// Has `sort` permute the indices of the rows, and then the rows follow.
    fn sort_by_index(&self, sort: impl FnOnce(RawColumn<'_>) -> Result<()>) -> Result<()> {
        let order =
            if self.len <= u32::MAX as usize { self.indices::<u32>() } else { self.indices::<u64>() }?;
        sort(order.column())?;
        let widest = self.columns.iter().map(|column| column.ty).max_by_key(|ty| ty.size);
        let moved = self.buffer(widest.expect("a table has a column"))?;
        for (index, &column) in self.columns.iter().enumerate().filter(|(_, column)| column.ty.size > 0) {
            let moved = RawColumn { ty: column.ty, ..moved.column() };
            let outcome =
                self.gather(moved, column, order.column()).and_then(|()| self.copy_back(column, moved));
            // The columns that have moved no longer match the rest.
            outcome
                .inspect_err(|error| self.columns[..index].iter().for_each(|column| column.spoil(error)))?;
        }
        Ok(())
    }

    fn copy_back(&self, column: RawColumn<'_>, moved: RawColumn<'_>) -> Result<()> {
        let (ty, len) = (Type::of::<u8>(), self.len * column.ty.size);
        if self.limit.is_none() {
            let uses = [column.usage(Access::Update), moved.usage(Access::Read)];
            // SAFETY: both have that many bytes, and the buffer is no part of the column.
            return unsafe { self.gpu.copy(&uses, column.address, moved.address, len) };
        }
        let mut plan = self.plan(column.ty.size);
        plan.touch(moved.usage(Access::Read));
        let bytes = plan.column(ty, moved.address, &Window::whole(len));
        plan.nodes.push(Node::Read(bytes));
        add_output(&mut plan, RawColumn { ty, len, ..column }, Access::Update, Part::default());
        gpu::write(self.gpu, &plan, None)
    }

    fn indices<I: Integer>(&self) -> Result<Buffer> {
        let indices = self.buffer(Type::of::<I>())?;
        self.write(self.counting::<I>(1), indices.column())?;
        Ok(indices)
    }

    /// Sorts `order`, which counts up, by `keys`, whose items are arrays of `W`.
    fn sort_by_words<W: Key>(
        &self,
        keys: RawColumn<'_>,
        order: RawColumn<'_>,
        is_stable: bool,
    ) -> Result<()> {
        let sort = |words: RawColumn<'_>, is_stable| {
            let words = RawColumn { ty: Type::of::<W>(), ..words };
            self.radix_sort(&[words, order], (KeyType::of::<W>(), Some(first_field())), is_stable, self.cuts)
        };
        if keys.ty.size == size_of::<W>() {
            return sort(keys, is_stable);
        }
        let words = self.buffer(Type::of::<W>())?;
        (0..keys.ty.size as u64).step_by(size_of::<W>()).try_for_each(|offset| {
            self.gather(words.column(), RawColumn { address: keys.address + offset, ..keys }, order)?;
            sort(words.column(), true)
        })
    }

    /// Sets item `i` of `to` to the start of item `order[i]` of `from`.
    fn gather(&self, to: RawColumn<'_>, from: RawColumn<'_>, order: RawColumn<'_>) -> Result<()> {
        match (from.address | (from.ty.size | to.ty.size) as u64).trailing_zeros() {
            0 => self.gather_units::<u8>(to, from, order),
            1 => self.gather_units::<u16>(to, from, order),
            2 => self.gather_units::<u32>(to, from, order),
            3 => self.gather_units::<u64>(to, from, order),
            _ => self.gather_units::<u128>(to, from, order),
        }
    }

    /// A thread moves a unit, not an item, so that neighbouring threads touch neighbouring memory.
    fn gather_units<U: Element>(
        &self,
        to: RawColumn<'_>,
        from: RawColumn<'_>,
        order: RawColumn<'_>,
    ) -> Result<()> {
        let [units, stride] = [to.ty.size, from.ty.size].map(|size| size / size_of::<U>());
        let adapter: Adapter = if order.ty.size == 4 { gathered::<U, u32> } else { gathered::<U, u64> };
        let mut op = Description::built_in(|_, arguments| Some(arguments[1].field(0))).adapted(adapter);
        op.captured.push(&[from.address, order.address, units as u64, stride as u64, self.len as u64 - 1]);

        let mut plan = self.counting::<u64>(units);
        plan.touch(from.usage(Access::Read));
        plan.touch(order.usage(Access::Read));
        let op = plan.operator(op);
        plan.nodes.push(Node::Map(op));
        self.write(plan, RawColumn { ty: Type::of::<U>(), len: self.len * units, ..to })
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
        cuts: Option<Cuts<'_>>,
    ) -> Result<()> {
        let mut plan = self.updating(columns);
        let op = op.map(|op| plan.operator(op));
        cuts.iter().flat_map(|cuts| cuts.uses()).for_each(|usage| plan.touch(usage));
        gpu::radix_sort(self.gpu, &plan, (key, op), is_stable, cuts)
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

/// The unit that a gather puts at a position.
fn gathered<U: Element, I: Element>(mut arguments: Reader, position: &[Value]) -> Vec<Value> {
    let [from, order, units, stride, last] = std::array::from_fn(|_| arguments.next(u64::layout()));
    let item = position[0] / units;
    let source = clamped(trace_item(order, Type::of::<I>(), item), last);
    vec![trace_item(from, Type::of::<U>(), source * stride + (position[0] - item * units))]
}

/// Nothing is promised of what a pass leaves after a fault, so even a sorted index is kept in bounds.
fn clamped(index: Value, last: Value) -> Value {
    index.convert(Scalar::U64).binary(Binary::Min, last)
}

fn add_output<'p>(plan: &mut Plan<'p>, column: RawColumn<'p>, access: Access, part: Part) {
    plan.touch(column.usage(access));
    let column = plan.column(column.ty, column.address, &Window::whole(column.len));
    plan.outputs.push(Output { column, part });
}
