//! Sorts what the back end cannot take, by index.
//!
//! Keys are computed once, as words, and each word in turn is sorted beside the indices, so all such sorts share a few
//! radix kernels. The rows are written only by the last step, when nothing is left to allocate.

use impel_ir::trace::Value;
use impel_ir::{Binary, Scalar};

use super::{Buffer, Table, add_output, first_field};
use crate::device::Access;
use crate::key::KeyType;
use crate::operator::{Adapter, Description, Reader};
use crate::plan::{Node, Part, Plan, Type, Window};
use crate::sort::key_words::Words;
use crate::sort::rows::{RawColumn, trace_item};
use crate::{Element, Integer, Key, Result, gpu};

impl Table<'_> {
    /// With no `op`, the rows are their own keys.
    pub(super) fn sort_by_keys_once(
        &self,
        words: Words,
        op: Option<Description>,
        is_stable: bool,
    ) -> Result<()> {
        let op = op.unwrap_or_else(|| Description::built_in(|_, arguments| Some(arguments[1].field(0))));
        self.sort_by_index(|order| {
            let keys = self.buffer(words.ty)?;
            let mut plan = self.counting::<u64>(1);
            self.read_rows(&mut plan);
            let stages = [self.with_look_up(op), words.of_key].map(|op| Node::Map(plan.operator(op)));
            plan.nodes.extend(stages);
            self.write(plan, keys.column())?;
            match words.key.bits {
                _ if self.len < 2 => Ok(()),
                ..=32 => self.sort_by_words::<u32>(keys.column(), order, is_stable),
                _ => self.sort_by_words::<u64>(keys.column(), order, is_stable),
            }
        })
    }

    /// Makes an operator on rows into one on their indices, for a plan that [reads the rows](Self::read_rows).
    pub(super) fn with_look_up(&self, mut op: Description) -> Description {
        op.captured.push(&(self.len - 1));
        for column in self.columns {
            op.captured.push(&column.address);
        }
        op.adapted(self.look_up)
    }

    pub(super) fn read_rows<'p>(&'p self, plan: &mut Plan<'p>) {
        self.columns.iter().for_each(|column| plan.touch(column.usage(Access::Read)));
    }

    /// Has `sort` permute the indices of the rows, and then the rows follow.
    pub(super) fn sort_by_index(&self, sort: impl FnOnce(RawColumn<'_>) -> Result<()>) -> Result<()> {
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
            self.radix_sort(&[words, order], (KeyType::of::<W>(), Some(first_field())), is_stable)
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
}

/// The unit that a gather puts at a position.
fn gathered<U: Element, I: Element>(mut arguments: Reader, position: &[Value]) -> Vec<Value> {
    let [from, order, units, stride, last] = std::array::from_fn(|_| arguments.next(u64::layout()));
    let item = position[0] / units;
    let source = clamped(trace_item(order, Type::of::<I>(), item), last);
    vec![trace_item(from, Type::of::<U>(), source * stride + (position[0] - item * units))]
}

/// Nothing is promised of what a pass leaves after a fault, so even a sorted index is kept in bounds.
pub(super) fn clamped(index: Value, last: Value) -> Value {
    index.convert(Scalar::U64).binary(Binary::Min, last)
}
