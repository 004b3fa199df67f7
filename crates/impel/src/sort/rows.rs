//! What a sort permutes: a column, or several side by side.

use impel_ir::trace::{self, Value};
use smallvec::SmallVec;

use crate::cpu::Packed;
use crate::device::{Access, Use};
use crate::iter::{Column, Data, Mode};
use crate::memory::HostScratch;
use crate::operator::Reader;
use crate::plan::{Node, Plan, Type, Window};
use crate::{Device, Element, Error, Result};

/// A column with its type erased.
#[derive(Clone, Copy)]
pub struct RawColumn<'a> {
    pub(super) usage: Use<'a>,
    pub(super) ty: Type,
    pub(super) address: u64,
    pub(super) len: usize,
}

impl<'a> RawColumn<'a> {
    #[inline(always)]
    pub(super) fn usage(&self, access: Access) -> Use<'a> {
        Use { access, ..self.usage }
    }

    /// Poisons it, when a call has broken off with only some of the items in their new places.
    pub(crate) fn spoil(&self, error: &Error) {
        crate::device::spoil(&[self.usage(Access::Update)], error);
    }
}

/// Columns whose items move together. A row is the item of the one column, or else a tuple with one of each.
pub trait Rows<'a>: Packed<Item: Copy + Send + Sync> + Send {
    fn try_each_column(self, visit: &mut impl FnMut(RawColumn<'a>) -> Result<()>) -> Result<()>;

    fn columns(self) -> SmallVec<[RawColumn<'a>; 2]> {
        let mut columns = SmallVec::new();
        _ = self.try_each_column(&mut |column| {
            columns.push(column);
            Ok(())
        });
        columns
    }

    /// The first column's.
    fn device(self) -> &'a Device;

    /// The rows from `count` on.
    fn skip(self, count: usize) -> Self;

    /// The first `count` rows.
    fn take(self, count: usize) -> Self;

    /// Adds the `window` of the rows to `plan`, as a source.
    fn describe_reading<'p>(self, window: &Window, plan: &mut Plan<'p>)
    where
        'a: 'p;

    /// As many rows, not yet written, in `scratch`.
    fn twin_in(self, scratch: &mut HostScratch<'_>) -> Result<Self>;

    /// # Safety
    /// The memory is the host's, row `index` has been written, and no other thread is writing it.
    unsafe fn read(self, index: usize) -> Self::Item;

    /// The twin of `read`, for columns whose addresses come next in `addresses`.
    fn trace_read(addresses: &mut Reader, index: Value) -> Value;
}

impl<'a, T: Data<M>, M: Mode> Rows<'a> for Column<'a, T, M> {
    #[inline(always)]
    fn try_each_column(self, visit: &mut impl FnMut(RawColumn<'a>) -> Result<()>) -> Result<()> {
        visit(RawColumn { usage: self.usage, ty: T::TYPE, address: self.start.address(), len: self.len })
    }

    #[inline(always)]
    fn device(self) -> &'a Device {
        self.usage.device
    }

    fn skip(mut self, count: usize) -> Self {
        (self.start, self.len, self.usage.is_whole) = (self.start + count, self.len - count, false);
        self
    }

    fn take(mut self, count: usize) -> Self {
        (self.len, self.usage.is_whole) = (count.min(self.len), false);
        self
    }

    #[inline(always)]
    fn describe_reading<'p>(self, window: &Window, plan: &mut Plan<'p>)
    where
        'a: 'p,
    {
        let column = Column::describe(self, Access::Read, window, plan);
        plan.nodes.push(Node::Read(column));
    }

    fn twin_in(mut self, scratch: &mut HostScratch<'_>) -> Result<Self> {
        self.start = scratch.allocate(self.len)?;
        Ok(self)
    }

    #[inline(always)]
    unsafe fn read(self, index: usize) -> T {
        // SAFETY: the caller's promise is passed on.
        unsafe { crate::cpu::read(self.host_pointer(0).add(index)) }
    }

    fn trace_read(addresses: &mut Reader, index: Value) -> Value {
        trace_item(addresses.next(u64::layout()), T::TYPE, index)
    }
}

/// An item of a column that the kernel does not write.
pub(super) fn trace_item(address: Value, ty: Type, index: Value) -> Value {
    trace::global(address, (ty.layout)(), impel_ir::Access::ReadOnly).offset(index).target().read()
}

macro_rules! tuple_rows {
    ($($name:ident $index:tt),*) => {
        impl<'a, $($name: Rows<'a>),*> Rows<'a> for ($($name,)*) {
            #[inline(always)]
            fn try_each_column(self, visit: &mut impl FnMut(RawColumn<'a>) -> Result<()>) -> Result<()> {
                $(self.$index.try_each_column(visit)?;)*
                Ok(())
            }

            #[inline(always)]
            fn device(self) -> &'a Device {
                self.0.device()
            }

            fn skip(self, count: usize) -> Self {
                ($(self.$index.skip(count),)*)
            }

            fn take(self, count: usize) -> Self {
                ($(self.$index.take(count),)*)
            }

            fn describe_reading<'p>(self, window: &Window, plan: &mut Plan<'p>)
            where
                'a: 'p,
            {
                let columns = [$(self.$index.describe_reading(window, plan)),*].len();
                plan.nodes.push(Node::Tuple(columns as u32));
            }

            fn twin_in(self, scratch: &mut HostScratch<'_>) -> Result<Self> {
                Ok(($(self.$index.twin_in(scratch)?,)*))
            }

            #[inline(always)]
            unsafe fn read(self, index: usize) -> Self::Item {
                // SAFETY: the caller's promise is passed on.
                unsafe { ($(self.$index.read(index),)*) }
            }

            fn trace_read(addresses: &mut Reader, index: Value) -> Value {
                Value::tuple(&[$($name::trace_read(addresses, index)),*])
            }
        }
    };
}

impel_ir::for_each_tuple!(tuple_rows);
