//! What a sort permutes: a column, or several side by side.

use smallvec::SmallVec;

use crate::device::{Access, Use};
use crate::iter::{Column, Data, Mode, Sink};
use crate::plan::{Output, Part, Plan, Type, Window};
use crate::{Error, Result};

/// A column with its type erased.
#[derive(Clone, Copy)]
pub struct RawColumn<'a> {
    pub(crate) usage: Use<'a>,
    pub(crate) ty: Type,
    pub(crate) address: u64,
    pub(crate) len: usize,
}

/// Columns whose items move together. A row is the item of the one column, or else a tuple with one of each.
pub trait Rows<'a>: Sink<Item: Copy + Send + Sync> + Send {
    fn columns(self) -> SmallVec<[RawColumn<'a>; 2]>;

    /// # Safety
    /// The memory is the host's, row `index` has been written, and no other thread is writing it.
    unsafe fn read(self, index: usize) -> Self::Item;
}

impl<'a, T: Data<M>, M: Mode> Rows<'a> for Column<'a, T, M> {
    fn columns(self) -> SmallVec<[RawColumn<'a>; 2]> {
        let address = self.start.address();
        SmallVec::from_slice(&[RawColumn { usage: self.usage, ty: T::TYPE, address, len: self.len }])
    }

    #[inline(always)]
    unsafe fn read(self, index: usize) -> T {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.host_pointer(0).add(index).read() }
    }
}

macro_rules! tuple_rows {
    ($($name:ident $index:tt),*) => {
        impl<'a, $($name: Rows<'a>),*> Rows<'a> for ($($name,)*) {
            fn columns(self) -> SmallVec<[RawColumn<'a>; 2]> {
                [$(self.$index.columns()),*].into_iter().flatten().collect()
            }

            #[inline(always)]
            unsafe fn read(self, index: usize) -> Self::Item {
                // SAFETY: the caller's promise is passed on.
                unsafe { ($(self.$index.read(index),)*) }
            }
        }
    };
}

impel_ir::for_each_tuple!(tuple_rows);

/// The plan that updates `columns`, which must have one length and device.
pub(super) fn plan_of<'a>(columns: &[RawColumn<'a>]) -> Result<Plan<'a>> {
    let mut plan = Plan::default();
    plan.len = columns[0].len;
    for (index, &RawColumn { usage, ty, address, len }) in (0..).zip(columns) {
        columns[0].usage.device.check_same(usage.device)?;
        Error::check_lengths(plan.len, len)?;
        plan.touch(Use { access: Access::Update, ..usage });
        let column = plan.column(ty, address, &Window::whole(len));
        let part = if columns.len() == 1 { Part::default() } else { Part::default().field(index) };
        plan.outputs.push(Output { column, part });
    }
    Ok(plan)
}
